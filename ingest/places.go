package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// run is a stretch of a table's rows that follow each other in one part.
type run struct {
	row    int // the first, in the table
	part   *part
	number int // that row's line, or its row in the part, from 1
}

// places says where each row of a table came from.
type places []run

// add notes the origin of a row, and of those after it until the next call.
func (p *places) add(next run) {
	if n := len(*p); n > 0 {
		if last := (*p)[n-1]; last.part == next.part && last.number-last.row == next.number-next.row {
			return
		}
	}
	*p = append(*p, next)
}

func (p places) name(row int) string {
	i := sort.Search(len(p), func(i int) bool { return p[i].row > row }) - 1
	if i < 0 {
		return fmt.Sprintf("row %d", row+1)
	}
	return p[i].part.place(p[i].number + row - p[i].row)
}

// locatedError is an error about a cell, reworded with its place.
type locatedError struct {
	notice notice.Notice
	cause  error
}

func (e *locatedError) Error() string         { return e.notice.String() }
func (e *locatedError) Notice() notice.Notice { return e.notice }
func (e *locatedError) Unwrap() error         { return e.cause }

func (p places) locate(err error) error {
	fault, ok := errors.AsType[*table.CellError](err)
	if !ok {
		return err
	}
	var reason any = fault.Reason
	if fault.Err != nil && fault.Err.Error() == fault.Reason {
		reason = fault.Err
	}
	placed := cellFault(message.Place{Row: fault.Row, Name: p.name(fault.Row)}, fault.Column, reason)
	n := notice.Of(err)
	n.Template = strings.Replace(n.Template, fault.Notice().Template, notice.Of(placed).Template, 1)
	return &locatedError{n, err}
}

func cellError(column string, row int, reason error) error {
	return &table.CellError{Column: column, Row: row, Reason: reason.Error(), Err: reason}
}

// cellFault has the code of its reason.
func cellFault(place any, column string, reason any) error {
	return message.Errorf("", "%s, column %q: %v", place, message.Column(column), reason)
}

// coded gives a code to an error from a decoder or from the system.
func coded(err error) error {
	return message.Errorf(cmp.Or(notice.Of(err).Code, "bad-file"), "%w", err)
}

// printable quotes a name from a file if it could not be read, or could control a terminal.
func printable(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(name)
	}
	return name
}

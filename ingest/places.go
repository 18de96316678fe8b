package ingest

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"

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
	text  string
	cause error
}

func (e *locatedError) Error() string { return e.text }
func (e *locatedError) Unwrap() error { return e.cause }

func (p places) locate(err error) error {
	fault, ok := errors.AsType[*table.CellError](err)
	if _, done := errors.AsType[*locatedError](err); !ok || done {
		return err
	}
	placed := cellMessage(p.name(fault.Row), fault.Column, fault.Reason)
	return &locatedError{strings.Replace(err.Error(), fault.Error(), placed, 1), err}
}

func cellMessage(place, column, reason string) string {
	return fmt.Sprintf("%s, column %q: %s", place, column, reason)
}

// printable quotes a name from a file if it could not be read, or could control a terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); name == "" || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return quoted
	}
	return name
}

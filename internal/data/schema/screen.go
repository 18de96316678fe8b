package schema

import (
	"errors"
	"math"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

type verdict uint8

const (
	sound      verdict = iota
	incomplete         // lacks an input, or has no output
	unsound            // holds a value that cannot be
)

// screen collects the rows of a table that cannot be used.
type screen struct {
	rows     int
	verdicts []verdict // nil while every row is sound
	// refusal is the earliest unsound cell.
	refusal *table.CellError
}

func (s *screen) mark(row int, v verdict) {
	if s.verdicts == nil {
		s.verdicts = make([]verdict, s.rows)
	}
	if s.verdicts[row] == sound {
		s.verdicts[row] = v
	}
}

func (s *screen) sound(row int) bool { return s.verdicts == nil || s.verdicts[row] == sound }

// refuse marks a row unsound, unless it is already left out.
func (s *screen) refuse(column string, row int, format string, args ...any) {
	s.refuseFor(column, row, func() error { return message.Errorf(message.BadCell, format, args...) })
}

// refuseFor asks for the reason only if it may be the one reported.
func (s *screen) refuseFor(column string, row int, reason func() error) {
	if s.sound(row) && (s.refusal == nil || row < s.refusal.Row) {
		s.refusal = CellErrorf("", column, row, "%w", reason())
	}
	s.mark(row, unsound)
}

// err returns the refusal, unless such rows are to be skipped.
func (s *screen) err(skip bool) error {
	if s.refusal == nil || skip {
		return nil
	}
	return CellErrorf("", s.refusal.Column, s.refusal.Row, "%w; {Options.SkipBadRows} skips such rows", s.refusal.Err)
}

// queryErr is err for a query, which has no option of its own to skip rows.
func (s *screen) queryErr(skip bool) error {
	if s.refusal == nil || skip {
		return nil
	}
	return CellErrorf("", s.refusal.Column, s.refusal.Row, "%w; mend the row, or fit with {Options.SkipBadRows} to get empty results for such rows", s.refusal.Err)
}

// kept lists the sound rows, or is nil if all are.
func (s *screen) kept() []int {
	if s.verdicts == nil {
		return nil
	}
	return arrays.Where(s.rows, s.sound)
}

func (s *screen) count(v verdict) (n int) {
	for _, got := range s.verdicts {
		if got == v {
			n++
		}
	}
	return n
}

// Complete returns a test of whether a row has a value in every column. An infinite value is an error.
func Complete(t table.Table, rows int) (func(row int) bool, error) {
	s := &screen{rows: rows}
	for _, c := range t {
		for i, v := range c.Ints {
			if v == table.Null {
				s.mark(i, incomplete)
			}
		}
		for i, v := range c.Floats {
			switch {
			case arith.Finite(v):
			case math.IsNaN(v):
				s.mark(i, incomplete)
			default:
				return s.sound, CellErrorf(message.BadCell, c.Name, i, "the value is infinite")
			}
		}
	}
	return s.sound, nil
}

// CellErrorf returns the error of one cell, whose reason is as for message.Errorf.
func CellErrorf(code, column string, row int, format string, args ...any) *table.CellError {
	reason := message.Errorf(code, format, args...)
	return &table.CellError{Column: column, Row: row, Reason: reason.Error(), Err: reason}
}

// InSourceRows makes an error about a selection of rows count in the table that they came from.
func InSourceRows(err error, source []int) error {
	if cell, ok := errors.AsType[*table.CellError](err); ok && cell.Row < len(source) {
		cell.Row = source[cell.Row]
	}
	return err
}

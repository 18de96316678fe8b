package gp

import "github.com/gpfit/gpfit/table"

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

// refuse marks a row unsound, unless it is already left out. reason is called at most once a row.
func (s *screen) refuse(column string, row int, reason func() string) {
	if s.sound(row) && (s.refusal == nil || row < s.refusal.Row) {
		s.refusal = &table.CellError{Column: column, Row: row, Reason: reason()}
	}
	s.mark(row, unsound)
}

// err returns the refusal, unless such rows are to be skipped.
func (s *screen) err(skip bool) error {
	if s.refusal == nil || skip {
		return nil
	}
	refusal := *s.refusal
	refusal.Reason += "; --skip-bad-rows skips such rows"
	return &refusal
}

// kept lists the sound rows, or is nil if all are.
func (s *screen) kept() []int {
	if s.verdicts == nil {
		return nil
	}
	return rowsWhere(s.rows, s.sound)
}

func (s *screen) count(v verdict) (n int) {
	for _, got := range s.verdicts {
		if got == v {
			n++
		}
	}
	return n
}

// because is a reason that needs no formatting.
func because(reason string) func() string { return func() string { return reason } }

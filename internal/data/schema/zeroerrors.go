package schema

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// ZeroErrors names the rows whose own error is zero where that of others is not, as the square root
// of a count of 0 is. source is as for ExtremeValues.
func (s *Schema) ZeroErrors(t table.Table, fitted *model.Fitted, source func(row int) message.Row) (warnings []notice.Notice) {
	r := s.read(t)
	if !r.hasErrors() {
		return nil
	}
	for _, e := range r.errorEntries()[:len(s.Y)] {
		found := model.Pass(fitted, zerosOf(e.o), func(z zeros, from int) zeros {
			var y []float64
			z.rows = slices.Clip(z.rows)
			for i, v := range e.values[from:] {
				if z.others = z.others || v > 0; v != 0 {
					continue
				}
				if y == nil {
					y = r.values(s.Y[e.o], Axis{})
				}
				if arrays.Observed(y[from+i]) {
					z.rows = append(z.rows, from+i)
				}
			}
			return z
		})
		if found.others && found.rows != nil {
			rows := message.Rows(arrays.Map(found.rows, source))
			warnings = append(warnings, message.New("zero-error", "%s is 0 in %d row(s): %s; an error of 0 makes a row exact, but for any noise "+
				"that all rows share, and so pins the curve to it; unless that is meant, give those rows an error, such as 1 for a count of 0",
				message.Column(e.name), len(rows), rows))
		}
	}
	return warnings
}

// zeros are the rows whose error is zero, and whether any other has one.
type zeros struct {
	rows   []int
	others bool
}

// zerosOf an output is the key of the pass that finds them.
type zerosOf int

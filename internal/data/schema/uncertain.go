package schema

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// InputSD gives a column's sd, as gp.InputSD describes.
type InputSD struct{ Input, SD string }

// IsConstant reports whether the sd can be read without a column.
func (v InputSD) IsConstant() bool {
	_, _, err := timetext.Split(v.SD)
	return err == nil
}

// largestSD has a finite square, far into its tails.
const largestSD = 1e150

// InputErrors are the Gaussian errors of some columns of a query. Those of times are in the time unit.
type InputErrors struct {
	Columns []string
	// Cov returns a row's covariance, row-major.
	Cov func(row int) ([]float64, error)
}

// ReadInputSDs returns independent errors. A row's sds are judged only if it is answered.
func (s *Schema) ReadInputSDs(at, training table.Table, given []InputSD) (InputErrors, error) {
	names, sds := make([]string, len(given)), make([][]float64, len(given))
	for k, v := range given {
		err := s.requireMovable(at, training, v.Input)
		if slices.Contains(names[:k], v.Input) {
			err = message.Errorf(message.BadOption, "{BandOptions.InputSD} gives %q twice", message.Column(v.Input))
		}
		if names[k] = v.Input; err == nil {
			sds[k], err = s.readSD(at, v)
		}
		if err != nil {
			return InputErrors{}, err
		}
	}
	return InputErrors{names, func(row int) ([]float64, error) {
		cov := make([]float64, len(given)*len(given))
		for k, v := range given {
			switch sd := sds[k][row]; {
			case math.IsNaN(sd):
				return nil, CellErrorf(message.BadCell, v.SD, row, "the sd of %q is missing; write 0 where it is exact", message.Column(v.Input))
			case sd < 0 || sd > largestSD:
				return nil, CellErrorf(message.BadCell, v.SD, row, "the sd of %q is %g, and must be from 0 to %g", message.Column(v.Input), sd, largestSD)
			default:
				cov[k*len(given)+k] = sd * sd
			}
		}
		return cov, nil
	}}, nil
}

func (s *Schema) readSD(at table.Table, v InputSD) ([]float64, error) {
	if at.Has(v.SD) || !v.IsConstant() {
		c, err := at.Column(v.SD)
		if err != nil {
			return nil, err
		}
		if err := SameLengths(at); err != nil {
			return nil, err
		}
		return c.Reals()
	}
	sd, unit, _ := timetext.Split(v.SD)
	if unit > 0 {
		if c, err := s.Expressions.Column(at, v.Input, s.TimeZone); err == nil && c.Tick == 0 && c.Len() > 0 {
			return nil, message.Errorf(message.BadOption, "{BandOptions.InputSD} takes a duration only if %q holds dates or times; give a plain number", message.Column(v.Input))
		}
		sd *= float64(unit) / float64(s.TimeUnit)
	}
	return slices.Repeat([]float64{sd}, at.Rows()),
		message.Require(sd >= 0 && sd <= largestSD, "{BandOptions.InputSD} gives %q the sd %s, which must be from 0 to %g", message.Column(v.Input), v.SD, largestSD)
}

// requireMovable refuses a column that is no number or time on which f depends.
func (s *Schema) requireMovable(at, training table.Table, name string) error {
	read, column := s.withSources(distinct(s.X, s.Factors())), message.Column(name)
	c, err := training.Column(name)
	v, isInterval := s.Interval(name)
	switch {
	case !slices.Contains(read, name):
		return message.Errorf(message.BadOption, "{BandOptions.InputSD} names %q, which is not an input; the inputs are %s", column, message.Listed(read))
	case err == nil && c.Tick == 0 && s.readsAsLabel(c):
		return message.Errorf(message.BadOption, "%q is a label, so it has no sd", column)
	case isInterval && at.Has(v.From) && at.Has(v.To):
		return message.Errorf(message.BadOption, "the query gives %q as an interval, so it has no sd", column)
	case slices.Contains(s.withSources([]string{s.Exposure, s.Trials}), name):
		return message.Errorf(message.BadOption, "%q also gives a row's exposure or trials, which cannot be uncertain", column)
	}
	return nil
}

// ReadUncertain is ReadQuery for rows with errors. They move the table's own columns, so whatever is made from those moves too.
func (s Schema) ReadUncertain(at table.Table, errs InputErrors, ask Question) (q Query, u model.Uncertain, err error) {
	if q, err = s.ReadQuery(at, ask); err != nil {
		return q, u, err
	}
	if at, err = s.withoutStale(at, errs.Columns); err != nil {
		return q, u, err
	}
	kept := q.Kept
	if kept == nil {
		kept = arrays.Sequence[int](at.Rows())
	}
	loadings := make([][][]float64, len(kept))
	for i, row := range kept {
		cov, err := errs.Cov(row)
		if err != nil {
			return q, u, err
		}
		loadings[i] = loadingsOf(cov, len(errs.Columns))
		u.Ranks = append(u.Ranks, len(loadings[i]))
	}
	s.SkipBadRows, s.skipsUnseen = true, true
	u.Centres, u.Move = q.Rows, func(rows []int, deviates [][]float64) (model.Rows, []int, error) {
		nodes := 1
		if len(deviates) > 0 {
			nodes = len(deviates[0])
		}
		moved := at.Select(slices.Concat(arrays.Map(rows, func(i int) []int { return slices.Repeat(kept[i:i+1], nodes) })...))
		for k, name := range errs.Columns {
			shifts := make([]float64, len(rows)*nodes)
			for r, i := range rows {
				for d, z := range deviates {
					floats.AddScaled(shifts[r*nodes:][:nodes], loadings[i][d][k], z)
				}
			}
			c := &moved[slices.Index(moved.Names(), name)]
			if err := shift(c, shifts, s.TimeUnit); err != nil {
				return model.Rows{}, nil, err
			}
		}
		own, err := s.ReadQuery(moved, ask)
		return own.Rows, own.Kept, err
	}
	return q, u, nil
}

// withoutStale returns the table with the columns that will move, and without those that are made from them.
func (s *Schema) withoutStale(at table.Table, moving []string) (table.Table, error) {
	at, err := s.Expressions.Derive(at, moving...)
	for k := 0; err == nil && k < len(moving); k++ {
		_, err = at.Column(moving[k])
	}
	follows := func(name string) bool {
		return slices.ContainsFunc(s.Expressions.Sources(name), func(source string) bool { return slices.Contains(moving, source) })
	}
	if k := slices.IndexFunc(moving, follows); k >= 0 {
		return nil, message.Errorf(message.BadOption, "%q is made from another uncertain column, so it has no sd of its own", message.Column(moving[k]))
	}
	return slices.DeleteFunc(slices.Clone(at), func(c table.Column) bool { return follows(c.Name) }), err
}

// loadingsOf returns the columns of a covariance's root that are not zero.
func loadingsOf(cov []float64, size int) (loadings [][]float64) {
	root := make([]float64, len(cov))
	solver.BlockRoot(root, cov, size)
	for d := range size {
		if root[d*size+d] > 0 {
			column := make([]float64, size)
			for k := range column {
				column[k] = root[k*size+d]
			}
			loadings = append(loadings, column)
		}
	}
	return loadings
}

// shift moves a column that has memory of its own. Times, and integers that a float cannot hold, stay whole.
func shift(c *table.Column, by []float64, unit time.Duration) error {
	const roomy = 1 << 61 // two such add up within an int64
	if c.Tick > 0 {
		seconds := floats.Norm(by, math.Inf(1))*unit.Seconds() + math.Max(-float64(slices.Min(c.Ints)), float64(slices.Max(c.Ints)))*c.Tick.Seconds()
		tick := time.Nanosecond
		for tick < time.Second && seconds/tick.Seconds() > roomy {
			tick *= 1000
		}
		for i, v := range c.Ints {
			c.Ints[i] = v * int64(max(c.Tick/tick, 1)) / int64(max(tick/c.Tick, 1))
		}
		c.Tick = tick
		floats.Scale(float64(unit)/float64(tick), by)
	} else if c.Labels != nil || !slices.ContainsFunc(c.Ints, func(v int64) bool { return math.Abs(float64(v)) > 0x1p52 }) {
		values, err := c.Reals()
		if err == nil {
			*c = table.Column{Name: c.Name, Floats: floats.AddTo(by, by, values)}
		}
		return err
	}
	for i, step := range by {
		if c.Ints[i] += int64(math.Round(step)); math.Abs(step) > roomy {
			c.Ints[i] = table.Null
		}
	}
	return nil
}

// ColumnAt returns a column of an input whose coordinates count from zero, or for times from 1970.
func (s *Schema) ColumnAt(input string, values []float64) (table.Column, error) {
	c, d := table.Column{Name: input, Floats: values}, slices.Index(s.X, input)
	if s.inputs[d].Labels != nil || s.unsloped[d] {
		return c, message.Errorf(message.BadOption, "%q is a label, so it cannot be uncertain; give it in the table", message.Column(input))
	}
	if s.inputs[d].Unit == 0 {
		return c, nil
	}
	c = table.Column{Name: input, Ints: make([]int64, len(values)), Tick: time.Second}
	if len(values) == 0 {
		return c, nil
	}
	if k := slices.IndexFunc(s.times, func(t table.Column) bool { return t.Name == input }); k >= 0 {
		c.Zone = s.times[k].Zone
	}
	return c, shift(&c, slices.Clone(values), s.TimeUnit)
}

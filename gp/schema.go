package gp

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/table"
)

// schema is how a model reads a table, of training rows or of queries.
type schema struct {
	Columns
	inputs, covariates, varies []axis
	noiseBy                    axis
	space                      kernel.Space
	meridian                   float64 // of the longitudes' axes
	// skipsUnseen leaves out a row whose label is new, which is otherwise a failure.
	skipsUnseen bool
}

func newSchema(t table.Table, c Columns, opts Options) (*schema, error) {
	s := &schema{Columns: c}
	column := func(name string) table.Column {
		found, _ := t.Column(name) // a dataset has all its columns
		return found
	}
	// Without the category kernel, text in an input is a stray word among numbers.
	takesLabels := strings.Contains(opts.Kernel.String(), "category")
	for _, name := range c.X {
		source := name
		if interval, ok := c.interval(name); ok {
			source = interval.From
		}
		a := newAxis(column(source), opts.TimeUnit)
		if a.labels != nil && (!takesLabels || source != name) {
			if _, err := column(source).Reals(); err != nil {
				return nil, err
			}
			a = axis{}
		}
		a.name = name
		s.inputs = append(s.inputs, a)
		s.space.Inputs = append(s.space.Inputs, kernel.Input{Name: name, Unit: a.unit, Origin: a.origin(), Label: a.labels != nil})
	}
	for _, name := range c.Covariates {
		s.covariates = append(s.covariates, newAxis(column(name), opts.TimeUnit))
	}
	for _, name := range c.NoiseVaries {
		a := absoluteAxis(column(name), opts.TimeUnit)
		a.labels = nil
		s.varies = append(s.varies, a)
	}
	if c.NoiseBy != "" {
		s.noiseBy = labelAxis(column(c.NoiseBy))
	}
	if len(opts.LonLat) > 0 {
		return s, s.setGlobe(t, opts.LonLat)
	}
	return s, nil
}

// places are the rows of a table as numbers: where each is, and all that picks its white noise.
type places struct {
	sites      *kernel.Sites // one coordinate per input
	covariates [][]float64
	varies     [][]float64
	label      []int32
}

func (p places) selected(rows []int) places {
	index := make([]int32, len(rows))
	for k, i := range rows {
		index[k] = int32(i)
	}
	each := func(columns [][]float64) (out [][]float64) {
		for _, column := range columns {
			out = append(out, arrays.GatherRows(column, rows, 1))
		}
		return out
	}
	return places{p.sites.Select(index), each(p.covariates), each(p.varies), arrays.GatherRows(p.label, rows, 1)}
}

// reader reads the columns of one table, and keeps the first error.
type reader struct {
	*schema
	table table.Table
	screen
	failure error
}

func (s *schema) read(t table.Table) *reader {
	return &reader{schema: s, table: t, screen: screen{rows: t.Rows()}, failure: sameLengths(t)}
}

// values returns a column's coordinates, or NaNs after a failure.
func (r *reader) values(name string, a axis) []float64 {
	c, err := r.table.Column(name)
	var values []float64
	if err == nil {
		values, err = a.coordinates(c)
	}
	if r.failure = cmp.Or(r.failure, err); r.failure != nil {
		return slices.Repeat([]float64{math.NaN()}, r.rows)
	}
	return values
}

// required returns a column without which a row cannot be used.
func (r *reader) required(name string, a axis) []float64 {
	values := r.values(name, a)
	for i, v := range values {
		if math.IsNaN(v) {
			r.mark(i, incomplete)
		} else if math.IsInf(v, 0) {
			r.refuse(name, i, because("the value is infinite"))
		}
	}
	return values
}

// known is like required, but a label that training did not have is a failure.
func (r *reader) known(a axis) []float64 {
	values := r.required(a.name, a)
	for i, code := range values {
		switch {
		case a.labels == nil || !(code < 0):
		case r.skipsUnseen:
			r.mark(i, incomplete)
		case r.failure == nil:
			c, _ := r.table.Column(a.name)
			r.failure = &unseenLabel{table.CellError{Column: a.name, Row: i,
				Reason: fmt.Sprintf("the label %q was not in the training rows, which have %s", c.Cell(i), listed(a.labels))}}
		}
	}
	return values
}

// skippingUnseen returns the schema for rows that the user did not pick, and so cannot mend.
func (s schema) skippingUnseen() *schema {
	s.skipsUnseen = true
	return &s
}

// unseenLabel is the one fault in a cell that more training rows can mend.
type unseenLabel struct{ table.CellError }

func (e *unseenLabel) Unwrap() error { return &e.CellError }

// places reads all that a row brings besides its outputs and errors. sites may be given in place
// of the input columns. The noise's columns are read only if withNoise.
func (r *reader) places(sites *kernel.Sites, withNoise bool) places {
	p := places{sites: sites}
	if sites == nil {
		p.sites = r.sites()
	}
	for _, a := range r.covariates {
		p.covariates = append(p.covariates, r.known(a))
	}
	if !withNoise {
		return p
	}
	for _, a := range r.varies {
		p.varies = append(p.varies, r.required(a.name, a))
	}
	if r.NoiseBy != "" && r.table.Has(r.NoiseBy) {
		p.label = make([]int32, r.rows)
		for i, code := range r.known(r.noiseBy) {
			p.label[i] = int32(code)
		}
	}
	return p
}

func (r *reader) sites() *kernel.Sites {
	s := &kernel.Sites{X: make([][]float64, len(r.inputs))}
	for d, a := range r.inputs {
		v, ok := r.interval(a.name)
		if !ok || r.table.Has(a.name) && (!r.table.Has(v.From) || !r.table.Has(v.To)) {
			s.X[d] = r.required(a.name, a)
			continue
		}
		if s.To == nil {
			s.To = make([][]float64, len(r.inputs))
		}
		s.X[d], s.To[d] = r.required(v.From, a), r.required(v.To, a)
		for i, to := range s.To[d] {
			if to < s.X[d][i] {
				r.refuse(v.To, i, because("the interval ends before it starts"))
			}
		}
	}
	if r.space.LonLat != nil {
		d := r.space.LonLat[1]
		for i, latitude := range s.X[d] {
			if math.Abs(latitude) > 90 {
				r.refuse(r.X[d], i, because("a latitude lies between -90 and 90 (--lonlat takes the longitude first)"))
			}
		}
	}
	s.Along = r.directions()
	return s
}

// directions returns the input along which each row is a derivative, or nil if no row is one.
func (r *reader) directions() []int32 {
	c, err := r.table.Column(r.Derivative)
	if r.Derivative == "" || err != nil || r.failure != nil {
		return nil
	}
	along, found := make([]int32, r.rows), false
	for i := range along {
		along[i] = int32(slices.Index(r.X, c.Cell(i)))
		found = found || along[i] >= 0
		if along[i] < 0 && !c.Missing(i) {
			r.refuse(c.Name, i, func() string {
				return fmt.Sprintf("%q is not an input; write one of %s, or nothing for a value", c.Cell(i), listed(r.X))
			})
		}
	}
	if !found {
		return nil
	}
	return along
}

// listed joins the first few names.
func listed(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

package gp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/data/operators"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// dataset is observations in one form: a table with exactly the columns in use. Operators and
// Vectors stay beside it, but are written into it too, as far as columns can hold them.
type dataset struct {
	Observations
	// between is the covariance between the cells of different rows, or nil.
	between *mat.SymDense
	// weight divides each row's noise in a robust fit, and is otherwise nil.
	weight []float64
}

func newDataset(obs Observations, maxMemory int64) (dataset, error) {
	d := dataset{Observations: obs}
	d.Table = slices.Clone(d.Table)
	if err := cmp.Or(d.tabulateOperators(), d.tabulateVectors(maxMemory)); err != nil {
		return d, err
	}
	if err := d.Columns.validate(); err != nil {
		return d, err
	}
	var used table.Table
	for _, name := range d.Columns.Names() {
		c, err := d.Table.Column(name)
		if err != nil {
			return d, err
		}
		used = append(used, c)
	}
	d.Table = used
	return d, sameLengths(used)
}

func sameLengths(t table.Table) error {
	for _, c := range t {
		if c.Len() != t.Rows() {
			return fmt.Errorf("column %q has %d rows, but %q has %d", c.Name, c.Len(), t[0].Name, t.Rows())
		}
	}
	return nil
}

// put adds a column, in place of any of the same name.
func (d *dataset) put(name string, value func(row int) float64, rows int) {
	c := table.Column{Name: name, Floats: make([]float64, rows)}
	for i := range c.Floats {
		c.Floats[i] = value(i)
	}
	d.Table = append(slices.DeleteFunc(d.Table, func(old table.Column) bool { return old.Name == name }), c)
}

// tabulateOperators gives each row the place of its operator's first term.
func (d *dataset) tabulateOperators() error {
	if d.Operators == nil {
		return nil
	}
	if len(d.Operators) == 0 || len(d.Operators[0]) == 0 {
		return errors.New("there are no operators, or the first is empty")
	}
	if d.Columns.Derivative != "" || len(d.Columns.Intervals) > 0 {
		return optionErrorf("operators take the place of interval and derivative columns; give one or the other")
	}
	if len(d.Columns.X) == 0 {
		d.Columns.X = numberedNames("x", len(d.Operators[0][0].X))
	}
	sites, err := operators.Sites(d.Operators, len(d.Columns.X))
	if err != nil {
		return err
	}
	d.Operators = slices.Clone(d.Operators)
	for k, name := range d.Columns.X {
		d.put(name, func(i int) float64 {
			first, _ := sites.Atoms(i)
			return (sites.X[k][first] + sites.Upper(k)[first]) / 2
		}, sites.Len())
	}
	return nil
}

// tabulateVectors writes each vector's mean and covariance as columns.
func (d *dataset) tabulateVectors(maxMemory int64) error {
	if d.Vectors == nil {
		return nil
	}
	if len(d.Vectors) == 0 {
		return errors.New("there are no vectors")
	}
	d.Vectors = slices.Clone(d.Vectors)
	c, q := &d.Columns, d.Vectors[0].Len()
	if len(c.Y) == 0 {
		c.Y = numberedNames("y", q)
	}
	means, covs := make([][]float64, len(d.Vectors)), make([]*mat.SymDense, len(d.Vectors))
	for i, v := range d.Vectors {
		if v.Len() != len(c.Y) {
			return fmt.Errorf("vector %d has %d components, not %d", i+1, v.Len(), len(c.Y))
		}
		means[i], covs[i] = v.Mean(), v.Cov()
	}
	c.SD, c.Var, c.Corr, c.Cov = nil, nil, nil, nil
	for o, name := range c.Y {
		d.put(name, func(i int) float64 { return means[i][o] }, len(means))
		for p := o; p < q; p++ {
			c.Cov = append(c.Cov, "y_cov_"+name+"_"+c.Y[p])
			d.put(c.Cov[len(c.Cov)-1], func(i int) float64 { return covs[i].At(o, p) }, len(covs))
		}
	}
	return d.correlateRows(maxMemory)
}

// correlateRows sets between from the vectors' shared sources.
func (d *dataset) correlateRows(maxMemory int64) error {
	if randvec.Disjoint(d.Vectors...) {
		return nil
	}
	q := len(d.Columns.Y)
	cells := len(d.Vectors) * q
	what := fmt.Sprintf("the covariance of %d correlated observations", len(d.Vectors))
	if err := memory.Check(what, 32*float64(cells)*float64(cells), maxMemory); err != nil {
		return err
	}
	d.between = randvec.Stack(d.Vectors...).Cov()
	for cell := range cells {
		for other := cell - cell%q; other <= cell; other++ {
			d.between.SetSym(cell, other, 0)
		}
	}
	return nil
}

// selected returns the given rows, in that order.
func (d dataset) selected(rows []int) dataset {
	d.Table = d.Table.Select(rows)
	d.Operators = arrays.GatherRows(d.Operators, rows, 1)
	d.Vectors, d.weight = arrays.GatherRows(d.Vectors, rows, 1), arrays.GatherRows(d.weight, rows, 1)
	if d.between != nil && len(rows) > 0 {
		q, all := len(d.Columns.Y), d.between
		d.between = &mat.SymDense{}
		d.between.SubsetSym(all, arrays.GatherRows(sequence(all.SymmetricDim()), rows, q))
	}
	return d
}

func sequence(n int) []int { return rowsWhere(n, func(int) bool { return true }) }

func rowsWhere(n int, keep func(row int) bool) []int {
	rows := []int{}
	for i := range n {
		if keep(i) {
			rows = append(rows, i)
		}
	}
	return rows
}

package schema

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// Dataset is observations in one form: a table with exactly the columns in use. Operators and
// Vectors stay beside it, but are written into it too, as far as columns can hold them.
type Dataset struct {
	Table     table.Table
	Roles     Roles
	Operators []covariance.Operator
	Vectors   []randvec.Vector
	// Between is the covariance between the cells of different rows, or nil.
	Between *mat.SymDense
	// Weight divides each row's noise under a likelihood with heavy tails, and is otherwise nil.
	Weight []float64
	// Standins are by cell, where a fit has put Gaussian rows in the place of some, and otherwise nil.
	Standins []ep.Standin
	// Classes, unless it is nil, are those of the model or table that these rows belong to, and which they need not all show.
	Classes [][]string
	// Loan is for Screen.
	Loan Loan
}

// Tabulated checks observations as a user gave them, and returns them in that form.
func (d Dataset) Tabulated(maxMemory int64) (Dataset, error) {
	d.Table = slices.Clone(d.Table)
	if err := cmp.Or(d.tabulateOperators(), d.tabulateVectors(maxMemory)); err != nil {
		return d, err
	}
	if err := d.Roles.Validate(); err != nil {
		return d, err
	}
	made, names := d.Roles.Expressions, d.Roles.Names()
	// Columns that play no part may have any length, which an expression must not take for the table's.
	all := d.Table
	d.Table = slices.DeleteFunc(slices.Clone(all), func(c table.Column) bool { return made != nil && !slices.Contains(names, c.Name) })
	t, err := Derived(d.Table, made, d.Roles.Used()...)
	if err != nil {
		return d, err
	}
	d.Table = nil
	for _, name := range d.Roles.Used() {
		c, err := t.Column(name)
		if err != nil {
			_, err = all.Column(name)
			return d, cmp.Or(made.Require(name, expr.SourceOf(all)), err)
		}
		d.Table = append(d.Table, c)
	}
	// Sources are kept for grids over them. Rows that bring the results may lack them.
	for _, name := range names[len(d.Table):] {
		c, err := t.Column(name)
		if err != nil {
			c = table.Column{Name: name, Floats: arrays.NaNs(d.Table.Rows())}
		}
		d.Table = append(d.Table, c)
	}
	return d, SameLengths(d.Table)
}

// Resolved returns the observations with each entry of their roles that is an expression listed as one.
func (d Dataset) Resolved() (_ Dataset, err error) {
	known, src := len(d.Roles.Expressions), expr.SourceOf(d.Table)
	src.Has = func(name string) bool {
		return d.Table.Has(name) || d.Operators != nil && slices.Contains(d.Roles.X, name) || d.Vectors != nil && slices.Contains(d.Roles.Y, name)
	}
	roles, err := d.Roles.Resolved(src)
	if err == nil {
		d.Roles, d.Roles.Expressions = roles, roles.Expressions.OnClock(known, roles.TimeZone, d.Table)
	}
	return d, err
}

// Derived returns the table with those of the named columns that the expressions can make.
func Derived(t table.Table, made expr.Set, names ...string) (table.Table, error) {
	if made == nil {
		return t, nil
	}
	if err := SameLengths(t); err != nil {
		return nil, err
	}
	return made.Derive(t, names...)
}

// SameLengths refuses a table whose columns differ in length.
func SameLengths(t table.Table) error {
	for _, c := range t {
		if c.Len() != t.Rows() {
			return message.Errorf(message.BadData, "column %q has %d rows, but %q has %d", message.Column(c.Name), c.Len(), message.Column(t[0].Name), t.Rows())
		}
	}
	return nil
}

// LacksSources reports whether the rows came as random vectors, of which only the joint law is left.
func (d Dataset) LacksSources() bool {
	return d.Vectors == nil && len(d.Roles.Cov) > 0 && d.Roles.Cov[0] == covarianceName(d.Roles.Y[0], d.Roles.Y[0])
}

func covarianceName(a, b string) string { return "y_cov_" + a + "_" + b }

// put adds a column, in place of any of the same name.
func (d *Dataset) put(name string, value func(row int) float64, rows int) {
	c := table.Column{Name: name, Floats: make([]float64, rows)}
	for i := range c.Floats {
		c.Floats[i] = value(i)
	}
	d.Table = append(slices.DeleteFunc(d.Table, func(old table.Column) bool { return old.Name == name }), c)
}

// tabulateOperators gives each row the place of its operator's first term.
func (d *Dataset) tabulateOperators() error {
	if d.Operators == nil {
		return nil
	}
	if len(d.Operators) == 0 || len(d.Operators[0]) == 0 {
		return message.Errorf(message.BadData, "there are no operators, or the first is empty")
	}
	if d.Roles.Derivative != "" || len(d.Roles.Intervals) > 0 {
		return message.Errorf(message.BadOption, "operators take the place of interval and derivative columns; give one or the other")
	}
	if len(d.Roles.X) == 0 {
		d.Roles.X = NumberedNames("x", len(d.Operators[0][0].X))
	}
	sites, err := kernel.SitesOf(d.Operators, len(d.Roles.X))
	if err != nil {
		return err
	}
	d.Operators = arrays.Map(d.Operators, func(op covariance.Operator) covariance.Operator {
		op = slices.Clone(op)
		for k := range op {
			op[k].X, op[k].To = slices.Clone(op[k].X), slices.Clone(op[k].To)
		}
		return op
	})
	for k, name := range d.Roles.X {
		d.put(name, func(i int) float64 {
			first, _ := sites.Atoms(i)
			return (sites.X[k][first] + sites.Upper(k)[first]) / 2
		}, sites.Len())
	}
	return nil
}

// tabulateVectors writes each vector's mean and covariance as columns.
func (d *Dataset) tabulateVectors(maxMemory int64) error {
	if d.Vectors == nil {
		return nil
	}
	if len(d.Vectors) == 0 {
		return message.Errorf(message.BadData, "there are no vectors")
	}
	d.Vectors = slices.Clone(d.Vectors)
	c, q := &d.Roles, d.Vectors[0].Len()
	if len(c.Y) == 0 {
		c.Y = NumberedNames("y", q)
	}
	means, covs := make([][]float64, len(d.Vectors)), make([]*mat.SymDense, len(d.Vectors))
	for i, v := range d.Vectors {
		if v.Len() != len(c.Y) {
			return message.Errorf(message.BadData, "vector %d has %d components, not %d", i+1, v.Len(), len(c.Y))
		}
		means[i], covs[i] = v.Mean(), v.Cov()
	}
	c.SD, c.Var, c.Corr, c.Cov = nil, nil, nil, nil
	for o, name := range c.Y {
		d.put(name, func(i int) float64 { return means[i][o] }, len(means))
		for p := o; p < q; p++ {
			c.Cov = append(c.Cov, covarianceName(name, c.Y[p]))
			d.put(c.Cov[len(c.Cov)-1], func(i int) float64 { return covs[i].At(o, p) }, len(covs))
		}
	}
	return d.correlateRows(maxMemory)
}

// correlateRows sets between from the vectors' shared sources.
func (d *Dataset) correlateRows(maxMemory int64) error {
	if randvec.Disjoint(d.Vectors...) {
		return nil
	}
	q := len(d.Roles.Y)
	cells := len(d.Vectors) * q
	what := fmt.Sprintf("the covariance of %d correlated observations", len(d.Vectors))
	if err := memory.Check(what, 32*float64(cells)*float64(cells), maxMemory); err != nil {
		return err
	}
	d.Between = randvec.Stack(d.Vectors...).Cov()
	for cell := range cells {
		for other := cell - cell%q; other <= cell; other++ {
			d.Between.SetSym(cell, other, 0)
		}
	}
	return nil
}

// Selected returns the given rows, in that order.
func (d Dataset) Selected(rows []int) Dataset {
	d.Table = d.Table.Select(rows)
	d.Operators, d.Standins = arrays.GatherRows(d.Operators, rows, 1), arrays.GatherRows(d.Standins, rows, len(d.Roles.Y))
	d.Vectors, d.Weight = arrays.GatherRows(d.Vectors, rows, 1), arrays.GatherRows(d.Weight, rows, 1)
	if d.Between != nil && len(rows) > 0 {
		q, all := len(d.Roles.Y), d.Between
		d.Between = &mat.SymDense{}
		d.Between.SubsetSym(all, arrays.GatherRows(arrays.Sequence[int](all.SymmetricDim()), rows, q))
	}
	return d
}

// Appended returns d followed by rows that are independent of its own. Only with inPlace may it use
// the spare capacity of d's columns, which makes a chain of updates O(1) each.
func (d Dataset) Appended(more Dataset, inPlace bool) (Dataset, error) {
	d.Table = slices.Clone(d.Table)
	for j := range d.Table {
		c, next, err := table.Unify(d.Table[j], more.Table[j])
		if err != nil {
			return d, err
		}
		c.Ints, c.Floats = arrays.Append(c.Ints, next.Ints, inPlace), arrays.Append(c.Floats, next.Floats, inPlace)
		c.Censored = arrays.Append(c.Censored, next.Censored, inPlace)
		d.Table[j] = c
	}
	d.Operators, d.Weight = arrays.Append(d.Operators, more.Operators, inPlace), arrays.Append(d.Weight, more.Weight, inPlace)
	if d.Standins != nil {
		d.Standins = slices.Concat(d.Standins, make([]ep.Standin, more.Table.Rows()*len(d.Roles.Y)))
	}
	return d, nil
}

// Concat returns a copy of d followed by more, with the covariance between all their rows.
func (d Dataset) Concat(more Dataset, maxMemory int64) (Dataset, error) {
	all, err := d.Appended(more, false)
	if err != nil {
		return all, err
	}
	if all.Vectors, all.Between = nil, nil; d.Vectors != nil && more.Vectors != nil {
		all.Vectors = slices.Concat(d.Vectors, more.Vectors)
		return all, all.correlateRows(maxMemory)
	}
	q := len(d.Roles.Y)
	for offset, part := range map[int]*mat.SymDense{0: d.Between, d.Table.Rows() * q: more.Between} {
		if part == nil {
			continue
		}
		if all.Between == nil {
			all.Between = mat.NewSymDense(all.Table.Rows()*q, nil)
		}
		all.Between.SliceSym(offset, offset+part.SymmetricDim()).(*mat.SymDense).CopySym(part)
	}
	return all, nil
}

// WithKeptColumns adds, empty, those columns that a model stores but new rows need not bring.
func (d Dataset) WithKeptColumns() Dataset {
	needed, rows := d.Roles, max(d.Table.Rows(), len(d.Vectors), len(d.Operators))
	needed.Keep, needed.Derivative, needed.Censored = nil, "", ""
	for _, name := range distinct(d.Roles.Keep, []string{d.Roles.Derivative, d.Roles.Censored}) {
		if !d.Table.Has(name) && !slices.Contains(needed.Used(), name) && !d.Roles.Expressions.Available(name, d.Table.Has) {
			d.Table = append(slices.Clip(d.Table), table.Column{Name: name, Floats: arrays.NaNs(rows)})
		}
	}
	return d
}

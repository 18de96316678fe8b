package schema

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/solver"
)

// outputs returns a new column of cells, with NaN for the missing ones. A row of size 0 says nothing, and so lacks that cell.
func (r *reader) outputs(sizes model.Sizes) []float64 {
	q := len(r.Y)
	y := arrays.Roomy[float64](r.rows * q)
	for o, name := range r.Y {
		family := likelihood.FamilyOf(r.Likelihood, o)
		for i, v := range r.outcomes(o) {
			y[i*q+o] = v
			if math.IsInf(v, 0) {
				r.refuse(name, i, "the value is infinite")
			} else if err := r.check(family, v, sizes, i); err != nil {
				r.refuseFor(name, i, func() error { return message.Errorf(message.BadCell, "%w", err) })
			} else if family != nil && sizes.Of(family, i) == 0 {
				y[i*q+o] = math.NaN()
			}
		}
	}
	for i := range r.rows {
		if !slices.ContainsFunc(y[i*q:(i+1)*q], arrays.Observed) {
			r.mark(i, incomplete)
		}
	}
	return y
}

func (r *reader) check(family *likelihood.Family, y float64, sizes model.Sizes, row int) error {
	if family == nil {
		return r.Likelihood.Check(y)
	}
	return family.Check(y, sizes.Of(family, row))
}

// hasErrors reports whether the table brings errors of its own.
func (r *reader) hasErrors() bool {
	return slices.ContainsFunc(slices.Concat(r.SD, r.Var, r.Cov), r.has)
}

// errorEntry is a column that gives one entry of each row's covariance.
type errorEntry struct {
	name   string
	o, p   int
	values []float64
}

// errorEntries returns the diagonal's columns, and then the others.
func (r *reader) errorEntries() (entries []errorEntry) {
	q := len(r.Y)
	add := func(name string, o, p int) { entries = append(entries, errorEntry{name, o, p, r.values(name, Axis{})}) }
	for o, name := range slices.Concat(r.SD, r.Var) {
		add(name, o, o)
	}
	corr, cov := r.Corr, r.Cov
	if !slices.ContainsFunc(corr, r.has) {
		corr = nil
	}
	for o := range q {
		for p := range q {
			if len(cov) > 0 && (p >= o || len(r.Cov) == q*q) {
				add(cov[0], o, p)
				cov = cov[1:]
			} else if len(corr) > 0 && p > o {
				add(corr[0], o, p)
				corr = corr[1:]
			}
		}
	}
	rank := func(e errorEntry) int { return min(1, max(e.o-e.p, e.p-e.o)) }
	slices.SortStableFunc(entries, func(a, b errorEntry) int { return rank(a) - rank(b) })
	return entries
}

// errors returns each row's own covariance, or nil if the table has none. In training, y tells
// which cells need an error. A query has no y: an error that it lacks is zero, and so are all of a row
// that has an unsound one. Such rows are counted.
func (r *reader) errors(y []float64) (own []float64, without int) {
	if !r.hasErrors() {
		return nil, r.rows
	}
	q, entries := len(r.Y), r.errorEntries()
	own = arrays.Roomy[float64](r.rows * q * q)
	root := make([]float64, q*q)
	for i := range r.rows {
		block := own[i*q*q : (i+1)*q*q]
		var column, reason string
		partial := false
		for _, e := range entries {
			if y == nil && !arrays.Observed(e.values[i]) {
				partial = true
			} else if y == nil || arrays.Observed(y[i*q+e.o]) && arrays.Observed(y[i*q+e.p]) {
				if column, reason = e.name, r.enter(block, e, e.values[i]); reason != "" {
					break
				}
			}
		}
		if reason == "" && len(entries) > q && !solver.BlockRoot(root, block, q) {
			column, reason = entries[q].name, "no covariance matrix has this row's correlations"
		}
		if reason != "" && y != nil {
			r.refuse(column, i, "%s", reason)
		} else if reason != "" {
			clear(block)
			without++
		} else if partial {
			without++
		}
	}
	return own, without
}

// enter writes one entry of a covariance whose diagonal is already there, or says why it cannot.
func (r *reader) enter(block []float64, e errorEntry, v float64) (reason string) {
	q := len(r.Y)
	scale := math.Sqrt(block[e.o*q+e.o]) * math.Sqrt(block[e.p*q+e.p])
	switch {
	case math.IsNaN(v):
		return "the error is missing"
	case math.IsInf(v*v, 0) && len(r.SD) > 0 || math.IsInf(v, 0):
		return "the error is infinite"
	case e.o == e.p && v < 0:
		return fmt.Sprintf("an error cannot be negative, and this is %g", v)
	case e.o == e.p && len(r.SD) > 0:
		v *= v
	case e.o != e.p && len(r.Corr) > 0 && math.Abs(v) > 1:
		return fmt.Sprintf("a correlation lies between -1 and 1, and this is %g", v)
	case e.o != e.p && len(r.Corr) > 0:
		v *= scale
	case e.o > e.p && math.Abs(v-block[e.p*q+e.o]) > 1e-6*scale:
		return "the row's covariance matrix is not symmetric"
	}
	block[e.o*q+e.p], block[e.p*q+e.o] = v, v
	return ""
}

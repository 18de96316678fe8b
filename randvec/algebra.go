package randvec

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Add returns v + w.
func (v Vector) Add(w Vector) Vector {
	mustMatch(v.Len(), w.Len())
	out := Vector{mean: floats.AddTo(make([]float64, v.Len()), v.mean, w.mean), terms: slices.Concat(v.terms, w.terms)}
	// A running sum gains one new source at a time, and need not sort all its terms again.
	if len(w.terms) != 1 || slices.ContainsFunc(v.terms, func(t term) bool { return t.source == w.terms[0].source }) {
		out.terms = merged(out.terms)
	}
	return out
}

// Sub returns v − w.
func (v Vector) Sub(w Vector) Vector { return v.Add(w.Scale(-1)) }

// Scale returns c·v.
func (v Vector) Scale(c float64) Vector {
	return Vector{
		mean:  floats.ScaleTo(make([]float64, v.Len()), c, v.mean),
		terms: arrays.Map(v.terms, func(t term) term { return t.scaled(c) }),
	}
}

// Map returns the vector a·v.
func (v Vector) Map(a mat.Matrix) Vector {
	rows, cols := a.Dims()
	mustMatch(cols, v.Len())
	dense := mat.DenseCopyOf(a)
	out := Vector{mean: make([]float64, rows), terms: make([]term, len(v.terms))}
	for i := range out.mean {
		out.mean[i] = floats.Dot(dense.RawRowView(i), v.mean)
	}
	for i, t := range v.terms {
		out.terms[i] = t.mapped(dense.Slice(0, rows, t.row, t.row+t.rows()).(*mat.Dense))
	}
	return out
}

// Stack returns one vector with the components of all, in order.
func Stack(vectors ...Vector) Vector {
	var out Vector
	for _, v := range vectors {
		for _, t := range v.terms {
			t.row += out.Len()
			out.terms = append(out.terms, t)
		}
		out.mean = append(out.mean, v.mean...)
	}
	out.terms = merged(out.terms)
	return out
}

// Slice returns components lo to hi.
func (v Vector) Slice(lo, hi int) Vector {
	out := Vector{mean: slices.Clip(v.mean)[lo:hi]}
	for _, t := range v.terms {
		if from, to := max(lo, t.row), min(hi, t.row+t.rows()); from < to {
			out.terms = append(out.terms, t.slice(from-t.row, to-t.row).at(from-lo))
		}
	}
	return out
}

// Component returns component i, as a scalar.
func (v Vector) Component(i int) Vector { return v.Slice(i, i+1) }

// merged adds up the terms of each source, in order of first appearance.
func merged(terms []term) []term {
	return arrays.Map(groupBy(terms, func(t term) *source { return t.source }), sum)
}

// groupBy keeps the order of first appearance, so that sums are reproducible.
func groupBy[K comparable](terms []term, key func(term) K) [][]term {
	var groups [][]term
	index := map[K]int{}
	for _, t := range terms {
		i, seen := index[key(t)]
		if !seen {
			i = len(groups)
			index[key(t)], groups = i, append(groups, nil)
		}
		groups[i] = append(groups[i], t)
	}
	return groups
}

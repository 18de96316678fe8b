package randvec

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// source is a zero-mean Gaussian vector, known by its address. It is standard and independent of
// every other, unless it is a value of a process.
type source struct {
	dim        int
	process    *process
	functional any
	cov        func() *mat.Dense // of a process's value, which is asked at most once
}

// term adds loading·source to the components from row on.
type term struct {
	source *source
	row    int
	// A nil loading stands for gain times count rows of the identity, from the first on. That may be large.
	loading      *mat.Dense
	first, count int
	gain         float64
}

func whole(s *source) term { return term{source: s, count: s.dim, gain: 1} }

func (t term) rows() int {
	if t.loading == nil {
		return t.count
	}
	return t.loading.RawMatrix().Rows
}

func (t term) end() int { return t.row + t.rows() }

func (t term) at(row int) term {
	t.row = row
	return t
}

// slice keeps rows lo to hi of the loading.
func (t term) slice(lo, hi int) term {
	if t.loading != nil {
		t.loading = t.loading.Slice(lo, hi, 0, t.source.dim).(*mat.Dense)
	}
	t.first, t.count = t.first+lo, hi-lo
	return t
}

func (t term) scaled(c float64) term {
	if t.gain *= c; t.loading != nil {
		loading := new(mat.Dense)
		loading.Scale(c, t.loading)
		t.loading = loading
	}
	return t
}

// mapped returns the term, from row 0, whose loading is a times this one.
func (t term) mapped(a *mat.Dense) term {
	if t.loading != nil {
		return term{source: t.source, loading: product(a, t.loading)}
	}
	loading := mat.NewDense(a.RawMatrix().Rows, t.source.dim, nil)
	for i := range a.RawMatrix().Rows {
		floats.ScaleTo(loading.RawRowView(i)[t.first:][:t.count], t.gain, a.RawRowView(i))
	}
	return term{source: t.source, loading: loading}
}

// matrix returns the loading, which the caller must not change.
func (t term) matrix() *mat.Dense {
	if t.loading != nil {
		return t.loading
	}
	m := mat.NewDense(t.count, t.source.dim, nil)
	t.addTo(m, 0)
	return m
}

// addTo adds the loading to dst, from a row on.
func (t term) addTo(dst *mat.Dense, row int) {
	for i := range t.rows() {
		if t.loading == nil {
			dst.RawRowView(row + i)[t.first+i] += t.gain
		} else {
			floats.Add(dst.RawRowView(row+i), t.loading.RawRowView(i))
		}
	}
}

// dot multiplies row i of the loading by row j of another's on the same source.
func (t term) dot(i int, other term, j int) float64 {
	switch {
	case t.loading != nil && other.loading != nil:
		return floats.Dot(t.loading.RawRowView(i), other.loading.RawRowView(j))
	case t.loading != nil:
		return other.gain * t.loading.At(i, other.first+j)
	case other.loading != nil:
		return other.dot(j, t, i)
	case t.first+i == other.first+j:
		return t.gain * other.gain
	}
	return 0
}

// times returns loading·m, which may share m's memory.
func (t term) times(m *mat.Dense) *mat.Dense {
	if t.loading != nil {
		return product(t.loading, m)
	}
	picked := m.Slice(t.first, t.first+t.count, 0, m.RawMatrix().Cols).(*mat.Dense)
	if t.gain == 1 {
		return picked
	}
	scaled := new(mat.Dense)
	scaled.Scale(t.gain, picked)
	return scaled
}

// addProduct adds m·loadingᵀ to the term's own columns of dst, from a row on. It reads the columns of m from col on.
func (t term) addProduct(dst *mat.Dense, row int, m *mat.Dense, col int) {
	rows, dim := m.RawMatrix().Rows, t.source.dim
	var large *mat.Dense
	if t.loading != nil && rows*dim*t.rows() > smallProduct {
		large = product(m.Slice(0, rows, col, col+dim), t.loading.T())
	}
	for i := range rows {
		sums, from := dst.RawRowView(row + i)[t.row:t.end()], m.RawRowView(i)[col:col+dim]
		switch {
		case t.loading == nil:
			floats.AddScaled(sums, t.gain, from[t.first:][:t.count])
		case large != nil:
			floats.Add(sums, large.RawRowView(i))
		default:
			for j := range sums {
				sums[j] += floats.Dot(from, t.loading.RawRowView(j))
			}
		}
	}
}

// sum adds up terms of one source.
func sum(terms []term) term {
	total := terms[0]
	differs := func(t term) bool {
		return t.loading != nil || t.row != total.row || t.first != total.first || t.count != total.count
	}
	if len(terms) == 1 || !slices.ContainsFunc(terms, differs) {
		for _, t := range terms[1:] {
			total.gain += t.gain
		}
		return total
	}
	lo, hi := total.row, 0
	for _, t := range terms {
		lo, hi = min(lo, t.row), max(hi, t.end())
	}
	loading := mat.NewDense(hi-lo, total.source.dim, nil)
	for _, t := range terms {
		t.addTo(loading, t.row-lo)
	}
	return term{source: total.source, row: lo, loading: loading}
}

package randvec

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Process is a source of randomness with infinitely many values, such as a fitted function. No
// finite set of loadings serves them all, so it answers for their covariances on demand.
// F is whatever names a value.
type Process[F any] struct{ process *process }

type process struct {
	cov func(a, b []term) *mat.Dense
}

// NewProcess returns a process that is independent of every other. cov returns the covariance of
// the stacked values named by a with those named by b. It must be safe for concurrent use.
func NewProcess[F any](cov func(a, b []F) *mat.Dense) Process[F] {
	name := func(t term) F { return t.source.functional.(F) }
	return Process[F]{&process{func(a, b []term) *mat.Dense { return cov(arrays.Map(a, name), arrays.Map(b, name)) }}}
}

// Value returns the value named by f, which has the given mean. If its own covariance is at hand,
// pass it to save the process a call; otherwise pass nil.
func (p Process[F]) Value(f F, mean []float64, cov mat.Matrix) Vector {
	s := &source{dim: len(mean), process: p.process, functional: f}
	v := Vector{mean: slices.Clone(mean), terms: []term{whole(s)}}
	if cov != nil {
		known := mat.DenseCopyOf(cov)
		s.cov = func() *mat.Dense { return known }
	} else {
		s.cov = sync.OnceValue(func() *mat.Dense { return p.process.cov(v.terms, v.terms) })
	}
	return v
}

// addCov adds the covariance between two lists of the process's terms to dst.
func (p *process) addCov(dst *mat.Dense, left, right []term) {
	var cov *mat.Dense
	if len(left) == 1 && len(right) == 1 && left[0].source == right[0].source {
		cov = left[0].source.cov()
	} else {
		cov = p.cov(left, right)
	}
	_, width := cov.Dims()
	row := 0
	for _, a := range left {
		loaded, col := a.times(cov.Slice(row, row+a.source.dim, 0, width).(*mat.Dense)), 0
		for _, b := range right {
			b.addProduct(dst, a.row, loaded, col)
			col += b.source.dim
		}
		row += a.source.dim
	}
}

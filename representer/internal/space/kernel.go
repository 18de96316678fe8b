package space

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// Kernel is evaluation in the space of K = Σ_c B_c·k_c (Example 3), or a derivative (Example 5), or
// any other functional that sites describe. The adjoint of each is a section of K.
//
// A Model of one output serves any Q outputs, with B = v·I.
type Kernel struct {
	Model *kernel.Model
	Sites *kernel.Sites
	Q     int
}

// Dims implements Operator.
func (l *Kernel) Dims() (rows, outputs int) { return l.Sites.Len(), l.Q }

// Select implements Operator.
func (l *Kernel) Select(rows []int) Operator {
	return &Kernel{l.Model, selectSites(l.Sites, rows), l.Q}
}

// Adjoint implements Operator.
func (l *Kernel) Adjoint(z []float64) Function { return Function{Centres: l.Sites, C: z} }

// Apply implements Operator.
func (l *Kernel) Apply(ctx context.Context, f Function) ([]float64, error) {
	f = withoutIdleCentres(f)
	n, m := l.Sites.Len(), f.Centres.Len()
	out := make([]float64, n*l.Q)
	scratch := newTiles(arith.CeilDiv(n, tileColumns))
	for _, c := range l.Model.Summands() {
		Bz := mix(c.B, f.C, l.Q)
		err := parallel.Chunks(ctx, n, tileColumns, func(worker, lo, hi int) error {
			sites := l.Sites.Slice(lo, hi)
			for first := 0; first < m; first += tileRows {
				last := min(m, first+tileRows)
				block := scratch[worker].fill(c, f.Centres.Slice(first, last), sites)
				for o := range l.Q {
					for i, weight := range Part(Bz, o, m)[first:last] {
						if weight != 0 {
							simd.Axpy(Part(out, o, n)[lo:hi], weight, Part(block, i, hi-lo))
						}
					}
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// withoutIdleCentres drops the centres whose coefficients are all zero, as most are in a support vector machine.
func withoutIdleCentres(f Function) Function {
	m := f.Centres.Len()
	var busy []int
	for i := range m {
		for k := i; k < len(f.C); k += m {
			if f.C[k] != 0 {
				busy = append(busy, i)
				break
			}
		}
	}
	if len(busy) == m {
		return f
	}
	return Function{Centres: selectSites(f.Centres, busy), C: Gather(f.C, m, busy)}
}

func selectSites(s *kernel.Sites, rows []int) *kernel.Sites {
	return s.Select(arrays.Map(rows, func(row int) int32 { return int32(row) }))
}

// Separable implements Spanner.
func (l *Kernel) Separable() bool { return l.Model.Q() == 1 }

// Span implements Spanner.
func (l *Kernel) Span(ctx context.Context) (Gram, error) {
	summands := l.Model.Summands()
	if l.Separable() {
		K, err := l.matrix(ctx, summands)
		return Gram{{B: []float64{1}, K: K}}, err
	}
	gram := make(Gram, len(summands))
	for i, c := range summands {
		gram[i].B, c.B = c.B, []float64{1}
		var err error
		if gram[i].K, err = l.matrix(ctx, []kernel.Summand{c}); err != nil {
			return nil, err
		}
	}
	return gram, nil
}

// WithOutputs implements Spanner.
func (l *Kernel) WithOutputs(q int) Spanner { return &Kernel{l.Model, l.Sites, q} }

// Bytes implements Spanner.
func (l *Kernel) Bytes() (span, factor float64) {
	n := l.Sites.Len()
	span = 8 * float64(n) * float64(n)
	if !l.Separable() {
		span *= float64(len(l.Model.Summands()))
	}
	return span, packed.Bytes(n)
}

// Factor implements Spanner. Kernel values go straight into the triangle.
func (l *Kernel) Factor(ctx context.Context, shift float64) (Inverse, error) {
	n := l.Sites.Len()
	lower := new(Triangle)
	scratch := newTiles(n)
	err := lower.Factor(ctx, n, func(worker int, b packed.Block) {
		rows, columns := l.Sites.Slice(b.I, b.I+b.Rows), l.Sites.Slice(b.J, b.J+b.Cols)
		for r := range b.Rows {
			clear(b.Row(r))
			if diagonal := b.I + r - b.J; 0 <= diagonal && diagonal < b.Cols {
				b.Row(r)[diagonal] = shift
			}
		}
		kernel.Sum(l.Model.Summands()).AddBlock(b.Data, b.Stride, kernel.Cells{Sites: rows}, kernel.Cells{Sites: columns}, &scratch[worker].ws)
	})
	return lower, err
}

// matrix returns the sum of summands of one output, between all the sites.
func (l *Kernel) matrix(ctx context.Context, summands kernel.Sum) (*mat.Dense, error) {
	n := l.Sites.Len()
	K := make([]float64, n*n)
	scratch := newTiles(arith.CeilDiv(n, tileRows))
	err := parallel.Chunks(ctx, n, tileRows, func(worker, lo, hi int) error {
		rows := l.Sites.Slice(lo, hi)
		for first := 0; first < n; first += tileColumns {
			last := min(n, first+tileColumns)
			summands.Block(K[lo*n+first:], n, kernel.Cells{Sites: rows}, kernel.Cells{Sites: l.Sites.Slice(first, last)}, &scratch[worker].ws)
		}
		return nil
	})
	return mat.NewDense(n, n, K), err
}

// tile is one goroutine's scratch memory.
type tile struct {
	block []float64
	ws    kernel.Workspace
}

func newTiles(tasks int) []tile { return make([]tile, parallel.Workers(tasks)) }

func (t *tile) fill(c kernel.Summand, a, b *kernel.Sites) []float64 {
	t.block = arrays.Resized(t.block, a.Len()*b.Len())
	c.Block(t.block, b.Len(), a, b, &t.ws)
	return t.block
}

// mix returns B z_i for every row i. A B of one entry is that multiple of I.
func mix(B, z []float64, q int) []float64 {
	out := make([]float64, len(z))
	if len(B) == 1 {
		simd.Scale(out, B[0], z)
		return out
	}
	n := len(z) / q
	for o := range q {
		for p := range q {
			simd.Axpy(Part(out, o, n), B[o*q+p], Part(z, p, n))
		}
	}
	return out
}

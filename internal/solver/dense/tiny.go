package dense

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// tiny is the evidence of a handful of rows of one output, for which strips and blocks cost more than the
// arithmetic. It keeps triangles row after row, and asks the kernel for all their pairs at once.
type tiny struct {
	// owner is the solver whose data the rest has been set for.
	owner   *exact
	columns [][]float64
	pairs   kernel.ShortPairs
	// factor is L with its diagonal inverted, until setWeights turns it into L⁻¹.
	factor   []float64
	whitened [][]float64
	gram     mat.SymDense
	logDet   float64
	// weights are ½(z̄z̄ᵀ − A) folded onto the triangle, and diagonal is that of z̄z̄ᵀ − A.
	weights, diagonal, beta []float64
}

var tinies = sync.Pool{New: func() any { return new(tiny) }}

func (s *exact) borrowTiny() *tiny {
	t := tinies.Get().(*tiny)
	if t.owner != s {
		t.setData(s)
	}
	return t
}

func (t *tiny) release() { tinies.Put(t) }

// triangle has the row and the column of each entry of the largest.
var triangle = func() (t struct{ rows, cols []int32 }) {
	for i := range int32(tinyRows) {
		for j := range i + 1 {
			t.rows, t.cols = append(t.rows, i), append(t.cols, j)
		}
	}
	return t
}()

// multipliedPivots bounds those, and their inverses, of which tinyRows have a product that a float holds.
const multipliedPivots = 1e18

func tinyData(d *solver.Data) bool { return d.Q == 1 && d.Rows() <= tinyRows && d.Sites.Plain() }

func isTiny(d *solver.Data, noise *solver.Noise) bool { return tinyData(d) && noise.Full == nil }

// ForgetsKernels reports whether a model may be overwritten once Restricted, or a stage's Evidence, has returned.
func (s *exact) ForgetsKernels() bool     { return tinyData(s.data) }
func (o *objective) ForgetsKernels() bool { return o.solver.ForgetsKernels() }

// triangleRow returns row i, up to the diagonal.
func triangleRow(t []float64, i int) []float64 { return t[i*(i+1)/2:][:i+1] }

func (t *tiny) setData(s *exact) {
	d := s.data
	n, columns := d.Rows(), 1+len(d.H)
	pairs := n * (n + 1) / 2
	t.pairs.Set(d.Sites, d.Sites, triangle.rows[:pairs], triangle.cols[:pairs])
	t.owner, t.columns, t.whitened = s, d.Columns(), arrays.ZeroedColumns(t.whitened, columns, n)
	t.factor, t.weights = arrays.Resized(t.factor, pairs), arrays.Resized(t.weights, pairs)
	t.diagonal, t.beta = arrays.Resized(t.diagonal, n), arrays.Resized(t.beta, len(d.H))
	t.gram.Reset()
	t.gram.ReuseAsSym(columns)
}

// factorise sets the factor, the whitened columns, gram and logDet. If keep is set, a gradient may follow.
func (t *tiny) factorise(m *kernel.Model, noise *solver.Noise, keep bool) error {
	t.pairs.Values(t.factor, m.Active(), keep)
	factor, n := t.factor, len(t.diagonal)
	floor, product, logDet := solver.PivotFloor(n), 1.0, 0.0
	for i := range n {
		row := triangleRow(factor, i)
		variance := row[i] + noise.Blocks[min(i, len(noise.Blocks)-1)]
		pivot := variance - substitute(factor, row[:i], row)
		if !(pivot > floor*math.Abs(variance)) {
			return solver.ErrSingular
		}
		if row[i] = 1 / math.Sqrt(pivot); 1/multipliedPivots < pivot && pivot < multipliedPivots {
			product *= pivot
		} else {
			logDet += math.Log(pivot)
		}
	}
	t.logDet = logDet + math.Log(product)
	gram := t.gram.RawSymmetric()
	for i, column := range t.whitened {
		gram.Data[i*gram.Stride+i] = substitute(factor, column, t.columns[i])
		for j, other := range t.whitened[:i] {
			gram.Data[j*gram.Stride+i] = arrays.ShortDot(column, other)
		}
	}
	return nil
}

// substitute sets dst, which may be x, to L⁻¹x for as many rows of L as dst has, and returns its squared length.
func substitute(factor, dst, x []float64) (square float64) {
	for i := range dst {
		v := (x[i] - arrays.ShortDot(dst[:i], factor)) * factor[i]
		dst[i], square, factor = v, square+v*v, factor[i+1:]
	}
	return square
}

// setWeights sets them and the diagonal from β, and spends the factor.
func (t *tiny) setWeights() {
	residual := t.whitened[0]
	for j, coefficient := range t.beta {
		for i, h := range t.whitened[j+1] {
			residual[i] -= coefficient * h
		}
	}
	// Each row of L⁻¹ follows from those before it, and adds its share to z̄ = L⁻ᵀ·residual and to A = L⁻ᵀL⁻¹.
	var z [tinyRows]float64
	factor, all := t.factor, t.weights
	clear(all)
	for i, r := range residual {
		row := triangleRow(factor, i)
		for j := range i {
			ratio := -row[j] * row[i]
			row[j] = 0
			for k, v := range triangleRow(factor, j) {
				row[k] += ratio * v
			}
		}
		for j, v := range row {
			z[j] += v * r
			weights := triangleRow(all, j)
			for k := range weights {
				weights[k] -= v * row[k]
			}
		}
	}
	for i := range residual {
		weights := triangleRow(all, i)
		for j := range weights {
			weights[j] += z[i] * z[j]
		}
		t.diagonal[i], weights[i] = weights[i], weights[i]/2
	}
}

// tinyEvidence is Evidence, without the information.
func (o *objective) tinyEvidence(m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	t := o.solver.borrowTiny()
	defer t.release()
	if err := t.factorise(m, noise, grad != nil); err != nil {
		return 0, err
	}
	evidence := solver.ProfileInto(t.beta, &t.gram, t.logDet, len(t.diagonal))
	if grad != nil {
		t.setWeights()
		clear(grad.Kernel)
		t.pairs.AddGradient(grad.Kernel, t.weights)
		o.noiseGradient(grad.Noise, t.diagonal, noise.Uniform())
	}
	return evidence, nil
}

package dense

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// tiny is the evidence of a handful of rows of one output, for which strips and blocks cost more than the
// arithmetic. It keeps triangles row after row, and asks the kernel for all their pairs at once.
type tiny struct {
	data        *solver.Data
	columns     [][]float64
	left, right *kernel.Sites // the pairs
	summands    kernel.Sum
	k           [][]float64 // by summand, without its B
	// factor is L with its diagonal inverted, until differentiate turns it into L⁻¹.
	factor   []float64
	whitened [][]float64
	gram     *mat.SymDense
	logDet   float64
	// weights are ½(z̄z̄ᵀ − A) folded onto the triangle, and diagonal is that of z̄z̄ᵀ − A.
	weights, diagonal []float64
}

func tinyData(d *solver.Data) bool { return d.Q == 1 && d.Rows() <= tinyRows && d.Sites.Plain() }

func isTiny(d *solver.Data, noise *solver.Noise) bool { return tinyData(d) && noise.Full == nil }

// ForgetsKernels reports whether a model may be overwritten once Restricted, or a stage's Evidence, has returned.
func (s *exact) ForgetsKernels() bool     { return tinyData(s.data) }
func (o *objective) ForgetsKernels() bool { return o.solver.ForgetsKernels() }

// triangleRow returns row i, up to the diagonal.
func triangleRow(t []float64, i int) []float64 { return t[i*(i+1)/2:][:i+1] }

func (t *tiny) setData(d *solver.Data) {
	n := d.Rows()
	pairs := n * (n + 1) / 2
	left, right := make([]int32, 0, pairs), make([]int32, 0, pairs)
	for i := range int32(n) {
		for j := range i + 1 {
			left, right = append(left, i), append(right, j)
		}
	}
	*t = tiny{data: d, columns: d.Columns(), left: d.Sites.Select(left), right: d.Sites.Select(right),
		factor: make([]float64, pairs), weights: make([]float64, pairs), diagonal: make([]float64, n)}
	t.whitened, t.gram = arrays.Zeros(len(t.columns), n), mat.NewSymDense(len(t.columns), nil)
}

// factorise sets the factor, the whitened columns, gram and logDet.
func (t *tiny) factorise(d *solver.Data, m *kernel.Model, noise *solver.Noise) error {
	if t.data != d {
		t.setData(d)
	}
	t.fill(m)
	floor, product, exponent := solver.PivotFloor(len(t.diagonal)), 1.0, 0
	for i := range t.diagonal {
		row := triangleRow(t.factor, i)
		substitute(t.factor, row[:i])
		variance := row[i] + noise.Row(i)[0]
		pivot := variance - arrays.ShortDot(row[:i], row)
		if !(pivot > floor*math.Abs(variance)) {
			return solver.ErrSingular
		}
		row[i] = 1 / math.Sqrt(pivot)
		fraction, power := math.Frexp(pivot)
		product, exponent = product*fraction, exponent+power
	}
	t.logDet = math.Log(product) + float64(exponent)*math.Ln2
	for i, column := range t.whitened {
		copy(column, t.columns[i])
		substitute(t.factor, column)
		for j, other := range t.whitened[:i+1] {
			t.gram.SetSym(j, i, arrays.ShortDot(column, other))
		}
	}
	return nil
}

// fill sets the triangle to K.
func (t *tiny) fill(m *kernel.Model) {
	e := borrowEvaluator()
	defer e.release()
	t.summands = m.Active()
	t.k = arrays.ZeroedColumns(t.k, len(t.summands), len(t.factor))
	clear(t.factor)
	for s, c := range t.summands {
		c.Pairs(t.k[s], t.left, t.right, &e.kernel)
		for pair, k := range t.k[s] {
			t.factor[pair] += c.B[0] * k
		}
	}
}

// substitute replaces x by L⁻¹x, for as many rows of L as x has.
func substitute(factor, x []float64) {
	for i := range x {
		row := triangleRow(factor, i)
		x[i] = (x[i] - arrays.ShortDot(row[:i], x)) * row[i]
	}
}

// differentiate sets grad and the diagonal as workspace.differentiate does its own, and spends the factor.
func (t *tiny) differentiate(beta, grad []float64) {
	t.setWeights(beta)
	e := borrowEvaluator()
	defer e.release()
	clear(grad)
	e.w = arrays.Resized(e.w, len(t.weights))
	for s, c := range t.summands {
		for pair, w := range t.weights {
			e.w[pair] = c.B[0] * w
		}
		c.PairsGradient(grad, e.w, t.left, t.right, &e.kernel)
		e.grad = append(e.grad[:0], arrays.ShortDot(t.weights, t.k[s]))
		c.AddBGradient(grad, e.grad)
	}
}

func (t *tiny) setWeights(beta []float64) {
	residual := t.whitened[0]
	for j, coefficient := range beta {
		for i, h := range t.whitened[j+1] {
			residual[i] -= coefficient * h
		}
	}
	// Each row of L⁻¹ follows from those before it, and adds its share to z̄ = L⁻ᵀ·residual and to A = L⁻ᵀL⁻¹.
	var z [tinyRows]float64
	clear(t.weights)
	for i, r := range residual {
		row := triangleRow(t.factor, i)
		for j := range i {
			ratio := -row[j] * row[i]
			row[j] = 0
			for k, v := range triangleRow(t.factor, j) {
				row[k] += ratio * v
			}
		}
		for j, v := range row {
			z[j] += v * r
			weights := triangleRow(t.weights, j)
			for k := range weights {
				weights[k] -= v * row[k]
			}
		}
	}
	for i := range residual {
		weights := triangleRow(t.weights, i)
		for j := range weights {
			weights[j] += z[i] * z[j]
		}
		t.diagonal[i], weights[i] = weights[i], weights[i]/2
	}
}

// tinyEvidence is Evidence, without the information.
func (o *objective) tinyEvidence(t *tiny, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if err := t.factorise(o.data, m, noise); err != nil {
		return 0, err
	}
	beta, evidence := solver.Profile(t.gram, t.logDet, o.data.Rows())
	if grad != nil {
		t.differentiate(beta, grad.Kernel)
		o.noiseGradient(grad.Noise, t.diagonal, noise.Uniform())
	}
	return evidence, nil
}

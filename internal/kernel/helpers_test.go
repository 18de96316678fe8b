package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// settingFor has inputs x, y and z as far as the sites do, and outputs a, b and c.
func settingFor(sites *Sites, q int, coupling Coupling) Setting {
	inputs := []Input{{Name: "x"}, {Name: "y"}, {Name: "z"}}
	return Setting{
		Space: Space{Inputs: inputs[:min(3, len(sites.X))]}, Outputs: []string{"a", "b", "c"}[:q], Coupling: coupling,
		Unit: 1, Variance: []float64{1, 3, 0.5}[:q], Sites: sites,
	}
}

func tryBind(text string, s Setting) (*Model, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return Bind(e, s)
}

func mustBind(t testing.TB, text string, s Setting) *Model {
	t.Helper()
	m, err := tryBind(text, s)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

func bindOne(t testing.TB, text string, sites *Sites) *Model {
	t.Helper()
	return mustBind(t, text, settingFor(sites, 1, Correlated))
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func uniform(rng *rand.Rand, n int, lo, hi float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = lo + (hi-lo)*rng.Float64()
	}
	return x
}

func randomPoints(rng *rand.Rand, n, inputs int) *Sites {
	s := &Sites{}
	for range inputs {
		s.X = append(s.X, uniform(rng, n, 0, 4))
	}
	return s
}

func line(x ...float64) *Sites { return &Sites{X: [][]float64{x}} }

// jiggled moves θ off its start, where rotations and correlations are zero.
func jiggled(m *Model, rng *rand.Rand) *Model {
	theta := m.Theta()
	for i, p := range m.Params() {
		theta[i] = min(max(theta[i]+0.6*(rng.Float64()-0.5), p.Lower), p.Upper)
	}
	return m.With(theta)
}

// covariance returns K between the cells of a and b, row-major by (site, site, output, output).
func covariance(m *Model, a, b *Sites) []float64 {
	var ws Workspace
	block, q := make([]float64, a.Len()*b.Len()), m.Q()
	out := make([]float64, len(block)*q*q)
	for _, c := range m.Summands() {
		c.Block(block, b.Len(), a, b, &ws)
		for i := range out {
			out[i] += block[i/(q*q)] * c.B[i%(q*q)]
		}
	}
	return out
}

func expectClose(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Errorf("%s: element %d is %.16g, want %.16g", what, i, got[i], want[i])
			return
		}
	}
}

// byDifferences is the gradient of f by central differences of fourth order.
func byDifferences(m *Model, f func(*Model) float64) []float64 {
	const h = 2e-4
	grad := m.Theta()
	for i := range grad {
		at := func(step float64) float64 {
			theta := m.Theta()
			theta[i] += step
			return f(m.With(theta))
		}
		grad[i] = (8*(at(h)-at(-h)) - (at(2*h) - at(-2*h))) / (12 * h)
	}
	return grad
}

func innerProduct(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// checkGradients holds BlockGradient, AddBGradient, Pairs and PairsGradient to Block.
func checkGradients(t *testing.T, m *Model, a, b *Sites, tolerance float64) {
	t.Helper()
	rng, ws := newRand(), &Workspace{}
	rows, cols, qq := a.Len(), b.Len(), m.Q()*m.Q()
	weights := uniform(rng, rows*cols*qq, -1, 1)
	want := byDifferences(m, func(m *Model) float64 { return innerProduct(weights, covariance(m, a, b)) })

	var left, right []int32
	for i := range rows * cols {
		left, right = append(left, int32(i/cols)), append(right, int32(i%cols))
	}
	stride := cols + 3
	byBlock, byPairs := make([]float64, len(want)), make([]float64, len(want))
	for _, c := range m.Summands() {
		flat, w, k := make([]float64, rows*cols), make([]float64, rows*stride), make([]float64, rows*stride)
		for i := range flat {
			flat[i] = innerProduct(c.B, weights[i*qq:])
			w[i/cols*stride+i%cols] = flat[i]
		}
		sum := c.BlockGradient(byBlock, w, k, stride, a, b, ws)
		c.PairsGradient(byPairs, flat, a.Select(left), b.Select(right), ws)

		pairs, block, dB := slices.Clone(flat), slices.Clone(flat), make([]float64, qq)
		c.Pairs(pairs, a.Select(left), b.Select(right), ws)
		for i := range block {
			block[i] = k[i/cols*stride+i%cols]
			for j := range dB {
				dB[j] += weights[i*qq+j] * block[i]
			}
		}
		expectClose(t, "pairs against the block", pairs, block, 2e-10)
		expectClose(t, "Σ w·k", []float64{sum}, []float64{innerProduct(flat, block)}, 1e-11)
		c.AddBGradient(byBlock, dB)
		c.AddBGradient(byPairs, dB)
	}
	expectClose(t, "BlockGradient", byBlock, want, tolerance)
	expectClose(t, "PairsGradient", byPairs, want, tolerance)
}

package network

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// Problem is to minimise Σ_i loss(y_i, Unit·a_N,i) + λ·Unit²·Σ_l ‖f_l‖², subject to the consensus
// a_l,i = f_l(tanh a_(l−1),i) + b_l. The hidden values a_l are variables of their own.
//
// The constraint enters as λ·Unit²·‖a_l − f_l − b_l‖²/ε. At given hidden values each layer is then a
// kernel ridge regression, z_l = (K_l + εI)⁻¹(a_l − b_l), that knows nothing of the others.
type Problem struct {
	// Problem has the first layer's space, and the loss of the last layer's outputs.
	convex.Problem
	Widths []int
	Lambda float64
	// Unit is the size of a typical output, so that every layer works on numbers near 1.
	Unit     float64
	Seed     uint64
	Progress func(fraction float64)
}

// Result is a trained network. The last layer is in the outputs' own units.
type Result struct {
	Layers []Layer
	// Loss comes from a forward pass. Penalty is the factor of λ.
	Loss, Penalty float64
	// Consensus is the largest |a_l − f_l − b_l|.
	Consensus float64
	// Residual is the share of the objective that a further step promises to gain.
	Residual   float64
	Iterations int
}

// Bytes is the memory that Train needs.
func (p Problem) Bytes() float64 {
	rows, q := p.L.Dims()
	return 24*float64(rows)*float64(rows)*float64(len(p.Widths)+1) + packed.Bytes(rows*q)
}

// Train starts from the outputs F of a single layer, and stops once both Consensus and Residual
// are within the tolerance.
func Train(ctx context.Context, p Problem, F []float64, stop convex.Stop) (*Result, error) {
	point, err := p.solveLayers(ctx, p.guess(F), firstEpsilon)
	if err != nil {
		return nil, err
	}
	var search descent
	residual, iteration := math.Inf(1), 0
	for ; iteration < stop.Iterations; iteration++ {
		model, err := point.linearise(ctx, &search.factor, search.damping)
		if err != nil {
			return nil, err
		}
		move, promise, err := search.direction(ctx, model)
		if err != nil {
			return nil, err
		}
		residual = promise / max(1, math.Abs(point.objective))
		agreed := point.consensus() <= stop.Tolerance || point.epsilon < 2*lastEpsilon
		settled := residual <= stop.Tolerance || !agreed && residual <= looseTolerances*stop.Tolerance
		if !settled {
			next, err := search.step(ctx, model, move)
			if err != nil {
				return nil, err
			}
			if next != nil {
				point = next
				continue
			}
		}
		if agreed {
			break
		}
		p.Progress(math.Log(point.epsilon/firstEpsilon) / math.Log(lastEpsilon/firstEpsilon))
		if point, err = point.advance(ctx, make([]float64, len(move)), point.epsilon/10); err != nil {
			return nil, err
		}
		search.last = nil
	}
	return point.result(ctx, residual, iteration)
}

// guess returns hidden values that are randomly turned copies of F, with some noise.
func (p Problem) guess(F []float64) [][]float64 {
	n, q := p.L.Dims()
	random := rand.New(rand.NewPCG(p.Seed, 0x6e6574))
	code := slices.Clone(F)
	for o := range q {
		floats.AddConst(-stat.Mean(space.Part(code, o, n), nil), space.Part(code, o, n))
	}
	if norm := floats.Norm(code, 2); norm > 0 {
		floats.Scale(startSize*math.Sqrt(float64(n))/norm, code)
	}
	var a [][]float64
	for _, width := range p.Widths {
		turn := rotation(max(width, q), random)
		hidden := make([]float64, n*width)
		for i := range hidden {
			hidden[i] = startNoise * random.NormFloat64()
		}
		for d := range width {
			for o := range q {
				simd.Axpy(space.Part(hidden, d, n), turn.At(d, o), space.Part(code, o, n))
			}
		}
		a = append(a, hidden)
	}
	return append(a, floats.ScaleTo(make([]float64, len(F)), 1/p.Unit, F))
}

func rotation(size int, random *rand.Rand) *mat.Dense {
	entries := make([]float64, size*size)
	for i := range entries {
		entries[i] = random.NormFloat64()
	}
	var qr mat.QR
	qr.Factorize(mat.NewDense(size, size, entries))
	var turn mat.Dense
	qr.QTo(&turn)
	return &turn
}

// state is the best layers for given hidden values.
type state struct {
	Problem
	epsilon  float64
	segments []segment
	// F is Unit·a_N, and g the gradient of the loss there.
	F, g []float64
	// objective includes the constraint's term, and is divided by λ·Unit².
	objective float64
}

// segment is one layer, fitted to its targets a.
type segment struct {
	rows    convex.Problem
	a, z, b []float64
}

func (s segment) operator() space.Spanner { return s.rows.L.(space.Spanner) }

// reader returns the operator and intercept of layer l, at the values of the layer before.
func (p Problem) reader(l int, a [][]float64) convex.Problem {
	n, outputs := p.L.Dims()
	if l < len(p.Widths) {
		outputs = p.Widths[l]
	}
	if l == 0 {
		return convex.Problem{L: p.L.(space.Spanner).WithOutputs(outputs), H: p.H}
	}
	return hiddenRows(a[l-1], n, outputs, p.H != nil)
}

// solveLayers fits all the layers at once to the hidden values a.
func (p Problem) solveLayers(ctx context.Context, a [][]float64, epsilon float64) (*state, error) {
	s := &state{Problem: p, epsilon: epsilon, segments: make([]segment, len(a))}
	err := parallel.For(ctx, len(a), func(_, l int) error {
		layer := segment{rows: p.reader(l, a), a: a[l]}
		factor, err := layer.operator().Factor(ctx, epsilon)
		if err != nil {
			return convex.Singular(err)
		}
		layer.z, layer.b = convex.NewBordered(factor, layer.rows.H).Solve(a[l], len(a[l])/len(p.Y))
		s.segments[l] = layer
		return nil
	})
	if err != nil {
		return nil, err
	}
	last := a[len(a)-1]
	s.F, s.g = floats.ScaleTo(make([]float64, len(last)), p.Unit, last), make([]float64, len(last))
	s.objective = p.SumLoss(s.F, s.g) / (p.Lambda * p.Unit * p.Unit)
	for _, layer := range s.segments {
		s.objective += simd.Dot(layer.a, layer.z)
	}
	return s, nil
}

// consensus returns the largest defect a − f − b = εz.
func (s *state) consensus() (worst float64) {
	for _, layer := range s.segments {
		worst = max(worst, s.epsilon*floats.Norm(layer.z, math.Inf(1)))
	}
	return worst
}

// split cuts a vector with an entry for every hidden value into its layers.
func (s *state) split(v []float64) [][]float64 {
	parts := make([][]float64, len(s.segments))
	for l, layer := range s.segments {
		parts[l], v = v[:len(layer.z)], v[len(layer.z):]
	}
	return parts
}

// advance adds dz to the coefficients, and solves the layers again. Each hidden value follows the
// moved layer at its moved input, and keeps its defect εz. A straight step would leave the
// constraint at second order, which a small ε forbids.
func (s *state) advance(ctx context.Context, dz []float64, epsilon float64) (*state, error) {
	a := make([][]float64, len(s.segments))
	for l, change := range s.split(dz) {
		layer := s.segments[l]
		z, b := floats.AddTo(make([]float64, len(change)), layer.z, change), layer.interceptChange(change)
		floats.Add(b, layer.b)
		var err error
		if a[l], err = s.reader(l, a).Predict(ctx, layer.rows.L.Adjoint(z), b); err != nil {
			return nil, err
		}
		simd.Axpy(a[l], epsilon, z)
	}
	return s.solveLayers(ctx, a, epsilon)
}

func (s *state) result(ctx context.Context, residual float64, iterations int) (*Result, error) {
	r := &Result{Consensus: s.consensus(), Residual: residual, Iterations: iterations}
	for l, layer := range s.segments {
		r.Penalty += s.Unit * s.Unit * (simd.Dot(layer.a, layer.z) - s.epsilon*simd.Dot(layer.z, layer.z))
		if l == len(s.Widths) {
			floats.Scale(s.Unit, layer.z)
			floats.Scale(s.Unit, layer.b)
		}
		r.Layers = append(r.Layers, Layer{layer.rows.L.Adjoint(layer.z), layer.b})
	}
	F, err := Forward(ctx, s.segments[0].rows, r.Layers)
	if err != nil {
		return nil, err
	}
	r.Loss = s.SumLoss(F, nil)
	return r, nil
}

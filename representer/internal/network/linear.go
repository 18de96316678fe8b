package network

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// linear is the network to first order. A change Δz_l moves the values of layer l by M_l Δz_l, with
// M_l = K_l + εI + c·hhᵀ, and those of the last layer by G_l times that. Vectors have all layers in turn.
type linear struct {
	*state
	grams []space.Gram
	// jacobians[l][d] is ∂f_l/∂a_d at each row, by the values a of the layer before.
	jacobians [][][]float64
	// r = z + Gᵀg/(2λ·Unit) is half the gradient of the objective, in the inner product of M.
	r []float64
	// U[l] is G_lᵀS on the rows that have curvature, where S Sᵀ is that of the loss.
	U       []convex.Root
	rows    []int
	damping float64
	factor  *space.Triangle
}

// linearise forms the Gauss-Newton system in factor, with the curvature of the norms raised by damping.
func (s *state) linearise(ctx context.Context, factor *space.Triangle, damping float64) (*linear, error) {
	layers := len(s.segments)
	m := &linear{state: s, grams: make([]space.Gram, layers), jacobians: make([][][]float64, layers), damping: damping, factor: factor}
	err := parallel.For(ctx, layers, func(_, l int) (err error) {
		if m.grams[l], err = s.segments[l].operator().Span(ctx); err == nil && l > 0 {
			m.jacobians[l], err = s.segments[l].differentiate(ctx, m.grams[l])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for l, r := range m.pullBack(floats.ScaleTo(make([]float64, len(s.g)), 0.5/(s.Lambda*s.Unit), s.g)) {
		m.r = append(m.r, floats.AddTo(r, r, s.segments[l].z)...)
	}
	m.setCurvature()
	terms := make([]convex.Sandwich, layers)
	for l := range terms {
		terms[l] = convex.Sandwich{Term: m.grams[l][0], S: m.U[l], H: s.segments[l].rows.H, Offset: interceptVariance, Nugget: s.epsilon}
	}
	return m, convex.FactorSandwiches(ctx, factor, 2*s.Lambda*(1+damping), m.rows, terms)
}

// differentiate uses ∇f(x_i) = Σ_j K_ij (x_j − x_i) z_j, and tanh′ = 1 − x².
func (s segment) differentiate(ctx context.Context, gram space.Gram) ([][]float64, error) {
	X := s.rows.L.(*space.Kernel).Sites.X
	weighted := slices.Clone(s.z)
	for _, x := range X {
		for k, z := range s.z {
			weighted = append(weighted, x[k%len(x)]*z)
		}
	}
	sums, err := gram.Mul(ctx, weighted)
	if err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(sums, len(s.z)))
	f, jacobian := parts[0], parts[1:]
	for d, slope := range jacobian {
		for k := range slope {
			x := X[d][k%len(X[d])]
			slope[k] = (slope[k] - x*f[k]) * (1 - x*x)
		}
	}
	return jacobian, nil
}

// pullBack returns G_lᵀv for each layer.
func (m *linear) pullBack(v []float64) [][]float64 {
	n := len(m.Y)
	out := make([][]float64, len(m.segments))
	for l, jacobian := range slices.Backward(m.jacobians) {
		out[l], v = v, make([]float64, n*len(jacobian))
		for d, slope := range jacobian {
			for o := range len(slope) / n {
				simd.MulAdd(space.Part(v, d, n), space.Part(slope, o, n), space.Part(out[l], o, n))
			}
		}
	}
	return out
}

func (m *linear) setCurvature() {
	n := len(m.Y)
	m.U = make([]convex.Root, len(m.segments))
	for _, column := range m.Curvature(m.F) {
		for l, part := range m.pullBack(column) {
			m.U[l] = append(m.U[l], part)
		}
	}
	traces := make([]float64, n)
	for _, root := range m.U {
		floats.Add(traces, root.Traces(n))
	}
	enough := min(slices.Max(traces), m.Lambda*(1+m.damping)/float64(n))
	m.rows = arrays.Where(n, func(i int) bool { return traces[i] >= enough })
	for l, root := range m.U {
		m.U[l] = root.Select(n, m.rows)
	}
}

// interceptChange returns c·hᵀΔz.
func (s segment) interceptChange(dz []float64) []float64 {
	db := make([]float64, len(s.b))
	for o := range db {
		db[o] = interceptVariance * simd.Dot(s.rows.H, space.Part(dz, o, len(s.rows.H)))
	}
	return db
}

// metric returns M v.
func (m *linear) metric(ctx context.Context, v []float64) ([]float64, error) {
	out := make([]float64, 0, len(v))
	for l, dz := range m.split(v) {
		da, err := m.grams[l].Mul(ctx, dz)
		if err != nil {
			return nil, err
		}
		simd.Axpy(da, m.epsilon, dz)
		layer := m.segments[l]
		for o, db := range layer.interceptChange(dz) {
			simd.Axpy(space.Part(da, o, len(layer.rows.H)), db, layer.rows.H)
		}
		out = append(out, da...)
	}
	return out, nil
}

// solve applies the inverse of the Gauss-Newton matrix to v, given M v. With μ = 1 + damping, that is
// (v − U u)/μ, where (2λμ·I + Σ U_lᵀM_l U_l)u = Σ U_lᵀM_l v_l.
func (m *linear) solve(v, Mv []float64) []float64 {
	u := make([]float64, len(m.rows)*len(m.U[0]))
	for l, part := range m.split(Mv) {
		floats.Add(u, m.U[l].Reduce(part, len(m.Y), m.rows))
	}
	m.factor.SolveVecTo(u, u)
	out := slices.Clone(v)
	for l, part := range m.split(out) {
		floats.Sub(part, m.U[l].Expand(u, len(m.Y), m.rows))
	}
	floats.Scale(1/(1+m.damping), out)
	return out
}

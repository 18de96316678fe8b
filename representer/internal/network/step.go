package network

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/parallel"
	"github.com/gpfit/gpfit/internal/simd"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// interceptVariance damps the steps of the intercepts, as if they were part of the kernel.
const interceptVariance = 10

// move is a change of every layer, and the fall in the objective that it promises.
type move struct {
	dz, db  [][]float64
	promise float64
}

// linear is a layer to first order.
type linear struct {
	segment
	gram    space.Gram
	epsilon float64
	// jacobian[d] is ∂f/∂a_d at each row, by the values a of the layer before.
	jacobian [][]float64
}

func (s *state) linearise(ctx context.Context) ([]linear, error) {
	layers := make([]linear, len(s.segments))
	return layers, parallel.For(ctx, len(layers), func(_, l int) (err error) {
		layers[l] = linear{segment: s.segments[l], epsilon: s.epsilon}
		if layers[l].gram, err = layers[l].operator().Span(ctx); err != nil || l == 0 {
			return err
		}
		return layers[l].differentiate(ctx)
	})
}

// differentiate uses ∇f(x_i) = Σ_j K_ij (x_j − x_i) z_j, and tanh′ = 1 − x².
func (l *linear) differentiate(ctx context.Context) error {
	f, err := l.gram.Mul(ctx, l.z)
	if err != nil {
		return err
	}
	for _, x := range l.rows.L.(*space.Kernel).Sites.X {
		xz := make([]float64, len(l.z))
		for k, z := range l.z {
			xz[k] = x[k%len(x)] * z
		}
		slope, err := l.gram.Mul(ctx, xz)
		if err != nil {
			return err
		}
		for k := range slope {
			v := x[k%len(x)]
			slope[k] = (slope[k] - v*f[k]) * (1 - v*v)
		}
		l.jacobian = append(l.jacobian, slope)
	}
	return nil
}

// pullBack returns the gradients, by each layer's values, of a function whose gradient by the last is v.
func pullBack(layers []linear, v []float64, n int) [][]float64 {
	out := make([][]float64, len(layers))
	for l := len(layers) - 1; l >= 0; l-- {
		out[l], v = v, make([]float64, n*len(layers[l].jacobian))
		for d, slope := range layers[l].jacobian {
			for o := range len(slope) / n {
				simd.MulAdd(space.Part(v, d, n), space.Part(slope, o, n), space.Part(out[l], o, n))
			}
		}
	}
	return out
}

// response returns M v = (K + εI + c·hhᵀ)v, the change in the layer's values when z changes by v,
// and the part c·hᵀv that the intercept takes.
func (l *linear) response(ctx context.Context, v []float64) (da, db []float64, err error) {
	if da, err = l.gram.Mul(ctx, v); err != nil {
		return nil, nil, err
	}
	simd.Axpy(da, l.epsilon, v)
	db = make([]float64, len(l.b))
	if h := l.rows.H; h != nil {
		for o := range db {
			db[o] = interceptVariance * simd.Dot(h, space.Part(v, o, len(h)))
			simd.Axpy(space.Part(da, o, len(h)), db[o], h)
		}
	}
	return da, db, nil
}

// gaussNewton returns the step for the linearised network. With G_l the Jacobian of the last
// layer's values by those of layer l, S Sᵀ the curvature of the loss, and U_l = G_lᵀS:
//
//	r_l = z_l + G_lᵀg/(2λ·Unit),   (2λI + Σ U_lᵀM_l U_l)u = Σ U_lᵀM_l r_l,   Δz_l = U_l u − r_l.
func (s *state) gaussNewton(ctx context.Context) (*move, error) {
	layers, err := s.linearise(ctx)
	if err != nil {
		return nil, err
	}
	n := len(s.Y)
	r := pullBack(layers, floats.ScaleTo(make([]float64, len(s.g)), 0.5/(s.Lambda*s.Unit), s.g), n)
	rows, terms := s.sandwiches(layers)
	var rhs []float64
	Mr := make([][]float64, len(layers))
	for l, layer := range layers {
		floats.Add(r[l], layer.z)
		if Mr[l], _, err = layer.response(ctx, r[l]); err != nil {
			return nil, err
		}
		if part := terms[l].S.Reduce(Mr[l], n, rows); l == 0 {
			rhs = part
		} else {
			floats.Add(rhs, part)
		}
	}
	factor, err := convex.FactorSandwiches(ctx, 2*s.Lambda, rows, terms)
	if err != nil {
		return nil, err
	}
	u := make([]float64, len(rhs))
	factor.SolveVecTo(u, rhs)
	m := new(move)
	for l, layer := range layers {
		dz := terms[l].S.Expand(u, n, rows)
		floats.Sub(dz, r[l])
		_, db, err := layer.response(ctx, dz)
		if err != nil {
			return nil, err
		}
		m.dz, m.db = append(m.dz, dz), append(m.db, db)
		m.promise -= simd.Dot(dz, Mr[l])
	}
	return m, nil
}

// sandwiches returns the terms U_lᵀM_l U_l, on the rows whose curvature is not negligible.
func (s *state) sandwiches(layers []linear) (rows []int, terms []convex.Sandwich) {
	n := len(s.Y)
	U := make([]convex.Root, len(layers))
	for _, column := range s.Curvature(s.F) {
		for l, part := range pullBack(layers, column, n) {
			U[l] = append(U[l], part)
		}
	}
	traces := make([]float64, n)
	for _, root := range U {
		floats.Add(traces, root.Traces(n))
	}
	enough := min(slices.Max(traces), 0.01*s.Lambda/float64(n))
	for i, trace := range traces {
		if trace >= enough {
			rows = append(rows, i)
		}
	}
	for l, layer := range layers {
		terms = append(terms, convex.Sandwich{Term: layer.gram[0], S: U[l].Select(n, rows),
			H: layer.rows.H, Offset: interceptVariance, Nugget: s.epsilon})
	}
	return rows, terms
}

package network

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// descent is L-BFGS in the inner product of M, on top of a damped Gauss-Newton matrix. That matrix
// has the stiff curvature of the loss, and the remembered steps that of the layers' composition.
type descent struct {
	factor  space.Triangle
	damping float64
	pairs   []pair
	// last is the step just taken, with r from before it.
	last *pair
	// slope is that of the objective along the present direction.
	slope float64
}

// pair is a step s, and the change y in r that came of it, each also multiplied by M.
type pair struct{ s, y, Ms, My []float64 }

// direction returns the next step, and the fall in the objective that it promises.
func (d *descent) direction(ctx context.Context, m *linear) (move []float64, promise float64, err error) {
	if d.last != nil {
		floats.SubTo(d.last.y, m.r, d.last.y)
		d.pairs, d.last = append(d.pairs[max(0, len(d.pairs)+1-remembered):], *d.last), nil
	}
	for i := range d.pairs {
		p := &d.pairs[i]
		if p.Ms, err = m.metric(ctx, p.s); err != nil {
			return nil, 0, err
		}
		if p.My, err = m.metric(ctx, p.y); err != nil {
			return nil, 0, err
		}
	}
	d.pairs = slices.DeleteFunc(d.pairs, func(p pair) bool { return simd.Dot(p.y, p.Ms) <= leastCurvature*simd.Dot(p.s, p.Ms) })
	Mr, err := m.metric(ctx, m.r)
	if err != nil {
		return nil, 0, err
	}
	v, Mv, alpha := slices.Clone(m.r), slices.Clone(Mr), make([]float64, len(d.pairs))
	for i, p := range slices.Backward(d.pairs) {
		alpha[i] = simd.Dot(p.Ms, v) / simd.Dot(p.Ms, p.y)
		simd.Axpy(v, -alpha[i], p.y)
		simd.Axpy(Mv, -alpha[i], p.My)
	}
	move = m.solve(v, Mv)
	for i, p := range d.pairs {
		simd.Axpy(move, alpha[i]-simd.Dot(p.My, move)/simd.Dot(p.Ms, p.y), p.s)
	}
	floats.Scale(-1, move)
	d.slope = 2 * simd.Dot(move, Mr)
	// Damping shortens the step, and must not make the point look better than it is.
	return move, max(-d.slope/2, (1+m.damping)*simd.Dot(m.solve(m.r, Mr), Mr)), nil
}

// step shortens the move until the objective falls, and if it had to, damps the next. Where the
// objective never falls it starts afresh from the same state or, having done so, returns nil.
func (d *descent) step(ctx context.Context, m *linear, move []float64) (*state, error) {
	for try := range tries {
		next, err := m.advance(ctx, move, m.epsilon)
		if err != nil {
			return nil, err
		}
		if next.objective < m.objective+armijo*d.slope {
			if try == 0 {
				d.damping *= dampingDecay
			} else {
				d.damping = 2*d.damping + 1
			}
			if try > 1 {
				d.pairs = nil
			}
			d.last = &pair{s: move, y: slices.Clone(m.r)}
			return next, nil
		}
		floats.Scale(1.0/3, move)
		d.slope /= 3
	}
	if d.pairs == nil {
		return nil, nil
	}
	d.pairs = nil
	return m.state, nil
}

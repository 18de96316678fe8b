package convex

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// smo solves a dual problem whose K is in memory, by sequential minimal optimisation with the
// second-order choice of pairs of Fan, Chen and Lin.
type smo struct {
	dual
	K        *mat.Dense
	diagonal []float64
	// rise and fall are zero where β can move that way, and −∞ where not. Adding them to a score
	// spares the search a branch that cannot be predicted.
	rise, fall []float64
}

func newSMO(K *mat.Dense, d dual) *smo {
	n := len(d.y)
	s := &smo{d, K, make([]float64, n), make([]float64, n), make([]float64, n)}
	for i := range n {
		s.diagonal[i] = K.At(i, i)
		s.move(i, 0)
	}
	return s
}

// solve takes steps in batches. Pairs crawl where K is badly conditioned, so that up to half of the
// time goes to Newton steps on the rows between their bounds. Costs are in about nanoseconds.
func (s *smo) solve(ctx context.Context, tolerance float64) error {
	n := len(s.y)
	step, credit := s.stepOne, 0
	if s.intercept {
		step = s.stepPair
	}
	for range batches {
		for range n + extraSteps {
			if !step(tolerance) {
				return nil
			}
		}
		credit += 4 * n * (n + extraSteps)
		for arrived := false; !arrived; {
			free := arrays.Where(n, func(i int) bool { return s.rise[i] == 0 && s.fall[i] == 0 })
			m := len(free)
			cost := m*m*m/100 + 4*m*m + m*n + 2000
			if m < 2 || cost > credit {
				break
			}
			credit -= cost
			var err error
			if arrived, err = s.faceStep(ctx, free); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// room is how far β_i can move in the direction of the sign of d.
func (s *smo) room(i int, d float64) float64 {
	lower, upper := s.bounds(i)
	if d > 0 {
		return upper - s.beta[i]
	}
	return s.beta[i] - lower
}

// move adds d to β_i. A move of all the room there is ends exactly on the bound.
func (s *smo) move(i int, d float64) {
	lower, upper := s.bounds(i)
	switch reaches := math.Abs(d) >= s.room(i, d)*(1-1e-14); {
	case reaches && d > 0:
		s.beta[i] = upper
	case reaches && d < 0:
		s.beta[i] = lower
	default:
		s.beta[i] += d
	}
	if d != 0 {
		simd.Axpy(s.g, -d, s.K.RawRowView(i))
	}
	s.rise[i], s.fall[i] = 0, 0
	if s.beta[i] >= upper {
		s.rise[i] = math.Inf(-1)
	}
	if s.beta[i] <= lower {
		s.fall[i] = math.Inf(-1)
	}
}

// steepest returns the row with the largest sign·g + barrier, and that value.
func (s *smo) steepest(sign float64, barrier []float64) (best int, slope float64) {
	slope = math.Inf(-1)
	barrier = barrier[:len(s.g)]
	for i, g := range s.g {
		if v := sign*g + barrier[i]; v > slope {
			best, slope = i, v
		}
	}
	return best, slope
}

// stepOne optimises the steepest row alone, and reports whether any was steeper than the tolerance.
func (s *smo) stepOne(tolerance float64) bool {
	i, slope := s.steepest(1, s.rise)
	if j, down := s.steepest(-1, s.fall); down > slope {
		i, slope = j, down
	}
	if slope <= tolerance {
		return false
	}
	s.move(i, math.Copysign(min(slope/max(s.diagonal[i], flat), s.room(i, s.g[i])), s.g[i]))
	return true
}

// stepPair raises the steepest row and lowers the partner with which it gains most.
func (s *smo) stepPair(tolerance float64) bool {
	i, high := s.steepest(1, s.rise)
	n := len(s.g)
	row, diagonal, fall := s.K.RawRowView(i)[:n], s.diagonal[:n], s.fall[:n]
	partner, gain, gap, own := -1, 0.0, 0.0, diagonal[i]*(1+flat)+flat*flat
	for j, g := range s.g {
		slope := high - g + fall[j]
		if slope > gap {
			gap = slope
		}
		if curvature := own + diagonal[j] - 2*row[j]; slope*math.Abs(slope) > gain*curvature {
			partner, gain = j, slope*slope/curvature
		}
	}
	if gap <= tolerance || partner < 0 {
		return false
	}
	d := min(gain/(high-s.g[partner]), s.room(i, 1), s.room(partner, -1))
	s.move(i, d)
	s.move(partner, -d)
	return true
}

// faceStep moves the free rows towards their joint optimum, as far as the first bound.
// It reports whether it got there.
func (s *smo) faceStep(ctx context.Context, free []int) (arrived bool, err error) {
	m := len(free)
	A, ones := make([]float64, m*m), []float64(nil)
	for a, i := range free {
		arrays.GatherRowsInto(A[a*m+a:], s.K.RawRowView(i), free[a:], 1)
		A[a*m+a] *= 1 + faceDamping
		if s.intercept {
			ones = append(ones, 1)
		}
	}
	factor, err := dampedCholesky(ctx, A, m)
	if err != nil {
		return false, err
	}
	d, _ := NewBordered(factor, ones).Solve(space.Gather(s.g, len(s.g), free), 1)
	simd.Axpy(d[:len(ones)], -simd.Sum(d)/float64(m), ones) // Σβ must not drift with the rounding of d
	t := 1.0
	for a, i := range free {
		t = min(t, s.room(i, d[a])/math.Abs(d[a]))
	}
	for a, i := range free {
		s.move(i, t*d[a])
	}
	return t == 1, nil
}

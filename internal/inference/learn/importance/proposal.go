package importance

import (
	"math"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// logisticScale spreads the proposal wider than the mode, whose variance √3/π would match, so that few draws
// reach its tails. In many dimensions that would waste them.
func logisticScale(dimensions int) float64 {
	return math.Sqrt(3) / math.Pi * (1 + 0.6/math.Sqrt(float64(dimensions)))
}

// proposal is centre + L·z with L·Lᵀ the mode's covariance, and independent logistic z, whose tails reach along a plateau.
type proposal struct {
	centre []float64
	root   []float64 // L, row-major
	// height is the number of draws over the determinant of L. Other factors are the same for all proposals.
	height, scale float64
	z             []float64
}

// newProposal returns nil if the covariance is not positive definite.
func newProposal(room *arrays.Slab, mode Mode, count int) *proposal {
	n := len(mode.Centre)
	p := &proposal{centre: mode.Centre, root: room.Take(n * n), height: float64(count), scale: logisticScale(n), z: room.Take(n)}
	for i := range n {
		row := p.row(i)
		for j := range i {
			row[j] = (mode.Cov.At(i, j) - arrays.ShortDot(row[:j], p.row(j))) / p.row(j)[j]
		}
		pivot := mode.Cov.At(i, i) - arrays.ShortDot(row[:i], row)
		if !(pivot > 0) {
			return nil
		}
		row[i] = math.Sqrt(pivot)
		p.height /= row[i]
	}
	return p
}

// row returns one of L, up to its diagonal.
func (p *proposal) row(i int) []float64 { return p.root[i*len(p.z):][:i+1] }

// at sets x to the draw for a point of the unit cube, and mirrored to its image in the centre.
func (p *proposal) at(x, mirrored, u []float64) {
	for i, v := range u {
		p.z[i] = p.scale * math.Log(v/(1-v))
		x[i] = p.centre[i] + arrays.ShortDot(p.row(i), p.z)
		mirrored[i] = 2*p.centre[i] - x[i]
	}
}

// addDensity adds its density at each draw to the draw's sum. tails is scratch, with room for all their coordinates.
func (p *proposal) addDensity(draws []draw, tails []float64) {
	tails = tails[:0]
	for _, d := range draws {
		for i, v := range d.x {
			row := p.row(i)
			p.z[i] = (v - p.centre[i] - arrays.ShortDot(row[:i], p.z)) / row[i]
			tails = append(tails, -math.Abs(p.z[i])/p.scale)
		}
	}
	simd.Exp(tails, tails)
	for k := range draws {
		density := p.height
		for _, tail := range tails[k*len(p.z):][:len(p.z)] {
			density *= 4 * tail / ((1 + tail) * (1 + tail))
		}
		draws[k].proposal += density
	}
}

// sequence is Richtmyer's, whose points fill the unit cube evenly: coordinate j steps by the root of the j-th prime.
type sequence struct{ point, step []float64 }

func newSequence(dimensions int) *sequence {
	s := &sequence{point: make([]float64, dimensions)}
	for n := 2; len(s.step) < dimensions; n++ {
		divisor := 2
		for n%divisor != 0 {
			divisor++
		}
		if divisor == n {
			s.step = append(s.step, math.Sqrt(float64(n)))
		}
	}
	return s
}

func (s *sequence) next() []float64 {
	for j, step := range s.step {
		_, s.point[j] = math.Modf(s.point[j] + step)
	}
	return s.point
}

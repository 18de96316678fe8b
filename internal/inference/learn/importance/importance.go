// Package importance stands a few weighted points for a density that is known up to a constant: it draws
// by adaptive importance sampling about the density's modes, and thins the draws by kernel herding.
// The draws are quasi-random, so there is no seed.
package importance

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const (
	// rounds of draws, after each of which the proposals move to the weighted draws so far.
	rounds = 3
	// leastShare of an even split of a round goes to each mode, in case its first draws were unlucky.
	leastShare = 0.3
)

// Mode is a Gaussian approximation of the density about one of its peaks.
type Mode struct {
	Centre []float64
	Cov    *mat.SymDense
}

// Point is the index of a call of the density, and the weight of its argument.
type Point struct {
	Index  int
	Weight float64
}

// draw is a point at which the density was asked.
type draw struct {
	x          []float64
	mode       int
	logDensity float64
	// proposal is the sum of the densities of all proposals so far.
	proposal float64
}

// memory spares each of many small fits its own. Its numbers are zeros between calls.
type memory struct {
	draws   []draw
	numbers arrays.Slab
}

var memories = sync.Pool{New: func() any { return new(memory) }}

// pooledNumbers hold the work on about a hundred draws, beyond which allocation no longer shows.
const pooledNumbers = 1 << 14

// Sample asks for the log density about this many times, and returns at most count of its arguments, whose
// weights sum to one. The density is -Inf where it does not exist; if it is everywhere, there are no points.
func Sample(logDensity func(x []float64) (float64, error), modes []Mode, evaluations, count int) ([]Point, error) {
	m := memories.Get().(*memory)
	defer memories.Put(m)
	m.draws, m.numbers = arrays.Resized(m.draws, evaluations+2*rounds*len(modes)), arrays.Resized(m.numbers, pooledNumbers)
	room := m.numbers
	defer func() { clear(m.numbers[:pooledNumbers-len(room)]) }()
	draws, proposals := m.draws[:0], make([]*proposal, 0, rounds)
	var weights []float64
	n := len(modes[0].Centre)
	sequence, points, scratch := newSequence(n), make(arrays.Slab, n*len(m.draws)), room.Take(n*len(m.draws))
	for range rounds {
		for k, mode := range modes {
			mode, share := adapted(&room, mode, k, draws, weights, len(modes))
			pairs := max(1, int(share*float64(evaluations)/(2*rounds)+0.5))
			next := newProposal(&room, mode, pairs)
			if next == nil {
				continue
			}
			next.addDensity(draws, scratch)
			old := len(draws)
			for range pairs {
				// A draw and its mirror image cancel the errors of odd order.
				x, mirrored := points.Take(n), points.Take(n)
				next.at(x, mirrored, sequence.next())
				for _, x := range [][]float64{x, mirrored} {
					value, err := logDensity(x)
					if err != nil {
						return nil, err
					}
					draws = append(draws, draw{x: x, mode: k, logDensity: value})
				}
			}
			proposals = append(proposals, next)
			for _, p := range proposals {
				p.addDensity(draws[old:], scratch)
			}
		}
		weights = weigh(&room, draws, float64(count)/2)
	}
	if weights == nil {
		return nil, nil
	}
	return herd(&room, draws, weights, count), nil
}

// weigh returns weights that sum to one, or nil if all would be zero. It flattens them until they
// count for the given number of draws, since one lucky draw is no picture of the spread.
func weigh(room *arrays.Slab, draws []draw, least float64) []float64 {
	logs := room.Take(len(draws))
	for i, d := range draws {
		logs[i] = d.logDensity - math.Log(d.proposal)
	}
	if !slices.ContainsFunc(logs, arith.Finite) {
		return nil
	}
	floats.AddConst(-floats.Max(logs), logs)
	const flattening, flattest = 0.8, 0.1
	weights := room.Take(len(logs))
	for power := 1.0; ; power *= flattening {
		simd.Exp(weights, floats.ScaleTo(weights, power, logs))
		if floats.Scale(1/floats.Sum(weights), weights); 1/floats.Dot(weights, weights) >= least || power < flattest {
			return weights
		}
	}
}

// adapted moves a mode's approximation towards the moments of its weighted draws, the further the more of
// them count. It also returns the mode's share of the next round.
func adapted(room *arrays.Slab, mode Mode, k int, draws []draw, weights []float64, modes int) (Mode, float64) {
	own := room.Take(len(weights))
	for i, w := range weights {
		own[i] = w * float64(arith.Bit(draws[i].mode == k))
	}
	mass := floats.Sum(own)
	share := 1 / float64(modes)
	if weights != nil && modes > 1 { // one mode's mass is 1 but for rounding, which is not to choose a count of draws
		share = (1-leastShare)*mass + leastShare/float64(modes)
	}
	if !(mass > 1e-9) {
		return mode, share
	}
	floats.Scale(1/mass, own)
	seen, effective := moments(room, draws, own), 1/floats.Dot(own, own)
	trust := effective / (effective + float64(len(mode.Centre)+2))
	floats.Scale(trust, seen.Centre)
	floats.AddScaled(seen.Centre, 1-trust, mode.Centre)
	for i := range mode.Centre {
		for j := range i + 1 {
			seen.Cov.SetSym(j, i, trust*seen.Cov.At(j, i)+(1-trust)*mode.Cov.At(j, i))
		}
	}
	return seen, share
}

// moments takes weights that sum to one.
func moments(room *arrays.Slab, draws []draw, weights []float64) Mode {
	n := len(draws[0].x)
	centre, cov := room.Take(n), room.Take(n*n)
	for i, w := range weights {
		for j, v := range draws[i].x {
			centre[j] += w * v
		}
	}
	for i, w := range weights {
		x := draws[i].x
		for j, v := range x {
			for k := j; k < n; k++ {
				cov[j*n+k] += w * (v - centre[j]) * (x[k] - centre[k])
			}
		}
	}
	return Mode{centre, mat.NewSymDense(n, cov)}
}

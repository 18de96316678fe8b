package vecchia

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// A summand of fewer inputs than the others, such as a curve that all labels share, is told by rows everywhere, and no
// neighbourhood holds enough of them. But it has few degrees of freedom. So inducing points of its own carry it, and
// the neighbours are left to the other summands.

// A subset has bit c for summand c of a model.
type subset int

func (s subset) has(c int) bool { return s>>c&1 == 1 }

// among returns those of some summands that are not idle.
func among(m *kernel.Model, summands subset) (sum kernel.Sum) {
	for c, summand := range m.Summands() {
		if summands.has(c) && !summand.Idle() {
			sum = append(sum, summand)
		}
	}
	return sum
}

// A load is some summands, and the rows whose sites carry them. Faint summands may have none: they only
// leave the metric, which their short lengths would otherwise stretch.
type load struct {
	summands subset
	rows     []int32
}

// carriedBy returns what inducing points carry, where zero means all.
func carriedBy(m *kernel.Model, summands subset) *prior {
	if summands == 0 {
		return wholePrior(m)
	}
	return newPrior(among(m, summands), m.Q())
}

// chooseLoad takes as many summands as so many rows can carry, from the lightest up, but never all.
// It takes none where the same rows are near for each.
func (e *engine) chooseLoad(o *ordering, m *kernel.Model, noise *solver.Noise, most int) (found load) {
	active := m.Active()
	if most == 0 || len(active) < 2 || e.options.Inducing != 0 || e.isExact(o) ||
		len(o.summandFrames(m, defaultRule)) == 0 && !slices.ContainsFunc(active, kernel.Summand.Repeats) {
		return load{}
	}
	// They are drawn at random, since evenly spaced rows may be all at one phase, or at one station.
	rng, canonical := rand.New(rand.NewPCG(e.options.Seed, 0x6361727279)), o.canonicalRows(e.data)
	sample := make([]int32, loadSample*most)
	for i := range sample {
		sample[i] = canonical[rng.IntN(len(canonical))]
	}
	p := pivoter{sites: e.data.Sites.Select(sample), unit: meanNoise(noise, sample), most: most}
	var light []load
	var faint subset
	for c, summand := range m.Summands()[:min(len(m.Summands()), mostCarried)] {
		if !summand.Idle() && p.isFaint(summand) {
			faint |= 1 << c
		} else if rows := p.pivots(among(m, 1<<c), active); rows != nil {
			light = append(light, load{1 << c, rows})
		}
	}
	slices.SortStableFunc(light, func(a, b load) int { return cmp.Compare(len(a.rows), len(b.rows)) })
	for i, next := range light[:min(len(light), len(active)-1)] {
		if next.summands |= found.summands; i > 0 {
			next.rows = p.pivots(among(m, next.summands), active)
		}
		if next.rows != nil {
			found = next
		}
	}
	// A sum or a season that is left needs inducing points for its own sake.
	if left := among(m, ^faint); found.summands == 0 && len(left) == 1 && !left[0].Repeats() {
		return load{summands: faint}
	}
	found.rows = arrays.Gather(sample, found.rows)
	return found
}

// A pivoter picks inducing points among some sites.
type pivoter struct {
	sites *kernel.Sites
	unit  *solver.Noise
	most  int
	ws    kernel.Workspace
}

// weight is a summand's variance in units of the noise, where that is not negligible beside the whole of K.
func (p *pivoter) weight(c kernel.Summand, all kernel.Sum) (weight float64) {
	for at := 0; at < len(c.B); at += p.unit.Q + 1 {
		unit := p.unit.Blocks[at]
		for _, other := range all {
			unit += leastLoadNoise * other.B[at]
		}
		if c.B[at] > 0 {
			weight = max(weight, c.B[at]/unit)
		}
	}
	return weight
}

// isFaint reports whether a summand is far below the noise, and has more degrees of freedom than inducing points could
// carry. Their number is the inverse of its mean squared correlation between sites.
func (p *pivoter) isFaint(c kernel.Summand) bool {
	n := p.sites.Len()
	k, probes := make([]float64, n), min(n/2, fewestInducing)
	c.Pairs(k, p.sites, p.sites, &p.ws)
	variance, squares := simd.Sum(k)/float64(n), 0.0
	for at := 0; at < len(c.B); at += p.unit.Q + 1 {
		if !(c.B[at]*variance <= worthwhileRest*p.unit.Blocks[at]) {
			return false
		}
	}
	others, k := p.sites.Slice(probes, n), k[probes:]
	for i := range probes {
		c.Block(k, len(k), p.sites.Slice(i, i+1), others, &p.ws)
		squares += simd.Dot(k, k) / float64(probes*len(k))
	}
	return squares*mostDefaultInducing < variance*variance
}

// pivots runs a pivoted Cholesky factorisation of some summands' scalar kernels. It returns nil unless the most pivots
// leave a rest that is far below the noise.
func (p *pivoter) pivots(some, all kernel.Sum) (chosen []int32) {
	n := p.sites.Len()
	rest, k := make([]float64, n), make([]float64, n)
	for _, c := range some {
		c.Pairs(k, p.sites, p.sites, &p.ws)
		simd.Axpy(rest, p.weight(c, all), k)
	}
	var columns [][]float64
	enough, limit := worthwhileRest*float64(n), p.most
	for left := simd.Sum(rest); len(chosen) < limit && left > loadRest*float64(n); {
		least := pivotShare * floats.Max(rest) // so that rounding does not choose between equals
		at, column := slices.IndexFunc(rest, func(v float64) bool { return v >= least }), make([]float64, n)
		for _, c := range some {
			c.Block(k, n, p.sites.Slice(at, at+1), p.sites, &p.ws)
			simd.Axpy(column, p.weight(c, all), k)
		}
		for _, earlier := range columns {
			simd.Axpy(column, -earlier[at], earlier)
		}
		simd.Scale(column, 1/math.Sqrt(rest[at]), column)
		for i, v := range column {
			rest[i] -= v * v
		}
		chosen, columns = append(chosen, int32(at)), append(columns, column)
		gain := left - simd.Sum(rest)
		if left -= gain; left <= enough {
			limit = min(limit, 2*len(chosen))
		} else if len(chosen) >= fewestInducing && !(left-loadPatience*gain*float64(limit-len(chosen)) <= enough) {
			return nil
		}
	}
	if !(simd.Sum(rest) <= enough) {
		return nil
	}
	return chosen
}

// Package starts proposes starting values for a kernel's parameters, from the spacing, span and
// periodogram of the data.
package starts

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Scales relates a kernel's parameters to the data that it is bound to.
type Scales struct {
	Data    *solver.Data
	Setting kernel.Setting
	Kernel  *kernel.Model
}

// Start is a kernel's θ, perhaps out of bounds, and the share of the variance to take for noise.
type Start struct {
	Theta      []float64
	NoiseShare float64
}

// design describes a start by numbers that mean the same for any data.
type design struct {
	// reach places the lengths of each of the factors between the spacing (0) and the span (1), in logs.
	reach []float64
	// roughness is the power of its length to which a summand's variance is proportional.
	roughness float64
	// noise is the share of the variance that is white.
	noise float64
	// peak indexes the periodogram's peaks for the first free period; others take the next ones.
	peak int
}

type factor struct{ summand, index int }

// factors lists the factors that have a length to choose, once each.
func (s Scales) factors() []factor {
	var out []factor
	for _, p := range s.Kernel.Params() {
		if f := (factor{p.Summand, p.Factor}); p.Role == kernel.Length && !p.Started && !slices.Contains(out, f) {
			out = append(out, f)
		}
	}
	return out
}

// Complexity counts the choices that multiply the optima: summands for each output, and periods.
func (s Scales) Complexity() int {
	summands := len(s.Kernel.Summands())
	if s.Setting.Coupling == kernel.Independent {
		summands = max(1, summands/s.Data.Q)
	}
	if slices.ContainsFunc(s.Kernel.Params(), func(p kernel.Param) bool { return p.Role == kernel.Period }) {
		summands++
	}
	return min(summands, maxComplexity)
}

// Groups returns starts in groups that should lead to different optima, so that the best of each
// is worth a descent. What the user started stays as it is.
func (s Scales) Groups(seed uint64) (groups [][]Start) {
	peaks, factors := s.peaks(), s.factors()
	all := s.designs(factors, len(peaks) > 0, seed)
	if len(peaks) == 0 && len(s.Kernel.Params()) > 0 && !slices.ContainsFunc(s.Kernel.Params(), isOpen) {
		all = all[:1] // the others differ only in their noise
	}
	for _, designs := range all {
		groups = append(groups, arrays.Map(designs, func(r design) Start { return Start{s.theta(r, factors, peaks), r.noise} }))
	}
	return groups
}

// isOpen reports whether a scale is left to the data.
func isOpen(p kernel.Param) bool {
	return !p.Started && (p.Role == kernel.Variance || p.Role == kernel.Length || p.Role == kernel.Period)
}

func (s Scales) designs(factors []factor, periodic bool, seed uint64) [][]design {
	if (s.Complexity() > 1 || len(factors) > s.Data.Q) && (periodic || !s.apartByLabels(factors)) {
		return s.randomDesigns(factors, periodic, seed)
	}
	groups := make([][]design, 0, len(plainReaches))
	for _, reaches := range plainReaches {
		group := make([]design, 0, len(reaches)*len(plainNoise))
		for _, reach := range reaches {
			all := slices.Repeat([]float64{reach}, len(factors))
			for _, share := range plainNoise {
				group = append(group, design{reach: all, noise: share})
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// apartByLabels reports whether there are several factors and each has labels of its own, as the curves of a population,
// its treatments and its subjects do. They need no scales to tell them apart, and one that is started short is lost.
func (s Scales) apartByLabels(factors []factor) bool {
	labels := arrays.Map(factors, func(f factor) []int { return s.Kernel.Summands()[f.summand].Labels() })
	slices.SortFunc(labels, slices.Compare)
	return len(factors) > 1 && len(slices.CompactFunc(labels, slices.Equal)) == len(factors)
}

// randomDesigns gives the factors different scales. Each group keeps one order of the factors from
// short to long, and one peak.
func (s Scales) randomDesigns(factors []factor, periodic bool, seed uint64) [][]design {
	rng := rand.New(rand.NewPCG(seed, 0x7374617274))
	count := spareGroups + s.Complexity()
	if periodic {
		count = max(count, peakCount+spareGroups)
	}
	groups := make([][]design, count)
	for i := range groups {
		order := rng.Perm(len(factors))
		for range leastDraws + drawsEach*s.Complexity() {
			r := design{make([]float64, len(factors)), maxRoughness * rng.Float64(), mostNoise * math.Pow(noiseRange, rng.Float64()), i % peakCount}
			for j := range factors {
				r.reach[j] = maxReach * (float64(order[j]) + rng.Float64()) / float64(len(factors))
			}
			groups[i] = append(groups[i], r)
		}
	}
	return groups
}

// theta returns the θ of a design.
func (s Scales) theta(r design, factors []factor, peaks map[int][]peak) []float64 {
	theta := s.Kernel.Theta()
	// shortfall is, by summand, the log of its shortest length over the longest that could be.
	shortfall, periods := make([]float64, len(s.Kernel.Summands())), map[int]int{}
	for i, p := range s.Kernel.Params() {
		switch {
		case p.Role == kernel.Length && !p.Started && p.Span > 0:
			shortest, longest := s.lengthRange(p)
			reach := r.reach[slices.Index(factors, factor{p.Summand, p.Factor})]
			lower, upper := plausible(p)
			theta[i] = min(max(between(shortest, longest, reach), lower), upper)
			shortfall[p.Summand] = min(shortfall[p.Summand], theta[i]-longest)
		case len(peaks[i]) > 0:
			choices, group := peaks[i], p.Input*s.Data.Q+p.Output
			theta[i] = math.Log(choices[(r.peak+periods[group])%len(choices)].Period)
			periods[group]++
		}
	}
	least := math.Inf(-1)
	for _, p := range s.Kernel.Params() {
		least = max(least, shortfall[p.Summand])
	}
	for i, p := range s.Kernel.Params() {
		if p.Role == kernel.Variance && !p.Started {
			theta[i] += r.roughness * (shortfall[p.Summand] - least)
		}
	}
	return theta
}

// Length returns the log of a length between the shortest worth starting from, at a reach of 0,
// and the longest, at 1.
func (s Scales) Length(p kernel.Param, reach float64) float64 {
	shortest, longest := s.lengthRange(p)
	return between(shortest, longest, reach)
}

func between(low, high, share float64) float64 { return low + share*(high-low) }

// lengthRange allows for distances between rows growing as the root of the number of inputs.
func (s Scales) lengthRange(p kernel.Param) (shortest, longest float64) {
	inputs := float64(s.dimension(p))
	longest = math.Log(p.Span * math.Sqrt(inputs) / 2)
	if shortest = p.Spacing; inputs != 1 || !(p.Spacing > 0) {
		shortest = max(p.Spacing, p.Span*math.Pow(float64(s.Data.Rows()), -1/inputs)/2)
	}
	return min(math.Log(shortest), longest-1), longest
}

// dimension is the number of inputs of the factor that a length belongs to.
func (s Scales) dimension(p kernel.Param) int {
	space, count := s.Setting.Space, 0
	for _, other := range s.Kernel.Params() {
		switch {
		case other.Role != kernel.Length || other.Summand != p.Summand || other.Factor != p.Factor:
		case other.Input < 0:
			return len(space.Inputs)
		case slices.Contains(space.LonLat, other.Input):
			count += 2
		default:
			count++
		}
	}
	return count
}

// plausible returns the range of θ that the user's prior leaves, which without one is the whole line.
func plausible(p kernel.Param) (lower, upper float64) {
	width := priorWidth / math.Sqrt(p.Prior.Precision)
	return p.Prior.Centre - width, p.Prior.Centre + width
}

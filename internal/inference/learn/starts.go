package learn

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/spectrum"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// recipe describes a start by numbers that mean the same for any data.
type recipe struct {
	// reach places each factor's lengths between the spacing (0) and the span (1), in logs.
	reach map[factor]float64
	// roughness is the power of its length to which a summand's variance is proportional.
	roughness float64
	// noise is the share of the variance that is white.
	noise float64
	// peak indexes the periodogram's peaks for the first free period; others take the next ones.
	peak int
}

type factor struct{ summand, index int }

// factors lists the factors that have a length to choose, once each.
func (l *learner) factors() []factor {
	var out []factor
	for _, p := range l.params {
		if f := (factor{p.Summand, p.Factor}); p.Role == kernel.Length && !p.Started && !slices.Contains(out, f) {
			out = append(out, f)
		}
	}
	return out
}

// complexity counts the choices that multiply the optima: summands for each output, and periods.
func (l *learner) complexity() int {
	summands := len(l.Kernel.Summands())
	if l.Setting.Coupling == kernel.Independent {
		summands = max(1, summands/l.Data.Q)
	}
	if slices.ContainsFunc(l.params, func(p kernel.Param) bool { return p.Role == kernel.Period }) {
		summands++
	}
	return min(summands, 5)
}

// starts returns the points to descend from. Recipes come in families that should lead to different
// optima, and the stage picks the best of each family.
func (l *learner) starts(stage solver.Stage) ([][]float64, error) {
	if l.Warm {
		return [][]float64{l.start}, nil
	}
	type scored struct {
		theta []float64
		loss  float64
	}
	var best []scored
	loss, peaks := l.loss(stage), l.peaks()
	for _, family := range l.recipes(len(peaks) > 0) {
		winner := scored{loss: math.Inf(1)}
		for _, r := range family {
			theta := l.cook(r, peaks)
			value, err := loss(theta, nil)
			if err != nil {
				return nil, err
			}
			if winner.theta == nil || value < winner.loss {
				winner = scored{theta, value}
			}
		}
		if !slices.ContainsFunc(best, func(s scored) bool { return slices.Equal(s.theta, winner.theta) }) {
			best = append(best, winner)
		}
	}
	slices.SortStableFunc(best, func(a, b scored) int { return cmp.Compare(a.loss, b.loss) })
	starts := make([][]float64, len(best))
	for i, s := range best {
		starts[i] = s.theta
	}
	return starts, nil
}

// peakCount is the number of the periodogram's peaks that are tried for a period.
const peakCount = 6

func (l *learner) recipes(periodic bool) [][]recipe {
	factors := l.factors()
	if l.complexity() > 1 || len(factors) > l.Data.Q {
		return l.drawnRecipes(factors, periodic)
	}
	var families [][]recipe
	for _, reaches := range [][]float64{{0.95, 0.75}, {0.5}, {0.25, 0.05}} {
		var family []recipe
		for _, reach := range reaches {
			for _, share := range []float64{0.4, 0.02} {
				r := recipe{reach: map[factor]float64{}, noise: share}
				for _, f := range factors {
					r.reach[f] = reach
				}
				family = append(family, r)
			}
		}
		families = append(families, family)
	}
	return families
}

// drawnRecipes gives the factors different scales. Each family keeps one order of the factors from
// short to long, and one peak.
func (l *learner) drawnRecipes(factors []factor, periodic bool) [][]recipe {
	rng := rand.New(rand.NewPCG(l.Seed, 0x7374617274))
	count := 2 + l.complexity()
	if periodic {
		count = max(count, peakCount+2)
	}
	families := make([][]recipe, count)
	for i := range families {
		order := rng.Perm(len(factors))
		for range 4 + 2*l.complexity() {
			r := recipe{map[factor]float64{}, 1.5 * rng.Float64(), 0.5 * math.Pow(1e-3, rng.Float64()), i % peakCount}
			for j, f := range factors {
				r.reach[f] = 1.1 * (float64(order[j]) + rng.Float64()) / float64(len(factors))
			}
			families[i] = append(families[i], r)
		}
	}
	return families
}

// cook returns the θ of a recipe. What the user started stays as it is.
func (l *learner) cook(r recipe, peaks map[int][]spectrum.Peak) []float64 {
	theta := slices.Clone(l.start)
	// shortfall is, by summand, the log of its shortest length over the longest that could be.
	shortfall, periods := map[int]float64{}, map[int]int{}
	for i, p := range l.params {
		reach, chosen := r.reach[factor{p.Summand, p.Factor}]
		switch {
		case p.Role == kernel.Length && !p.Started && chosen && p.Span > 0:
			shortest, longest := l.lengthRange(p)
			theta[i] = shortest + reach*(longest-shortest)
			shortfall[p.Summand] = min(shortfall[p.Summand], theta[i]-longest)
		case len(peaks[i]) > 0:
			choices, group := peaks[i], p.Input*l.Data.Q+p.Output
			theta[i] = math.Log(choices[(r.peak+periods[group])%len(choices)].Period)
			periods[group]++
		}
	}
	least := math.Inf(-1)
	for _, p := range l.params {
		least = max(least, shortfall[p.Summand])
	}
	for i, p := range l.params {
		if p.Role == kernel.Variance && !p.Started {
			theta[i] += r.roughness * (shortfall[p.Summand] - least)
		}
	}
	for j, p := range l.family.Params() {
		if p.Role == noise.White {
			theta[len(l.params)+j] = p.Size + math.Log(r.noise)
		}
	}
	return l.clamped(theta)
}

func (l *learner) clamped(theta []float64) []float64 {
	for i, v := range l.vars {
		theta[i] = min(max(theta[i], v.Lower), v.Upper)
	}
	return theta
}

// lengthRange returns the logs of the shortest and longest lengths worth starting from. Distances
// between rows grow as the root of the number of inputs.
func (l *learner) lengthRange(p kernel.Param) (shortest, longest float64) {
	inputs := float64(l.dimension(p))
	longest = math.Log(p.Span * math.Sqrt(inputs) / 2)
	shortest = math.Log(max(p.Spacing, p.Span*math.Pow(float64(l.Data.Rows()), -1/inputs)/2))
	if inputs == 1 && p.Spacing > 0 {
		shortest = math.Log(p.Spacing)
	}
	return min(shortest, longest-1), longest
}

// dimension is the number of inputs of the factor that a length belongs to.
func (l *learner) dimension(p kernel.Param) int {
	space, count := l.Setting.Space, 0
	for _, other := range l.params {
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

// peaks returns the periods to try for each element of θ that is one. A start from the user comes
// first, and has rivals only within bounds that are narrow enough to be the user's too.
func (l *learner) peaks() map[int][]spectrum.Peak {
	out := map[int][]spectrum.Peak{}
	for i, p := range l.params {
		if p.Role != kernel.Period || p.Started && p.Upper-p.Lower > math.Log(4) {
			continue
		}
		if p.Started {
			out[i] = []spectrum.Peak{{Period: math.Exp(l.start[i])}}
		}
		t, y := series(l.Data, max(p.Input, 0), p.Output)
		shortest := math.Exp(p.Lower)
		if p.Upper-p.Lower > math.Log(4) {
			shortest = max(shortest, shortestPeriod(t, p.Spacing))
		}
		out[i] = append(out[i], spectrum.Peaks(t, y, shortest, math.Exp(p.Upper), peakCount)...)
	}
	return out
}

// shortestPeriod is twice the spacing of times on a grid, below which periods are aliases of longer
// ones. Uneven times tell shorter periods apart.
func shortestPeriod(t []float64, spacing float64) float64 {
	if len(t) > 5000 {
		return 2 * spacing
	}
	sorted := slices.Clone(t)
	slices.Sort(sorted)
	offGrid := 0
	for i := 1; i < len(sorted); i++ {
		if steps := (sorted[i] - sorted[i-1]) / spacing; math.Abs(steps-math.Round(steps)) > 0.15 {
			offGrid++
		}
	}
	if 4*offGrid > len(t) {
		return spacing / 2
	}
	return 2 * spacing
}

// series returns one input and one output, or the most often observed output if that is -1.
func series(d *solver.Data, input, output int) (t, y []float64) {
	for o := range d.Q {
		if output >= 0 && o != output {
			continue
		}
		var times, values []float64
		for i := range d.Rows() {
			if first, _ := d.Sites.Atoms(i); !math.IsNaN(d.Y[i*d.Q+o]) {
				times, values = append(times, d.Sites.X[input][first]), append(values, d.Y[i*d.Q+o])
			}
		}
		if len(times) > len(t) {
			t, y = times, values
		}
	}
	return t, y
}

package starts

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// peaks returns the periods to try for each element of θ that is one. A start from the user comes
// first, and has rivals only within bounds that are narrow enough to be the user's too, or within a prior.
func (s Scales) peaks() map[int][]peak {
	out := map[int][]peak{}
	for i, p := range s.Kernel.Params() {
		if p.Role != kernel.Period || p.Started && !p.Prior.Given() && p.Upper-p.Lower > math.Log(narrowBounds) {
			continue
		}
		lower, upper := plausible(p)
		p.Lower, p.Upper = max(p.Lower, lower), min(p.Upper, upper)
		if p.Started {
			out[i] = []peak{{Period: math.Exp(s.Kernel.Theta()[i])}}
		}
		t, y := series(s.Data, max(p.Input, 0), p.Output)
		shortest := math.Exp(p.Lower)
		if p.Upper-p.Lower > math.Log(narrowBounds) {
			shortest = max(shortest, shortestPeriod(t, p.Spacing))
		}
		out[i] = append(out[i], findPeaks(t, y, shortest, math.Exp(p.Upper), peakCount)...)
	}
	return out
}

// shortestPeriod is twice the spacing of times on a grid, below which periods are aliases of longer
// ones. Uneven times tell shorter periods apart.
func shortestPeriod(t []float64, spacing float64) float64 {
	if len(t) > maxUnevenRows {
		return 2 * spacing
	}
	sorted, offGrid := slices.Sorted(slices.Values(t)), 0
	for i := 1; i < len(sorted); i++ {
		if steps := (sorted[i] - sorted[i-1]) / spacing; math.Abs(steps-math.Round(steps)) > gridSlack {
			offGrid++
		}
	}
	if float64(offGrid) > unevenShare*float64(len(t)) {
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

// Season is a period that stands out along one input.
type Season struct {
	peak
	Input int
	span  float64
}

// Seasons returns the most striking periods along the given inputs, over all outputs, whose
// variances are given.
func Seasons(d *solver.Data, variance []float64, inputs []int) (seasons []Season) {
	var found []Season
	for _, input := range inputs {
		for o := range d.Q {
			t, y := series(d, input, o)
			spacing, span := gapAndSpan(t)
			for _, p := range findPeaks(t, y, shortestPeriod(t, spacing), span/leastCycles, seasonPeaks) {
				// Among m frequencies of pure noise, the highest is about log₂ m times the median.
				if p.Contrast > math.Log2(float64(len(t)))+contrastMargin {
					p.Variance /= variance[o]
					found = append(found, Season{p, input, span})
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Season) int { return cmp.Compare(b.Variance, a.Variance) })
	for k, s := range found {
		covers := func(stronger Season) bool {
			harmonic := max(math.Round(stronger.Period/s.Period), 1)
			return stronger.Input == s.Input && harmonic <= maxHarmonic && math.Abs(harmonic/stronger.Period-1/s.Period)*s.span < captureWidth
		}
		if len(seasons) < maxSeasons && !slices.ContainsFunc(found[:k], covers) {
			seasons = append(seasons, s)
		}
	}
	return seasons
}

// gapAndSpan returns the median gap between distinct times, and their extent.
func gapAndSpan(t []float64) (gap, span float64) {
	distinct := slices.Compact(slices.Sorted(slices.Values(t)))
	if len(distinct) < 2 {
		return 1, 0
	}
	gaps := slices.Clone(distinct[1:])
	floats.Sub(gaps, distinct[:len(gaps)])
	slices.Sort(gaps)
	return gaps[len(gaps)/2], distinct[len(gaps)] - distinct[0]
}

package learn

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/inference/learn/spectrum"
	"github.com/gpfit/gpfit/internal/kernel"
)

// piece is one kernel of a product.
type piece struct {
	family string
	on     string  // quoted input names, or empty for all
	period float64 // the start, for a periodic kernel
	long   bool    // its length starts near the span
}

func (p piece) String() string {
	var arguments []string
	if p.on != "" {
		arguments = append(arguments, "on=["+p.on+"]")
	}
	if p.period > 0 {
		arguments = append(arguments, "period~"+strconv.FormatFloat(p.period, 'g', -1, 64))
	}
	if arguments == nil {
		return p.family
	}
	return p.family + "(" + strings.Join(arguments, ", ") + ")"
}

// product is one term. Its id follows it through moves, so that its parameters can too.
type product struct {
	id     int
	pieces []piece
}

type sum []product

func (s sum) texts() []string {
	texts := make([]string, len(s))
	for t, term := range s {
		factors := make([]string, len(term.pieces))
		for f, p := range term.pieces {
			factors[f] = p.String()
		}
		texts[t] = strings.Join(factors, " * ")
	}
	return texts
}

func (s sum) String() string { return strings.Join(s.texts(), " + ") }

// key is the same for sums that differ only in order.
func (s sum) key() string { return strings.Join(slices.Sorted(slices.Values(s.texts())), "+") }

func (s sum) plus(pieces ...piece) sum {
	id := 0
	for _, term := range s {
		id = max(id, term.id+1)
	}
	return append(slices.Clone(s), product{id, pieces})
}

// with returns the sum with other pieces in term t.
func (s sum) with(t int, pieces ...piece) sum {
	out := slices.Clone(s)
	out[t].pieces = pieces
	return out
}

// place identifies a parameter across moves.
type place struct {
	term, factor, input, output, repeat int
	role                                kernel.Role
}

// places returns the place of each parameter of the sum's model.
func (s sum) places(m *kernel.Model) []place {
	var out []place
	for _, p := range m.Params() {
		// Independent outputs have the terms once each, in turn.
		term := s[p.Summand%len(s)]
		at := place{term.id, p.Factor, p.Input, p.Output, 0, p.Role}
		if p.Factor >= 0 && term.pieces[p.Factor].family == "periodic" {
			at.factor = 1 // with an envelope before it or without
		}
		for slices.Contains(out, at) {
			at.repeat++
		}
		out = append(out, at)
	}
	return out
}

// grammar says which kernels lie one move from another.
type grammar struct {
	// families are the stationary kernels, from the default on.
	families []string
	// axes are the numeric inputs, where there are a few: each can have a term of its own.
	axes []string
	// seasons are periodic pieces, one for each clear peak of a periodogram.
	seasons []piece
	// envelope lets a season change slowly.
	envelope piece
}

const (
	maxTerms = 4
	maxAxes  = 4
	// longSeries is the number of cells above which one input keeps to the kernels that the
	// state-space solver takes.
	longSeries = 4000
)

func newGrammar(p Problem) grammar {
	g := grammar{families: []string{"matern52", "rbf", "matern32", "matern12"}}
	g.envelope = piece{family: "matern52", long: true}
	space := p.Setting.Space
	if len(space.Inputs) == 1 && len(p.Data.Y) > longSeries {
		g.families = []string{"matern52", "matern32", "matern12"}
		// A product's states multiply, and the work grows as their cube.
		g.envelope.family = "matern12"
	}
	var numeric []int
	var globe []string
	for d, in := range space.Inputs {
		if name := kernel.QuoteName(in.Name); slices.Contains(space.LonLat, d) {
			globe = append(globe, name)
		} else {
			numeric, g.axes = append(numeric, d), append(g.axes, name)
		}
	}
	if len(numeric) <= maxAxes {
		g.seasons = seasons(p, numeric)
	}
	if globe != nil {
		g.axes = append(g.axes, strings.Join(globe, ","))
	}
	if len(g.axes) == 1 || len(g.axes) > maxAxes {
		g.axes = nil
	}
	return g
}

// seasons returns the most striking periods along the given inputs, over all outputs.
func seasons(p Problem, inputs []int) []piece {
	const most = 3
	type found struct {
		spectrum.Peak
		input int
		span  float64
	}
	var peaks []found
	for _, d := range inputs {
		for o := range p.Data.Q {
			t, y := series(p.Data, d, o)
			spacing, span := gapAndSpan(t)
			for _, peak := range spectrum.Peaks(t, y, shortestPeriod(t, spacing), span/2.5, 4) {
				// Among m frequencies of pure noise, the highest is about log₂ m times the median.
				if peak.Contrast > math.Log2(float64(len(t)))+4 {
					peak.Variance /= p.Setting.Variance[o]
					peaks = append(peaks, found{peak, d, span})
				}
			}
		}
	}
	slices.SortStableFunc(peaks, func(a, b found) int { return cmp.Compare(b.Variance, a.Variance) })
	var pieces []piece
	for k, peak := range peaks {
		// A periodic kernel has its harmonics, and finds its way from a sidelobe.
		covers := func(stronger found) bool {
			harmonic := max(math.Round(stronger.Period/peak.Period), 1)
			return stronger.input == peak.input && harmonic <= 4 && math.Abs(harmonic/stronger.Period-1/peak.Period)*peak.span < 3
		}
		if len(pieces) == most || slices.ContainsFunc(peaks[:k], covers) {
			continue
		}
		season := piece{family: "periodic", period: peak.Period}
		if len(p.Setting.Space.Inputs) > 1 {
			season.on = kernel.QuoteName(p.Setting.Space.Inputs[peak.input].Name)
		}
		pieces = append(pieces, season)
	}
	return pieces
}

// gapAndSpan returns the median gap between distinct times, and their extent.
func gapAndSpan(t []float64) (gap, span float64) {
	distinct := slices.Compact(slices.Sorted(slices.Values(t)))
	if len(distinct) < 2 {
		return 1, 0
	}
	gaps := make([]float64, len(distinct)-1)
	for i := range gaps {
		gaps[i] = distinct[i+1] - distinct[i]
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2], distinct[len(gaps)] - distinct[0]
}

// plain is the simplest kernel for the inputs.
func (g grammar) plain() sum { return sum{}.plus(piece{family: g.families[0]}) }

// finer adds a rough term.
func (g grammar) finer(s sum) sum { return s.plus(piece{family: "matern32"}) }

// moves returns the kernels one move away: with a term more or less, with a term's family
// exchanged, or with a factor more or less.
func (g grammar) moves(s sum) []sum {
	if s == nil {
		return g.openings()
	}
	var out []sum
	if len(s) < maxTerms {
		for _, pieces := range g.newTerms(s) {
			out = append(out, s.plus(pieces...))
		}
	}
	for t, term := range s {
		if len(s) > 2 {
			out = append(out, slices.Delete(slices.Clone(s), t, t+1))
		}
		first := term.pieces[0]
		if first.family == "linear" {
			// A line that was the best trend beside other terms may be bettered by a curve.
			out = append(out, s.with(t, piece{family: g.families[0], long: true}))
		}
		seasonal := len(term.pieces) > 1 && term.pieces[1].family == "periodic"
		if seasonal {
			out = append(out, s.with(t, term.pieces[1]))
		}
		if seasonal || !slices.Contains(g.families, first.family) {
			continue
		}
		for _, family := range g.neighbours(first.family) {
			out = append(out, s.with(t, slices.Concat([]piece{{family: family, on: first.on}}, term.pieces[1:])...))
		}
		if len(term.pieces) == 1 && len(s) == 1 {
			for _, season := range g.seasons {
				out = append(out, s.with(t, first, season))
			}
		}
	}
	return out
}

// neighbours returns the next smoother and the next rougher family.
func (g grammar) neighbours(family string) []string {
	ladder := slices.DeleteFunc([]string{"matern12", "matern32", "matern52", "rbf"}, func(f string) bool { return !slices.Contains(g.families, f) })
	at := slices.Index(ladder, family)
	return slices.Concat(ladder[max(at-1, 0):at], ladder[at+1:min(at+2, len(ladder))])
}

// openings are the first kernels. A season comes with a level of its own from the start, since a
// lone smooth term would settle on following the season.
func (g grammar) openings() []sum {
	var out []sum
	for _, family := range g.families {
		out = append(out, sum{}.plus(piece{family: family}))
	}
	for _, season := range g.seasons {
		level := sum{}.plus(piece{family: g.families[0], long: true}).plus(g.envelope, season)
		out = append(out, sum{}.plus(season), level, level.plus(piece{family: "matern12"}))
	}
	if g.axes != nil {
		var additive sum
		var separable []piece
		for _, axis := range g.axes {
			own := piece{family: g.families[0], on: axis}
			additive, separable = additive.plus(own), append(separable, piece{family: "matern32", on: axis})
		}
		out = append(out, additive, sum{}.plus(separable...))
	}
	return out
}

func (g grammar) newTerms(s sum) [][]piece {
	terms := [][]piece{{{family: g.families[1]}}, {{family: "matern12"}}}
	has := func(p piece) bool {
		return slices.ContainsFunc(s, func(term product) bool { return slices.Contains(term.pieces, p) })
	}
	if linear := (piece{family: "linear"}); !has(linear) {
		terms = append(terms, []piece{linear})
	}
	for _, season := range g.seasons {
		if !has(season) {
			terms = append(terms, []piece{g.envelope, season}, []piece{season})
		}
	}
	for _, axis := range g.axes {
		terms = append(terms, []piece{{family: g.families[0], on: axis}})
	}
	return terms
}

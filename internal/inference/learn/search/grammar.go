package search

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/inference/learn/starts"
	"github.com/gpfit/gpfit/internal/kernel"
)

// factor is one kernel of a product.
type factor struct {
	family string
	on     string  // quoted input names, or empty for all
	period float64 // the start, for a periodic kernel
	long   bool    // its length starts near the span
}

func (p factor) String() string {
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
	id      int
	factors []factor
}

type sum []product

func (p product) String() string { return strings.Join(arrays.Map(p.factors, factor.String), " * ") }

func (s sum) texts() []string { return arrays.Map(s, product.String) }

func (s sum) String() string { return strings.Join(s.texts(), " + ") }

// key is the same for sums that differ only in order.
func (s sum) key() string { return strings.Join(slices.Sorted(slices.Values(s.texts())), "+") }

func (s sum) plus(factors ...factor) sum {
	id := 0
	for _, term := range s {
		id = max(id, term.id+1)
	}
	return append(slices.Clone(s), product{id, factors})
}

// with returns the sum with other factors in term t.
func (s sum) with(t int, factors ...factor) sum {
	out := slices.Clone(s)
	out[t].factors = factors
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
		if p.Factor >= 0 && term.factors[p.Factor].family == "periodic" {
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
	// seasons are periodic factors, one for each clear peak of a periodogram.
	seasons []factor
	// envelope lets a season change slowly.
	envelope factor
}

func newGrammar(p learn.Problem) grammar {
	g := grammar{families: []string{"matern52", "rbf", "matern32", "matern12"}}
	g.envelope = factor{family: "matern52", long: true}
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
		for _, s := range starts.Seasons(p.Data, p.Setting.Variance, numeric) {
			season := factor{family: "periodic", period: s.Period}
			if len(space.Inputs) > 1 {
				season.on = kernel.QuoteName(space.Inputs[s.Input].Name)
			}
			g.seasons = append(g.seasons, season)
		}
	}
	if globe != nil {
		g.axes = append(g.axes, strings.Join(globe, ","))
	}
	if len(g.axes) == 1 || len(g.axes) > maxAxes {
		g.axes = nil
	}
	return g
}

// plain is the simplest kernel for the inputs.
func (g grammar) plain() sum { return sum{}.plus(factor{family: g.families[0]}) }

// finer adds a rough term.
func (g grammar) finer(s sum) sum { return s.plus(factor{family: "matern32"}) }

// moves returns the kernels one move away: with a term more or less, with a term's family
// exchanged, or with a factor more or less.
func (g grammar) moves(s sum) []sum {
	if s == nil {
		return g.initial()
	}
	var out []sum
	if len(s) < maxTerms {
		for _, factors := range g.newTerms(s) {
			out = append(out, s.plus(factors...))
		}
	}
	for t, term := range s {
		if len(s) > 2 {
			out = append(out, slices.Delete(slices.Clone(s), t, t+1))
		}
		first := term.factors[0]
		if first.family == "linear" {
			// A line that was the best trend beside other terms may be bettered by a curve.
			out = append(out, s.with(t, factor{family: g.families[0], long: true}))
		}
		seasonal := len(term.factors) > 1 && term.factors[1].family == "periodic"
		if seasonal {
			out = append(out, s.with(t, term.factors[1]))
		}
		if seasonal || !slices.Contains(g.families, first.family) {
			continue
		}
		for _, family := range g.neighbours(first.family) {
			out = append(out, s.with(t, slices.Concat([]factor{{family: family, on: first.on}}, term.factors[1:])...))
		}
		if len(term.factors) == 1 && len(s) == 1 {
			for _, season := range g.seasons {
				out = append(out, s.with(t, first, season))
			}
		}
	}
	return out
}

// neighbours returns the next smoother and the next rougher family.
func (g grammar) neighbours(family string) []string {
	bySmoothness := slices.DeleteFunc([]string{"matern12", "matern32", "matern52", "rbf"}, func(f string) bool { return !slices.Contains(g.families, f) })
	at := slices.Index(bySmoothness, family)
	return slices.Concat(bySmoothness[max(at-1, 0):at], bySmoothness[at+1:min(at+2, len(bySmoothness))])
}

// initial returns the first kernels. A season comes with a level of its own from the start, since a
// lone smooth term would settle on following the season.
func (g grammar) initial() []sum {
	out := arrays.Map(g.families, func(family string) sum { return sum{}.plus(factor{family: family}) })
	for _, season := range g.seasons {
		level := sum{}.plus(factor{family: g.families[0], long: true}).plus(g.envelope, season)
		out = append(out, sum{}.plus(season), level, level.plus(factor{family: "matern12"}))
	}
	if g.axes != nil {
		var additive sum
		var separable []factor
		for _, axis := range g.axes {
			own := factor{family: g.families[0], on: axis}
			additive, separable = additive.plus(own), append(separable, factor{family: "matern32", on: axis})
		}
		out = append(out, additive, sum{}.plus(separable...))
	}
	return out
}

func (g grammar) newTerms(s sum) [][]factor {
	terms := [][]factor{{{family: g.families[1]}}, {{family: "matern12"}}}
	has := func(p factor) bool {
		return slices.ContainsFunc(s, func(term product) bool { return slices.Contains(term.factors, p) })
	}
	if linear := (factor{family: "linear"}); !has(linear) {
		terms = append(terms, []factor{linear})
	}
	for _, season := range g.seasons {
		if !has(season) {
			terms = append(terms, []factor{g.envelope, season}, []factor{season})
		}
	}
	for _, axis := range g.axes {
		terms = append(terms, []factor{{family: g.families[0], on: axis}})
	}
	return terms
}

// Package choose picks a model for a table: it changes the default one part at a time, and keeps a change
// only if it predicts held-out rows clearly better.
package choose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
)

// Model is what a choice adds to the user's own settings. Its zero value adds nothing.
type Model struct {
	Kernel string
	// Degree is that of the polynomial trend.
	Degree  int
	Seasons []schema.Season
	// Inputs are covariates that become inputs too, and Covariates are further ones, as expressions.
	Inputs, Covariates []string
	// LogInputs give way to their logarithms.
	LogInputs []string
	// Likelihoods are by output, or nil if all are Gaussian or were given.
	Likelihoods []string
	Log, Robust bool
	NoiseVaries []string
	NoiseBy     string
}

// InputName is the name that one of the user's inputs has in the model.
func (m Model) InputName(name string) string {
	if slices.Contains(m.LogInputs, name) {
		return "log(" + expr.Quote(name) + ")"
	}
	return name
}

// scaled takes a value of an input to the model's scale.
func (m Model) scaled(x column, value float64) float64 {
	if slices.Contains(m.LogInputs, x.Name) {
		return rounded(math.Log(value), 4)
	}
	return value
}

// Open says which parts of a model are to be chosen.
type Open struct{ Kernel, Trend, Seasons, Log, Robust, Noise, Likelihood bool }

// candidate is a model in the form that decisions change. Its slices are shared, and never written to.
type candidate struct {
	// Model lacks the kernel and the cycles, and has only the covariates that are not made of those.
	Model
	// family stands in each factor that has none. The first term of the kernel is its main one.
	family string
	terms  []term
	// groupings are the kernel's further terms, by label. codes are those labels that are columns of numbers.
	groupings []grouping
	codes     []string
	crosses   []cross
	// harmonics has a count for each of the data's cycles.
	harmonics [maxCycles]int
	// columns counts those that the candidate adds to the trend.
	columns int
	// sampled counts the rows of a trial, and is 0 for the fit itself.
	sampled int
	// linked says that the user gave a likelihood other than the Gaussian, and ownInputs counts the inputs that they gave.
	linked    bool
	ownInputs int
	// own marks a model that has been fitted already.
	own bool
	// changes are the decisions that led to it, in words, by topic.
	changes []change
}

type change struct{ topic, words string }

// term is a product of factors.
type term []factor

// factor is one kernel, on some inputs or, if on is nil, on all numbers.
type factor struct {
	family     string
	on, varies []string
	argument   string
	// rowsVariance, unless it is 0, fixes the variance at this over the number of rows.
	rowsVariance float64
}

func (f factor) text(family string) string {
	var arguments []string
	list := func(key string, inputs []string) {
		if inputs != nil {
			arguments = append(arguments, key+"=["+strings.Join(arrays.Map(inputs, kernel.QuoteName), ",")+"]")
		}
	}
	list("on", f.on)
	list("varies", f.varies)
	if f.argument != "" {
		arguments = append(arguments, f.argument)
	}
	if f.family != "" {
		family = f.family
	}
	if arguments == nil {
		return family
	}
	return family + "(" + strings.Join(arguments, ", ") + ")"
}

// summands has the main term, then the labels' and then the rest, so that later decisions move none.
func (d *data) summands(c candidate) []term {
	main := min(len(c.terms), 1)
	labels := arrays.Map(c.groupings, func(g grouping) []term { return d.summandsOf(c, g) })
	return slices.Concat(c.terms[:main], slices.Concat(labels...), c.terms[main:])
}

func (d *data) kernel(c candidate) string {
	text := func(f factor) string {
		if f.on == nil && len(c.codes) > 0 {
			f.on = d.numberNames(c)
		}
		f.on, f.varies = arrays.Map(f.on, c.InputName), arrays.Map(f.varies, c.InputName)
		if f.rowsVariance > 0 {
			f.argument += ", variance=" + numeral(rounded(f.rowsVariance/float64(cmp.Or(c.sampled, d.rows/d.groups)), 2))
		}
		return f.text(c.family)
	}
	return strings.Join(arrays.Map(d.summands(c), func(t term) string { return strings.Join(arrays.Map(t, text), " * ") }), " + ")
}

// numberNames lists a model's inputs that are not labels.
func (d *data) numberNames(c candidate) []string {
	return slices.DeleteFunc(slices.Concat(d.Set.Roles.X, c.Inputs), func(name string) bool {
		_, isLabel := c.grouping(name)
		return isLabel
	})
}

func (d *data) isInput(c candidate, name string) bool {
	return slices.Contains(d.Set.Roles.X, name) || slices.Contains(c.Inputs, name)
}

// saying records a change, in the place of any earlier one on its topic.
func (c candidate) saying(topic, format string, args ...any) candidate {
	c.changes = append(c.without(topic).changes, change{topic, fmt.Sprintf(format, args...)})
	return c
}

func (c candidate) without(topic string) candidate {
	c.changes = slices.DeleteFunc(slices.Clone(c.changes), func(old change) bool { return old.topic == topic })
	return c
}

func (c candidate) has(topic string) bool {
	return slices.ContainsFunc(c.changes, func(old change) bool { return old.topic == topic })
}

func (c candidate) plus(terms ...term) candidate {
	c.terms = slices.Concat(c.terms, terms)
	return c
}

func (c candidate) withMain(terms ...term) candidate {
	c.terms = slices.Concat(terms, c.terms[1:])
	return c
}

func (c candidate) withCovariates(columns int, entries ...string) candidate {
	c.Covariates, c.columns = slices.Concat(c.Covariates, entries), c.columns+columns
	return c
}

// model spells a candidate out.
func (d *data) model(c candidate) Model {
	m := c.Model
	m.NoiseVaries = arrays.Map(m.NoiseVaries, m.InputName)
	if m.Kernel = d.kernel(c); m.Kernel == c.usualFamily() {
		m.Kernel = ""
	}
	var waves []string
	for k, cycle := range d.cycles {
		switch count := c.harmonics[k]; {
		case count == 0:
		case cycle.season != schema.Season{}:
			cycle.season.Harmonics = count
			m.Seasons = append(m.Seasons, cycle.season)
		default:
			waves = append(waves, cycle.waves(count))
		}
	}
	m.Covariates = slices.Concat(waves, m.Covariates, arrays.Map(c.crosses, d.spell))
	return m
}

// rounded keeps a few digits of a number, so that it reads well in a command.
func rounded(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return v
}

func numeral(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

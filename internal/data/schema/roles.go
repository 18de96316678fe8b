package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/timetext"
)

// Roles names the columns of a table by their part in the model, as gp.Columns describes.
type Roles struct {
	X, Y                       []string
	SD, Var, Corr, Cov         []string
	Covariates                 []string
	NoiseBy                    string
	NoiseVaries                []string
	Exposure, Trials, Censored string
	Intervals                  []Interval
	Derivative                 string
	By, Keep                   []string
	Expressions                expr.Set
	TimeZone                   string
	// LabelRule is label.Format1 for a model of that format, whose trend also has a slope along every number.
	LabelRule label.Rule `json:"-"`
	// ZonesUnknown says that the rows come from a file of format 1, so their times may have had a zone.
	ZonesUnknown bool `json:"-"`
}

// Interval gives an input by two columns.
type Interval struct{ Input, From, To string }

// Names lists each column that c reads or makes, once.
func (c Roles) Names() []string { return c.withSources(c.Used()) }

// Used lists the columns that have a part of their own, besides being the sources of others.
func (c Roles) Used() []string {
	return distinct(c.inputNames(), c.Y, c.errorNames(), c.Factors(), []string{c.NoiseBy, c.Derivative, c.Exposure, c.Trials, c.Censored}, c.NoiseVaries, c.By, c.Keep)
}

// QueryNames lists each column that a query can make use of, once.
func (c Roles) QueryNames() []string {
	return c.withSources(distinct(c.X, c.inputNames(), c.errorNames(), c.Factors(), []string{c.NoiseBy, c.Derivative, c.Exposure, c.Trials}, c.NoiseVaries, c.By))
}

func (c Roles) withSources(names []string) []string {
	return distinct(names, c.Expressions.Sources(names...))
}

// Factors lists the covariates, with the columns of each interaction in its place.
func (c Roles) Factors() []string {
	return slices.Concat(arrays.Map(c.Covariates, c.Expressions.Factors)...)
}

// Resolved returns the roles with a name in the place of each entry that is an expression, given the
// columns of a source. The new expressions still lack their clocks.
func (c Roles) Resolved(src expr.Source) (_ Roles, err error) {
	isInterval := func(name string) bool {
		_, ok := c.Interval(name)
		return ok
	}
	entries := append(expr.Entries(isInterval, &c.X, &c.Y, &c.SD, &c.Var, &c.Corr, &c.Cov, &c.NoiseVaries, &c.By, &c.Keep), &c.NoiseBy, &c.Derivative, &c.Exposure, &c.Trials, &c.Censored)
	c.Intervals = slices.Clone(c.Intervals)
	for k := range c.Intervals {
		entries = append(entries, &c.Intervals[k].From, &c.Intervals[k].To)
	}
	c.Covariates = expr.Expanded(c.Covariates, src)
	covariates := expr.Entries(isInterval, &c.Covariates)
	c.Expressions, err = c.Expressions.Resolve(src, entries, covariates)
	return c, err
}

// SiteNames lists the columns that say what a row measures.
func (c Roles) SiteNames() []string { return distinct(c.inputNames(), []string{c.Derivative}) }

// inputNames lists the columns that hold the inputs, with an interval's two in its input's place.
func (c Roles) inputNames() []string {
	var names []string
	for _, x := range c.X {
		if interval, ok := c.Interval(x); ok {
			names = append(names, interval.From, interval.To)
		} else {
			names = append(names, x)
		}
	}
	return names
}

func (c Roles) errorNames() []string { return slices.Concat(c.SD, c.Var, c.Corr, c.Cov) }

// HasErrors reports whether rows bring errors of their own.
func (c Roles) HasErrors() bool { return len(c.errorNames()) > 0 }

// Interval returns the columns that give an input, if two do.
func (c Roles) Interval(input string) (Interval, bool) {
	i := slices.IndexFunc(c.Intervals, func(v Interval) bool { return v.Input == input })
	if i < 0 {
		return Interval{}, false
	}
	return c.Intervals[i], true
}

// RequireInput refuses a name, which the option gave, that is not an input's.
func (c Roles) RequireInput(option message.Option, name string) error {
	return message.Require(slices.Contains(c.X, name), "%s names %q, which is not an input; the inputs are %s",
		option, message.Column(name), strings.Join(c.X, ", "))
}

// Validate says what is wrong with the names, whatever the table.
func (c Roles) Validate() error {
	q, require := len(c.Y), message.Require
	sized := func(option message.Option, names []string, sizes ...int) error {
		return require(len(names) == 0 || slices.Contains(sizes, len(names)),
			"with %d output(s), %s needs %d column(s), not %d", q, option, sizes[0], len(names))
	}
	err := cmp.Or(
		require(len(c.X) > 0 && q > 0, "name at least one input ({Columns.X}) and one output ({Columns.Y})"),
		require(len(c.X) <= maxInputs, "%d inputs are past the limit of %d; name fewer in {Columns.X}", len(c.X), maxInputs),
		require(q <= maxOutputs, "%d outputs are past the limit of %d; fit them in smaller sets", q, maxOutputs),
		require(len(distinct(c.X, c.Y)) == len(c.X)+q, "the inputs and outputs must be different columns, each named once"),
		require(len(distinct(c.Covariates, c.Y)) == len(c.Covariates)+q, "each covariate must be named once, and cannot be an output"),
		require(len(distinct(c.By, c.X, c.Y)) == len(c.By)+len(c.X)+q, "each {Columns.By} column must be named once, and cannot be an input or output"),
		require(!slices.ContainsFunc(c.Y, func(y string) bool { return y == c.Exposure || y == c.Trials || y == c.Censored }) || slices.Contains(c.Y, ""),
			"{Columns.Exposure}, {Columns.Trials} and {Columns.Censored} cannot name an output"),
		require(min(len(c.SD), 1)+min(len(c.Var), 1)+min(len(c.Cov), 1) <= 1, "give only one of {Columns.SD}, {Columns.Var} and {Columns.Cov}"),
		require(len(c.Corr) == 0 || len(c.SD)+len(c.Var) > 0, "{Columns.Corr} goes with {Columns.SD} or {Columns.Var}"),
		sized("Columns.SD", c.SD, q), sized("Columns.Var", c.Var, q),
		sized("Columns.Corr", c.Corr, q*(q-1)/2), sized("Columns.Cov", c.Cov, q*(q+1)/2, q*q),
	)
	if _, zoneErr := timetext.Location(c.TimeZone); zoneErr != nil {
		err = cmp.Or(err, message.Errorf("", "{Columns.TimeZone}: %w", zoneErr))
	}
	for _, v := range c.Intervals {
		first, _ := c.Interval(v.Input)
		err = cmp.Or(err, c.RequireInput("Columns.Intervals", v.Input), require(first == v, "input %q has two intervals", message.Column(v.Input)))
	}
	return err
}

func distinct(lists ...[]string) []string {
	const scanned = 16 // names, up to which a map costs more than it saves
	all := slices.Concat(lists...)
	var seen map[string]bool
	if len(all) > scanned {
		seen = make(map[string]bool, len(all))
	}
	names := all[:0]
	for _, name := range all {
		if name == "" || seen[name] || seen == nil && slices.Contains(names, name) {
			continue
		}
		if names = append(names, name); seen != nil {
			seen[name] = true
		}
	}
	if len(names) == 0 {
		return nil
	}
	return slices.Clip(names)
}

// NumberedNames returns prefix1, prefix2, …, or the prefix alone for one name.
func NumberedNames(prefix string, count int) []string {
	if count == 1 {
		return []string{prefix}
	}
	names := make([]string, count)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}

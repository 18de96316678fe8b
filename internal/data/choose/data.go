package choose

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/table"
)

// column is an input or a covariate, at the rows that a choice looks at.
type column struct {
	schema.Axis
	values []float64
	// zone is that of a column of times.
	zone     string
	distinct int
	spacing  float64
	span     float64
}

func (c column) isLabel() bool { return c.Labels != nil }

// data is what decisions know of the table.
type data struct {
	Problem
	rng *rand.Rand
	// rows counts those of the whole table, and groups those that are fitted.
	rows, groups int
	// The columns are those of the first part. numbers and labels are the inputs.
	numbers, labels, covariates []column
	outputs                     [][]float64
	supports                    []support
	// thinned says that those rows are a pool: sparse, but for the upper half along the first input.
	thinned bool
	// codes are the columns of numbers that are read as labels.
	codes  []string
	cycles []cycle
	parts  []part
}

// part is the rows of one group on which models are compared.
type part struct {
	set  schema.Dataset
	plan holdout.Plan
}

var errFewRows = errors.New("too few rows")

// labelInputs lists the inputs that are text. Text that mostly spells numbers is numbers with a stray word, for the fit to refuse.
func labelInputs(set schema.Dataset) []string {
	return slices.DeleteFunc(slices.Clone(set.Roles.X), func(name string) bool {
		c, _ := set.Table.Column(name) // an interval's input has none, and is no label
		words := slices.DeleteFunc(slices.Clone(c.Labels), func(text string) bool {
			_, err := strconv.ParseFloat(text, 64)
			return err == nil
		})
		return !set.Roles.Expressions.MakesLabels(name) && 2*len(words) <= len(c.Labels)
	})
}

// start is the default model, with a level for each label among the inputs, and for each column of codes.
func (d *data) start(codes []string) candidate {
	c := candidate{codes: codes, ownInputs: len(d.Set.Roles.X), linked: !d.Open.Likelihood && likelihood.HasFamilies(d.Reading.Likelihood)}
	if d.Open.Likelihood {
		c = c.withLikelihoods(FirstLikelihoods(d.Set))
	}
	if c.family = c.usualFamily(); !d.Open.Kernel {
		return c
	}
	for _, name := range slices.Concat(labelInputs(d.Set), codes) {
		c = d.grouped(c, grouping{label: name})
	}
	if len(d.numberNames(c)) > 0 {
		c = c.plus(term{{}})
	}
	return c
}

// survey reads the columns, and plans the comparisons. budget takes the number of groups that share it.
func (d *data) survey(first Model, poolRows int, budget func(groups int) holdout.Budget) error {
	d.parts, d.numbers, d.labels, d.covariates = nil, nil, nil, nil
	sets, queries, err := d.members()
	reading := d.Reading
	reading.Kernel, reading.SkipBadRows = cmp.Or(first.Kernel, reading.Kernel), true
	for k, set := range sets {
		usable, fault := schema.Screen(d.pool(set, poolRows/len(sets)), reading)
		if fault != nil || usable.Set.Table.Rows() < leastRows {
			err = cmp.Or(fault, errFewRows)
			continue
		}
		d.thinned = d.thinned || d.parts == nil && set.Table.Rows() > poolRows/len(sets)
		// Rows of few possible values agree by chance.
		if set = usable.Set; !slices.ContainsFunc(d.supports, func(s support) bool { return s == outcomes || s == smallCounts || s == withZeros }) {
			set = withoutCopies(set)
		}
		labels := slices.DeleteFunc(slices.Clone(set.Roles.X), func(name string) bool {
			return !usable.Schema.Space.Inputs[slices.Index(set.Roles.X, name)].Label
		})
		inputs := d.read(set, set.Roles.X, labels)
		if d.parts == nil {
			d.describe(set, inputs, usable.Schema.Outputs(set.Table))
		}
		plan := holdout.New(d.beside(inputs, queries[k]), budget(len(sets)), d.rng)
		d.parts = append(d.parts, part{set.Selected(plan.Compact()), plan})
	}
	if d.parts != nil {
		return nil
	}
	return err
}

// read takes columns of usable rows. Text is read as numbers, unless labels names it.
func (d *data) read(set schema.Dataset, names, labels []string) []column {
	return arrays.Map(names, func(name string) column {
		source, _ := set.Table.Column(sourceOf(set.Roles, name)) // a dataset has all its columns
		isCodes := slices.Contains(d.codes, name)
		if source.Name = name; isCodes {
			source = source.AsText()
		}
		c := column{Axis: schema.NewAxis(source, d.Reading.TimeUnit), zone: source.Zone}
		if !isCodes && !slices.Contains(labels, name) {
			c.Labels = nil
		}
		c.values, _ = c.Coordinates(source) // the rows have been read before
		return c
	})
}

func (d *data) describe(set schema.Dataset, inputs []column, cells []float64) {
	plain := slices.DeleteFunc(slices.Clone(set.Roles.Covariates), func(name string) bool { return len(set.Roles.Expressions.Factors(name)) > 1 })
	for k, c := range slices.Concat(inputs, d.read(set, plain, plain)) {
		sorted := slices.Compact(slices.Sorted(slices.Values(c.values)))
		c.distinct, c.spacing, c.span = len(sorted), holdout.Spacing(sorted), floats.Max(sorted)-floats.Min(sorted)
		switch {
		case k >= len(inputs):
			d.covariates = append(d.covariates, c)
		case c.isLabel():
			d.labels = append(d.labels, c)
		default:
			d.numbers = append(d.numbers, c)
		}
	}
	d.outputs = make([][]float64, len(set.Roles.Y))
	for cell, y := range cells {
		d.outputs[cell%len(d.outputs)] = append(d.outputs[cell%len(d.outputs)], y)
	}
}

// beside puts the query's usable rows beside the data's. A query that cannot be read counts as none, as does one that
// lacks an input, such as a population's.
func (d *data) beside(inputs []column, query table.Table) []holdout.Input {
	out := arrays.Map(inputs, func(c column) holdout.Input {
		in := holdout.Input{Rows: c.values, Time: c.Unit > 0, Label: c.isLabel()}
		// Forecasts from less than the rows that a yearly season needs would count against it.
		if year := float64(timetext.Year) / float64(c.Unit); in.Time && floats.Max(c.values)-floats.Min(c.values) >= leastCycles*year {
			in.Past = leastCycles * year
		}
		return in
	})
	asked := make([][]float64, len(inputs))
	for k, c := range inputs {
		var found bool
		if asked[k], found = d.valuesIn(query, c); !found {
			return out
		}
	}
	usable := arrays.Where(query.Rows(), func(i int) bool {
		return !slices.ContainsFunc(asked, func(values []float64) bool { return !arith.Finite(values[i]) })
	})
	for k := range out {
		out[k].Query = arrays.Gather(asked[k], usable)
	}
	return out
}

// asked returns a column's values in the query, if it has them.
func (d *data) asked(c column) ([]float64, bool) { return d.valuesIn(d.Query, c) }

func (d *data) valuesIn(query table.Table, c column) ([]float64, bool) {
	name := c.Name
	if !query.Has(name) {
		name = sourceOf(d.Set.Roles, name)
	}
	query, err := schema.Derived(query, d.Set.Roles.Expressions, name)
	source, absent := query.Column(name)
	if err != nil || absent != nil {
		return nil, false
	}
	values, err := c.Under(label.ByNumber).Coordinates(source)
	return values, err == nil
}

// positive reports whether every output has a logarithm.
func (d *data) positive() bool {
	return !slices.ContainsFunc(d.Set.Roles.Y, func(name string) bool { return !d.isPositive(name) })
}

func (d *data) isCensored() bool {
	return d.Set.Roles.Censored != "" || slices.ContainsFunc(d.Set.Table, func(c table.Column) bool { return c.Censored != nil })
}

// isPositive looks at the whole table, and not only at the rows on which models are compared.
func (d *data) isPositive(name string) bool {
	c, _ := d.Set.Table.Column(name) // a dataset has all its columns
	values, err := c.Reals()
	return err == nil && !slices.ContainsFunc(values, func(v float64) bool { return v <= 0 })
}

// isSeries reports whether the rows lie along one number, where the state-space solver takes many at little cost.
func (d *data) isSeries() bool { return len(d.numbers) == 1 && len(d.labels) == 0 }

// isLong reports whether a series must keep to that solver.
func (d *data) isLong() bool { return d.isSeries() && len(d.outputs)*len(d.outputs[0]) > shortSeries }

// isExact reports whether the fit can learn any kernel with an exact solver.
func (d *data) isExact() bool { return d.rows*len(d.outputs)/d.groups <= exactCells }

// isAhead reports whether the query is a forecast along an input. Beyond the data, a noise or a length that varies
// would stay as it last was, which is no forecast of it.
func (d *data) isAhead(c column) bool {
	ahead := d.parts[0].plan.Ahead
	return ahead >= 0 && c.Name == d.Set.Roles.X[ahead]
}

// isMonotone reports whether f must rise or fall along an input, which rules out terms that are made from it.
func (d *data) isMonotone(c column) bool {
	return slices.ContainsFunc(d.Monotone, func(name string) bool {
		return name == c.Name || slices.Contains(d.Set.Roles.Expressions.Sources(c.Name), name)
	})
}

// isDear reports whether the fit takes much longer than a trial.
func (d *data) isDear() bool { return !d.isSeries() && d.rows*len(d.outputs)/d.groups > quickCells }

// budget shares the rows among outputs and groups.
func (d *data) budget(groups int) holdout.Budget {
	b := cubicBudget
	if d.isLong() && d.Open.Kernel {
		b = seriesBudget
	} else if len(d.numbers) > fewInputs && !d.isExact() {
		b = wideBudget
	}
	share := func(cells int) int {
		return max(int(float64(cells)/float64(len(d.outputs))/math.Sqrt(float64(groups))), leastBudget)
	}
	b.Learn, b.Near, b.Given = share(b.Learn), share(b.Near), share(b.Given)
	// Neighbours serve one output of plain values.
	if len(d.outputs) > 1 || groups > 1 || d.Set.Between != nil || len(d.Set.Roles.Intervals) > 0 {
		b.Panel = 0
	}
	return b
}

func names(columns []column) []string {
	return arrays.Map(columns, func(c column) string { return c.Name })
}

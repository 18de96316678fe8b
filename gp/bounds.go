package gp

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/grid"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/box"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// box reads bounds, which the option gave: a grid's description with no steps. It has a side for each of the
// model's settings, which by default spans the data. Any other column that a query reads, such as an exposure,
// has one if the bounds give it a value. An empty time zone is the model's.
func (p *Posterior) box(option message.Option, spec, timeZone string) (b box.Box, warnings []Warning, err error) {
	if _, err := timetext.Location(timeZone); err != nil {
		return nil, nil, message.Errorf(message.BadOption, "the time zone of %s: %w", option, err)
	}
	var named, texts []string
	for term := range strings.SplitSeq(spec, ",") {
		name, text, ok := strings.Cut(term, "=")
		switch name = strings.TrimSpace(name); {
		case spec == "":
		case !ok:
			return nil, nil, message.Errorf(message.BadOption, "%s: %q is none of X=FROM..TO, X=VALUE and X=A|B", option, term)
		case slices.Contains(named, name):
			return nil, nil, message.Errorf(message.BadOption, "%s gives %q twice", option, message.Column(name))
		default:
			named, texts = append(named, name), append(texts, strings.TrimSpace(text))
		}
	}
	settings := p.schema.Settings(p.set.Table, named)
	names := slices.Clone(settings)
	for _, name := range named {
		if slices.Contains(settings, name) {
			continue
		}
		if !slices.Contains(p.schema.Conditions(), name) {
			return nil, nil, message.Errorf(message.BadOption, "%s names %q, which is not an input; the inputs are %s", option, message.Column(name), message.Listed(settings))
		}
		names = append(names, name)
	}
	for _, name := range names {
		data, text := p.schema.Span(p.set.Table, name), ""
		k := slices.Index(named, name)
		if k >= 0 {
			text = texts[k]
		} else if text = "start..end"; data.Labels != nil {
			text = "*"
		}
		side, more, err := p.side(data, text, cmp.Or(timeZone, p.schema.TimeZone))
		switch {
		case err != nil:
		case k >= 0 && side.Count() == 1 && isRange(data, text) && data.Labels == nil:
			err = errors.New("the range is empty; to hold an input at one value, give that alone")
		case side.Count() != 1 && !slices.Contains(settings, name):
			err = errors.New("it is not an input, so it takes one value")
		}
		if err != nil {
			return nil, nil, message.Errorf(message.BadOption, "%s: %s=%s: %w", option, message.Column(name), text, err)
		}
		b, warnings = append(b, side), withNew(warnings, more)
	}
	return b, warnings, nil
}

func isRange(data table.Column, text string) bool {
	return strings.Contains(text, "..") && (data.Labels == nil || label.AllNumbers(data.Labels))
}

// side has package grid read one column's text, and keeps the ends of a range.
func (p *Posterior) side(data table.Column, text, timeZone string) (box.Side, []Warning, error) {
	ranged, name := isRange(data, text), data.Name
	switch {
	case text == "":
		return box.Side{}, nil, errors.New("it is empty; give FROM..TO, or a value")
	case ranged && strings.Contains(text, "/"):
		return box.Side{}, nil, errors.New("bounds take no step; for some values only, list them as in 1|2|3")
	}
	data.Name = "x" // since its own may hold a comma
	g, err := grid.ParseIn("x="+text, table.Table{data}, p.opts.TimeUnit, timetext.Chosen(timeZone))
	if named, ok := err.(interface{ Unwrap() []error }); ok && len(named.Unwrap()) == 1 {
		err = named.Unwrap()[0] // the cause, without that name
	}
	if err != nil {
		return box.Side{}, nil, err
	}
	values, warnings := g.Rows(0, g.Len()), warningsOf(g.Warnings()...)
	if ranged {
		values = values.Select([]int{0, g.Len() - 1})
	}
	values[0].Name, data.Name = name, name
	c := values[0]
	switch {
	case data.Labels != nil:
		c, err = labelsAmong(data, c, ranged)
		return box.Side{Values: c}, warnings, err
	case !ranged || g.Len() == 1:
		first := arrays.Where(c.Len(), firstOf(c.AsText().Ints))
		return box.Side{Values: values.Select(first)[0]}, warnings, nil
	case timetext.AreDates(data):
		if days := table.Times(name, []time.Time{c.Time(0), c.Time(1).Truncate(table.Day)}); days.Tick == table.Day && days.Ints[0] < days.Ints[1] {
			c = days
		}
	}
	return box.Side{Values: c, Range: true}, warnings, nil
}

// firstOf returns a test, to be made on each row in turn, of whether no earlier row has its code.
func firstOf(codes []int64) func(row int) bool {
	seen := map[int64]bool{}
	return func(row int) bool {
		defer func() { seen[codes[row]] = true }()
		return !seen[codes[row]]
	}
}

// labelsAmong returns the data's labels that are listed, or that lie between two numbers.
func labelsAmong(data, given table.Column, ranged bool) (table.Column, error) {
	var labels []string
	if ranged {
		values, _ := data.Reals() // they are all numbers
		ends, _ := given.Reals()
		labels = arrays.Gather(data.Labels, arrays.Where(len(values), func(i int) bool { return ends[0] <= values[i] && values[i] <= ends[1] }))
		return table.Text(data.Name, labels), message.Require(len(labels) > 0, "the range is empty: the labels are %s", message.Listed(data.Labels))
	}
	index := label.NewIndex(data.Labels, label.ByNumber)
	for _, text := range given.Labels {
		i := index.Find(text)
		if i < 0 {
			return given, message.Errorf(message.BadOption, "the label %.64q was not in the training rows, which have %s", text, message.Listed(data.Labels))
		}
		if !slices.Contains(labels, data.Labels[i]) {
			labels = append(labels, data.Labels[i])
		}
	}
	return table.Text(data.Name, labels), nil
}

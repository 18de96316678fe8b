// Package schema turns the columns of a table into the numbers that a model takes: times, huge
// integers and labels into coordinates, error columns into covariances, and names into trend terms.
// It reads training rows and queries alike, and screens out the rows that cannot be used.
package schema

import (
	"math"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Options are the settings of a fit that bear on how its columns are read.
type Options struct {
	TimeUnit time.Duration
	LonLat   []string
	// Labels says that the kernel reads labels. Otherwise text in an input is a stray word among numbers.
	Labels      bool
	Likelihood  likelihood.Likelihood
	SkipBadRows bool
}

// Anchors are taken from the rows that parameters are learned on, and stay as long as those do.
type Anchors struct {
	NoiseLabels []string
	// Meridian is the centre of the longitudes' axes.
	Meridian float64
}

// Schema is how a model reads a table, of training rows or of queries.
type Schema struct {
	Roles
	Options
	Anchors
	Space          kernel.Space
	inputs, varies []Axis
	covariates     []covariate
	// skipsUnseen leaves out a row whose label is new, which is otherwise a failure.
	skipsUnseen bool
}

// New returns the schema that suits a dataset's rows.
func New(set Dataset, opts Options) (*Schema, error) {
	s := &Schema{Roles: set.Roles, Options: opts}
	column := func(name string) table.Column {
		found, _ := set.Table.Column(name) // a dataset has all its columns
		return found
	}
	for _, name := range s.X {
		source := name
		if interval, ok := s.Interval(name); ok {
			source = interval.From
		}
		a := NewAxis(column(source), opts.TimeUnit)
		if a.Labels != nil && (!opts.Labels || source != name) {
			if s.Expressions.MakesLabels(source) {
				return nil, message.Errorf(message.BadOption, "the input %q is a label, which only the category kernel reads; "+
					"put that in {Options.Kernel}, or make it one of {Columns.Covariates}", message.Column(source))
			}
			if _, err := column(source).Reals(); err != nil {
				return nil, err
			}
			a = Axis{}
		}
		a.Name = name
		s.inputs = append(s.inputs, a)
		s.Space.Inputs = append(s.Space.Inputs, kernel.Input{Name: name, Unit: a.Unit, Origin: a.origin(), Label: a.Labels != nil})
	}
	for _, name := range s.Covariates {
		c := newCovariate(name, arrays.Map(s.Expressions.Factors(name), column), opts.TimeUnit)
		if d := slices.Index(s.X, name); d >= 0 && s.inputs[d].Labels == nil {
			c = covariate{name: name, numbers: []Axis{s.inputs[d]}} // even if it is numbers stored as text
		}
		s.covariates = append(s.covariates, c)
	}
	for _, name := range s.NoiseVaries {
		// The noise's curve outlives these rows, so its origin cannot depend on them.
		s.varies = append(s.varies, Axis{Name: name, Unit: NewAxis(column(name), opts.TimeUnit).Unit, Start: time.Unix(0, 0)})
	}
	if s.NoiseBy != "" {
		s.NoiseLabels = LabelAxis(column(s.NoiseBy)).Labels
	}
	if len(opts.LonLat) > 0 {
		return s, s.setGlobe(set.Table, opts.LonLat)
	}
	return s, nil
}

// unseenLabel is the code of the one fault in a cell that more training rows can mend.
const unseenLabel = "unseen-label"

// IsUnseenLabel reports whether an error is that of a label which the training rows lack.
func IsUnseenLabel(err error) bool { return err != nil && notice.Of(err).Code == unseenLabel }

// SkippingUnseen returns the schema for rows that the user did not pick, and so cannot mend.
func (s Schema) SkippingUnseen() *Schema {
	s.skipsUnseen = true
	return &s
}

func (s *Schema) noiseBy() Axis { return Axis{Name: s.NoiseBy, Labels: s.NoiseLabels} }

// RequireNoiseLabels refuses a row whose label has no σ².
func (s *Schema) RequireNoiseLabels(t table.Table) error {
	r := s.read(t)
	if s.NoiseBy != "" {
		r.known(s.noiseBy())
	}
	return r.failure
}

// Within returns a test of whether a row ends less than a span, which the option gave, before the end of the first input.
func (s *Schema) Within(option message.Option, span Span, t table.Table) (func(row int) bool, error) {
	length, err := s.inputs[0].length(option, span)
	if err != nil {
		return nil, err
	}
	r := s.read(t)
	ends := r.sites().Upper(0)
	// A row exactly one span back is outside, whatever the rounding of the unit.
	from := slices.Max(ends) - length
	from += min(0x1p-50*(math.Abs(from)+length), length/2)
	return func(row int) bool { return ends[row] > from }, r.failure
}

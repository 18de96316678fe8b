package gp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// SensitivityOptions say over what Sensitivity divides the variance. The zero value takes the data's ranges, and gives 95% limits.
type SensitivityOptions struct {
	// Bounds are ranges such as "x=0..10,site=a|b,z=3", as package grid reads them but with no steps. An input that they
	// leave out spans the data, and one with a single value is held there. TimeZone, if it is given, is that of their times.
	Bounds, TimeZone string
	Level            float64
	Seed             uint64
}

// Sensitivity says how much of each output's variance is due to each input.
type Sensitivity struct {
	Level float64
	// Indices has one for each output and each input that varies, output by output.
	Indices  []SobolIndices
	Warnings []Warning
}

// SobolIndices are shares of an output's variance, as posterior medians with their limits. First is what the input gives alone,
// and Total adds its interactions. They are NaN for an output that does not vary.
type SobolIndices struct {
	Output, Input                 string
	First, FirstLower, FirstUpper float64
	Total, TotalLower, TotalUpper float64
}

// Sensitivity returns the Sobol indices of f, on the data's scale and without the noise. Inputs and covariates are taken as independent
// and uniform within the bounds, with equal chances for labels. The limits come from draws as [Functions].
//
// The indices weigh the corners of the bounds, where the default kernel can be far from a very smooth function. So if the fit named no kernel
// and averages its parameters, and the evidence for rbf is overwhelming, and no output is predicted worse by it, they are those of that fit,
// with the warning smoother-kernel.
func (p *Posterior) Sensitivity(ctx context.Context, opts SensitivityOptions) (_ *Sensitivity, err error) {
	defer typeUsage(&err)
	s := &Sensitivity{Level: cmp.Or(opts.Level, 0.95)}
	b, warnings, err := p.box("SensitivityOptions.Bounds", opts.Bounds, opts.TimeZone)
	varied := arrays.Where(len(b), func(j int) bool { return b[j].Count() != 1 })
	if err = cmp.Or(err,
		message.Require(s.Level > 0 && s.Level < 1, "{SensitivityOptions.Level} is a probability between 0 and 1, such as 0.95"),
		message.Require(len(varied) > 0, "no input varies, so there is no variance to divide; give one a range in {SensitivityOptions.Bounds}"),
	); err != nil {
		return nil, err
	}
	if smoother := p.smoother(ctx); smoother != nil {
		warnings = append(warnings, warningsOf(message.New("smoother-kernel", "the rows are far smoother than the default kernel takes them to be, so the indices "+
			"are those of a fit with {Options.Kernel=rbf}, whose log evidence is %.0f higher; fit with that for better bands too, or name a kernel to have it kept",
			smoother.fitted.Solution().LogEvidence-p.fitted.Solution().LogEvidence))...)
		p = smoother
	}
	strict := *p.schema
	strict.SkipBadRows = false
	indices, more, err := p.fitted.Sensitivity(ctx, len(varied), func(points [][]float64) (model.Rows, error) {
		fractions := slices.Repeat(points[:1], len(b)) // any will do for a side of one value
		for k, j := range varied {
			fractions[j] = points[k]
		}
		q, err := strict.ReadQuery(b.Rows(fractions), schema.Question{})
		if cell, ok := errors.AsType[*table.CellError](err); ok || err == nil && q.Kept != nil {
			return q.Rows, unanswerable(b.Rows(fractions), cell)
		}
		return q.Rows, err
	}, s.Level, opts.Seed)
	if err != nil {
		return nil, err
	}
	for o, own := range indices {
		for k, x := range own.Factors {
			s.Indices = append(s.Indices, SobolIndices{
				p.schema.Y[o], b[varied[k]].Values.Name, x.First.Value, x.First.Lower, x.First.Upper, x.Total.Value, x.Total.Lower, x.Total.Upper,
			})
		}
	}
	s.Warnings = withNew(warnings, warningsOf(more...))
	return s, nil
}

// A second fit of smootherCells takes a second or two, and more rows leave little to the kernel. smootherGain is in log evidence,
// and smootherLoss, in the log density of an output's rows when each is left out, is within chance.
const smootherCells, smootherGain, smootherLoss = 2000, 10, 2

// smoother returns the fit with rbf in the place of the default kernel, or nil unless that is overwhelmingly better.
func (p *Posterior) smoother(ctx context.Context) *Posterior {
	if p.opts.Kernel != (covariance.Kernel{}) || p.opts.Parameters == Best || p.opts.constraint(p.schema) != nil || p.set.Table.Rows()*len(p.schema.Y) > smootherCells {
		return nil
	}
	set, opts := p.set, p.opts
	set.Weight, opts.Kernel, opts.StandardErrors = nil, covariance.RBF(), false
	other, err := fit(ctx, set, opts, nil)
	if err != nil || !(other.fitted.Solution().LogEvidence > p.fitted.Solution().LogEvidence+smootherGain) {
		return nil // the model itself serves, and meets a cancellation again
	}
	if len(p.schema.Y) > 1 && !other.predictsEachAsWell(ctx, p) {
		return nil // the evidence is of all outputs together, in which a smooth one can outweigh a rough one
	}
	return other
}

// predictsEachAsWell compares two fits of the same rows, output by output.
func (p *Posterior) predictsEachAsWell(ctx context.Context, rival *Posterior) bool {
	own, err := p.Check(ctx, CheckOptions{})
	other, rivalErr := rival.Check(ctx, CheckOptions{})
	return err == nil && rivalErr == nil && slices.EqualFunc(own.Outputs, other.Outputs, func(a, b Scores) bool {
		return !(float64(a.Count)*(a.NLL-b.NLL) > smootherLoss)
	})
}

// unanswerable is the error of bounds that hold such rows. cell may be nil.
func unanswerable(rows table.Table, cell *table.CellError) error {
	const text = "the model has no answer at some places within {SensitivityOptions.Bounds}"
	if cell == nil {
		return message.Errorf(message.BadOption, text)
	}
	place := arrays.Map(rows, func(c table.Column) string { return c.Name + "=" + c.Cell(cell.Row) })
	return message.Errorf(message.BadOption, text+", such as %s, for its %q; narrow them", message.Listed(place), message.Column(cell.Column))
}

// Table returns a row for each of the indices, under the column names that the command writes.
func (s *Sensitivity) Table() table.Table {
	t := table.Table{
		table.Text("output", arrays.Map(s.Indices, func(x SobolIndices) string { return x.Output })),
		table.Text("input", arrays.Map(s.Indices, func(x SobolIndices) string { return x.Input })),
	}
	for k, name := range []string{"first", "first_lower", "first_upper", "total", "total_lower", "total_upper"} {
		t = append(t, table.Column{Name: name, Floats: arrays.Map(s.Indices, func(x SobolIndices) float64 {
			return [...]float64{x.First, x.FirstLower, x.FirstUpper, x.Total, x.TotalLower, x.TotalUpper}[k]
		})})
	}
	return t
}

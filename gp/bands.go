package gp

import (
	"cmp"
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// Bands are predictions at the rows of a query. A row with a missing input has NaN throughout.
type Bands struct {
	Level   float64
	Outputs []OutputBands
	// Keys has those of each row, for totals and averages. It has no columns where all rows have one key.
	Keys table.Table
	// Warnings about this query. Those of the same Code, from chunks of one query, say the same thing.
	Warnings []Warning
}

// OutputBands are the predictions of one output, with an entry per row. What was not asked for is nil.
type OutputBands struct {
	Name string
	// Likelihood is the output's family, such as poisson, or empty for a Gaussian one. Under a family, Mean and Latent
	// are of a measurement's expected value μ, which for binomial is a chance. LinkMean and LinkSD are then those
	// of f, on whose scale Propagated and Components are too.
	Likelihood             string
	Mean, LinkMean, LinkSD []float64
	// Median is there for a model of logarithms.
	Median                         []float64
	Latent, Predictive, Propagated *Spread
	// Exceed and PredictiveExceed are the chances that f, or a new measurement, is above the threshold.
	Exceed, PredictiveExceed []float64
	Components               []Component
	Terms                    []Term
}

// Spread is one of the three variances.
type Spread struct {
	SD, Lower, Upper []float64
	// Cov has the covariance with each output, and nil for this output itself.
	Cov [][]float64
}

// Component is the trend, or one summand of the kernel.
type Component struct {
	Name     string
	Mean, SD []float64
}

// spreads is in the order of inference.Variance.
func (o *OutputBands) spreads() [3]**Spread {
	return [...]**Spread{&o.Latent, &o.Predictive, &o.Propagated}
}

// Table returns the bands under the column names that the command writes. It shares their slices.
func (b *Bands) Table() table.Table {
	var t table.Table
	add := func(name string, values []float64) {
		if values != nil {
			t = append(t, table.Column{Name: name, Floats: values})
		}
	}
	prefixes := [...]string{"", "pred_", "prop_"}
	for _, o := range b.Outputs {
		add(o.Name+"_mean", o.Mean)
		add(o.Name+"_median", o.Median)
		for v, prefix := range prefixes {
			if s := *o.spreads()[v]; s != nil {
				add(o.Name+"_"+prefix+"sd", s.SD)
				add(o.Name+"_"+prefix+"lower", s.Lower)
				add(o.Name+"_"+prefix+"upper", s.Upper)
			}
		}
		add(o.Name+"_link_mean", o.LinkMean)
		add(o.Name+"_link_sd", o.LinkSD)
		add(o.Name+"_p_exceed", o.Exceed)
		add(o.Name+"_pred_p_exceed", o.PredictiveExceed)
		for _, c := range o.Components {
			add(o.Name+"_"+c.Name+"_mean", c.Mean)
			add(o.Name+"_"+c.Name+"_sd", c.SD)
		}
		addTerms(add, o.Name, o.Terms)
	}
	for v, prefix := range prefixes {
		for a, o := range b.Outputs {
			for other := a + 1; other < len(b.Outputs) && *o.spreads()[v] != nil; other++ {
				add(prefix+"cov_"+o.Name+"_"+b.Outputs[other].Name, (*o.spreads()[v]).Cov[other])
			}
		}
	}
	return withDistinctNames(t)
}

// withDistinctNames parts columns whose names collide, as y_pred_sd does for outputs y and y_pred.
func withDistinctNames(t table.Table) table.Table {
	taken := map[string]bool{}
	for i := range t {
		for taken[t[i].Name] {
			t[i].Name += "_"
		}
		taken[t[i].Name] = true
	}
	return t
}

// bandsOf gives what settled options ask of a law.
func (p *Posterior) bandsOf(ctx context.Context, law *model.Law, opts BandOptions) (*Bands, error) {
	widths, err := law.HalfWidths(ctx, opts.wanted(), opts.Level, opts.Simultaneous, opts.Seed)
	if err != nil {
		return nil, err
	}
	b := &Bands{Level: opts.Level, Outputs: make([]OutputBands, len(p.schema.Y)), Warnings: warningsOf(law.Warnings...)}
	for o, name := range p.schema.Y {
		out := &b.Outputs[o]
		if out.Name = name; p.fitted.Family(o) != nil {
			out.Likelihood = p.fitted.Family(o).Name()
			out.LinkMean, out.LinkSD = law.OnLink(o)
		}
		if out.Mean, out.Median = law.Centre(o); opts.Exceed != nil {
			out.Exceed, out.PredictiveExceed = law.Exceed(inference.Latent, o, opts.Exceed[o]), law.Exceed(inference.Predictive, o, opts.Exceed[o])
		}
	}
	for v, wanted := range opts.wanted() {
		if wanted {
			for o, s := range law.Spreads(inference.Variance(v), widths) {
				*b.Outputs[o].spreads()[v] = (*Spread)(s)
			}
		}
	}
	if !opts.Components {
		return b, nil
	}
	components, err := law.Components(ctx)
	if err != nil {
		return nil, err
	}
	for o, parts := range components {
		b.Outputs[o].Components = arrays.Map(parts, func(c model.Component) Component { return Component(c) })
	}
	return b, nil
}

// fill calls put with each column of from, and the place of the same column in b, where it is nil if b
// lacks it. b also gains the warnings that are new.
func (b *Bands) fill(from *Bands, put func(dst *[]float64, src []float64)) {
	if b.Level, b.Warnings = from.Level, withNew(b.Warnings, from.Warnings); b.Outputs == nil {
		b.Outputs = make([]OutputBands, len(from.Outputs))
	}
	for o, src := range from.Outputs {
		dst := &b.Outputs[o]
		dst.Name, dst.Likelihood = src.Name, src.Likelihood
		put(&dst.LinkMean, src.LinkMean)
		put(&dst.LinkSD, src.LinkSD)
		put(&dst.Mean, src.Mean)
		put(&dst.Median, src.Median)
		put(&dst.Exceed, src.Exceed)
		put(&dst.PredictiveExceed, src.PredictiveExceed)
		for v, place := range dst.spreads() {
			s := *src.spreads()[v]
			if s == nil {
				continue
			}
			*place = cmp.Or(*place, &Spread{Cov: make([][]float64, len(s.Cov))})
			d := *place
			put(&d.SD, s.SD)
			put(&d.Lower, s.Lower)
			put(&d.Upper, s.Upper)
			for k := range o {
				put(&d.Cov[k], s.Cov[k])
				(*b.Outputs[k].spreads()[v]).Cov[o] = d.Cov[k]
			}
		}
		dst.Terms = fillTerms(dst.Terms, src.Terms, put)
		for _, c := range src.Components {
			k := slices.IndexFunc(dst.Components, func(old Component) bool { return old.Name == c.Name })
			if k < 0 {
				k, dst.Components = len(dst.Components), append(dst.Components, Component{Name: c.Name})
			}
			put(&dst.Components[k].Mean, c.Mean)
			put(&dst.Components[k].SD, c.SD)
		}
	}
}

// amongAll puts the bands of a query's kept rows among all its rows. Nil keeps all.
func (b *Bands) amongAll(kept []int, rows int) *Bands {
	if kept == nil {
		return b
	}
	all := &Bands{}
	all.fill(b, scatter(kept, rows))
	return all
}

// scatter returns a put that copies to the given rows of columns of a length, whose other rows are NaN.
func scatter(rows []int, length int) func(dst *[]float64, src []float64) {
	return func(dst *[]float64, src []float64) {
		if *dst == nil && src != nil {
			*dst = arrays.NaNs(length)
		}
		for k, v := range src {
			(*dst)[rows[k]] = v
		}
	}
}

package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/table"
)

// Bands are predictions at the rows of a query. A row with a missing input has NaN throughout.
type Bands struct {
	Level   float64
	Outputs []OutputBands
	// Warnings about this query. Those of the same Code, from chunks of one query, say the same thing.
	Warnings []Warning
}

// OutputBands are the predictions of one output, with an entry per row. What was not asked for is nil.
type OutputBands struct {
	Name string
	Mean []float64
	// Median is there for a model of logarithms.
	Median                         []float64
	Latent, Predictive, Propagated *Spread
	// Exceed and PredictiveExceed are the chances that f, or a new measurement, is above the threshold.
	Exceed, PredictiveExceed []float64
	Components               []Component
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

var allBands = []Band{Latent, Predictive, Propagated}

func (o *OutputBands) spread(b Band) **Spread {
	return map[Band]**Spread{Latent: &o.Latent, Predictive: &o.Predictive, Propagated: &o.Propagated}[b]
}

// Table returns the bands under the column names that the command writes. It shares their slices.
func (b *Bands) Table() table.Table {
	var t table.Table
	add := func(name string, values []float64) {
		if values != nil {
			t = append(t, table.Column{Name: name, Floats: values})
		}
	}
	prefix := map[Band]string{Predictive: "pred_", Propagated: "prop_"}
	for _, o := range b.Outputs {
		add(o.Name+"_mean", o.Mean)
		add(o.Name+"_median", o.Median)
		for _, band := range allBands {
			if s := *o.spread(band); s != nil {
				add(o.Name+"_"+prefix[band]+"sd", s.SD)
				add(o.Name+"_"+prefix[band]+"lower", s.Lower)
				add(o.Name+"_"+prefix[band]+"upper", s.Upper)
			}
		}
		add(o.Name+"_p_exceed", o.Exceed)
		add(o.Name+"_pred_p_exceed", o.PredictiveExceed)
		for _, c := range o.Components {
			add(o.Name+"_"+c.Name+"_mean", c.Mean)
			add(o.Name+"_"+c.Name+"_sd", c.SD)
		}
	}
	for _, band := range allBands {
		for a, o := range b.Outputs {
			for other := a + 1; other < len(b.Outputs) && *o.spread(band) != nil; other++ {
				add(prefix[band]+"cov_"+o.Name+"_"+b.Outputs[other].Name, (*o.spread(band)).Cov[other])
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

// halfWidths gives, by band and output, the number of sds from the mean to a limit.
type halfWidths map[Band][]float64

func pointwise(level float64, q int) halfWidths {
	z := slices.Repeat([]float64{-distuv.UnitNormal.Quantile((1 - level) / 2)}, q)
	return halfWidths{Latent: z, Predictive: z, Propagated: z}
}

// allocateBands returns bands with the slices that the options ask for, less the components.
func (p *Posterior) allocateBands(opts BandOptions, column func() []float64) *Bands {
	b := &Bands{Level: opts.Level, Outputs: make([]OutputBands, p.data.Q)}
	for o, name := range p.schema.Y {
		out := &b.Outputs[o]
		out.Name, out.Mean = name, column()
		if p.opts.Log {
			out.Median = column()
		}
		if opts.Exceed != nil {
			out.Exceed, out.PredictiveExceed = column(), column()
		}
		for _, band := range allBands {
			if opts.Bands&band == 0 {
				continue
			}
			s := &Spread{SD: column(), Lower: column(), Upper: column(), Cov: make([][]float64, p.data.Q)}
			for other := range o {
				s.Cov[other] = column()
				(*b.Outputs[other].spread(band)).Cov[o] = s.Cov[other]
			}
			*out.spread(band) = s
		}
	}
	return b
}

func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// emptyBands returns bands that are NaN throughout.
func (p *Posterior) emptyBands(rows int, opts BandOptions) *Bands {
	return p.allocateBands(opts, func() []float64 { return nans(rows) })
}

// scatter copies the rows of part to the given rows, adding any components and warnings that are new.
func (b *Bands) scatter(part *Bands, rows []int) {
	put := func(dst, src []float64) {
		for k, v := range src {
			dst[rows[k]] = v
		}
	}
	for o, from := range part.Outputs {
		to := &b.Outputs[o]
		put(to.Mean, from.Mean)
		put(to.Median, from.Median)
		put(to.Exceed, from.Exceed)
		put(to.PredictiveExceed, from.PredictiveExceed)
		for _, band := range allBands {
			if dst, src := *to.spread(band), *from.spread(band); src != nil {
				put(dst.SD, src.SD)
				put(dst.Lower, src.Lower)
				put(dst.Upper, src.Upper)
				for other, cov := range src.Cov[:o] {
					put(dst.Cov[other], cov)
				}
			}
		}
		for _, c := range from.Components {
			dst := to.component(c.Name)
			put(dst.Mean, c.Mean)
			put(dst.SD, c.SD)
		}
	}
	b.Warnings = withNew(b.Warnings, part.Warnings)
}

// component returns the named component, adding an empty one if there is none.
func (o *OutputBands) component(name string) Component {
	k := slices.IndexFunc(o.Components, func(c Component) bool { return c.Name == name })
	if k < 0 {
		k, o.Components = len(o.Components), append(o.Components, Component{name, nans(len(o.Mean)), nans(len(o.Mean))})
	}
	return o.Components[k]
}

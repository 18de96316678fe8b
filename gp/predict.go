package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// Band is a set of the three variances.
type Band uint8

// The variances. NoBands asks for the mean alone.
const (
	Latent Band = 1 << iota
	Predictive
	Propagated
	NoBands
)

// BandOptions say what Predict computes. The zero value gives 95% latent and predictive bands.
type BandOptions struct {
	Bands Band
	Level float64
	// Simultaneous makes the limits hold at all the rows of this one call at once, per output.
	Simultaneous bool
	// Derivative names an input x, to predict ∂f/∂x in place of f.
	Derivative string
	// Intervals ask for f's mean between two columns of the query, whatever the training rows were.
	Intervals []Interval
	// Exceed has a threshold for all outputs, or for each.
	Exceed []float64
	// Components adds the mean and sd of the trend and of each summand.
	Components bool
	Seed       uint64
}

func (o BandOptions) settled(q int) (BandOptions, error) {
	o.Bands, o.Level, o.Exceed = cmp.Or(o.Bands, Latent|Predictive), cmp.Or(o.Level, 0.95), perOutput(o.Exceed, q)
	return o, cmp.Or(
		require(o.Level > 0 && o.Level < 1, "--level is a probability between 0 and 1, such as 0.95"),
		require(o.Exceed == nil || len(o.Exceed) == q, "--exceed needs one threshold, or one for each of the %d outputs", q),
		require(!slices.ContainsFunc(o.Exceed, math.IsNaN), "--exceed needs numbers"),
	)
}

// needsNoise reports whether the predictive variance is needed, as it is for a log-normal mean.
func (o BandOptions) needsNoise(log bool) bool {
	return o.Bands&Predictive != 0 || o.Exceed != nil || log
}

// prediction is the law of each row on the model's scale, which may be that of logarithms.
// Means are in the data's units. Variances are q×q blocks in the model's, or nil.
type prediction struct {
	mean                           []float64
	latent, predictive, propagated []float64
	noise                          *solver.Noise
}

func (p prediction) variance(b Band) []float64 {
	return map[Band][]float64{Latent: p.latent, Predictive: p.predictive, Propagated: p.propagated}[b]
}

// Predict returns bands at each row of the query, whose columns are matched by name.
// Call it chunk by chunk to stream. An empty query checks the columns and options.
func (p *Posterior) Predict(ctx context.Context, at table.Table, opts BandOptions) (*Bands, error) {
	opts, err := opts.settled(p.data.Q)
	if err != nil {
		return nil, err
	}
	q, err := p.schema.readQuery(at, p.opts, opts.Intervals, opts.Derivative, opts.needsNoise(p.opts.Log))
	if err != nil {
		return nil, err
	}
	f, law, err := p.predict(ctx, q, opts)
	if err != nil {
		return nil, err
	}
	widths := pointwise(opts.Level, p.data.Q)
	if opts.Simultaneous && f.Sites.Len() > 1 {
		if widths, err = p.simultaneous(ctx, f, law, opts); err != nil {
			return nil, err
		}
	}
	bands := p.bands(law, opts, widths)
	if opts.Components {
		if err := p.addComponents(ctx, bands, f); err != nil {
			return nil, err
		}
	}
	bands.Warnings = append(q.warnings, p.farWarnings(f.Sites)...)
	if q.kept != nil {
		spread := p.emptyBands(q.rows, opts)
		spread.scatter(bands, q.kept)
		bands = spread
	}
	return bands, nil
}

func (p *Posterior) predict(ctx context.Context, q *query, opts BandOptions) (kriging.Query, prediction, error) {
	f, err := p.functionals(q.places)
	if err != nil || f.Sites.Len() == 0 {
		return f, prediction{}, err
	}
	withNoise := opts.needsNoise(p.opts.Log)
	moments, err := p.system.Moments(ctx, f, withNoise || opts.Bands&Latent != 0, opts.Bands&Propagated != 0)
	if err != nil {
		return f, prediction{}, err
	}
	law := prediction{mean: p.toDataUnits(moments.Mean, f), latent: moments.Latent, propagated: moments.Propagated}
	if withNoise {
		law.addNoise(p.queryNoise(q, law.mean))
	}
	return f, law, nil
}

// addNoise sets the predictive variance.
func (p *prediction) addNoise(noise *solver.Noise) {
	p.noise, p.predictive = noise, make([]float64, len(p.latent))
	size := noise.Q * noise.Q
	for i := range len(p.latent) / size {
		for k, v := range noise.Row(i) {
			// Rounding can leave a latent variance just below zero, which must not eat into the noise.
			if latent := p.latent[i*size+k]; !(latent < 0 && k%(noise.Q+1) == 0) {
				v += latent
			}
			p.predictive[i*size+k] = v
		}
	}
}

package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/acquire"
)

// Aim is what new measurements of an output are for: high values if Sign is 1, low ones if it is −1, and otherwise
// narrow bands.
type Aim struct {
	Output int
	Sign   float64
}

// Explores reports whether the aim is narrow bands.
func (a Aim) Explores() bool { return a.Sign == 0 }

// Worth says what measuring at each row of a query is worth, given a batch of others. It is for one goroutine at a time.
type Worth struct {
	fitted    *Fitted
	aim       Aim
	criterion acquire.Criterion
	inBatch   bool
}

// InBatch reports whether a row has been added, so that scores take covariances.
func (w *Worth) InBatch() bool { return w.inBatch }

// Basis is what an aim is judged against.
type Basis struct {
	// Rows are the incumbents, whose best mean is to be beaten, or else stand for the region to explore.
	Rows
	// Measured says that the incumbents are among the model's own rows.
	Measured bool
}

// Worth starts with an empty batch. It averages over no more than so many members, and all if that is negative.
func (f *Fitted) Worth(ctx context.Context, aim Aim, basis Basis, members int) (*Worth, error) {
	average, err := f.average(ctx)
	if err != nil {
		return nil, err
	}
	if members >= 0 {
		average = average.Heaviest(members)
	}
	w := &Worth{fitted: f, aim: aim}
	sites, err := f.sitesToMeasure(ctx, aim.Output, basis.Rows, false)
	switch {
	case err != nil:
	case aim.Explores():
		w.criterion, err = acquire.NewExploration(ctx, average, aim.Output, sites.Query)
	default:
		w.criterion, err = acquire.NewImprovement(ctx, average, aim.Output, aim.Sign, sites, basis.Measured && f.IsExact(aim.Output))
	}
	return w, err
}

// IsExact reports whether the best parameters leave an output's rows as good as no noise.
func (f *Fitted) IsExact(o int) bool {
	q, blocks := f.data.Q, f.post.Noise.Blocks
	for entry := o * (q + 1); entry < len(blocks); entry += q * q {
		if blocks[entry] > exactNoise*f.variance[o] {
			return false
		}
	}
	return f.post.Noise.Full == nil
}

const (
	// exactNoise is a share of the variance. A simulator's rounding stays below it, and few instruments do.
	exactNoise = 1e-6
	// negligibleGain is a share of the output's sd.
	negligibleGain = 1e-6
)

// Negligible reports whether a score is that of an expected improvement which is as good as none.
func (f *Fitted) Negligible(aim Aim, score float64) bool {
	return !aim.Explores() && score < math.Log(negligibleGain*f.unit*math.Sqrt(f.variance[aim.Output]))
}

func (f *Fitted) sitesToMeasure(ctx context.Context, o int, at Rows, withNoise bool) (s acquire.Sites, err error) {
	if s.Query, err = f.queryAt(at); err != nil {
		return s, err
	}
	rows, q := s.Sites.Len(), f.data.Q
	offsets := make([]float64, rows*q)
	f.toDataUnits(offsets, s.Query)
	for i := range rows {
		s.Offset = append(s.Offset, offsets[i*q+o]/f.unit)
	}
	if !withNoise {
		return s, nil
	}
	at.Own = slices.Clone(at.Own)
	law, err := f.marginals(ctx, at, false, false, true)
	if err != nil {
		return s, err
	}
	noise, family := law.MeanNoise(), f.Family(o)
	for i := range rows {
		if s.Noise = append(s.Noise, noise.Row(i)[o*(q+1)]); family != nil {
			s.Noise[i] = 1 / family.Information(at.Of(family, i), law.Mean[i*q+o]) / f.unit / f.unit
		}
	}
	return s, nil
}

// Scores returns the logarithm of each row's expected improvement, or of the fall in variance, on f's scale.
func (w *Worth) Scores(ctx context.Context, at Rows) ([]float64, error) {
	sites, err := w.fitted.sitesToMeasure(ctx, w.aim.Output, at, w.aim.Explores())
	if err != nil {
		return nil, err
	}
	scores, err := w.criterion.Scores(ctx, sites)
	return w.fitted.scoresInDataUnits(w.aim, scores), err
}

func (f *Fitted) scoresInDataUnits(aim Aim, scores []float64) []float64 {
	logUnit := math.Log(f.unit)
	if aim.Explores() {
		logUnit *= 2
	}
	floats.AddConst(logUnit, scores)
	return scores
}

// Survey picks so many of the rows, which with their weights also stand for the region to explore.
func (f *Fitted) Survey(ctx context.Context, aim Aim, at Rows, weights []float64, count int) (picked []int, scores []float64, err error) {
	average, err := f.average(ctx)
	if err != nil {
		return nil, nil, err
	}
	sites, err := f.sitesToMeasure(ctx, aim.Output, at, true)
	if err != nil {
		return nil, nil, err
	}
	picked, scores, err = acquire.Survey(ctx, average, aim.Output, sites, weights, count)
	return picked, f.scoresInDataUnits(aim, scores), err
}

// Add puts a single row into the batch.
func (w *Worth) Add(ctx context.Context, at Rows) error {
	sites, err := w.fitted.sitesToMeasure(ctx, w.aim.Output, at, w.aim.Explores())
	if err != nil {
		return err
	}
	w.inBatch = true
	return w.criterion.Add(ctx, sites)
}

// Promise is a quick guide to which rows serve an aim: their mean, times its sign, or their sd if it explores.
func (f *Fitted) Promise(ctx context.Context, aim Aim, at Rows) ([]float64, error) {
	law, err := f.AtBest().marginals(ctx, at, aim.Explores(), false, false)
	if err != nil {
		return nil, err
	}
	if aim.Explores() {
		return law.sds(inference.Latent, aim.Output), nil
	}
	return arrays.Map(law.means(aim.Output), func(mean float64) float64 { return aim.Sign * mean }), nil
}

// Measured returns each row's value of an output, or its stand-in, on f's scale and in the model's units. It is NaN
// where the row has none, or is a slope.
func (f *Fitted) Measured(o int) []float64 {
	values, along := make([]float64, f.data.Rows()), directions(f.data.Sites)
	for i := range values {
		cell := i*f.data.Q + o
		if values[i] = f.data.Y[cell]; along != nil && along[i] >= 0 {
			values[i] = math.NaN()
		}
		for j, h := range f.data.H {
			values[i] += f.columns[j].Start / f.unit * h[cell]
		}
	}
	return values
}

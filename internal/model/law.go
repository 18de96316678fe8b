package model

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/score"
	"github.com/gpfit/gpfit/notice"
)

// Law is what the model says of each row of a query. Its marginals are on f's scale, with the means in
// the data's units and the variances in the model's. Its methods answer on the data's own scale.
type Law struct {
	inference.Marginals
	Warnings []notice.Notice
	fitted   *Fitted
	average  *inference.Average // nil if the members were asked in passing
	query    kriging.Query
	monotone *monotoneLaw // nil for a free fit
	sizes    Sizes
	censored []int8
	// together counts the rows at which the limits are to hold at once.
	together int
	// momentsOnly spares Spreads the limits that take a search. They then have no meaning.
	momentsOnly bool
}

// wholeAverage returns the average, with its members' posteriors.
func (l *Law) wholeAverage(ctx context.Context) (*inference.Average, error) {
	if l.average != nil {
		return l.average, nil
	}
	return l.fitted.average(ctx)
}

func (l *Law) rows() int { return len(l.Mean) / l.fitted.data.Q }

// sd reads an output's from a row's block.
func (f *Fitted) sd(blocks []float64, row, o int) float64 {
	return f.unit * math.Sqrt(max(blocks[(row*f.data.Q+o)*f.data.Q+o], 0))
}

// output returns one output's cells, which may be the given slice. It is never nil.
func (l *Law) output(cells []float64, o int) []float64 {
	q := l.fitted.data.Q
	if q == 1 && cells != nil {
		return cells
	}
	column := make([]float64, l.rows())
	for i := range column {
		column[i] = cells[i*q+o]
	}
	return column
}

func (l *Law) means(o int) []float64 { return l.output(l.Mean, o) }

// sds returns one output's, with NaN where it has no mean.
func (l *Law) sds(v inference.Variance, o int) []float64 {
	sds := make([]float64, l.rows())
	for i := range sds {
		if sds[i] = l.fitted.sd(l.Blocks[v], i, o); math.IsNaN(l.Mean[i*l.fitted.data.Q+o]) {
			sds[i] = math.NaN()
		}
	}
	return sds
}

// Against sets the predictions of each output beside the cells that were measured.
func (l *Law) Against(y []float64) []score.Held {
	held := make([]score.Held, l.fitted.data.Q)
	for o := range held {
		held[o] = score.Held{Y: l.output(y, o), F: l.means(o), SD: l.sds(inference.Predictive, o)}
		if h := &held[o]; l.monotone != nil {
			h.Deviate = l.monotone.deviates(h.Y, o)
		} else if l.Mixed(inference.Predictive) {
			h.Deviate = make([]float64, len(h.Y))
			l.eachMixture(inference.Predictive, o, func(i int, x *inference.Mixture) {
				h.Deviate[i] = x.Deviate((l.fitted.spec.Likelihood.Link(h.Y[i]) - h.F[i]) / l.fitted.unit)
			})
		}
		l.scoreOwn(o, &held[o])
	}
	return held
}

// Centre returns an output's means, and its medians if those differ.
func (l *Law) Centre(o int) (mean, median []float64) {
	if l.monotone != nil {
		return l.monotone.centre(o)
	}
	if l.fitted.Family(o) != nil {
		return l.familyMeans(o), nil
	}
	var sds []float64
	if l.fitted.spec.Likelihood.Linear() != nil {
		sds = l.sds(inference.Predictive, o)
	}
	return l.fitted.spec.Likelihood.Centre(l.means(o), sds)
}

// eachMixture visits the law of an output at each row, on all cores, if that is a mixture.
func (l *Law) eachMixture(v inference.Variance, o int, visit func(row int, x *inference.Mixture)) {
	l.inMixtureChunks(v, func(lo, hi int, x *inference.Mixture) {
		for i := lo; i < hi; i++ {
			visit(i, x.Load(i*l.fitted.data.Q+o))
		}
	})
}

// inMixtureChunks is eachMixture for ranges of rows, with nothing loaded.
func (l *Law) inMixtureChunks(v inference.Variance, visit func(lo, hi int, x *inference.Mixture)) {
	if !l.Mixed(v) {
		return
	}
	const chunk = 256                                                                      // about a millisecond's rows
	_ = parallel.Chunks(context.Background(), l.rows(), chunk, func(_, lo, hi int) error { // nothing can fail
		x := l.Mixture(v)
		defer x.Release()
		visit(lo, hi, x)
		return nil
	})
}

// mixtureHalfWidths sets dst to an output's, in the model's units, if its law is a mixture.
func (l *Law) mixtureHalfWidths(dst []float64, v inference.Variance, o int, level float64) {
	l.inMixtureChunks(v, func(lo, hi int, x *inference.Mixture) { x.HalfWidths(dst[lo:hi], lo*l.fitted.data.Q+o, level) })
}

// Spreads returns each output's band of one variance, with limits as far from f's mean as the widths say.
func (l *Law) Spreads(v inference.Variance, widths inference.HalfWidths) []*likelihood.Spread {
	if l.monotone != nil {
		return l.monotone.spreads(v, widths)
	}
	q, rows, unit := l.fitted.data.Q, l.rows(), l.fitted.unit
	means, spreads := make([][]float64, q), make([]*likelihood.Spread, q)
	for o := range spreads {
		s := &likelihood.Spread{SD: l.sds(v, o), Lower: make([]float64, rows), Upper: make([]float64, rows), Cov: make([][]float64, q)}
		means[o], spreads[o] = l.means(o), s
		// Upper holds a mixture's own half-widths until it is set.
		if !l.momentsOnly {
			l.mixtureHalfWidths(s.Upper, v, o, widths.Level)
		}
		for i, sd := range s.SD {
			half := max(widths.SDs[v][o]*sd, unit*s.Upper[i])
			s.Lower[i], s.Upper[i] = means[o][i]-half, means[o][i]+half
		}
		for k, other := range spreads[:o] {
			s.Cov[k] = make([]float64, rows)
			other.Cov[o] = s.Cov[k]
			for i := range rows {
				// Rounding may not take a correlation past one.
				bound := s.SD[i] * other.SD[i]
				s.Cov[k][i] = max(-bound, min(bound, l.Blocks[v][(i*q+o)*q+k]*unit*unit))
			}
		}
	}
	if l.fitted.spec.Likelihood.Spreads(means, spreads); likelihood.HasFamilies(l.fitted.spec.Likelihood) && v != inference.Propagated {
		l.familySpreads(v, widths.Level, spreads)
	}
	return spreads
}

// onLink takes an expected value at a row to f's scale.
func (l *Law) onLink(o, row int, expected float64) float64 {
	return l.fitted.Scale(o).Link(expected / max(l.exposure(o, row), math.SmallestNonzeroFloat64))
}

// Exceed returns the chances that an output is above a threshold, under one variance.
func (l *Law) Exceed(v inference.Variance, o int, threshold float64) []float64 {
	if l.monotone != nil {
		return l.monotone.exceed(v, o, threshold)
	}
	if l.fitted.Family(o) != nil && v == inference.Predictive {
		return l.familyExceed(o, threshold)
	}
	chances, means := l.sds(v, o), l.means(o)
	excessAt := func(row int) float64 { return l.onLink(o, row, threshold) - means[row] }
	for i, sd := range chances {
		if excess := excessAt(i); excess != 0 || sd != 0 {
			chances[i] = math.Erfc(excess/(sd*math.Sqrt2)) / 2
		}
	}
	l.eachMixture(v, o, func(i int, x *inference.Mixture) { chances[i] = x.Above(excessAt(i) / l.fitted.unit) })
	return chances
}

// HalfWidths returns those of limits that hold at the level: at each row, or at all at once.
func (l *Law) HalfWidths(ctx context.Context, wanted inference.Wanted, level float64, simultaneous bool, seed uint64) (inference.HalfWidths, error) {
	if !simultaneous || l.rows() < 2 {
		return l.Pointwise(level, l.fitted.data.Q), nil
	}
	l.together = l.rows()
	if l.monotone != nil {
		return l.monotone.simultaneous(ctx, wanted, level, seed)
	}
	average, err := l.wholeAverage(ctx)
	if err != nil {
		return inference.HalfWidths{}, err
	}
	return average.Simultaneous(ctx, l.query, l.Marginals, wanted, level, seed)
}

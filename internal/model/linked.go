package model

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/score"
)

// This file has a Law's answers for outputs with a family, and for censored rows.

// Scale relates f to an output. That of a family is for a size of one.
func (f *Fitted) Scale(o int) likelihood.Scale { return likelihood.ScaleOf(f.spec.Likelihood, o) }

// exposure is the factor from an output's scale to the μ of a row. Trials are no part of μ.
func (l *Law) exposure(o, row int) float64 {
	if family := l.fitted.Family(o); family != nil && !family.HasTrials() {
		return l.sizes.Of(family, row)
	}
	return 1
}

// expected takes a value of f at a row to the data's scale.
func (l *Law) expected(o, row int, f float64) float64 {
	return l.exposure(o, row) * l.fitted.Scale(o).Inverse(f)
}

// eachRow visits the law of a new measurement of an output with a family, on all cores.
func (l *Law) eachRow(o int, visit func(row int, p likelihood.Predictive)) {
	const chunk = 128 // a millisecond's rows, at the most
	family, q := l.fitted.Family(o), l.fitted.data.Q
	_ = parallel.Chunks(context.Background(), l.rows(), chunk, func(_, lo, hi int) error { // nothing can fail
		for i := lo; i < hi; i++ {
			p := likelihood.Predictive{Family: family, Size: l.sizes.Of(family, i), F: l.Mean[i*q+o], SD: l.fitted.sd(l.Blocks[inference.Latent], i, o)}
			if arrays.Observed(p.F) {
				visit(i, p)
			}
		}
		return nil
	})
}

// OnLink returns the means and sds of f for an output with a family, and otherwise nil.
func (l *Law) OnLink(o int) (mean, sd []float64) {
	if l.fitted.Family(o) == nil {
		return nil, nil
	}
	return l.means(o), l.sds(inference.Latent, o)
}

func (l *Law) familyMeans(o int) []float64 {
	means := arrays.NaNs(l.rows())
	l.eachRow(o, func(i int, p likelihood.Predictive) {
		mean, _ := p.Family.Moments(p.F, p.SD)
		means[i] = l.exposure(o, i) * mean
	})
	return means
}

// familySpreads takes the latent or predictive spreads of f to the data's scale, in place.
func (l *Law) familySpreads(v inference.Variance, level float64, spreads []*likelihood.Spread) {
	factor := func(o, row int) float64 {
		if family := l.fitted.Family(o); family != nil && v == inference.Predictive {
			return l.sizes.Of(family, row)
		}
		return l.exposure(o, row)
	}
	for o, s := range spreads {
		for k, cov := range s.Cov[:o] {
			means, others := l.means(o), l.means(k)
			for i, c := range cov {
				cov[i] = factor(o, i) * factor(k, i) *
					likelihood.Covariance(l.fitted.Family(o), l.fitted.Family(k), [2]float64{means[i], others[i]}, [2]float64{s.SD[i], spreads[k].SD[i]}, c)
			}
		}
	}
	// New measurements are independent given f, so Šidák's level at each row holds at all at once.
	tail := inference.SidakTail(level, max(l.together, 1))
	for o, s := range spreads {
		if l.fitted.Family(o) == nil {
			continue
		}
		l.eachRow(o, func(i int, p likelihood.Predictive) {
			if v == inference.Predictive {
				_, variance := p.Moments()
				if s.SD[i] = math.Sqrt(variance); !l.momentsOnly {
					s.Lower[i], s.Upper[i] = p.Limits(tail)
				}
				return
			}
			_, variance := p.Family.Moments(p.F, p.SD)
			s.SD[i], s.Lower[i], s.Upper[i] = l.exposure(o, i)*math.Sqrt(variance), l.expected(o, i, s.Lower[i]), l.expected(o, i, s.Upper[i])
		})
	}
}

func (l *Law) familyExceed(o int, threshold float64) []float64 {
	chances := arrays.NaNs(l.rows())
	l.eachRow(o, func(i int, p likelihood.Predictive) { chances[i] = 1 - p.Below(threshold) })
	return chances
}

// uniform is a number from 0 to 1 that is the same for a row each time, and says nothing of its error.
func uniform(row int, f float64) float64 {
	return rand.New(rand.NewPCG(uint64(math.Float32bits(float32(f)))*0x9e3779b97f4a7c15, uint64(row)*0xbf58476d1ce4e5b9+1)).Float64()
}

// scoreOwn scores the rows that the Gaussian law of their pseudo-observation cannot.
func (l *Law) scoreOwn(o int, h *score.Held) {
	q, rows := l.fitted.data.Q, l.rows()
	if h.Family = l.fitted.Family(o); h.Family == nil && l.censored == nil {
		return
	}
	if h.Z, h.NLL = arrays.NaNs(rows), arrays.NaNs(rows); h.Family == nil {
		for i, y := range h.Y {
			if side := l.censored[i*q+o]; side != 0 {
				s := likelihood.CensoredScore(l.fitted.Scale(o).Link(y), side, h.F[i], h.SD[i], uniform(i, h.F[i]))
				h.Z[i], h.NLL[i] = s.Z, s.NLL
			}
		}
		return
	}
	h.Deviate, h.Mean, h.Size = nil, arrays.NaNs(rows), arrays.NaNs(rows)
	l.eachRow(o, func(i int, p likelihood.Predictive) {
		if arrays.Observed(h.Y[i]) {
			s := p.Score(h.Y[i], uniform(i, p.F))
			h.Mean[i], _ = p.Moments()
			h.Z[i], h.NLL[i], h.Size[i] = s.Z, s.NLL, p.Size
			h.SD[i] = math.Sqrt(p.SD*p.SD + 1/p.Information(p.Size, p.F))
		}
	})
}

// Complete adds, to what Against gave, the scores that take long under a family.
func (l *Law) Complete(held []score.Held) {
	for o := range held {
		if h := &held[o]; h.Family != nil {
			h.Median, h.CRPS = arrays.NaNs(l.rows()), arrays.NaNs(l.rows())
			l.eachRow(o, func(i int, p likelihood.Predictive) {
				if arrays.Observed(h.Y[i]) {
					h.Median[i], h.CRPS[i] = p.Median(), p.CRPS(h.Y[i])
				}
			})
		}
	}
}

// onDataScale takes a draw of f, with any Gaussian noise, to the data's scale in place. Unless rng is nil, it draws
// the measurements of outputs with a family.
func (l *Law) onDataScale(draw []float64, rng *rand.Rand) {
	q := l.fitted.data.Q
	for cell, f := range draw {
		if family := l.fitted.Family(cell % q); family != nil && rng != nil {
			draw[cell] = family.Draw(l.sizes.Of(family, cell/q), f, rng)
		} else {
			draw[cell] = l.expected(cell%q, cell/q, f)
		}
	}
}

// HasPoisson reports whether some output has that family.
func (f *Fitted) HasPoisson() bool { return slices.Contains(f.Learned.Likelihoods, likelihood.Poisson) }

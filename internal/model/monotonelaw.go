package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/monotone"
	"github.com/gpfit/gpfit/internal/model/likelihood"
)

// monotoneMaxima are the draws behind a simultaneous band, whose coverage at 95% then has an sd of 0.7%.
const monotoneMaxima = 999

func (f *Fitted) predictMonotone(ctx context.Context, at Rows, wanted inference.Wanted) (*Law, error) {
	if err := f.spec.Monotone.CheckBands(wanted, false); err != nil {
		return nil, err
	}
	ask, err := f.askCurves(ctx, at.Places)
	if err != nil {
		return nil, err
	}
	// The free law brings the noise, the warnings, and the checks of the query.
	law, err := f.marginals(ctx, at, false, false, NeedsNoise(f.spec.Likelihood, wanted))
	if err != nil || law.rows() == 0 {
		return law, err
	}
	q, m := f.data.Q, &monotoneLaw{Law: law, ask: ask, at: at.Places}
	if wanted != (inference.Wanted{}) || likelihood.HasFamilies(f.spec.Likelihood) { // whose means come with f's sd
		m.spots = make([]monotone.Spot, len(ask.readings))
	}
	mean, latent := make([]float64, len(ask.readings)*q), make([]float64, len(law.Mean)*q)
	if err := parallel.For(ctx, len(ask.groups), func(_, k int) error { return f.answerCurve(ctx, ask, ask.groups[k], law.average, mean, m.spots) }); err != nil {
		return nil, err
	}
	for i := 0; m.spots != nil && i < law.rows(); i++ {
		m.place(i).Moments(latent[i*q*q:][:q*q])
	}
	mean = ask.byRow(mean)
	floats.Scale(f.unit, mean)
	law.Noise = law.MeanNoise()
	*law = *m.gaussian(mean, latent)
	law.monotone = m
	return law, nil
}

// gaussian returns the law of the same rows if f were Gaussian. With no variances, f is known.
func (m *monotoneLaw) gaussian(mean, latent []float64) *Law {
	if latent == nil {
		latent = make([]float64, len(mean)*m.ask.Q)
	}
	law := *m.Law
	law.monotone, law.Marginals = nil, inference.MarginalsOf(&kriging.Moments{Mean: mean, Latent: latent})
	if m.Noise != nil {
		law.AddNoise(m.Noise)
	}
	return &law
}

func (m *monotoneLaw) place(row int) monotone.Place {
	return monotone.Place{Near: m.spots[row], Far: m.spots[m.ask.far[row]], Share: m.ask.share[row]}
}

// ladder is a cell's law, in the model's units.
func (m *monotoneLaw) ladder(v inference.Variance, row, o int) monotone.Ladder {
	q := m.ask.Q
	l := monotone.Ladder{Place: m.place(row), Output: o, Centre: m.Mean[row*q+o] / m.fitted.unit}
	if v == inference.Predictive {
		l.Noise = math.Sqrt(m.Noise.Row(row)[o*q+o])
	}
	return l
}

// centre leaves out the uncertainty of f, which under a curved link would bend a level stretch.
func (m *monotoneLaw) centre(o int) (mean, median []float64) {
	if m.fitted.Family(o) == nil {
		return m.gaussian(m.Mean, nil).Centre(o)
	}
	mean = make([]float64, m.rows())
	for i, f := range m.means(o) {
		mean[i] = m.expected(o, i, f)
	}
	return mean, nil
}

func (m *monotoneLaw) spreads(v inference.Variance, widths inference.HalfWidths) []*likelihood.Spread {
	spreads := m.gaussian(m.Mean, m.Blocks[inference.Latent]).Spreads(v, widths)
	for o, s := range spreads {
		z := widths.SDs[v][o]
		if v == inference.Predictive && m.fitted.Family(o) != nil {
			m.familyLimits(s, o, z)
			continue
		}
		for i := range s.Lower {
			l := m.ladder(v, i, o)
			lower, upper := m.fitted.unit*l.Limit(-z), m.fitted.unit*l.Limit(z)
			if cell := i*m.ask.Q + o; m.hull != nil {
				lower, upper = min(lower, m.hull.lower[cell]), max(upper, m.hull.upper[cell])
			}
			s.Lower[i], s.Upper[i] = m.expected(o, i, lower), m.expected(o, i, upper)
		}
	}
	return spreads
}

func (m *monotoneLaw) exceed(v inference.Variance, o int, threshold float64) []float64 {
	if v == inference.Predictive && m.fitted.Family(o) != nil {
		return m.familyChances(o, threshold)
	}
	chances := make([]float64, m.rows())
	for i := range chances {
		chances[i] = m.ladder(v, i, o).Above(m.fitted.Scale(o).Link(threshold/max(m.exposure(o, i), math.SmallestNonzeroFloat64)) / m.fitted.unit)
	}
	return chances
}

// deviates returns the Gaussian errors that would lie on the limits of the same bands as an output's measurements.
func (m *monotoneLaw) deviates(y []float64, o int) []float64 {
	deviates := make([]float64, len(y))
	for i, v := range y {
		l, value := m.ladder(inference.Predictive, i, o), m.fitted.spec.Likelihood.Link(v)/m.fitted.unit
		deviates[i] = math.Copysign(l.Distance(value), value-l.Centre)
	}
	return deviates
}

// simultaneous returns the deviates whose pointwise limits hold whole draws at the level. They lie between the
// pointwise one and Bonferroni's. It also sets the hull, which the limits then take in.
func (m *monotoneLaw) simultaneous(ctx context.Context, wanted inference.Wanted, level float64, seed uint64) (inference.HalfWidths, error) {
	q, widths := m.ask.Q, m.Pointwise(level, m.ask.Q)
	if m.spots == nil {
		return widths, nil
	}
	var maxima [len(wanted)][][]float64
	for v := range maxima {
		maxima[v] = make([][]float64, q)
	}
	err := m.draw(m.ask)(ctx, m.query, m.Marginals, monotoneMaxima, seed, func(_ int, draw []float64, addNoise func()) {
		for _, v := range []inference.Variance{inference.Latent, inference.Predictive} {
			if wanted[v] && v == inference.Predictive {
				addNoise()
			}
			for o := 0; o < q && wanted[v]; o++ {
				largest := widths.SDs[v][o]
				for i := range m.rows() {
					// Most rows lie within the limits so far, which is quicker to tell.
					l, value := m.ladder(v, i, o), draw[i*q+o]
					if side := math.Copysign(1, value-l.Centre); side*value > side*l.Limit(side*largest) {
						largest = max(largest, l.Distance(value))
					}
				}
				maxima[v][o] = append(maxima[v][o], largest)
			}
		}
	})
	bonferroni := -distuv.UnitNormal.Quantile((1 - level) / 2 / float64(m.rows()))
	for v, byOutput := range maxima {
		for o, largest := range byOutput {
			slices.Sort(largest)
			// The draws lack the scatter of a family's measurements.
			drawn := inference.Variance(v) == inference.Latent || m.fitted.Family(o) == nil
			if rank := int(math.Ceil(level * float64(len(largest)+1))); drawn && rank <= len(largest) {
				widths.SDs[v][o] = min(largest[rank-1], bonferroni)
			} else {
				widths.SDs[v][o] = bonferroni
			}
		}
	}
	if err == nil {
		m.hull, err = m.freeHull(ctx, level, seed)
	}
	return widths, err
}

// drawFunc is inference.Average.Draw.
type drawFunc func(ctx context.Context, f kriging.Query, law inference.Marginals, count int, seed uint64, use func(index int, draw []float64, addNoise func())) error

// draw gives whole monotone draws, and not their distance from a mean.
func (l *Law) draw(ask *curveQuestion) drawFunc {
	return func(ctx context.Context, _ kriging.Query, law inference.Marginals, count int, seed uint64, use func(int, []float64, func())) error {
		rng, noise := inference.NewRand(seed, curveNoiseStream), law.MeanNoise()
		return l.fitted.drawCurves(ctx, ask, l.average, count, seed, func(index int, draw []float64) {
			use(index, draw, func() { kriging.AddNoise([][]float64{draw}, noise, rng) })
		})
	}
}

// drawer returns what draws f less the free law's means at these places. For a monotone model it sets the means to zero,
// since adding them would leave level stretches not quite level.
func (l *Law) drawer(ctx context.Context, at Places) (drawFunc, error) {
	if l.fitted.spec.Monotone == nil {
		average, err := l.wholeAverage(ctx)
		return average.Draw, err
	}
	ask, err := l.fitted.askCurves(ctx, at)
	clear(l.Mean)
	return l.draw(ask), err
}

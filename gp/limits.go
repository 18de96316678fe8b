package gp

import "math"

// bands turns each row's law into means, sds, limits and chances.
func (p *Posterior) bands(law prediction, opts BandOptions, widths halfWidths) *Bands {
	q := p.data.Q
	rows := len(law.mean) / q
	b := p.allocateBands(opts, func() []float64 { return make([]float64, rows) })
	for o := range b.Outputs {
		out, m := &b.Outputs[o], marginal{law.mean, q, o, p.unit}
		for i := range rows {
			out.Mean[i] = m.mean(i)
		}
		for i := range out.Median {
			sd := m.sd(law.predictive, i)
			out.Median[i], out.Mean[i] = math.Exp(m.mean(i)), math.Exp(m.mean(i)+sd*sd/2)
		}
		for _, band := range allBands {
			if s := *out.spread(band); s != nil {
				m.fill(s, law.variance(band), widths[band][o])
			}
		}
		for i := range out.Exceed {
			threshold := opts.Exceed[o]
			if p.opts.Log {
				threshold = math.Log(max(threshold, 0))
			}
			out.Exceed[i] = chanceAbove(threshold-m.mean(i), m.sd(law.latent, i))
			out.PredictiveExceed[i] = chanceAbove(threshold-m.mean(i), m.sd(law.predictive, i))
		}
	}
	if p.opts.Log {
		b.exponentiate()
	}
	return b
}

// marginal reads one output of a prediction, in the data's units.
type marginal struct {
	means []float64
	q, o  int
	unit  float64
}

func (m marginal) mean(i int) float64 { return m.means[i*m.q+m.o] }

func (m marginal) sd(blocks []float64, i int) float64 {
	if math.IsNaN(m.mean(i)) {
		return math.NaN()
	}
	return m.unit * math.Sqrt(max(blocks[(i*m.q+m.o)*m.q+m.o], 0))
}

// fill sets a spread, and its covariances with earlier outputs, which rounding may not take past
// a correlation of one.
func (m marginal) fill(s *Spread, blocks []float64, halfWidth float64) {
	for i := range s.SD {
		sd := m.sd(blocks, i)
		s.SD[i], s.Lower[i], s.Upper[i] = sd, m.mean(i)-halfWidth*sd, m.mean(i)+halfWidth*sd
	}
	for o, cov := range s.Cov[:m.o] {
		other := marginal{m.means, m.q, o, m.unit}
		for i := range cov {
			bound := s.SD[i] * other.sd(blocks, i)
			cov[i] = max(-bound, min(bound, blocks[(i*m.q+m.o)*m.q+o]*m.unit*m.unit))
		}
	}
}

// chanceAbove is P(X > excess) for X of zero mean.
func chanceAbove(excess, sd float64) float64 {
	if excess == 0 && sd == 0 {
		return 0
	}
	return math.Erfc(excess/(sd*math.Sqrt2)) / 2
}

// exponentiate turns the spreads of logarithms into log-normal ones:
// Cov(a,b) = E[a]·E[b]·(exp(Cov(log a, log b)) − 1), where E[a] = median·exp(sd²/2).
func (b *Bands) exponentiate() {
	for _, band := range allBands {
		// Later outputs go first, since they need the earlier ones' sds on the log scale.
		for o := len(b.Outputs) - 1; o >= 0 && *b.Outputs[o].spread(band) != nil; o-- {
			s, median := *b.Outputs[o].spread(band), b.Outputs[o].Median
			for k, cov := range s.Cov[:o] {
				otherSD := (*b.Outputs[k].spread(band)).SD
				for i, c := range cov {
					cov[i] = median[i] * b.Outputs[k].Median[i] * math.Exp((s.SD[i]*s.SD[i]+otherSD[i]*otherSD[i])/2) * math.Expm1(c)
				}
			}
			for i, sd := range s.SD {
				s.SD[i] = median[i] * math.Exp(sd*sd/2) * math.Sqrt(math.Expm1(sd*sd))
				s.Lower[i], s.Upper[i] = math.Exp(s.Lower[i]), math.Exp(s.Upper[i])
			}
		}
	}
}

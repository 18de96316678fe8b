package model

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model/likelihood"
)

// nodeLaws has the law at each node of some rows.
type nodeLaws struct {
	*Law
	UncertainOptions
	outputs []nodeOutput
}

// nodeOutput has a column over the nodes for each thing that is known of an output. Pairs are latent and predictive.
type nodeOutput struct {
	// f and sd are on f's scale, and so is width: the sd of the Gaussian that has the node's limits.
	f         []float64
	sd, width [2][]float64
	// mean is the output's own, and centre that of each band's variable.
	mean           []float64
	centre, exceed [2][]float64
	spread         [2]*likelihood.Spread
}

func (j *uncertainJob) nodesOf(l *Law) *nodeLaws {
	n := &nodeLaws{l, j.UncertainOptions, make([]nodeOutput, j.data.Q)}
	l.momentsOnly = true
	var spreads [2][]*likelihood.Spread
	for v := range spreads {
		if j.Wanted[v] {
			spreads[v] = l.Spreads(inference.Variance(v), l.Pointwise(j.Level, j.data.Q))
		}
	}
	for o := range n.outputs {
		out := &n.outputs[o]
		out.f = l.means(o)
		mean, median := l.Centre(o)
		out.mean = mean
		for v := range inference.Propagated {
			if l.Blocks[v] == nil {
				continue
			}
			out.sd[v], out.centre[v] = l.sds(v, o), l.bandCentres(v, o, mean, median)
			if out.width[v] = out.sd[v]; l.Mixed(v) {
				out.width[v] = make([]float64, l.rows())
				l.mixtureHalfWidths(out.width[v], v, o, j.Level)
				floats.Scale(j.unit/inference.HalfWidth(j.Level), out.width[v])
			}
			if j.Wanted[v] {
				out.spread[v] = spreads[v][o]
			}
			if j.Exceed != nil {
				out.exceed[v] = l.Exceed(v, o, j.Exceed[o])
			}
		}
	}
	return n
}

// bandCentres returns the means of what a band is of, given those of Centre.
func (l *Law) bandCentres(v inference.Variance, o int, mean, median []float64) (centres []float64) {
	switch family := l.fitted.Family(o); {
	case median != nil:
		centres, _ = l.fitted.spec.Likelihood.Centre(l.means(o), l.sds(v, o))
		return centres
	case family != nil && family.HasTrials() && v == inference.Predictive:
		for i, chance := range mean {
			centres = append(centres, l.sizes.Of(family, i)*chance)
		}
		return centres
	}
	return mean
}

// nodeMixture is the law at one row, whose nodes are those from first on.
type nodeMixture struct {
	nodes   *nodeLaws
	first   int
	weights []float64
	// inLine says that the nodes are even steps along one line.
	inLine bool
}

// normalise returns what the weights summed to.
func (m nodeMixture) normalise() float64 {
	total := floats.Sum(m.weights)
	floats.Scale(1/total, m.weights)
	return total
}

func (m nodeMixture) own(column []float64) []float64 { return column[m.first:][:len(m.weights)] }

func (m nodeMixture) mean(column []float64) float64 { return floats.Dot(m.weights, m.own(column)) }

// between is the covariance of two columns over the nodes.
func (m nodeMixture) between(a, b []float64) (sum float64) {
	meanA, meanB := m.mean(a), m.mean(b)
	for i, w := range m.weights {
		sum += w * (a[m.first+i] - meanA) * (b[m.first+i] - meanB)
	}
	return sum
}

// sd is by the law of total variance.
func (m nodeMixture) sd(centres, sds []float64) float64 {
	variance := m.between(centres, centres)
	for i, sd := range m.own(sds) {
		variance += m.weights[i] * sd * sd
	}
	return math.Sqrt(variance)
}

// setMoments sets all that is a sum over the nodes, and returns those of the results that must settle.
func (m nodeMixture) setMoments(out []UncertainOutput, row int) (figures []figure) {
	for o, n := range m.nodes.outputs {
		dst, scale := out[o], math.Sqrt(m.between(n.mean, n.mean))
		dst.Mean[row] = m.mean(n.mean)
		if dst.LinkMean != nil {
			dst.LinkMean[row], dst.LinkSD[row] = m.mean(n.f), m.sd(n.f, n.sd[inference.Latent])
		}
		for v, s := range dst.Spreads {
			if dst.Exceed[v] != nil {
				dst.Exceed[v][row] = m.exceed(inference.Variance(v), o)
				figures = append(figures, figure{dst.Exceed[v][row], 1})
			}
			if s == nil {
				continue
			}
			s.SD[row] = m.sd(n.centre[v], n.spread[v].SD)
			figures = append(figures, figure{s.SD[row], s.SD[row]})
			if inference.Variance(v) == inference.Latent {
				scale = max(scale, s.SD[row])
			}
			for k, other := range m.nodes.outputs[:o] {
				s.Cov[k][row] = m.mean(n.spread[v].Cov[k]) + m.between(n.centre[v], other.centre[v])
			}
		}
		figures = append(figures, figure{dst.Mean[row], scale})
	}
	return figures
}

// blur is the sd that a node gains by standing for the stretch of line about it, without which the chances of a
// sharp fit would be a staircase. At a jump it has none.
func (m nodeMixture) blur(f []float64, i int) float64 {
	if !m.inLine || i == 0 || i == len(f)-1 {
		return 0
	}
	return min(math.Abs(f[i]-f[i-1]), math.Abs(f[i+1]-f[i])) * 0.4 // which leaves a twentieth of each stair
}

// mostBlur, as a share of f's sd, adds half a percent to its variance.
const mostBlur = 0.07

// resolves reports whether the nodes follow f closely enough for its quantiles, which take more than its moments do.
func (m nodeMixture) resolves() bool {
	for _, n := range m.nodes.outputs {
		if n.sd[inference.Latent] == nil {
			continue
		}
		var variance float64
		for i, w := range m.weights {
			blur := m.blur(m.own(n.f), i)
			variance += w * blur * blur
		}
		if math.Sqrt(variance) > mostBlur*m.sd(n.f, n.sd[inference.Latent]) {
			return false
		}
	}
	return true
}

// isDrawn reports whether a band is of measurements from a family, and so not of a function of a Gaussian.
func (m nodeMixture) isDrawn(v inference.Variance, o int) bool {
	return v == inference.Predictive && m.nodes.fitted.Family(o) != nil
}

func (m nodeMixture) exceed(v inference.Variance, o int) (chance float64) {
	n := m.nodes.outputs[o]
	f, sds := m.own(n.f), m.own(n.sd[v])
	threshold := m.nodes.onLink(o, m.first, m.nodes.UncertainOptions.Exceed[o])
	for i, own := range m.own(n.exceed[v]) {
		if blur := m.blur(f, i); blur > sds[i] && !m.isDrawn(v, o) {
			own = distuv.UnitNormal.CDF((f[i] - threshold) / blur)
		}
		chance += m.weights[i] * own
	}
	return min(chance, 1)
}

// setLimits sets the mixture's own quantiles.
func (m nodeMixture) setLimits(out []UncertainOutput, row int) {
	tail := (1 - m.nodes.Level) / 2
	for o, dst := range out {
		if dst.Median != nil {
			dst.Median[row] = m.quantiles(inference.Predictive, o)(0.5)
		}
		for v, s := range dst.Spreads {
			if s != nil {
				quantile := m.quantiles(inference.Variance(v), o)
				s.Lower[row], s.Upper[row] = quantile(tail), quantile(1-tail)
			}
		}
	}
}

func (m nodeMixture) quantiles(v inference.Variance, o int) func(chance float64) float64 {
	if m.isDrawn(v, o) {
		return m.drawnQuantiles(o)
	}
	n := m.nodes.outputs[o]
	f, widths := m.own(n.f), make([]float64, len(m.weights))
	mean, sd := m.mean(n.f), m.sd(n.f, n.width[v])
	for i, width := range m.own(n.width[v]) {
		widths[i] = max(width, min(m.blur(f, i), 2*mostBlur*sd), math.SmallestNonzeroFloat64)
	}
	return func(chance float64) float64 {
		// Chebyshev's inequality brackets it.
		return m.nodes.expected(o, m.first, invert(chance, mean-sd/math.Sqrt(chance), mean+sd/math.Sqrt(1-chance), func(x float64) (below float64) {
			for i, w := range m.weights {
				below += w * distuv.UnitNormal.CDF((x-f[i])/widths[i])
			}
			return below
		}))
	}
}

// drawnQuantiles are those of a new measurement from a family. Those of counts are whole numbers.
func (m nodeMixture) drawnQuantiles(o int) func(chance float64) float64 {
	family, mean := m.nodes.fitted.Family(o), m.mean(m.nodes.outputs[o].centre[inference.Predictive])
	size, parts := m.nodes.sizes.Of(family, m.first), m.merged(o)
	below := func(y float64) (chance float64) {
		for _, p := range parts {
			chance += p.weight * likelihood.Predictive{Family: family, Size: size, F: p.mean, SD: math.Sqrt(p.squares / p.weight)}.Below(y)
		}
		return chance
	}
	return func(chance float64) float64 {
		const lowestLog = -700
		high := min(mean/(1-chance), math.MaxFloat64) // by Markov's inequality
		switch {
		case !(mean > 0) || below(0) >= chance:
			return 0 * mean
		case !family.Whole():
			return math.Exp(invert(chance, lowestLog, math.Log(high), func(t float64) float64 { return below(math.Exp(t)) }))
		}
		low, high := 0.0, math.Ceil(high)
		for {
			middle := math.Round(math.Sqrt(max(low, 0.5)) * math.Sqrt(high))
			if middle <= low || middle >= high {
				return high
			}
			if below(middle) >= chance {
				high = middle
			} else {
				low = middle
			}
		}
	}
}

// gaussianPart is one of a mixture's. squares is its weight times its variance.
type gaussianPart struct{ weight, mean, squares float64 }

// merged returns f's law in few parts, since a family's chances are dear. Nodes that are alike become one, with their moments.
func (m nodeMixture) merged(o int) (parts []gaussianPart) {
	const binsPerSD, negligible = 4, 1e-9
	n, places := m.nodes.outputs[o], map[[2]float64]int{}
	f, width := m.own(n.f), max(m.sd(n.f, n.sd[inference.Latent])/binsPerSD, negligible)
	for i, sd := range m.own(n.sd[inference.Latent]) {
		w := m.weights[i]
		if w < negligible {
			continue
		}
		bin := [2]float64{math.Round(f[i] / width), math.Round(2 * math.Log2(max(sd/width, 1)))}
		if _, seen := places[bin]; !seen {
			places[bin], parts = len(parts), append(parts, gaussianPart{})
		}
		p := &parts[places[bin]]
		gap := f[i] - p.mean
		p.squares += w * (sd*sd + gap*gap*p.weight/(p.weight+w))
		p.weight += w
		p.mean += gap * w / p.weight
	}
	return parts
}

// invert returns where a distribution function reaches a chance, between two ends. It is by false position, in its Illinois
// form, on the scale of Gaussian deviates.
func invert(chance, low, high float64, below func(float64) float64) float64 {
	const mostSteps, settled, least = 100, 1e-7, 1e-16
	goal := distuv.UnitNormal.Quantile(chance)
	miss := func(x float64) float64 {
		p := below(x)
		if math.IsNaN(p) {
			return p
		}
		return distuv.UnitNormal.Quantile(min(max(p, least), 1-least)) - goal
	}
	kept, last := low, high
	keptMiss, lastMiss := miss(kept), miss(last)
	for step := 0; step < mostSteps && math.Abs(lastMiss) > settled && keptMiss*lastMiss < 0; step++ {
		x := last - lastMiss*(last-kept)/(lastMiss-keptMiss)
		own := miss(x)
		if keptMiss /= 2; own*lastMiss < 0 {
			kept, keptMiss = last, lastMiss
		}
		last, lastMiss = x, own
	}
	return last
}

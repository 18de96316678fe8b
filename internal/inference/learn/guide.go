package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
)

// A guide is the prior that enters the search under stand-ins. A count or an outcome says so little that the evidence alone
// often peaks at stripes, at spikes or at no field at all. Every part grows only linearly far out, so that telling rows
// overrule it at a cost of a few nats. The zero value is no prior.
type guide struct {
	variances []centred
	// lengths has those of each factor, centred on their inputs' spans.
	lengths [][]centred
}

// centred is an element of θ, less a centre.
type centred struct {
	index  int
	centre float64
}

func (c centred) at(theta []float64) float64 { return theta[c.index] - c.centre }

// FewInputs are those of a series, a map or the like. Of more, some seldom matter, and many rows tell which without a guide.
const FewInputs = 4

// Slopes are in nats for each factor of e. Held-out scores of real tables change little with any of these.
const (
	// A variance is drawn up to leastShare of its start, and a factor's mean length into a range of spans.
	guideSlope, leastShare = 1.0, 0.22
	fewestSpans, mostSpans = 0.3, 2.0
	// In logs, a length lies about alikeSD from its factor's mean. Beyond alikeWidth the pull levels off, since an input may not matter.
	alikeSD, alikeWidth = 0.45, 0.5
)

// newGuide leaves alone what the user gave a prior or bounds.
func newGuide(params []kernel.Param) (g guide) {
	var factors [][3]int
	for i, p := range params {
		switch {
		case p.Prior.Given() || p.Bounded:
		case p.Role == kernel.Variance:
			g.variances = append(g.variances, centred{i, p.Typical + math.Log(leastShare)})
		case p.Role == kernel.Length && p.Span > 0 && !p.Slope:
			factor := [3]int{p.Summand, p.Factor, p.Output}
			if !slices.Contains(factors, factor) {
				factors, g.lengths = append(factors, factor), append(g.lengths, nil)
			}
			k := slices.Index(factors, factor)
			g.lengths[k] = append(g.lengths[k], centred{i, math.Log(p.Span)})
		}
	}
	return g
}

// excess is a smooth guideSlope·max(x, 0), with its slope.
func excess(x float64) (value, slope float64) {
	return guideSlope * (max(x, 0) + math.Log1p(math.Exp(-2*math.Abs(x)))/2), guideSlope / (1 + math.Exp(-2*x))
}

// energy returns −log of the prior's density, up to a constant, and adds its gradient to grad.
func (g guide) energy(theta, grad []float64) (sum float64) {
	for _, v := range g.variances {
		value, slope := excess(-v.at(theta))
		sum, grad[v.index] = sum+value, grad[v.index]-slope
	}
	for _, lengths := range g.lengths {
		count, mean := float64(len(lengths)), 0.0
		for _, l := range lengths {
			mean += l.at(theta) / count
		}
		// Distances between rows grow as the root of the number of inputs.
		spans := mean - math.Log(count)/2
		short, shortSlope := excess(math.Log(fewestSpans) - spans)
		long, longSlope := excess(spans - math.Log(mostSpans))
		byMean := longSlope - shortSlope
		sum += short + long
		for _, l := range lengths {
			gap := l.at(theta) - mean
			root := math.Hypot(1, gap/alikeWidth)
			slope := gap / root / (alikeSD * alikeSD)
			sum += (root - 1) * alikeWidth * alikeWidth / (alikeSD * alikeSD)
			grad[l.index], byMean = grad[l.index]+slope, byMean-slope
		}
		for _, l := range lengths {
			grad[l.index] += byMean / count
		}
	}
	return sum
}

// takeFrom removes the energy from a loss that was evaluated under the guide.
func (g guide) takeFrom(p *newton.Point) {
	if len(p.Grad) > 0 {
		grad := make([]float64, len(p.X))
		p.Value -= g.energy(p.X, grad)
		p.Grad = floats.SubTo(grad, p.Grad, grad)
	}
}

// addCurvature adds the energy's Hessian to h, by central differences of its gradient.
func (g guide) addCurvature(h, theta []float64) {
	n, moved := len(theta), slices.Clone(theta)
	for _, c := range slices.Concat(g.variances, slices.Concat(g.lengths...)) {
		above, below := make([]float64, n), make([]float64, n)
		moved[c.index] = theta[c.index] + jacobianStep
		g.energy(moved, above)
		moved[c.index] = theta[c.index] - jacobianStep
		g.energy(moved, below)
		moved[c.index] = theta[c.index]
		for j := range n {
			h[c.index*n+j] += (above[j] - below[j]) / (2 * jacobianStep)
		}
	}
}

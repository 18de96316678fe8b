package inference

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Mixed reports whether a variance's law is a mixture, and so not Gaussian.
func (m *Marginals) Mixed(v Variance) bool {
	return m.average != nil && m.average.Mixed && v != Propagated
}

// Mixture is the law of one cell about its mean. It is for one goroutine at a time.
type Mixture struct {
	law      *Marginals
	variance Variance
	sd       float64
	parts    []part
}

// part is one member, with the inverse of its sd at a scale of one.
type part struct{ weight, shift, inverse float64 }

// Mixture returns one to Load cells into, for a variance that is Mixed.
func (m *Marginals) Mixture(v Variance) *Mixture { return &Mixture{law: m, variance: v} }

// Load takes a cell.
func (x *Mixture) Load(cell int) *Mixture {
	q := x.law.average.Best.Data.Q
	x.sd, x.parts = math.Sqrt(max(x.law.Blocks[x.variance][cell*q+cell%q], 0)), x.parts[:0]
	for k, m := range x.law.average.Members {
		own := &x.law.members[k]
		variance := max(own.Blocks[x.variance][cell*q+cell%q], 1e-18*x.sd*x.sd, 0x1p-900)
		x.parts = append(x.parts, part{m.Weight, own.Mean[cell], 1 / math.Sqrt(m.size*variance)})
	}
	return x
}

// Above is the chance of being more than an amount above the mean.
func (x *Mixture) Above(excess float64) (chance float64) {
	for _, p := range x.parts {
		for _, s := range x.law.average.scales.nodes {
			chance += p.weight * s.weight * distuv.UnitNormal.CDF((p.shift-excess)*p.inverse/math.Sqrt(s.factor))
		}
	}
	return min(chance, 1)
}

// outside describes the law of the distance from the mean, at c.
func (x *Mixture) outside(c float64) (e tailEntry) {
	scales := x.law.average.scales
	for _, p := range x.parts {
		above, below := scales.above((c-p.shift)*p.inverse), scales.above((c+p.shift)*p.inverse)
		e.tail += p.weight * (above.tail + below.tail)
		e.density += p.weight * p.inverse * (above.density + below.density)
		e.slope += p.weight * p.inverse * p.inverse * (above.slope + below.slope)
	}
	return e
}

// Deviate returns the standard Gaussian error that is as far out as this one, and on the same side.
func (x *Mixture) Deviate(e float64) float64 {
	return math.Copysign(math.Sqrt2*math.Erfcinv(min(x.outside(math.Abs(e)).tail, 1)), e)
}

// HalfWidth returns the c for which the mean ± c holds the level, by Halley's method on the log of the
// chance outside. It starts at z sds, and halves a bracket where a step would leave it.
func (x *Mixture) HalfWidth(level, z float64) float64 {
	const settled, mostSteps = 0.01, 60                  // a step leaves an error of about its cube
	low, high, c := 0.0, x.sd/math.Sqrt(1-level), z*x.sd // the upper end is Chebyshev's
	for steps := 0; steps < mostSteps && x.sd > 0; steps++ {
		e := x.outside(c)
		if e.tail > 1-level {
			low = c
		} else {
			high = c
		}
		newton := math.Log(e.tail/(1-level)) * e.tail / e.density
		step := newton / (1 + newton*(e.slope/e.density+e.density/e.tail)/2)
		if max(math.Abs(step), math.Abs(newton)) < settled*c || math.IsNaN(e.tail) {
			return c + step
		}
		if c += step; !(c > low && c < high) {
			c = (low + high) / 2
		}
	}
	return c
}

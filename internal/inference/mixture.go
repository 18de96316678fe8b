package inference

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arith"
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

// part is one Gaussian, with the inverse of its sd.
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
		for _, s := range m.scales {
			x.parts = append(x.parts, part{m.Weight * s.weight, own.Mean[cell], 1 / math.Sqrt(s.factor*variance)})
		}
	}
	return x
}

// Above is the chance of being more than an amount above the mean.
func (x *Mixture) Above(excess float64) (chance float64) {
	for _, p := range x.parts {
		chance += p.weight * distuv.UnitNormal.CDF((p.shift-excess)*p.inverse)
	}
	return min(chance, 1)
}

// Outside is the chance of being further than c from the mean, and density is its rate of fall.
func (x *Mixture) Outside(c float64) (chance, density float64) {
	for _, p := range x.parts {
		above, aboveDensity := gaussianTail((c - p.shift) * p.inverse)
		below, belowDensity := gaussianTail((c + p.shift) * p.inverse)
		chance, density = chance+p.weight*(above+below), density+p.weight*p.inverse*(aboveDensity+belowDensity)
	}
	return chance, density
}

// Deviate returns the standard Gaussian error that is as far out as this one, and on the same side.
func (x *Mixture) Deviate(e float64) float64 {
	chance, _ := x.Outside(math.Abs(e))
	return math.Copysign(math.Sqrt2*math.Erfcinv(min(chance, 1)), e)
}

// HalfWidth returns the c for which the mean ± c holds the level, by Newton's method on the log of the
// chance outside. It starts at z sds, and halves a bracket where a step would leave it.
func (x *Mixture) HalfWidth(level, z float64) float64 {
	const settled, mostSteps = 1e-4, 60                  // a Newton step leaves an error of about its square
	low, high, c := 0.0, x.sd/math.Sqrt(1-level), z*x.sd // the upper end is Chebyshev's
	for steps := 0; steps < mostSteps && x.sd > 0; steps++ {
		chance, density := x.Outside(c)
		if chance > 1-level {
			low = c
		} else {
			high = c
		}
		step := math.Log(chance/(1-level)) * chance / density
		if math.Abs(step) < settled*c || math.IsNaN(chance) {
			return c + step
		}
		if c += step; !(c > low && c < high) {
			c = (low + high) / 2
		}
	}
	return c
}

// The Gaussian's tail is tabulated this densely, out to this many sds. A limit takes hundreds of values.
const tailSteps, tailReach = 128, 10

var tailTable = sync.OnceValue(func() (table *[2*tailSteps*tailReach + 1][2]float64) {
	table = new([2*tailSteps*tailReach + 1][2]float64)
	for i := range table {
		z := float64(i)/tailSteps - tailReach
		table[i] = [2]float64{distuv.UnitNormal.CDF(-z), distuv.UnitNormal.Prob(z)}
	}
	return table
})

// gaussianTail returns P(Z > z) and the density, by Taylor's series about the nearest entry of the table.
func gaussianTail(z float64) (tail, density float64) {
	if !(math.Abs(z) < tailReach) {
		return float64(arith.Bit(z < 0)) + 0*z, 0
	}
	i := int((z+tailReach)*tailSteps + 0.5)
	at, entry := float64(i)/tailSteps-tailReach, tailTable()[i]
	delta := z - at
	return entry[0] - entry[1]*delta*(1-at*delta/2), entry[1] * (1 - at*delta)
}

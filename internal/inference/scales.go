package inference

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// scaleLaw is that of a factor s on K and N, in a few nodes, and so also that of the error √s·Z with Z Gaussian.
type scaleLaw struct {
	nodes []scale
	// mean is E s. The error's law is tabulated at steps of 1/perStep, which are also the table's unit, for a limit
	// takes hundreds of its tails.
	mean, perStep float64
	table         tailTable
}

type scale struct{ weight, factor float64 }

// tailEntry has the chance above an error, the density there, and the density's slope.
type tailEntry struct{ tail, density, slope float64 }

// tailTable has a tailEntry in each entryWidth numbers, and ends in one of zeros. The density and its slope only
// correct the tail, so the upper halves of their bits share one number, which spares a third of the gathers.
type tailTable = [(tailEntries + 1) * entryWidth]float64

// The table reaches tailReach sds of the widest node. The generator of addTails holds the other two as well.
const tailEntries, entryWidth, tailReach = 1024, 2, 8.5

// scaleLaws has one for each count of degrees of freedom that has been met, all below the cells of a mixture.
var scaleLaws sync.Map

// scaleLawOf returns the three-point Gauss–Hermite rule, carried to 1/χ² through the quantiles. Times the misfit,
// that is the posterior of the common scale. Unlike Student's t, its few Gaussians have a variance on any
// number of rows, and a mean under a logarithm. With no freedom, the scale is known to be 1.
func scaleLawOf(freedom int) *scaleLaw {
	if law, ok := scaleLaws.Load(freedom); ok {
		return law.(*scaleLaw)
	}
	law := &scaleLaw{nodes: []scale{{1, 1}}}
	if freedom > 0 {
		chi, tail := distuv.ChiSquared{K: float64(freedom)}, distuv.UnitNormal.CDF(-math.Sqrt(3))
		law.nodes = []scale{{1.0 / 6, 1 / chi.Quantile(tail)}, {2.0 / 3, 1 / chi.Quantile(0.5)}, {1.0 / 6, 1 / chi.Quantile(1-tail)}}
	}
	law.perStep = tailEntries / (tailReach * math.Sqrt(law.nodes[0].factor))
	for _, s := range law.nodes {
		law.mean += s.weight * s.factor
	}
	for i := range tailEntries {
		var e tailEntry
		for _, s := range law.nodes {
			at, gaussian := float64(i)/law.perStep, distuv.Normal{Sigma: math.Sqrt(s.factor)}
			density := s.weight * gaussian.Prob(at) / law.perStep
			e = tailEntry{e.tail + s.weight*gaussian.CDF(-at), e.density + density, e.slope - density*at/s.factor/law.perStep}
		}
		law.table[i*entryWidth], law.table[i*entryWidth+1] = e.tail, math.Float64frombits(math.Float64bits(e.density)>>32<<32|math.Float64bits(e.slope)>>32)
	}
	scaleLaws.Store(freedom, law)
	return law
}

// above describes the law at so many steps, by Taylor's series about the nearest entry of its table.
func above(table []float64, steps float64) tailEntry {
	size, i := math.Abs(steps), tailEntries
	if size < tailEntries {
		i = int(size + 0.5)
	}
	// The slope's bits are left as the density's last.
	tail, density, delta := table[i*entryWidth], table[i*entryWidth+1], size-float64(i)
	slope := math.Float64frombits(math.Float64bits(density) << 32)
	bend := delta * slope
	e := tailEntry{tail - delta*(density+bend/2), density + bend, slope}
	if steps < 0 {
		e.tail, e.slope = 1-e.tail, -e.slope
	}
	return e
}

// addTailsGo adds, for each cell, one member's share of the law of the distance from the mean, at c. The member's
// variance is at least least, and perSD is the table's steps in its sd. It is the portable twin of addTails.
func addTailsGo(tail, density, slope, c, least, shift, variance, table []float64, weight, perSD float64) {
	for i := range tail {
		perUnit := perSD / math.Sqrt(max(variance[i], least[i]))
		one, other := above(table, (c[i]-shift[i])*perUnit), above(table, (c[i]+shift[i])*perUnit)
		tail[i] += weight * (one.tail + other.tail)
		density[i] += weight * perUnit * (one.density + other.density)
		slope[i] += weight * perUnit * perUnit * (one.slope + other.slope)
	}
}

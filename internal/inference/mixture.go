package inference

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Mixed reports whether a variance's law is a mixture, and so not Gaussian.
func (m *Marginals) Mixed(v Variance) bool {
	return m.average != nil && m.average.Mixed && v != Propagated
}

// mixtureRun is the number of cells whose limits are sought together, in vectors, until the last has settled.
const mixtureRun = 32

// Mixture is the law of one cell about its mean, or of a run of one output's. It is for one goroutine at a time.
type Mixture struct {
	law      *Marginals
	variance Variance
	parts    []part
	// By cell: the sd, and the least variance that a member counts as having.
	sd, least []float64
	room      struct{ sd, least, c, tail, density, slope [mixtureRun]float64 }
}

// part is one member's answers, by cell.
type part struct{ shift, variance []float64 }

// Mixture returns one to Load cells into, for a variance that is Mixed.
func (m *Marginals) Mixture(v Variance) *Mixture {
	x := mixtures.Get().(*Mixture)
	x.law, x.variance, x.parts = m, v, arrays.Zeroed(x.parts, len(m.members))
	return x
}

var mixtures = sync.Pool{New: func() any { return new(Mixture) }}

// Release offers the memory to another, which spares each of many small models its own.
func (x *Mixture) Release() {
	x.law = nil
	clear(x.parts)
	mixtures.Put(x)
}

// Load takes a cell.
func (x *Mixture) Load(cell int) *Mixture {
	x.loadRun(cell, 1)
	return x
}

// loadRun takes a cell, and its output's in the rows that follow.
func (x *Mixture) loadRun(cell, count int) {
	q := x.law.average.Best.Data.Q
	entry := cell*q + cell%q
	x.sd, x.least = x.room.sd[:count], x.room.least[:count]
	for i := range count {
		sd := math.Sqrt(max(x.law.Blocks[x.variance][entry+i*q*q], 0))
		x.sd[i], x.least[i] = sd, max(1e-18*sd*sd, 0x1p-900)
	}
	for k := range x.parts {
		p, own := &x.parts[k], &x.law.members[k]
		p.shift, p.variance = every(p.shift, own.Mean[cell:], q, count), every(p.variance, own.Blocks[x.variance][entry:], q*q, count)
	}
}

// every returns count values at a stride: the first ones themselves, or else a copy in spare.
func every(spare, values []float64, stride, count int) []float64 {
	if stride == 1 {
		return values[:count]
	}
	spare = spare[:0]
	for i := range count {
		spare = append(spare, values[i*stride])
	}
	return spare
}

// Above is the chance of being more than an amount above the mean.
func (x *Mixture) Above(excess float64) (chance float64) {
	for k, m := range x.law.average.Members {
		p := x.parts[k]
		z := (p.shift[0] - excess) / math.Sqrt(m.size*max(p.variance[0], x.least[0]))
		for _, s := range x.law.average.scales.nodes {
			chance += m.Weight * s.weight * distuv.UnitNormal.CDF(z/math.Sqrt(s.factor))
		}
	}
	return min(chance, 1)
}

// outside sets the room's tail, density and slope to those of each cell's distance from the mean, at its c.
func (x *Mixture) outside() {
	scales, r, n := x.law.average.scales, &x.room, len(x.sd)
	clear(r.tail[:n])
	clear(r.density[:n])
	clear(r.slope[:n])
	for k, m := range x.law.average.Members {
		p := x.parts[k]
		addTails(r.tail[:n], r.density[:n], r.slope[:n], r.c[:n], x.least, p.shift, p.variance, scales.table[:], m.Weight, scales.perStep/math.Sqrt(m.size))
	}
}

// Deviate returns the standard Gaussian error that is as far out as this one, and on the same side.
func (x *Mixture) Deviate(e float64) float64 {
	if math.IsInf(e, 0) {
		return e
	}
	x.room.c[0] = math.Abs(e)
	x.outside()
	return math.Copysign(math.Sqrt2*math.Erfcinv(min(x.room.tail[0], 1)), e)
}

// HalfWidths sets dst to the c for which the mean ± c holds the level, for a cell and its output's in the rows that follow.
func (x *Mixture) HalfWidths(dst []float64, cell int, level float64) {
	z := HalfWidth(level)
	for run := range slices.Chunk(dst, mixtureRun) {
		x.loadRun(cell, len(run))
		x.solve(level, z)
		cell += copy(run, x.room.c[:]) * x.law.average.Best.Data.Q
	}
}

// solve sets each c by Halley's method on the log of the chance outside. It starts at z sds, and halves a
// bracket where a step would leave it.
func (x *Mixture) solve(level, z float64) {
	const settled, mostSteps = 0.03, 60 // a step leaves an error of about its cube
	var low, high [mixtureRun]float64
	r, chebyshev, open := &x.room, 1/math.Sqrt(1-level), make([]int, 0, mixtureRun)
	for i, sd := range x.sd {
		if high[i], r.c[i] = chebyshev*sd, z*sd; sd > 0 {
			open = append(open, i)
		}
	}
	for steps := 0; steps < mostSteps && len(open) > 0; steps++ {
		x.outside()
		still := open[:0]
		for _, i := range open {
			c, tail, density := r.c[i], r.tail[i], r.density[i]
			if tail > 1-level {
				low[i] = c
			} else {
				high[i] = c
			}
			newton := math.Log(tail/(1-level)) * tail / density
			step := newton / (1 + newton*(r.slope[i]/density+density/tail)/2)
			if r.c[i] += step; math.Abs(step) < settled*c && math.Abs(newton) < settled*c || math.IsNaN(tail) {
				continue
			}
			if still = append(still, i); !(r.c[i] > low[i] && r.c[i] < high[i]) {
				r.c[i] = (low[i] + high[i]) / 2
			}
		}
		open = still
	}
}

// HalfWidth is HalfWidths for the cell that was loaded, from a start of z sds.
func (x *Mixture) HalfWidth(level, z float64) float64 {
	x.solve(level, z)
	return x.room.c[0]
}

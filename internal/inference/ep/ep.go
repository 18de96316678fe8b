// Package ep finds, by parallel expectation propagation, the Gaussian rows that stand in for measurements of
// another likelihood. A stand-in has a value ỹ and a variance N, so (K+N)z̄ = ỹ, and every solver takes it.
//
// A cell's cavity is the law of its latent value given all the other cells. Its stand-in is right when the cavity
// times the stand-in has the mean and variance of the cavity times the true likelihood.
package ep

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Standin is one Gaussian measurement. The zero value is none.
type Standin struct{ Y, Var float64 }

// Cavity is the law of a cell's latent value, given the other cells.
type Cavity struct{ Mean, Var float64 }

// Match describes the product of a cavity and a likelihood ℓ.
type Match struct {
	// LogZ is the log of its integral, and Mean its mean.
	LogZ, Mean float64
	// Pull is the mean of (log ℓ)′ under it, and Precision is its own less the cavity's.
	Pull, Precision float64
}

// Measurements are the true likelihoods of the cells, in the units of the solver's data.
type Measurements interface {
	Match(cell int, c Cavity) Match
	// Edge reports whether the likelihood only rises, or only falls, as that of a count of 0 does.
	// guess is then a value that is not far out.
	Edge(cell int) (guess float64, atEdge bool)
}

// Propagation holds the stand-ins of one problem. It is for one goroutine at a time.
type Propagation struct {
	Measurements
	// Data has each stand-in's ỹ in its cell. Every change makes a new one.
	Data *solver.Data
	// Var has each cell's N, which is zero in one that needs no stand-in. It is changed in place.
	Var []float64
	// Scale is a large change in the latent value, by output.
	Scale []float64
	// Cavities are those that the stand-ins were last matched to, by cell.
	Cavities []Cavity
	// Correction is what the true log evidence has beyond that of the stand-ins: Σ log Z − log Normal(ỹ; m, v + N).
	Correction float64

	// anchors has the precision that holds each cell near its guess. It is nil unless some needed one.
	anchors []float64
	// moves has the last change of each cavity's mean, in its sds.
	moves []float32
}

// Settings say how to sweep.
type Settings struct {
	// Tolerance is a root mean square change of the cavities, in their own sds.
	Tolerance float64
	Sweeps    int
	// FreeTrend estimates the trend again in each cavity, as under a flat prior. Otherwise it is held, and
	// the gradient of the evidence is that of the stand-ins.
	FreeTrend bool
}

// Conditioner calls use with a solver's answers for the present Data, under noise that includes the present Var.
type Conditioner func(use func(solver.Conditional) error) error

// Settle sweeps until the cavities stop changing, and reports whether they did.
func (p *Propagation) Settle(ctx context.Context, condition Conditioner, s Settings) (settled bool, err error) {
	damping := 1.0
	for sweep := 0; sweep < s.Sweeps && !settled; sweep++ {
		var moved movement
		err := condition(func(c solver.Conditional) (err error) {
			moved, err = p.findCavities(ctx, c, s.FreeTrend)
			return err
		})
		if err != nil {
			return false, err
		}
		settled = moved.size() < s.Tolerance*damping
		// Stand-ins that all make up for one another's error overshoot together, and then each move undoes the last.
		if sweep > 1 {
			damping = min(max(damping/(1-min(moved.rate(), mostRate)), leastDamping), 1)
		}
		if err := p.Rematch(ctx, damping); err != nil {
			return false, err
		}
	}
	return settled, nil
}

// Start matches the cells whose Var is infinite to their cavities.
func (p *Propagation) Start(ctx context.Context) error {
	return p.rematch(ctx, 1, math.Inf(1))
}

// Rematch takes each stand-in a share of the way to that which its cavity asks for.
func (p *Propagation) Rematch(ctx context.Context, share float64) error {
	return p.rematch(ctx, share, math.SmallestNonzeroFloat64)
}

func (p *Propagation) rematch(ctx context.Context, share, leastVar float64) error {
	data := *p.Data
	data.Y = slices.Clone(data.Y)
	sums := make([]float64, arith.CeilDiv(len(data.Y), chunkCells))
	err := parallel.Chunks(ctx, len(data.Y), chunkCells, func(_, lo, hi int) error {
		var sum float64
		for cell := lo; cell < hi; cell++ {
			if p.Var[cell] < leastVar {
				continue
			}
			c := p.Cavities[cell]
			logZ, precision, shift := p.match(cell, c)
			old := (1 - share) / p.Var[cell]
			precision, shift = share*precision+old, share*shift+old*data.Y[cell]
			data.Y[cell], p.Var[cell] = shift/precision, 1/precision
			gap, variance := data.Y[cell]-c.Mean, c.Var+p.Var[cell]
			sum += logZ + (gap*gap/variance+math.Log(2*math.Pi*variance))/2
		}
		sums[lo/chunkCells] = sum
		return nil
	})
	p.Data, p.Correction = &data, floats.Sum(sums)
	return err
}

// match returns the stand-in for a cavity as 1/N and ỹ/N.
func (p *Propagation) match(cell int, c Cavity) (logZ, precision, shift float64) {
	if p.anchors != nil && p.anchors[cell] > 0 {
		guess, _ := p.Edge(cell)
		precision, shift = p.anchors[cell], p.anchors[cell]*guess
		variance := 1 / (1/c.Var + precision)
		c = Cavity{variance * (c.Mean/c.Var + shift), variance}
	}
	m, scale := p.Match(cell, c), p.Scale[cell%p.Data.Q]
	own := max(m.Precision, leastPrecision/(scale*scale))
	return m.LogZ, precision + own, shift + own*m.Mean + m.Pull
}

// Anchored lists the cells that a weak prior holds, since the trend alone could fit them ever better.
func (p *Propagation) Anchored() []int {
	return arrays.Where(len(p.anchors), func(cell int) bool { return p.anchors[cell] > 0 })
}

// Anchor is the precision that holds one of those near its guess.
func (p *Propagation) Anchor(cell int) float64 { return p.anchors[cell] }

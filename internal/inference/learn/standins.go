package learn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Standins are Gaussian rows in the place of measurements with another likelihood. Where they suit θ, the gradient of
// the true evidence is theirs, so learning alternates between moving them and moving θ. Their variances are a part
// of the problem's Noise.
type Standins interface {
	// Data has their present values. The problem's Choose gives solvers for it.
	Data() *solver.Data
	// Settle sweeps under a kernel and noise, up to so many times, until the cavities change by less than tolerance.
	Settle(m *kernel.Model, noise NoiseModel, relativeJitter, tolerance float64, sweeps int) error
	// Improve learns the likelihood's own parameters from the last cavities, and returns the gain in log evidence.
	Improve() (gain float64, err error)
	// Theta returns those parameters, and Move sets them.
	Theta() []float64
	Move(theta []float64)
	// Correction is what the true log evidence has beyond theirs.
	Correction() float64
}

const (
	// A round that gains less than this, at least or for each cell, is the last.
	leastRoundGain, roundGainPerCell = 1e-3, 2e-5
	// On few rows a round takes milliseconds. On many, the stand-ins depend little on θ.
	cheapRounds, dearRounds = 30, 6
	// Between rounds the cavities need only be good to a small part of their sds, and to less on many rows.
	cheapSettled, dearSettled = 0.01, 0.2
	cheapSweeps, dearSweeps   = 12, 4
	// Rounds that go the same way, by leapCosine, with steps that shrink by less than slowRate, are continued
	// to where they are heading: at most by longestLeap times the last step, or farthestLeap in any element.
	leapCosine, slowRate, longestLeap, farthestLeap = 0.8, 0.4, 6.0, 1.5
	// Log odds of ±1 then have an sd of 7 or more, and a gain of 1 in log evidence can triple the variance.
	wildVariance, wildPrecision = 40, 1.0
)

// learnWithStandins searches under the guide. What follows the search goes without it: an average over θ that
// took it for the truth would give bands that are too narrow.
func (l *learner) learnWithStandins() (*optimum, error) {
	if len(l.Setting.Space.Inputs) <= FewInputs || l.cells < MixtureCells {
		l.guide = newGuide(l.params)
	}
	best, err := l.searchWithStandins()
	if err != nil {
		return nil, err
	}
	for _, o := range append([]*optimum{best}, best.rivals...) {
		l.guide.takeFrom(&o.Point)
	}
	l.guide = guide{}
	return best, nil
}

// searchWithStandins finds a first θ on the cheapest stage, so that the search among starts has fair stand-ins.
func (l *learner) searchWithStandins() (best *optimum, err error) {
	if err := l.reobserve(); err != nil {
		return nil, err
	}
	if best = startingAt(l.start); len(l.vars) == 0 {
		return best, l.alternate(best, true)
	}
	first, err := l.solver.Stage(l.ctx, 0, l.Kernel)
	if err != nil {
		return nil, err
	}
	rough, groups := l.Rough, l.startGroups()
	l.foreseeFirst(first, len(groups))
	l.Rough = true
	found, err := l.explore(first, groups)
	if l.Rough = rough; err != nil {
		return nil, err
	}
	pilot, cheap := found[0], first.Last
	if cheap {
		err = l.alternate(pilot, cheap)
	} else {
		l.foreseeStage(first, pilot)
		_, err = l.refresh(pilot.X, cheap)
	}
	if err != nil || cheap && rough {
		return pilot, err
	}
	if l.Earlier = (&Earlier{l.kernelAt(pilot.X), l.noiseAt(pilot.X)}); l.Warm {
		l.start = pilot.X
	}
	if best, err = l.learn(); err != nil || cheap && l.alike(best.X, pilot.X) {
		return best, err
	}
	return best, l.alternate(best, cheap)
}

func (l *learner) reobserve() (err error) {
	l.Data = l.Standins.Data()
	l.solver, err = l.Choose(l.Kernel)
	return err
}

// refresh makes the stand-ins and the likelihood's own parameters suit θ, and returns what those gained.
func (l *learner) refresh(theta []float64, cheap bool) (gain float64, err error) {
	tolerance, sweeps := dearSettled, dearSweeps
	if cheap {
		tolerance, sweeps = cheapSettled, cheapSweeps
	}
	if err := l.Standins.Settle(l.kernelAt(theta), l.noiseAt(theta), l.jitter, tolerance, sweeps); err != nil {
		return 0, err
	}
	if gain, err = l.Standins.Improve(); err != nil {
		return 0, err
	}
	return gain, l.reobserve()
}

// alternate moves an optimum, and the stand-ins with it, until neither changes.
func (l *learner) alternate(o *optimum, cheap bool) error {
	tolerance, rounds := min(max(leastRoundGain, roundGainPerCell*float64(l.cells)), closeEvidence), dearRounds
	if l.Rough {
		tolerance = max(tolerance, rankingTolerance)
	}
	if cheap {
		rounds = cheapRounds
	}
	o.rivals = nil // their losses are those of other stand-ins
	l.progress.begin("learning", 0.9, typicalDescent*dearRounds)
	var last []float64
	var lastGain, rate float64
	for round := 1; ; round++ {
		step := slices.Concat(o.X, l.Standins.Theta())
		gain, err := l.round(o, cheap, tolerance)
		if err != nil {
			return err
		}
		here := slices.Concat(o.X, l.Standins.Theta())
		floats.SubTo(step, here, step)
		onward := last != nil && floats.Dot(step, last) > leapCosine*floats.Norm(step, 2)*floats.Norm(last, 2)
		if onward {
			rate = min(math.Sqrt(gain/lastGain), longestLeap/(1+longestLeap))
		}
		if gain < tolerance*(1-rate) || round == rounds {
			return nil
		}
		if last, lastGain = step, gain; onward && rate > slowRate {
			floats.AddScaled(here, min(rate/(1-rate), farthestLeap/floats.Norm(step, math.Inf(1))), step)
			l.Standins.Move(here[len(o.X):])
			o.X, last = l.clamped(here[:len(o.X):len(o.X)]), nil
		}
	}
}

// restrain gives a prior to each variance that has grown to wildVariance times its output's. Where f can part the
// outcomes perfectly, the evidence rises ever more slowly with its scale, while a Gaussian fits the posterior ever worse.
func (l *learner) restrain(theta []float64) {
	for i, p := range l.params {
		centre := p.Typical + math.Log(wildVariance)
		if p.Role == kernel.Variance && theta[i] > centre && !l.userPriors[i].Given() {
			l.userPriors[i] = kernel.Prior{Centre: centre, Precision: wildPrecision}
		}
	}
}

// round refreshes the stand-ins, descends on them, and returns the gain of both.
func (l *learner) round(o *optimum, cheap bool, tolerance float64) (gain float64, err error) {
	if gain, err = l.refresh(o.X, cheap); err != nil || len(l.vars) == 0 {
		return gain, err
	}
	l.restrain(o.X)
	var stage solver.Stage
	for level := 0; !stage.Last; level++ {
		if stage, err = l.solver.Stage(l.ctx, level, l.kernelAt(o.X)); err != nil {
			return 0, err
		}
	}
	before, err := l.loss(stage)(o.X, nil)
	if err == nil {
		err = l.descend(o, stage, descent{Settings: newton.Settings{Tolerance: tolerance / 10, Evaluations: reweighEvaluations + len(l.vars)}})
	}
	return gain + max(before-o.Value, 0), err
}

// Package newton minimises a smooth function of some tens of bounded variables, by a quasi-Newton
// method in a trust region. Only differences of variables enter it, so shifting a variable and its
// bounds shifts the result and changes nothing else.
package newton

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Func returns the value at x and sets the gradient. The value is +Inf where it does not exist.
type Func func(x, grad []float64) (float64, error)

// Variable describes one element of x.
type Variable struct {
	Lower, Upper float64
	// Step is a change that is large, yet safe to try.
	Step float64
	// Plateau marks a variable along which the function may level off exponentially towards a bound.
	Plateau bool
}

// Point is where a descent stands.
type Point struct {
	X, Grad []float64
	Value   float64
	// Curvature is a positive definite estimate of the Hessian, row-major, or nil for none.
	Curvature []float64
	// Expected is the function's own estimate, which the updates have corrected to Curvature, or nil.
	Expected []float64
}

// Settings say when a descent ends.
type Settings struct {
	// Tolerance is the expected further gain that is not worth a step.
	Tolerance   float64
	Evaluations int
	// Patience, if positive, is a number of evaluations that must gain the tolerance between them.
	Patience int
	// TryBounds lets a variable that is levelling off go straight to its bound.
	TryBounds bool
	// Informed, if not nil, is the function that may also overwrite an estimate of the curvature at x. That takes the
	// place of the update after a long step, whose change of slope says little of its end.
	Informed func(x, grad, curvature []float64) (float64, error)
	// Wary allows, before it ends, for an Informed curvature that is too high.
	Wary bool
	// Leap takes the last step without evaluating it, if it is short. The value and the gradient are then the model's.
	Leap bool
	// Stop, if not nil, is asked after each evaluation whether to give up.
	Stop func(*Point) bool
}

// Status says why a descent ended.
type Status int

// The reasons.
const (
	Converged Status = iota
	Stalled          // no step, however short, was a gain: rounding, or the edge of the domain
	Exhausted        // out of evaluations
	Stopped
)

// At evaluates f at x.
func At(f Func, x []float64) (*Point, error) {
	p := &Point{X: slices.Clone(x), Grad: make([]float64, len(x))}
	var err error
	p.Value, err = f(p.X, p.Grad)
	return p, err
}

type descent struct {
	*Point
	vars      []Variable
	radius    float64 // of the trust region, in Steps along each variable
	fresh     bool    // the curvature is still a guess
	informed  bool    // it comes from the function
	misled    bool    // and a long step has shown it to be wrong
	trial     Point
	step      []float64
	taken     []float64 // the last step that was accepted
	model     quadratic
	flatSteps []int // see plateau.go
}

// Descend moves p, whose value is finite, to a minimum of f.
func Descend(f Func, vars []Variable, p *Point, s Settings) (Status, error) {
	n := len(vars)
	room := make(arrays.Slab, 4*n)
	d := &descent{Point: p, vars: vars, radius: 1, informed: s.Informed != nil, step: room.Take(n), taken: room.Take(n),
		model: newQuadratic(n), flatSteps: make([]int, n), trial: Point{X: room.Take(n), Grad: room.Take(n)}}
	if p.Curvature == nil {
		d.guessCurvature()
	}
	trusted, rejections := true, 0
	var stagnant stagnation
	var values []float64 // before each evaluation
	for evaluations := 0; ; evaluations++ {
		if s.Patience > 0 {
			if values = append(values, p.Value); evaluations >= s.Patience && values[evaluations-s.Patience]-p.Value < s.Tolerance {
				return Converged, nil
			}
		}
		expected, confined := d.propose()
		left := expected
		if s.Wary && d.informed {
			left *= d.overstatement()
		}
		switch {
		case expected <= 0, stagnant.after(expected):
			return Converged, nil
		case left < s.Tolerance && trusted && !confined && !d.fresh:
			if s.Leap && rejections == 0 && d.length() < longestLeap {
				d.leap(expected)
			}
			return Converged, nil
		case rejections >= maxRejections:
			return Stalled, nil
		case evaluations >= s.Evaluations:
			return Exhausted, nil
		}
		atBounds := s.TryBounds && d.aimAtBounds()
		var err error
		var informed []float64
		if d.informed && !d.misled && expected > informedGain && d.length() > informedLength && !atBounds {
			informed = slices.Clone(d.Curvature)
			d.trial.Value, err = s.Informed(d.trial.X, d.trial.Grad, informed)
		} else {
			d.trial.Value, err = f(d.trial.X, d.trial.Grad)
		}
		if err != nil {
			return Stopped, err
		}
		if atBounds {
			d.judgeBounds()
			continue
		}
		gain := d.judge(expected, informed)
		trusted = (d.informed && foreseen(gain, expected) || max(gain, expected) < trustedGain*s.Tolerance) && gain < trustedRatio*expected
		if gain > 0 {
			rejections = 0
		} else {
			rejections++
		}
		if s.Stop != nil && s.Stop(p) {
			return Stopped, nil
		}
	}
}

// stagnation counts the steps in a row whose expected gain was within rounding and set no record.
type stagnation struct {
	steps       int
	least, most float64
}

// after reports whether, with this expected gain, the descent has stagnated long enough.
func (i *stagnation) after(expected float64) bool {
	switch i.steps++; {
	case expected > rounding:
		*i = stagnation{}
	case i.most == 0:
		*i = stagnation{least: expected, most: expected}
	case expected < i.least/2:
		i.steps, i.least = 0, expected
	case expected > 2*i.most:
		i.steps, i.most = 0, expected
	}
	return i.steps > maxStagnant
}

// guessCurvature sets a diagonal for which the steepest variable moves by one Step.
func (d *descent) guessCurvature() {
	n, steepest := len(d.vars), leastSlope
	for i, v := range d.vars {
		steepest = max(steepest, math.Abs(d.Grad[i])*v.Step)
	}
	d.Curvature, d.fresh = make([]float64, n*n), true
	for i, v := range d.vars {
		d.Curvature[i*n+i] = (sharedGuess*steepest + (1-sharedGuess)*math.Abs(d.Grad[i])*v.Step) / (v.Step * v.Step)
	}
}

// propose sets the trial to the minimum of the quadratic model within the bounds and the trust
// region. It returns the expected gain, and whether the region cut the step short.
func (d *descent) propose() (expected float64, confined bool) {
	for i, v := range d.vars {
		d.model.lower[i] = max(v.Lower-d.X[i], -d.radius*v.Step)
		d.model.upper[i] = min(v.Upper-d.X[i], d.radius*v.Step)
	}
	if !d.model.minimise(d.step, d.Grad, d.Curvature) {
		d.guessCurvature()
		d.model.minimise(d.step, d.Grad, d.Curvature)
	}
	n := len(d.vars)
	for i, v := range d.vars {
		expected -= d.step[i] * (d.Grad[i] + dot(d.Curvature[i*n:][:n], d.step)/2)
		d.trial.X[i] = min(max(d.X[i]+d.step[i], v.Lower), v.Upper)
	}
	return expected, d.length() >= d.radius*0.999
}

// length is the size of the step in Steps.
func (d *descent) length() float64 {
	longest := 0.0
	for i, v := range d.vars {
		longest = max(longest, math.Abs(d.step[i])/v.Step)
	}
	return longest
}

// overstatement is the factor by which the function's own curvature seems too high, as one scaled up from part of the rows
// is where more rows tell no more. A step that repeats the share ρ of the last shows a factor of 1/(1 − ρ).
func (d *descent) overstatement() float64 {
	var shared, last float64
	for i, v := range d.vars {
		shared += d.step[i] * d.taken[i] / (v.Step * v.Step)
		last += d.taken[i] * d.taken[i] / (v.Step * v.Step)
	}
	if shared <= 0 {
		return 1
	}
	return 1 / (1 - min(shared/last, mostRepeated))
}

// foreseen reports whether a step gained about what was expected.
func foreseen(gain, expected float64) bool {
	return gain > goodRatio*expected && goodRatio*gain < expected
}

// leap moves to the trial on the model's word.
func (d *descent) leap(expected float64) {
	n := len(d.vars)
	for i := range d.Grad {
		d.Grad[i] += dot(d.Curvature[i*n:][:n], d.step)
	}
	copy(d.X, d.trial.X)
	d.Value -= expected
}

// judge learns from the trial, moves there if it is lower, and returns the gain. informed is the curvature at the trial, or nil.
func (d *descent) judge(expected float64, informed []float64) float64 {
	length, gain := d.length(), d.Value-d.trial.Value
	if math.IsInf(gain, 0) {
		d.radius = length / 4
		return 0
	}
	before, after := dot(d.Grad, d.step), dot(d.trial.Grad, d.step)
	if expected < rounding && math.Abs(gain) < rounding {
		// The values differ by rounding alone, but the gradients still tell which is lower.
		gain = -(before + after) / 2
	}
	ratio := gain / expected
	d.misled = d.misled || informed != nil && !foreseen(gain, expected)
	if informed != nil && !d.misled {
		d.Curvature, d.Expected, d.fresh = slices.Clone(informed), informed, false
	} else if ratio > wildRatio {
		d.update()
	}
	switch {
	case ratio <= 0:
		// The minimum of the parabola through both values and the first slope.
		d.radius = length * min(max(before/(2*(before+gain)), mostShrink), leastShrink)
		return 0
	case ratio < poorRatio:
		d.radius = length * poorShrink
	case ratio > goodRatio:
		d.radius = min(max(d.radius, 2*length), maxRadius)
	}
	d.countFlatSteps()
	copy(d.taken, d.step)
	d.accept()
	return gain
}

func (d *descent) accept() {
	copy(d.X, d.trial.X)
	copy(d.Grad, d.trial.Grad)
	d.Value = d.trial.Value
}

// update is BFGS with Powell's damping, which keeps the curvature positive definite. BFGS is slow
// to mend a curvature that is too high, so in that case the whole matrix may first be scaled down.
func (d *descent) update() {
	n, b, s := len(d.vars), d.Curvature, d.step
	y, bs := d.model.scratch[0], d.model.scratch[1]
	floats.SubTo(y, d.trial.Grad, d.Grad)
	for i := range bs {
		bs[i] = dot(b[i*n:][:n], s)
	}
	sbs, sy := dot(s, bs), dot(s, y)
	if !(sbs > 0) {
		return
	}
	least := 1.0
	if d.fresh {
		least, d.fresh = firstScale, false
	} else if !d.informed {
		least = laterScale
	}
	scale := min(max(sy/sbs, least), 1)
	floats.Scale(scale, b)
	floats.Scale(scale, bs)
	sbs *= scale
	if sy < damping*sbs {
		mix := (1 - damping) * sbs / (sbs - sy)
		floats.Scale(mix, y)
		floats.AddScaled(y, 1-mix, bs)
		sy = damping * sbs
	}
	bySY, bySBS := 1/sy, 1/sbs
	for i := range n {
		if y[i] == 0 && bs[i] == 0 {
			continue
		}
		for j := range n {
			b[i*n+j] += y[i]*y[j]*bySY - bs[i]*bs[j]*bySBS
		}
	}
}

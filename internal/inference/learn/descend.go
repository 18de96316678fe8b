package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// optimum is where one start has got to. Its Value and Grad are of the loss alone.
type optimum struct {
	newton.Point
	// anchor is the start, to which the tether pulls.
	anchor []float64
	stage  solver.Stage
	status newton.Status
	// rivals are the other optima that reached the last stage.
	rivals []*optimum
}

func startingAt(theta []float64) *optimum {
	return &optimum{Point: newton.Point{X: theta}, anchor: theta}
}

// descent says how to minimise from one point.
type descent struct {
	newton.Settings
	// tethered adds a gentle pull towards the anchor. On part of the data, or from a poor start, a
	// variance or length can run onto a plateau, where its gradient is too small to bring it back.
	tethered bool
	// known are the optima found so far on the same stage, best first.
	known []*optimum
}

// The tether is tetherPull·√(tetherSlack² + Δ²) for each parameter, so that it never pulls harder
// than tetherPull per unit of θ. The period is left free.
const tetherPull, tetherSlack = 0.15, 2.0

// tether returns sign times the tether's term on the optimum's stage, and adds its gradient to grad.
func (l *learner) tether(o *optimum, theta, grad []float64, sign float64) float64 {
	pull, sum := sign*tetherPull/o.stage.Share, 0.0
	for i, x := range theta {
		if l.tetherHolds(i) {
			delta := x - o.anchor[i]
			length := math.Sqrt(tetherSlack*tetherSlack + delta*delta)
			sum += pull * length
			grad[i] += pull * delta / length
		}
	}
	return sum
}

func (l *learner) tetherHolds(i int) bool {
	if i < len(l.params) {
		return l.params[i].Role != kernel.Period
	}
	return l.family.Params()[i-len(l.params)].Role != noise.Shape
}

// wallHits is the number of failed factorisations after which a descent is taken to be pressing
// against singularity, and not merely overshooting.
const wallHits = 4

// descend moves o to the nearest minimum on a stage. It raises the jitter if o itself cannot be
// factored, or if the descent presses against what can be.
func (l *learner) descend(o *optimum, stage solver.Stage, d descent) error {
	o.stage = stage
	loss, vars := l.loss(stage), l.variables(o.X)
	f := loss
	if d.tethered {
		f = func(theta, grad []float64) (float64, error) {
			value, err := loss(theta, grad)
			return value + l.tether(o, theta, grad, 1), err
		}
	}
	futile, wall := l.futility(o, d.known), wallHits
	d.Stop = func(p *newton.Point) bool { return l.singular >= wall || futile(p) }
	for {
		l.singular = 0
		p, err := newton.At(f, o.X)
		if err != nil {
			return err
		}
		if finite(p.Value) {
			p.Curvature = o.Curvature
			if o.status, err = newton.Descend(f, vars, p, d.Settings); err != nil {
				return err
			}
			if d.tethered {
				p.Value += l.tether(o, p.X, p.Grad, -1)
			}
			if o.Point = *p; l.singular < wall {
				return nil
			}
		}
		helped, err := l.raiseJitter(loss)
		switch {
		case err != nil:
			return err
		case !helped && !finite(p.Value):
			return errJitter
		case !helped:
			wall = math.MaxInt
		}
	}
}

// raiseJitter finds the least further jitter under which the latest failure can be factored. If
// there is none the jitter stays, since the cause was another.
func (l *learner) raiseJitter(loss newton.Func) (helped bool, err error) {
	before, theta := l.jitter, l.failed
	for next, ok := moreJitter(before); ok; next, ok = moreJitter(next) {
		l.jitter = next
		if value, err := loss(theta, nil); err != nil || finite(value) {
			return true, err
		}
	}
	l.jitter = before
	return false, nil
}

// futility returns a test of whether a tethered descent is heading for a known optimum, or is
// gaining too slowly to become a rival.
func (l *learner) futility(o *optimum, known []*optimum) func(*newton.Point) bool {
	const window, windows = 8, 3
	var history []float64
	ignored := make([]float64, len(o.X))
	return func(p *newton.Point) bool {
		if len(known) == 0 {
			return false
		}
		history = append(history, p.Value)
		if then := len(history) - 1 - window; then >= 0 {
			loss := p.Value + l.tether(o, p.X, ignored, -1)
			if loss-windows*(history[then]-p.Value) > l.cutoff(known[0]) {
				return true
			}
		}
		return slices.ContainsFunc(known, func(k *optimum) bool { return l.alike(p.X, k.X) })
	}
}

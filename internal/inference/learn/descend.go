package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// optimum is where one start has got to. Its Value and Grad are of the loss alone.
type optimum struct {
	newton.Point
	// origin is the start, to which the proximal penalty pulls.
	origin []float64
	stage  solver.Stage
	status newton.Status
	// carried says that Value is still that of the stage before.
	carried bool
	// information is the latest estimate of the Hessian that the stage gave, or nil, and informedAt its θ.
	information, informedAt []float64
	// rivals are the other optima that reached the last stage.
	rivals []*optimum
}

func startingAt(theta []float64) *optimum {
	return &optimum{Point: newton.Point{X: theta}, origin: theta}
}

// descent says how to minimise from one point.
type descent struct {
	newton.Settings
	// proximal adds a gentle pull towards the origin. On part of the data, or from a poor start, a
	// variance or length can run onto a plateau, where its gradient is too small to bring it back.
	proximal bool
	// known are the optima found so far on the same stage, best first.
	known []*optimum
}

// proximalPenalty returns sign times the pull towards o's origin, and adds its gradient to grad. It is
// the pseudo-Huber function slope·√(width² + Δ²) of each parameter but periods and noise coefficients.
func (l *learner) proximalPenalty(o *optimum, theta, grad []float64, sign float64) float64 {
	pull, sum := sign*proximalSlope/o.stage.Share, 0.0
	for i, x := range theta {
		if l.vars[i].Plateau || i < len(l.params) && l.params[i].Role != kernel.Period {
			delta := x - o.origin[i]
			length := math.Sqrt(proximalWidth*proximalWidth + delta*delta)
			sum += pull * length
			grad[i] += pull * delta / length
		}
	}
	return sum
}

// descend moves o to the nearest minimum on a stage. It raises the jitter if o itself cannot be
// factored, or if the descent presses against what can be.
func (l *learner) descend(o *optimum, stage solver.Stage, d descent) error {
	o.stage, o.information = stage, nil
	loss, vars := l.loss(stage), l.variables(o.X)
	f := loss
	if d.proximal {
		f = func(theta, grad []float64) (float64, error) {
			value, err := loss(theta, grad)
			return value + l.proximalPenalty(o, theta, grad, 1), err
		}
	}
	if l.Thrifty && len(vars) > manyParameters && l.coupled(stage) > manyParameters {
		d.Patience = valleyEvaluations
	}
	stop, limit := l.earlyStop(o, d.known), singularLimit
	d.Stop = func(p *newton.Point) bool { return l.singular >= limit || stop(p) }
	for {
		l.singular = 0
		p, err := l.begin(o, f, &d)
		if err != nil {
			return err
		}
		if finite(p.Value) {
			if o.status, err = newton.Descend(f, vars, p, d.Settings); err != nil {
				return err
			}
			if d.proximal {
				p.Value += l.proximalPenalty(o, p.X, p.Grad, -1)
			}
			if o.Point = *p; l.singular < limit {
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
			limit = math.MaxInt
		}
	}
}

// begin evaluates the first point of a descent, with the stage's information if it has any and o is near an optimum.
func (l *learner) begin(o *optimum, f newton.Func, d *descent) (p *newton.Point, err error) {
	p = &newton.Point{X: slices.Clone(o.X), Grad: make([]float64, len(o.X)), Curvature: o.Curvature, Expected: o.Expected}
	if l.informs(o.stage) && o.Curvature != nil {
		d.Informed = l.informed(o, d.proximal)
		curvature := make([]float64, len(o.X)*len(o.X))
		if p.Value, err = d.Informed(p.X, p.Grad, curvature); o.information != nil {
			p.Expect(curvature)
		}
	} else {
		p.Value, err = f(p.X, p.Grad)
	}
	if err != nil {
		return nil, err
	}
	if moved, err := l.retreat(o, p.Value); err != nil {
		return nil, err
	} else if moved {
		o.information, d.Informed = nil, nil
		return l.begin(o, f, d)
	}
	return p, nil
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

// earlyStop returns a test of whether a proximal descent is heading for a known optimum, or is
// gaining too slowly to become a rival.
func (l *learner) earlyStop(o *optimum, known []*optimum) func(*newton.Point) bool {
	if len(known) == 0 {
		return func(*newton.Point) bool { return false }
	}
	history, ignored := make([]float64, 0, paceWindow), make([]float64, len(o.X))
	return func(p *newton.Point) bool {
		history = append(history, p.Value)
		if then := len(history) - 1 - paceWindow; then >= 0 {
			loss := p.Value + l.proximalPenalty(o, p.X, ignored, -1)
			if loss-paceWindows*(history[then]-p.Value) > l.cutoff(known[0]) {
				return true
			}
		}
		return slices.ContainsFunc(known, func(k *optimum) bool { return l.alike(p.X, k.X) })
	}
}

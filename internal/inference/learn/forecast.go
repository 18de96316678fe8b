package learn

import (
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Outlook is about what is left of learning.
type Outlook struct {
	// Evaluations are of the stage that is about to begin, each at its Cost, and with a Step of the optimiser.
	Evaluations, Cost, Step float64
	// Sampled says that the stage has only some of the rows.
	Sampled bool
	// LastEvaluations are of the solver's last stage, where that is still to be made.
	LastEvaluations float64
	// Passes each predict every row from the others.
	Passes float64
}

// operations leaves out all but the present stage.
func (o Outlook) operations() float64 { return o.Evaluations * (o.Cost + o.Step) }

// outlook has so many evaluations of a stage.
func (l *learner) outlook(stage solver.Stage, evaluations float64) Outlook {
	p := float64(l.coupled(stage))
	return Outlook{Evaluations: evaluations, Cost: stage.Cost, Step: evaluationOverhead + stepCost*p*p*p, Sampled: stage.Share < 1}
}

// exploring is the outlook on the first stage alone. A descent learns the curvature one direction a step.
func (l *learner) exploring(first solver.Stage, groups int) Outlook {
	p := float64(l.coupled(first))
	descent := typicalDescent + descentEach*min(p, manyParameters) + descentEachMore*p
	if !l.Kernel.Decoupled() && p > manyParameters {
		descent += descentEachCoupled * p
	}
	return l.outlook(first, descent*float64(min(groups, 1+l.scales.Complexity())))
}

// carrying counts the evaluations that an optimum takes on a later stage. The summands of a sum stand in for
// each other, which leaves a valley to follow.
func (l *learner) carrying(stage solver.Stage) float64 {
	evaluations, p := float64(carriedDescent), float64(l.coupled(stage))
	if !stage.Informs {
		evaluations += p * uninformedEach
	}
	if l.scales.Complexity() > 1 {
		evaluations += min(p, mostValleys) * valleyEach
	}
	return evaluations
}

// foreseeFirst tells of the first stage. What follows it depends on what that finds, so it is told of afterwards.
func (l *learner) foreseeFirst(first solver.Stage, groups int) {
	if l.Foresee != nil {
		o := l.exploring(first, groups)
		if first.Last {
			o = l.withRounds(o)
		}
		l.foresee(l.Kernel, o)
	}
}

// foreseeStage tells of a later stage and all after it, for the optimum that is carried there.
func (l *learner) foreseeStage(stage solver.Stage, from *optimum) {
	if l.Foresee != nil {
		o := l.outlook(stage, l.carrying(stage))
		if !stage.Last {
			o.LastEvaluations = o.Evaluations
		}
		l.foresee(l.kernelAt(from.X), l.withRounds(o))
	}
}

// withRounds adds those in which weights or stand-ins move with θ.
func (l *learner) withRounds(o Outlook) Outlook {
	switch {
	case l.Tails != nil:
		o.LastEvaluations, o.Passes = o.LastEvaluations+roundsEvaluations, robustPasses
	case l.Standins != nil:
		o.LastEvaluations, o.Passes = o.LastEvaluations+roundsEvaluations, standinPasses
	}
	return o
}

func (l *learner) foresee(m *kernel.Model, o Outlook) {
	if l.Foresee != nil {
		l.foreseen = l.operations + o.operations()
		l.Foresee(m, o)
	}
}

// overrun follows a stage that outlasts its forecast. It is then taken to need as long again as all learning so far.
func (l *learner) overrun(stage solver.Stage, theta []float64) {
	if l.Foresee != nil && l.operations > overrunShare*l.foreseen && stage.Cost > 0 {
		l.foresee(l.kernelAt(theta), l.outlook(stage, l.operations/stage.Cost))
	}
}

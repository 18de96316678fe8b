package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// retreat mends an optimum whose loss on a new stage is far above what the stage before gave it, and reports whether
// it moved. A sample can hold copied rows and none that disagree, and then has its best fit with no noise at all.
func (l *learner) retreat(o *optimum, loss float64) (moved bool, err error) {
	carried := o.carried
	if o.carried = false; !carried || !finite(loss) || loss < o.Value+misledLoss*float64(l.cells) {
		return false, nil
	}
	split := len(l.params)
	back, err := l.lowest([][]float64{o.origin, slices.Concat(o.X[:split], o.origin[split:])}, o.stage)
	if err != nil || back.Value >= loss {
		return false, err
	}
	o.Point = back.Point
	return true, nil
}

// restage polishes the best optimum again while it lies far from the model for which the last stage was made. Neighbours
// that were chosen in another metric can hide the very rows that speak against it.
func (l *learner) restage(best *optimum, level int) error {
	for range mostRestagings {
		m := l.kernelAt(best.X)
		if l.Rough || best.stage.Suits == nil || best.stage.Suits(m) {
			break
		}
		stage, err := l.lastStage(level, m)
		if err != nil {
			return err
		}
		loss, err := l.loss(stage)(best.X, nil)
		if err != nil || !finite(loss) || math.Abs(loss-best.Value) < staleLoss*float64(l.cells) {
			return err
		}
		best.rivals = nil
		if err := l.polish(best, stage); err != nil {
			return err
		}
	}
	return nil
}

// lastStage passes over any stages from that level on.
func (l *learner) lastStage(level int, m *kernel.Model) (stage solver.Stage, err error) {
	for ; err == nil && !stage.Last; level++ {
		stage, err = l.solver.Stage(l.ctx, level, m)
	}
	return stage, err
}

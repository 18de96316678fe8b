package auto

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// correctingSteps returns those that a correction of the approximation's means is given, or zero if none is to be tried.
func (c *Chooser) correctingSteps(method solver.Method, m *kernel.Model, shape solver.Shape) int {
	cells := float64(len(c.Data.Y))
	if p, _ := c.plan(method, m, shape); p.apart {
		cells = float64(c.Data.Rows())
	}
	// One more product follows the last step.
	steps := int(2*correctingPairs/(cells*cells)) - 1
	if steps < fewestSteps || c.Inputs <= mapDimensions || c.Ridged || !c.Data.Sites.Plain() || isBasis(method) {
		return 0
	}
	return min(steps, mostSteps)
}

// hasRoomToCorrect counts the column for each inducing cell that the steps keep, which a method's Cost leaves out.
func (c *Chooser) hasRoomToCorrect(method solver.Method, m *kernel.Model, shape solver.Shape, layout *solver.Layout) bool {
	_, method = c.plan(method, m, shape)
	bytes, _ := c.needs(method, m, shape, Final)
	if layout != nil {
		bytes += 8 * float64(len(c.Data.Y)) * float64(len(layout.Inducing)*c.Data.Q)
		for _, part := range layout.Parts {
			bytes += 8 * float64(c.Data.Rows()) * float64(len(part.Inducing))
		}
	}
	return bytes+c.Held <= float64(memory.Limit(c.MaxMemory))
}

// Correct returns a final conditional with its means nearer to the exact ones, if Judge has found that worth the time.
func (c *Chooser) Correct(ctx context.Context, conditional solver.Conditional) (solver.Conditional, error) {
	corrector, ok := conditional.(solver.Corrector)
	if !ok || c.verdict.steps == 0 {
		return conditional, nil
	}
	return corrector.Corrected(ctx, c.verdict.steps, c.verdict.share)
}

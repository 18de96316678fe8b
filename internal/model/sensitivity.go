package model

import (
	"context"
	"fmt"
	"math"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model/sobol"
	"github.com/gpfit/gpfit/notice"
)

// manyDraws put the coverage of 95% limits within about 1.5%. Past manyDrawCells each draw is dear, and the indices'
// posterior is so near Gaussian that fewDraws give its spread.
const manyDraws, fewDraws, manyDrawCells = 192, 32, 20000

// looseShare, of the variance, is left open by the rows. The kernel alone divides it, and an index can be off by as much.
const looseShare = 0.03

// Sensitivity returns each output's Sobol indices on the data's scale. rowsAt takes points of the unit cube, with a
// column for each factor, to a query that has them all.
func (f *Fitted) Sensitivity(ctx context.Context, factors int, rowsAt func(points [][]float64) (Rows, error), level float64, seed uint64) (
	indices []sobol.Shares, warnings []notice.Notice, err error,
) {
	if err := f.RequireFree("Sobol indices"); err != nil {
		return nil, nil, err
	}
	count := manyDraws
	if f.cells > manyDrawCells {
		count = fewDraws
	}
	if err := memory.Check(fmt.Sprintf("the indices of %d outputs", f.data.Q), 8*sobol.HeldValues*float64(count*f.data.Q), f.spec.MaxMemory); err != nil {
		return nil, nil, err
	}
	functions, err := f.Functions(ctx, count, seed)
	if err != nil {
		return nil, nil, err
	}
	draws := func(points [][]float64) ([][]float64, error) {
		at, err := rowsAt(points)
		if err != nil {
			return nil, err
		}
		values, more, err := functions.At(ctx, at)
		warnings = message.WithNew(warnings, more...)
		return values, err
	}
	centre := func(points [][]float64) ([][]float64, error) {
		at, err := rowsAt(points)
		if err != nil {
			return nil, err
		}
		values, err := functions.Centre(ctx, at)
		return [][]float64{values}, err
	}
	indices, err = sobol.Estimate(sobol.Problem{Factors: factors, Outputs: f.data.Q, Count: count, Draws: draws, Centre: centre}, level, seed)
	for o, own := range indices {
		if math.IsNaN(own.Factors[0].Total.Value) {
			warnings = append(warnings, message.New("no-variance",
				"the fit of %q does not vary within the bounds, or has no finite variance there, so it has no indices", message.Column(f.spec.Outputs[o])))
		} else if factors > 1 && own.Unknown > looseShare {
			warnings = append(warnings, message.New("loose-indices", "the rows leave %.0f%% of the variance of %q within the bounds to the kernel, which tends to count it as "+
				"interactions, so the indices may be off by that much or more, even past their limits; more rows or narrower bounds would settle them",
				100*own.Unknown, message.Column(f.spec.Outputs[o])))
		}
	}
	return indices, warnings, err
}

package vecchia

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

func (c *conditional) Refine(ctx context.Context, column []float64) ([]float64, float64, error) {
	n := float64(len(column))
	steps := min(int(2*refineBudget/(n*n))-1, mostRefineSteps)
	if steps < 1 {
		return nil, 0, message.Errorf(message.PastLimit, "refining the coefficients of the vecchia solver takes time as the square of the %d values, and the limit is %.0f",
			len(column), math.Sqrt(refineBudget))
	}
	b := c.masked(column)
	size := math.Sqrt(simd.Dot(b, b))
	if size == 0 {
		return b, 0, nil
	}
	z, err := c.conjugateGradients(ctx, b, steps, func(r []float64, _ float64) bool { return math.Sqrt(simd.Dot(r, r)) <= refinedResidual*size })
	if err != nil {
		return nil, 0, err
	}
	// The recurrence drifts from the true residual, which is what gets reported.
	image, err := c.multiply(ctx, z)
	if err != nil {
		return nil, 0, err
	}
	simd.Axpy(b, -1, image)
	return z, math.Sqrt(simd.Dot(b, b)) / size, nil
}

// conjugateGradients solves (K + Λ)z = b, with Solve as the preconditioner. A step evaluates half of K. It ends early if
// done holds of the residual r, or of rᵀ·Solve(r) as a share of b's.
func (c *conditional) conjugateGradients(ctx context.Context, b []float64, steps int, done func(r []float64, energy float64) bool) ([]float64, error) {
	z, r, direction := make([]float64, len(b)), slices.Clone(b), make([]float64, len(b))
	for first, last := 0.0, 1.0; steps > 0; steps-- {
		solved, err := c.Solve(ctx, [][]float64{r})
		if err != nil {
			return nil, err
		}
		energy := simd.Dot(r, solved[0])
		if first = cmp.Or(first, energy); done(r, energy/first) {
			break
		}
		simd.Axpy(solved[0], energy/last, direction)
		direction, last = solved[0], energy
		image, err := c.multiply(ctx, direction)
		if err != nil {
			return nil, err
		}
		curvature := simd.Dot(direction, image)
		if !(curvature > 0) {
			break // rounding has taken over
		}
		simd.Axpy(z, energy/curvature, direction)
		simd.Axpy(r, -energy/curvature, image)
	}
	return z, nil
}

// multiply returns (K + Λ)x, for an x with zeros in the missing cells.
func (c *conditional) multiply(ctx context.Context, x []float64) ([]float64, error) {
	height, length := productRows, c.productCols()
	all := allCells(c.data.Sites, c.data.Q)
	parts := arrays.Zeros(min(partialSums, len(x)/height+1), len(x))
	err := parallel.For(ctx, len(parts), func(_, part int) error {
		var block *mat.Dense
		out, ws := parts[part], new(workspace)
		for i0 := part * height; i0 < len(x) && ctx.Err() == nil; i0 += len(parts) * height {
			i1 := min(i0+height, len(x))
			rows := all.slice(i0, i1)
			for j0 := 0; j0 < i1; j0 += length {
				j1 := min(j0+length, i1)
				block = c.prior.matrix(block, rows, all.slice(j0, j1), ws)
				for i := i0; i < i1; i++ {
					row := block.RawRowView(i - i0)
					out[i] += simd.Dot(row, x[j0:j1])
					simd.Axpy(out[j0:], x[i], row[:max(min(j1, i0)-j0, 0)])
				}
			}
		}
		return ctx.Err()
	})
	out := c.ridge.Apply(x)
	for _, part := range parts {
		simd.Axpy(out, 1, part)
	}
	return c.masked(out), err
}

// productCols is the cells in a block's row, whose coordinates stay in the nearest cache.
func (c *conditional) productCols() int {
	return min(max(productCoordinates/len(c.data.Sites.X)/simd.Strip, 1)*simd.Strip*c.data.Q, mostProductCols)
}

package dense

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/solver"
)

// conditional is a system that nobody changes any more.
type conditional struct{ system }

func (c *conditional) Gram(context.Context) (*mat.SymDense, float64, error) {
	return &c.gram, c.logDet, nil
}

func (c *conditional) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	vectors, err := c.solveVectors(ctx, columns)
	if err != nil || c.outputs() == 1 {
		return vectors, err
	}
	solved := arrays.Zeros(len(columns), len(c.data.Y))
	for v, vector := range vectors {
		c.scatter(solved[v/c.copies], vector, v%c.copies)
	}
	return solved, nil
}

// solveVectors returns A·R as a vector for each copy of each column.
func (c *conditional) solveVectors(ctx context.Context, columns [][]float64) ([][]float64, error) {
	vectors := arrays.Zeros(len(columns)*c.copies, c.size)
	c.gather(vectors, columns)
	return vectors, c.factor.Solve(ctx, packed.BothSteps, vectors)
}

// Extend factors the new rows alone, in O(n²) each, unless they end the outputs' sharing of one matrix.
func (c *conditional) Extend(ctx context.Context, d *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	next := new(conditional)
	if c.copies > 1 && !sharesMatrix(d, c.model, ridge) {
		next.reset(d, c.model, ridge)
	} else {
		next.setData(d, c.copies)
		next.model, next.summands, next.factor = c.model, c.summands, c.factor.Grown(next.size)
	}
	if err := next.factorise(ctx, ridge); err != nil {
		return nil, err
	}
	return next, nil
}

// Joint is K(a,b) − (L⁻¹k(a))ᵀ(L⁻¹k(b)).
func (c *conditional) Joint(ctx context.Context, a, b *kernel.Sites) (*mat.Dense, error) {
	rows, cols := allCells(a, c.q), allCells(b, c.q)
	left, err := c.whitenedCovariance(ctx, rows)
	right := left
	if err == nil && b != a {
		right, err = c.whitenedCovariance(ctx, cols)
	}
	if err != nil {
		return nil, err
	}
	joint := mat.NewDense(rows.size*c.copies, cols.size*c.copies, nil)
	err = packed.Times(left, right).Visit(ctx, func(_, _ int, block packed.Block) {
		e := borrowEvaluator()
		defer e.release()
		prior := block
		e.w = arrays.Resized(e.w, len(block.Data))
		prior.Data = e.w
		e.covariance(prior, c.summands, rows, cols)
		for r := range block.Rows {
			for instance := range c.copies {
				dst := joint.RawRowView((block.I+r)*c.copies + instance)[block.J*c.copies+instance:]
				for j, k := range prior.Row(r) {
					dst[j*c.copies] = k + block.Data[r*block.Stride+j]
				}
			}
		}
	})
	return joint, err
}

// whitenedCovariance returns L⁻¹k as a row for each of the cells.
func (c *conditional) whitenedCovariance(ctx context.Context, cells axis) (*packed.Matrix, error) {
	m := new(packed.Matrix)
	m.Reset(cells.size, c.size)
	m.Fill(func(b packed.Block) { covariance(b, c.summands, cells, c.axis) })
	return m, c.factor.ForwardAll(ctx, m)
}

func (c *conditional) Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error) {
	weights := arrays.Zeros(at.Len()*c.outputs(), len(c.data.Y))
	cells := allCells(at, c.q)
	err := c.project(ctx, projection{
		sites: at.Len(),
		fill:  func(e *evaluator, b packed.Block) { e.covariance(b, c.summands, cells, c.axis) },
		weights: func(_ *evaluator, site int, w packed.Block) {
			c.scatterWeights(weights[site*c.outputs():], w)
		},
	})
	return weights, err
}

// scatterWeights writes one site's weights to a column for each of the problem's outputs.
func (c *conditional) scatterWeights(columns [][]float64, w packed.Block) {
	for r := range w.Rows {
		for instance := range c.copies {
			c.scatter(columns[r+instance], w.Row(r), instance)
		}
	}
}

// LeaveOneOut treats each cell's unit vector as a query's k, whose weights are then that column of A.
func (c *conditional) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	solved, err := c.Solve(ctx, columns)
	if err != nil {
		return nil, err
	}
	d := solver.NewDiagonal(c.data, 0, len(metrics))
	d.Solved = solved
	p := projection{
		sites:    c.data.Rows(),
		zeros:    c.firstPlace,
		fill:     func(_ *evaluator, b packed.Block) { c.unitVectors(b) },
		whitened: func(site int, v packed.Block) { c.addProducts(d.A, site, 1, v) },
		weights:  c.formsInto(d.Forms, metrics),
	}
	return d, c.project(ctx, p)
}

// unitVectors fills a block whose rows are all cells, with a row of zeros for a missing one.
func (c *conditional) unitVectors(b packed.Block) {
	for r := range b.Rows {
		clear(b.Row(r))
		site, output := (b.I+r)/c.q, (b.I+r)%c.q
		for place := max(b.J, c.firstPlace(site)); place < min(b.J+b.Cols, c.firstPlace(site+1)); place++ {
			if _, o := c.at(place); o == output {
				b.Row(r)[place-b.J] = 1
			}
		}
	}
}

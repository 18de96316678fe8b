package dense

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// projection streams right-hand sides k, q to a site, through the factor. Its functions run on several
// goroutines, for different sites.
type projection struct {
	sites int
	// fill writes a block of k, whose row site·q + o is for that site's output o.
	fill func(e *evaluator, b packed.Block)
	// zeros, if set, returns how many leading elements of k are zero from this site on.
	zeros func(site int) int
	// whitened, if set, receives each site's rows of L⁻¹k.
	whitened func(site int, v packed.Block)
	// weights, if set, receives each site's rows of A·k.
	weights func(e *evaluator, site int, w packed.Block)
}

func (c *conditional) project(ctx context.Context, p projection) error {
	if p.sites*c.q <= packed.FewVectors {
		return c.projectVectors(ctx, p)
	}
	return c.factor.InPanels(ctx, p.sites, c.q, func(lo, hi int) error {
		e := borrowEvaluator()
		defer e.release()
		e.panel.Reset((hi-lo)*c.q, c.size)
		e.panel.Fill(func(b packed.Block) {
			b.I += lo * c.q
			p.fill(e, b)
		})
		first := 0
		if p.zeros != nil {
			first = p.zeros(lo)
		}
		if err := c.factor.Forward(ctx, &e.panel, first); err != nil {
			return err
		}
		if p.whitened != nil {
			e.panel.Rows(c.q, func(v packed.Block) { p.whitened(lo+v.I/c.q, v) })
		}
		if p.weights == nil {
			return nil
		}
		if err := c.factor.Backward(ctx, &e.panel); err != nil {
			return err
		}
		e.panel.Rows(c.q, func(w packed.Block) { p.weights(e, lo+w.I/c.q, w) })
		return nil
	})
}

// projectVectors serves a single query, for which all threads share each pass through the factor.
func (c *conditional) projectVectors(ctx context.Context, p projection) error {
	e := borrowEvaluator()
	defer e.release()
	e.w = arrays.Resized(e.w, c.q*c.size)
	for site := range p.sites {
		b := packed.Block{I: site * c.q, Rows: c.q, Cols: c.size, Stride: c.size, Data: e.w}
		p.fill(e, b)
		vectors := make([][]float64, c.q)
		for r := range vectors {
			vectors[r] = b.Row(r)
		}
		if err := c.factor.Solve(ctx, packed.ForwardStep, vectors); err != nil {
			return err
		}
		if p.whitened != nil {
			p.whitened(site, b)
		}
		if p.weights == nil {
			continue
		}
		if err := c.factor.Solve(ctx, packed.BackwardStep, vectors); err != nil {
			return err
		}
		p.weights(e, site, b)
	}
	return nil
}

// addProducts adds sign·V·Vᵀ to a site's block.
func (c *conditional) addProducts(blocks []float64, site int, sign float64, v packed.Block) {
	for o := range v.Rows {
		for p := range o + 1 {
			product := sign * simd.Dot(v.Row(o), v.Row(p))
			c.addToBlock(blocks, site, o, p, product)
			if p != o {
				c.addToBlock(blocks, site, p, o, product)
			}
		}
	}
}

// formsInto returns a projection's weights function that sets each site's wᵀMw for each metric M,
// or nil if there is none.
func (c *conditional) formsInto(forms [][]float64, metrics []*solver.Noise) func(*evaluator, int, packed.Block) {
	if len(metrics) == 0 {
		return nil
	}
	q := c.outputs()
	return func(e *evaluator, site int, w packed.Block) {
		columns := [][]float64{w.Row(0)}
		if q > 1 {
			e.vectors = arrays.ZeroedColumns(e.vectors, q, len(c.data.Y))
			c.scatterWeights(e.vectors, w)
			columns = e.vectors
		}
		for m, metric := range metrics {
			block := forms[m][site*q*q:]
			for o, column := range columns {
				applied := e.apply(metric, column)
				for p := range o + 1 {
					block[o*q+p] = simd.Dot(columns[p], applied)
					block[p*q+o] = block[o*q+p]
				}
			}
		}
	}
}

// apply is metric.Apply(column), on the vector path where the metric is diagonal by its form.
func (e *evaluator) apply(metric *solver.Noise, column []float64) []float64 {
	if metric.Q > 1 || metric.Full != nil {
		return metric.Apply(column)
	}
	e.line = arrays.Resized(e.line, len(column))
	if metric.Uniform() {
		simd.Scale(e.line, metric.Blocks[0], column)
	} else {
		simd.Mul(e.line, column, metric.Blocks)
	}
	return e.line
}

package vecchia

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// In this file the engine's data is a sample of a problem that is solved in pieces.
var _ solver.Divider = (*engine)(nil)

func (e *engine) Agree(ctx context.Context, m *kernel.Model, noise *solver.Noise, rows int) (_ solver.Common, err error) {
	c := newConditional(e.data, m, noise)
	if err = e.check(noise); err == nil {
		c.order, err = e.order(ctx, m, 0, sameFrame)
	}
	if err != nil {
		return solver.Common{}, err
	}
	plain := e.lastSize(c.order)
	if rows > manyRows && plain.block == mapBlocks.block {
		plain.neighbours = min(plain.neighbours, manyRowBlocks.neighbours)
	}
	final, found, err := c.chooseInducing(ctx, e)
	if err == nil && found.summands == 0 && len(found.rows) > 0 && e.options.Inducing == 0 {
		// All the rows can tell a smaller rest than the sample's. Where the most inducing points leave one, pools do better.
		enough, worthwhile := func(r int) float64 { return float64(r) / float64(rows) / finalRestMargin }, worthwhileRest
		pools := rows > manyRows && c.canPool()
		if pools {
			worthwhile = min(worthwhile, mostDefaultInducing/float64(rows)/usualBudget.restMargin)
		}
		var r int
		if r, err = defaultInducing(ctx, e.data, c.prior, noise, c.order, worthwhile, enough); r > 0 || pools {
			found.rows = c.order.rows[:r]
		}
	}
	if len(found.rows) == 0 && found.summands == 0 {
		final = plain
	}
	common := solver.Common{
		Plain: plain.neighbourhood(), Final: final.neighbourhood(), Inducing: found.rows, Carried: int(found.summands),
		Metric: m.Metric(), Pooled: len(found.rows) == 0 && e.options.Neighbors <= 0 && c.canPool(),
	}
	if found.summands != 0 {
		common.Metric = metricAmong(m, ^found.summands)
	}
	return common, err
}

func (r stageSize) neighbourhood() solver.Neighbourhood {
	return solver.Neighbourhood{Neighbors: r.neighbours, BlockRows: r.block}
}

func (e *engine) Differentiate(ctx context.Context, c solver.Common, p solver.Piece, near, m *kernel.Model, noise *solver.Noise,
	beta []float64, grad *solver.Gradient,
) (t solver.Totals, err error) {
	o := &objective{engine: newEngine(p.Data, e.options), scale: 1, beta: beta, sample: p.Rows()}
	if o.plan, err = o.piecePlan(ctx, p, c.Plain, near, 0); err != nil {
		return t, err
	}
	found, err := o.differentiate(ctx, &system{data: p.Data, prior: wholePrior(m), noise: noise, plan: o.plan}, nil, grad)
	if err != nil {
		return t, err
	}
	if grad.Information != nil {
		err = o.inform(ctx, m, noise, grad.Information)
	}
	return solver.Totals{Gram: mat.DenseCopyOf(found.gram).RawMatrix().Data, LogDet: found.logDet, Cells: found.cells}, err
}

func (e *engine) Total(ctx context.Context, c solver.Common, p solver.Piece, m *kernel.Model, noise *solver.Noise) (t solver.Totals, err error) {
	s := &system{data: p.Data, prior: wholePrior(m), noise: noise}
	if s.global, err = e.commonInducing(ctx, c, m); err == nil {
		s.plan, err = newEngine(p.Data, e.options).piecePlan(ctx, p, c.Final, m, subset(c.Carried))
	}
	if err != nil {
		return t, err
	}
	if !p.First {
		s.plan = s.plan[1:] // a weight of zero would not silence its inducing columns
	}
	run := &pass{system: s, columns: p.Columns()}
	found := run.newTotals()
	if len(s.plan) > 0 {
		if found, err = run.run(ctx, new([]*batch), nil); err != nil {
			return t, err
		}
	}
	return solver.Totals{Gram: found.gram.RawMatrix().Data, LogDet: found.logDet, Cells: found.cells}, nil
}

var errMisfitPiece = message.Errorf("damaged-model", "the saved layout of the vecchia solver does not fit the rows")

func (e *engine) commonInducing(ctx context.Context, c solver.Common, m *kernel.Model) (*inducing, error) {
	if !distinctRows(c.Inducing, e.data.Rows()) || len(c.Inducing)*e.data.Q > maxCells {
		return nil, errMisfitPiece
	}
	return newInducing(ctx, e.data, carriedBy(m, subset(c.Carried)), c.Inducing)
}

// joined applies Woodbury's identity, once for all the pieces.
func (e *engine) joined(ctx context.Context, all solver.Totals) (*summary, error) {
	size, columns := int(math.Sqrt(float64(len(all.Gram)))), 1+len(e.data.H)
	if size < columns || size*size != len(all.Gram) {
		return nil, errMisfitPiece
	}
	return (&totals{gram: mat.NewDense(size, size, all.Gram), logDet: all.LogDet, cells: all.Cells}).summarise(ctx, columns)
}

func (e *engine) Join(ctx context.Context, all solver.Totals) (*mat.SymDense, float64, error) {
	s, err := e.joined(ctx, all)
	if err != nil {
		return nil, 0, err
	}
	return s.gram, s.logDet, nil
}

func (e *engine) Arrange(ctx context.Context, common solver.Common, d *solver.Data, m *kernel.Model, noise *solver.Noise) (_ []int32, _ solver.Rule, err error) {
	c := newConditional(d, m, noise)
	if c.global, err = e.commonInducing(ctx, common, m); err == nil {
		c.order, err = newEngine(d, e.options).order(ctx, m, subset(common.Carried), sameFrame)
	}
	if err != nil {
		return nil, solver.Rule{}, err
	}
	c.layout = solver.Layout{Neighbors: common.Final.Neighbors, Rule: defaultRule}
	if c.layout.Rule.BlockRows, c.layout.Rule.Carried = common.Final.BlockRows, common.Carried; common.Final.BlockRows > 0 {
		c.layout.Rule.NearPerNeighbor = 0
	}
	if e.options.Neighbors <= 0 {
		c.fitRule(ctx)
	}
	return c.order.rows, c.layout.Rule, ctx.Err()
}

func (e *engine) Restore(ctx context.Context, common solver.Common, d *solver.Data, m *kernel.Model, noise *solver.Noise,
	rule solver.Rule, all solver.Totals,
) (_ solver.Conditional, err error) {
	c, layout := newConditional(d, m, noise), &solver.Layout{Neighbors: common.Final.Neighbors, Order: arrays.Sequence[int32](d.Rows()), Rule: rule}
	if err = c.restore(ctx, newEngine(d, solver.Options{Layout: layout})); err != nil {
		return nil, err
	}
	if c.global, err = e.commonInducing(ctx, common, m); err != nil {
		return nil, err
	}
	_, err = c.summary.Get(func() (*summary, error) { return e.joined(ctx, all) })
	if size := 1 + len(d.H) + c.global.rank(); len(all.Gram) != size*size {
		err = cmp.Or(err, errMisfitPiece)
	}
	return c, err
}

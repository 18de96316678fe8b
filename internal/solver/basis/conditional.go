package basis

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
)

type conditional struct {
	*evaluated
	method  method
	options solver.Options
	data    *solver.Data
	inner   solver.Conditional // of the rest, with Φ after the trend's columns

	factored lazy.Value[*factored]
	gains    lazy.Value[[][]float64]
	ofData   lazy.Value[*predictor]
}

// factored is a core, with what queries need of it.
type factored struct {
	core
	logDet float64
	whiten *tall.Mixture // L⁻ᵀ
	α      [][]float64   // the coefficients of Φ that fit each of the data's columns
}

func (p *problem) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (_ solver.Conditional, err error) {
	e := p.latest.Load()
	if e == nil || e.model != m {
		e = &evaluated{division: p.divide(p.data.Sites, m)}
		if e.rank == 0 {
			return nil, errTooLarge
		}
		if e.Φ, err = e.columns(ctx, p.data.Sites, solver.All); err != nil {
			return nil, err
		}
		p.latest.Store(e)
	}
	c := &conditional{evaluated: e, method: p.method, options: p.options, data: p.data}
	if c.inner, err = p.restOn(c.wide()).Condition(ctx, e.rest, ridge); err != nil {
		return nil, err
	}
	// The whole can do whatever the other solver can.
	if _, ok := c.inner.(solver.Extender); ok {
		return (&extender{conditional: c}).whole(), nil
	}
	if _, ok := c.inner.(solver.Refiner); ok {
		return refiner{c}, nil
	}
	return c, nil
}

// wide returns the data as the other solver has it.
func (c *conditional) wide() *solver.Data {
	wide := *c.data
	wide.H = slices.Concat(wide.H, c.Φ)
	return &wide
}

func (c *conditional) factor(ctx context.Context) (*factored, error) {
	return c.factored.Get(func() (*factored, error) {
		gram, logDet, err := c.inner.Gram(ctx)
		if err != nil {
			return nil, err
		}
		f, first := &factored{}, 1+len(c.data.H)
		if err := f.factor(ctx, gram, nil, first, false); err != nil {
			return nil, err
		}
		inverse, err := f.unmixing(ctx, nil)
		if err != nil {
			return nil, err
		}
		f.whiten = tall.NewMixture(c.rank, c.rank, func(i, j int) float64 { return inverse[i][j] })
		f.logDet, f.α, f.t, f.s = logDet+f.l.LogDet(), slices.Clone(f.t[:first]), nil, nil
		return f, f.l.Solve(ctx, packed.BackwardStep, f.α)
	})
}

func (c *conditional) Gram(ctx context.Context) (*mat.SymDense, float64, error) {
	f, err := c.factor(ctx)
	if err != nil {
		return nil, 0, err
	}
	return f.reduced, f.logDet, nil
}

// isData reports whether columns are the data's own.
func (c *conditional) isData(columns [][]float64) bool {
	return columns == nil || slices.EqualFunc(columns, c.data.Columns(), func(a, b []float64) bool { return &a[0] == &b[0] })
}

// fit returns the coefficients (LLᵀ)⁻¹ΦᵀA₀ of each column.
func (c *conditional) fit(ctx context.Context, columns [][]float64) ([][]float64, error) {
	f, err := c.factor(ctx)
	switch {
	case err != nil:
		return nil, err
	case c.isData(columns):
		return f.α, nil
	case len(columns) == 0:
		return nil, nil
	}
	solved, err := c.inner.Solve(ctx, columns)
	if err != nil {
		return nil, err
	}
	products, err := tall.Cross(ctx, solved, c.Φ)
	if err != nil {
		return nil, err
	}
	α := slices.Collect(slices.Chunk(products.RawMatrix().Data, c.rank))
	return α, f.l.Solve(ctx, packed.BothSteps, α)
}

// combination returns the mixture whose columns are these coefficients, times scale.
func (c *conditional) combination(α [][]float64, scale float64) *tall.Mixture {
	return tall.NewMixture(c.rank, len(α), func(i, j int) float64 { return scale * α[j][i] })
}

// Solve is A₀ times what Φ's fit leaves of each column.
func (c *conditional) Solve(ctx context.Context, columns [][]float64) ([][]float64, error) {
	if len(columns) == 0 {
		return nil, nil
	}
	α, err := c.fit(ctx, columns)
	if err != nil {
		return nil, err
	}
	left := arrays.Map(columns, slices.Clone)
	if err := c.combination(α, -1).AddTo(ctx, left, c.Φ); err != nil {
		return nil, err
	}
	return c.inner.Solve(ctx, left)
}

// gain returns A₀ΦL⁻ᵀ.
func (c *conditional) gain(ctx context.Context) ([][]float64, error) {
	return c.gains.Get(func() ([][]float64, error) {
		whitened, err := c.whitened(ctx, c.Φ)
		if err != nil {
			return nil, err
		}
		return c.inner.Solve(ctx, whitened)
	})
}

// whitened returns x·L⁻ᵀ.
func (c *conditional) whitened(ctx context.Context, x [][]float64) ([][]float64, error) {
	f, err := c.factor(ctx)
	if err != nil {
		return nil, err
	}
	out := arrays.Zeros(c.rank, len(x[0]))
	return out, f.whiten.AddTo(ctx, out, x)
}

// An extender takes new rows at a cost that does not grow with the old ones, but for a copy at first.
type extender struct {
	*conditional
	// spare is set while Φ's arrays are this one's own, and nothing has been added behind them.
	spare atomic.Bool
}

// whole also refines, if the other solver does.
func (c *extender) whole() solver.Conditional {
	if _, ok := c.inner.(solver.Refiner); !ok {
		return c
	}
	return struct {
		refiner
		solver.Extender
	}{refiner{c.conditional}, c}
}

// Extend starts again if the new rows need other features, as under a new label.
func (c *extender) Extend(ctx context.Context, data *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	added := data.Sites.Slice(c.data.Rows(), data.Rows())
	if !c.survey.Covers(added) {
		if _, approximate := c.inner.(solver.Refiner); approximate {
			return nil, solver.ErrOutgrown
		}
		if c.method.check(data, c.model) != nil {
			return nil, errTooLarge
		}
		return c.method.newProblem(data, c.options).Condition(ctx, c.model, ridge)
	}
	more, err := c.columns(ctx, added, solver.All)
	if err != nil {
		return nil, err
	}
	grown := &evaluated{c.division, arrays.AppendEach(c.Φ, more, c.spare.Swap(false))}
	next := &extender{conditional: &conditional{evaluated: grown, method: c.method, options: c.options, data: data}}
	if next.inner, err = c.inner.(solver.Extender).Extend(ctx, next.wide(), ridge); err != nil {
		return nil, err
	}
	next.spare.Store(true)
	return next.whole(), nil
}

type refiner struct{ *conditional }

func (c refiner) Layout() *solver.Layout { return c.inner.(solver.Refiner).Layout() }

// Accuracy is the other solver's. The columns are exact, and only add to the posterior's spread.
func (c refiner) Accuracy(ctx context.Context) (solver.Accuracy, error) {
	if gauge, ok := c.inner.(solver.Gauge); ok {
		return gauge.Accuracy(ctx)
	}
	return solver.Accuracy{}, nil
}

// Refine has the other solver refine z = A₀(column − Φα), and moves α towards Φᵀz, where z is the answer.
func (c refiner) Refine(ctx context.Context, column []float64) (z []float64, residual float64, err error) {
	f, err := c.factor(ctx)
	if err != nil {
		return nil, 0, err
	}
	α, err := c.fit(ctx, [][]float64{column})
	if err != nil {
		return nil, 0, err
	}
	α = [][]float64{slices.Clone(α[0])}
	norm := math.Max(c.observedNorm(column), math.SmallestNonzeroFloat64)
	for range refinements {
		left := slices.Clone(column)
		if err := c.combination(α, -1).AddTo(ctx, [][]float64{left}, c.Φ); err != nil {
			return nil, 0, err
		}
		if z, residual, err = c.inner.(solver.Refiner).Refine(ctx, left); err != nil {
			return nil, 0, err
		}
		gap, missed := make([]float64, c.rank), make([]float64, len(column))
		for j, φ := range c.Φ {
			gap[j] = floats.Dot(φ, z) - α[0][j]
			floats.AddScaled(missed, gap[j], φ)
		}
		own, rest := c.observedNorm(missed)/norm, residual*c.observedNorm(left)/norm
		if residual = own + rest; own <= max(refinedTo, rest) {
			break
		}
		if err := f.l.Solve(ctx, packed.BothSteps, [][]float64{gap}); err != nil {
			return nil, 0, err
		}
		floats.Add(α[0], gap)
	}
	return z, residual, nil
}

func (c *conditional) observedNorm(column []float64) (norm float64) {
	for cell, v := range column {
		if arrays.Observed(c.data.Y[cell]) {
			norm += v * v
		}
	}
	return math.Sqrt(norm)
}

package gp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// weighting is a list of columns w, each of which stands for the error of wᵀy.
type weighting [][]float64

// Estimate returns the paper's estimate of each operator applied to f: the weighted sum k(x)ᵀz of
// the observations, as a random vector. Its mean is that of Apply, but its covariance is the
// propagated one, and it shares the sources of observations that were given as vectors.
func (p *Posterior) Estimate(ctx context.Context, ops ...covariance.Operator) (randvec.Vector, error) {
	q, err := p.operatorQuery(ops)
	if err != nil {
		return randvec.Vector{}, err
	}
	what := fmt.Sprintf("the weights of %d estimates", len(ops))
	if err := memory.Check(what, 24*float64(len(ops)*p.data.Q)*float64(len(p.data.Y)), p.opts.MaxMemory); err != nil {
		return randvec.Vector{}, err
	}
	f, moments, err := p.means(ctx, q)
	if err != nil {
		return randvec.Vector{}, err
	}
	weights, err := p.system.Weights(ctx, f)
	if err != nil {
		return randvec.Vector{}, err
	}
	return p.weightedSum(weights, moments.Mean), nil
}

// Z returns the coefficients z as a random vector, row by row, with zeros for missing cells. Its
// covariance is C_z. It takes memory for several n×n matrices, and is refused where that is lacking.
// It is exact whatever the solver, since what holds C_z can hold the dense factor.
func (p *Posterior) Z(ctx context.Context) (randvec.Vector, error) {
	cells := float64(len(p.data.Y))
	what := fmt.Sprintf("the covariance of %d coefficients", len(p.data.Y))
	if err := memory.Check(what, 48*cells*cells, p.opts.MaxMemory); err != nil {
		return randvec.Vector{}, err
	}
	exact := p
	if !p.solved.Solver.method().Exact {
		opts := p.opts
		opts.Solver = Dense
		var err error
		if exact, err = refit(ctx, p.set, opts, p.found, nil); err != nil {
			return randvec.Vector{}, err
		}
	}
	mean, _, err := exact.system.Coefficients(ctx)
	if err != nil {
		return randvec.Vector{}, err
	}
	weights, err := exact.system.CoefficientWeights(ctx)
	if err != nil {
		return randvec.Vector{}, err
	}
	floats.Scale(1/p.unit, mean)
	for _, w := range weights {
		floats.Scale(1/p.unit/p.unit, w)
	}
	return p.weightedSum(weights, mean), nil
}

// Coefficients returns z̄: the inputs of each row, then z_<y> for each output, NaN in missing cells.
// residual is the relative one of an iterative solution, and zero for an exact solver.
func (p *Posterior) Coefficients(ctx context.Context) (z table.Table, residual float64, err error) {
	mean, residual, err := p.system.Coefficients(ctx)
	if err != nil {
		return nil, 0, err
	}
	for _, name := range distinct(p.schema.inputNames(), []string{p.schema.Derivative}) {
		c, _ := p.set.Table.Column(name) // a dataset has all its columns
		z = append(z, c)
	}
	for o, name := range p.schema.Y {
		c := table.Column{Name: "z_" + name, Floats: nans(p.data.Rows())}
		for i := range c.Floats {
			if cell := i*p.data.Q + o; observed(p.data.Y[cell]) {
				c.Floats[i] = mean[cell] / p.unit
			}
		}
		z = append(z, c)
	}
	return withDistinctNames(z), residual, nil
}

// weightedSum returns the vector with the given mean whose randomness is that of wᵀy.
func (p *Posterior) weightedSum(weights weighting, mean []float64) randvec.Vector {
	sum := p.errors.Value(weights, mean, nil)
	if p.set.Vectors == nil {
		return sum
	}
	// The vectors' own errors enter N with their scale, and less their robust weight.
	loading, scales := mat.NewDense(len(weights), len(p.data.Y), slices.Concat(weights...)), p.found.Noise.ErrorScales()
	loading.Apply(func(_, cell int, w float64) float64 {
		if p.set.weight != nil {
			w /= math.Sqrt(p.set.weight[cell/p.data.Q])
		}
		return w * scales[cell%p.data.Q]
	}, loading)
	y := randvec.Stack(p.set.Vectors...)
	return sum.Add(y.Sub(randvec.Constant(y.Mean()...)).Map(loading))
}

// errorCov is the covariance of the noise that no vector of the user's accounts for.
func (p *Posterior) errorCov(a, b []weighting) *mat.Dense {
	noise := p.system.Noise
	if p.set.Vectors != nil {
		white := *p.rows
		white.Own, white.Full = nil, nil
		noise = p.jittered(p.found.Noise.For(&white))
	}
	return p.covInDataUnits(kriging.Form(context.Background(), slices.Concat(a...), noise, slices.Concat(b...)))
}

package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/randvec"
)

// Value returns f given the data at some places, stacked, with the latent covariance.
func (f *Fitted) Value(ctx context.Context, at Places) (randvec.Vector, error) {
	law, err := f.jointMeans(ctx, at)
	if err != nil {
		return randvec.Vector{}, err
	}
	var cov *mat.Dense
	if law.rows() == 1 {
		cov = mat.NewDense(f.data.Q, f.data.Q, law.Blocks[inference.Latent])
	} else if cov, err = law.average.Latent(ctx, law.query, law.query); err != nil {
		return randvec.Vector{}, err
	}
	return f.values.Value(law.query, law.Mean, f.covInDataUnits(cov, nil)), nil
}

// jointMeans refuses places whose joint covariance could not be held. A single place gets its variance too.
func (f *Fitted) jointMeans(ctx context.Context, at Places) (*Law, error) {
	if err := f.RequireFree("random vectors"); err != nil {
		return nil, err
	}
	rows := at.Sites.Len()
	cells := float64(rows * f.data.Q)
	if err := memory.Check(fmt.Sprintf("the joint covariance of %d query rows", rows), 24*cells*cells, f.spec.MaxMemory); err != nil {
		return nil, err
	}
	return f.marginals(ctx, Rows{Places: at}, rows == 1, false, false)
}

// TrendValue returns the coefficients that Trend reports, as a value of the same process as f.
func (f *Fitted) TrendValue(places func(from int) Places) randvec.Vector {
	coefficients, _ := f.Trend(places)
	if len(coefficients) == 0 {
		return randvec.Vector{}
	}
	deviation := f.values.Value(kriging.Query{}, make([]float64, len(coefficients)), f.covInDataUnits(mat.DenseCopyOf(f.trendCov()), nil))
	return deviation.Map(f.reportingMap(places)).Add(randvec.Constant(arrays.Map(coefficients, func(c Coefficient) float64 { return c.Estimate })...))
}

// latentCov takes a query with no sites for β.
func (f *Fitted) latentCov(a, b []kriging.Query) *mat.Dense {
	average, err := f.average(context.Background())
	if err != nil {
		return f.covInDataUnits(nil, err)
	}
	return f.covInDataUnits(average.Stacked(context.Background(), a, b))
}

// covInDataUnits scales a covariance in place. Those that are computed on demand have no context,
// and repeat factorisations that succeeded when their vectors were made, so they cannot fail.
func (f *Fitted) covInDataUnits(cov *mat.Dense, err error) *mat.Dense {
	if err != nil {
		panic(err)
	}
	for i := range cov.RawMatrix().Rows {
		floats.Scale(f.unit*f.unit, cov.RawRowView(i))
	}
	return cov
}

// weighting is a list of columns w, each of which stands for the error of wᵀy.
type weighting struct {
	columns [][]float64
	// times, unless it is nil, applies the columns' matrix, which is then symmetric, for less than a product costs.
	times func(ctx context.Context, columns [][]float64) ([][]float64, error)
}

// negligibleWeight is the share of the largest below which a weight is taken for zero. Weights die away exponentially,
// and products of smaller ones would be subnormal, which takes a hundred times as long.
const negligibleWeight = 1e-100

// solvedTogether columns keep a solver at full speed, and their copies small.
const solvedTogether = 384

func dropNegligible(columns [][]float64) {
	for _, column := range columns {
		floor := negligibleWeight * floats.Norm(column, math.Inf(1))
		for i, w := range column {
			if math.Abs(w) < floor {
				column[i] = 0
			}
		}
	}
}

// Estimate returns the paper's estimate k(x)ᵀz at some places, with the propagated covariance.
func (f *Fitted) Estimate(ctx context.Context, at Places) (randvec.Vector, error) {
	what := fmt.Sprintf("the weights of %d estimates", at.Sites.Len())
	if err := memory.Check(what, 24*float64(at.Sites.Len()*f.data.Q)*float64(len(f.data.Y)), f.spec.MaxMemory); err != nil {
		return randvec.Vector{}, err
	}
	law, err := f.AtBest().jointMeans(ctx, at)
	if err != nil {
		return randvec.Vector{}, err
	}
	weights, err := f.post.Weights(ctx, law.query)
	if err != nil {
		return randvec.Vector{}, err
	}
	return f.weightedSum(weighting{columns: weights}, law.Mean), nil
}

// Z returns the coefficients z, with the covariance C_z. It is exact whatever the solver, since what
// holds C_z can hold an exact factor.
func (f *Fitted) Z(ctx context.Context) (_ randvec.Vector, err error) {
	if err := f.RequireFree("coefficients z"); err != nil {
		return randvec.Vector{}, err
	}
	cells := float64(len(f.data.Y))
	if err := memory.Check(fmt.Sprintf("the covariance of %d coefficients", len(f.data.Y)), 48*cells*cells, f.spec.MaxMemory); err != nil {
		return randvec.Vector{}, err
	}
	exact := f
	if !f.Method().Exact {
		p := *f.problem
		p.spec.Solver = auto.Oracle().Name
		if exact, err = p.condition(ctx, auto.New(p.forSolvers()), nil, f.Learned, nil); err != nil {
			return randvec.Vector{}, err
		}
	}
	mean, _, err := exact.post.Coefficients(ctx)
	if err != nil {
		return randvec.Vector{}, err
	}
	floats.Scale(1/f.unit, mean)
	scaled := func(columns [][]float64, err error) ([][]float64, error) {
		for _, w := range columns {
			floats.Scale(1/f.unit/f.unit, w)
		}
		return columns, err
	}
	weights := weighting{times: func(ctx context.Context, columns [][]float64) ([][]float64, error) {
		return scaled(exact.post.CoefficientsOf(ctx, columns))
	}}
	if weights.columns, err = scaled(exact.post.CoefficientWeights(ctx)); err != nil {
		return randvec.Vector{}, err
	}
	return f.weightedSum(weights, mean), nil
}

// Coefficients returns z̄ by output, with NaN in missing cells, and the relative residual if it was found by iteration.
func (f *Fitted) Coefficients(ctx context.Context) (z [][]float64, residual float64, err error) {
	if err := f.RequireFree("coefficients z"); err != nil {
		return nil, 0, err
	}
	mean, residual, err := f.post.Coefficients(ctx)
	q := f.data.Q
	z = arrays.Zeros(q, f.data.Rows())
	for cell, v := range mean {
		if z[cell%q][cell/q] = v / f.unit; !arrays.Observed(f.data.Y[cell]) {
			z[cell%q][cell/q] = math.NaN()
		}
	}
	return z, residual, err
}

// weightedSum returns the vector with the given mean whose randomness is that of wᵀy.
func (f *Fitted) weightedSum(weights weighting, mean []float64) randvec.Vector {
	dropNegligible(weights.columns)
	sum := f.errors.Value(weights, mean, nil)
	if f.vectors == nil {
		return sum
	}
	// The vectors' own errors enter N with their scale, and less their weight.
	loading, scales := mat.NewDense(len(weights.columns), len(f.data.Y), slices.Concat(weights.columns...)), f.Learned.Noise.ErrorScales()
	loading.Apply(func(_, cell int, w float64) float64 {
		if f.rows.Weight != nil {
			w /= math.Sqrt(f.rows.Weight[cell/f.data.Q])
		}
		return w * scales[cell%f.data.Q]
	}, loading)
	y := randvec.Stack(f.vectors...)
	return sum.Add(y.Sub(randvec.Constant(y.Mean()...)).Map(loading))
}

// errorCov is the covariance of the noise that no vector of the user's accounts for.
func (f *Fitted) errorCov(a, b []weighting) *mat.Dense {
	noise := f.post.Noise
	if f.vectors != nil {
		white := *f.rows
		white.Own, white.Full = nil, nil
		noise = f.post.Jittered(f.Learned.Noise.For(&white))
	}
	columns := func(list []weighting) [][]float64 {
		return slices.Concat(arrays.Map(list, func(w weighting) [][]float64 { return w.columns })...)
	}
	if len(b) > 1 || b[0].times == nil {
		return f.covInDataUnits(kriging.Form(context.Background(), columns(a), noise, columns(b)))
	}
	left := columns(a)
	cov := make([]float64, 0, len(left)*len(f.data.Y))
	for some := range slices.Chunk(left, solvedTogether) {
		rows, err := b[0].times(context.Background(), arrays.Map(some, noise.Apply))
		if err != nil {
			return f.covInDataUnits(nil, err)
		}
		for _, row := range rows {
			cov = append(cov, row...)
		}
	}
	return f.covInDataUnits(mat.NewDense(len(left), len(f.data.Y), cov), nil)
}

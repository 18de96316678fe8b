package vecchia

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// In many dimensions every row tells a little of every place, which no neighbourhood can hold. So a query is also kriged
// from one combination of all rows, zᵀy. With B = K + Λ, its weights w become w + z·δ/zᵀBz, where δ = kᵀz − wᵀBz.
// If Bz is the data less their trend, the mean is then exact, and otherwise the neighbours need krige only the difference.
// The variances stay those of w, which are upper bounds: z follows the data, so it gains far more than it could claim.

// corrected is a conditional with such a z.
type corrected struct {
	*conditional
	z     []float64
	image lazy.Value[[]float64] // Bz
}

// Corrected finds z by conjugate gradients.
func (c *conditional) Corrected(ctx context.Context, steps int, share float64) (solver.Conditional, error) {
	detrended, err := c.detrended(ctx)
	if err != nil {
		return nil, err
	}
	z, err := c.conjugateGradients(ctx, detrended, steps, func(_ []float64, energy float64) bool { return errorLeft(energy) <= share })
	if err != nil {
		return nil, err
	}
	return c.correctedBy(z)
}

// detrended returns y − Hβ, with zeros in the missing cells.
func (c *conditional) detrended(ctx context.Context) ([]float64, error) {
	gram, logDet, err := c.Gram(ctx)
	if err != nil {
		return nil, err
	}
	beta, _ := solver.Profile(gram, logDet, 0)
	out := slices.Clone(c.data.Y)
	for j, column := range c.data.H {
		floats.AddScaled(out, -beta[j], column)
	}
	return c.masked(out), nil
}

// correctedBy leaves c as it is if z is nil or zero.
func (c *conditional) correctedBy(z []float64) (solver.Conditional, error) {
	switch size := simd.Dot(z, z); {
	case size == 0:
		return c, nil
	case len(z) != len(c.data.Y) || !arith.Finite(size) || !slices.Equal(z, c.masked(z)):
		return nil, errDamagedLayout
	}
	return &corrected{conditional: c, z: z}, nil
}

func (c *corrected) Layout() *solver.Layout {
	layout := c.conditional.Layout()
	layout.Correction = c.z
	return layout
}

func (c *corrected) getImage(ctx context.Context) ([]float64, error) {
	return c.image.Get(func() ([]float64, error) { return c.multiply(ctx, c.z) })
}

// against returns K·z at some sites, for a part of the prior.
func (c *corrected) against(ctx context.Context, part *prior, sites *kernel.Sites) ([]float64, error) {
	z, rows, q, length := c.z, allCells(c.data.Sites, c.data.Q), c.data.Q, c.productCols()
	out := make([]float64, sites.Len()*q)
	return out, parallel.Chunks(ctx, sites.Len(), productRows, func(_, lo, hi int) error {
		var block *mat.Dense
		at, ws := allCells(sites.Slice(lo, hi), q), new(workspace)
		for j := 0; j < len(z) && ctx.Err() == nil; j += length {
			block = part.matrix(block, at, rows.slice(j, min(j+length, len(z))), ws)
			for i, row := range rowsOf(block) {
				out[lo*q+i] += simd.Dot(row, z[j:][:len(row)])
			}
		}
		return ctx.Err()
	})
}

// shares returns zᵀc/zᵀBz for each column c.
func (c *corrected) shares(columns [][]float64, image []float64) []float64 {
	energy := simd.Dot(c.z, image)
	return arrays.Map(columns, func(column []float64) float64 { return simd.Dot(c.z, c.masked(column)) / energy })
}

// correctedPredictor kriges Bz as a last column.
type correctedPredictor struct {
	*corrected
	local  solver.Predictor
	shares []float64
}

func (c *corrected) Predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	if columns == nil {
		columns = c.data.Columns()
	}
	image, err := c.getImage(ctx)
	if err != nil {
		return nil, err
	}
	local, err := c.conditional.Predictor(ctx, append(slices.Clip(columns), image), metrics)
	return correctedPredictor{c, local, c.shares(columns, image)}, err
}

func (p correctedPredictor) Predict(ctx context.Context, query solver.Query) (*solver.Moments, error) {
	out, err := p.local.Predict(ctx, query)
	if err != nil {
		return nil, err
	}
	missed, err := p.against(ctx, newPrior(query.Summands(p.model), p.data.Q), query.Sites)
	floats.Sub(missed, out.Means[len(p.shares)])
	for j, share := range p.shares {
		floats.AddScaled(out.Means[j], share, missed)
	}
	out.Means = out.Means[:len(p.shares)]
	return out, err
}

func (c *corrected) Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error) {
	image, err := c.getImage(ctx)
	if err != nil {
		return nil, err
	}
	weights, err := c.conditional.Weights(ctx, at)
	if err != nil {
		return nil, err
	}
	whole, err := c.against(ctx, c.prior, at)
	energy := simd.Dot(c.z, image)
	for i, w := range weights {
		simd.Axpy(w, (whole[i]-simd.Dot(w, image))/energy, c.z)
	}
	return weights, err
}

// Extend gives the new rows no part in z. Their neighbours krige what they add.
func (c *corrected) Extend(ctx context.Context, d *solver.Data, ridge *solver.Noise) (solver.Conditional, error) {
	grown, err := c.conditional.Extend(ctx, d, ridge)
	if err != nil {
		return nil, err
	}
	next := &corrected{conditional: grown.(*conditional), z: slices.Concat(c.z, make([]float64, len(d.Y)-len(c.z)))}
	if image, known := c.image.Known(); known {
		more, err := c.against(ctx, c.prior, d.Sites.Slice(c.data.Rows(), d.Rows()))
		if err != nil {
			return nil, err
		}
		next.image.Offer(func() ([]float64, error) { return next.masked(slices.Concat(image, more)), nil })
	}
	return next, nil
}

// errorLeft is the share of the neighbours' error that stays, where the residual of z has this share of the data's rᵀA·r.
func errorLeft(energy float64) float64 { return min(residualMargin*math.Sqrt(energy), 1) }

// Accuracy is that of the neighbours, for the part of the data that z leaves to them.
func (c *corrected) Accuracy(ctx context.Context) (solver.Accuracy, error) {
	a, err := c.conditional.Accuracy(ctx)
	if err != nil {
		return a, err
	}
	image, err := c.getImage(ctx)
	if err != nil {
		return a, err
	}
	detrended, err := c.detrended(ctx)
	if err != nil {
		return a, err
	}
	residual := floats.AddScaledTo(make([]float64, len(image)), detrended, -c.shares([][]float64{detrended}, image)[0], image)
	s, err := c.summarise(ctx, [][]float64{detrended, residual})
	if err == nil {
		a.Mean *= errorLeft(s.gram.At(1, 1) / s.gram.At(0, 0))
	}
	return a, err
}

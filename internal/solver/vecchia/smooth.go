package vecchia

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// mostInducing bounds the default, for time and memory. It is zero where none would help.
func mostInducing(d *solver.Data) int {
	if most := affordableInducing(d); most >= fewestInducing && d.Rows() >= rowsPerInducing*most {
		return most
	}
	return 0
}

// isMap reports whether blocks and pools serve so well that inducing points need do less.
func isMap(d *solver.Data, o *ordering) bool { return d.Q == 1 && o.points.Dims <= 2 }

// usefulInducing is mostInducing, or fewer on a map.
func usefulInducing(d *solver.Data, o *ordering) int {
	if isMap(d, o) {
		return min(mostInducing(d), d.Rows()/mapRowsPerInducing)
	}
	return mostInducing(d)
}

// mostCarrying is mostInducing for some of the summands, which pay among fewer rows too.
func mostCarrying(d *solver.Data) int { return min(affordableInducing(d), d.Rows()/rowsPerInducing) }

func affordableInducing(d *solver.Data) int {
	return min(mostDefaultInducing, mostBasisEntries/len(d.Y)) / d.Q
}

// defaultInducing returns how many of the first rows should be inducing points: the least power of
// two, r, at which the variance of the rest is below enough(r) times that of the noise. It is zero unless the most
// leave less than worthwhile, or in many dimensions than a larger share.
//
// They pay where f is so smooth beside the noise that more rows inform a place than a neighbourhood
// holds. Then few of them leave a rest far below the noise, which is the test.
func defaultInducing(ctx context.Context, d *solver.Data, k *prior, noise *solver.Noise, o *ordering, worthwhile float64, enough func(r int) float64) (int, error) {
	if o.intrinsicDimension() > veryManyDimensions {
		worthwhile = worthwhileRestVeryManyDimensions
	}
	return inducingUpTo(ctx, usefulInducing(d, o), d, k, noise, o, worthwhile, enough)
}

func inducingUpTo(ctx context.Context, most int, d *solver.Data, k *prior, noise *solver.Noise, o *ordering, worthwhile float64, enough func(r int) float64) (int, error) {
	n, q := d.Rows(), d.Q
	g, err := newInducing(ctx, d, k, o.rows[:most])
	if g == nil || err != nil {
		return 0, err
	}
	rows := make([]int32, restProbes)
	for i := range rows {
		rows[i] = o.rows[most+i*(n-most)/restProbes]
	}
	at, variances := observedCells(d, rows), make([]float64, restProbes*q*q)
	k.AddVariances(variances, at.Sites, new(kernel.Workspace))
	v := g.basis(nil, k, at.cells, new(workspace))
	restToNoise := func(r int) (mean float64) {
		for i, site := range at.Site {
			diagonal, vi := int(at.Output[i])*(q+1), v.RawRowView(i)[:r*q]
			rest := variances[int(site)*q*q+diagonal] - simd.Dot(vi, vi)
			mean += math.Abs(rest) / noise.Row(int(rows[site]))[diagonal] / float64(at.len())
		}
		return mean
	}
	if o.intrinsicDimension() > manyDimensions {
		worthwhile = max(worthwhile, worthwhileRestManyDimensions)
	}
	if !(restToNoise(most) < worthwhile) {
		return 0, nil
	}
	r := fewestInducing
	for r < most && restToNoise(r) > enough(r) {
		r *= 2
	}
	return min(r, most), nil
}

// looksNoisy reports whether, in some output, rows differ from their nearest neighbours nearly as
// much as from the nearest of the first few dozen rows, which are far away.
func looksNoisy(d *solver.Data, o *ordering) bool {
	n, coarse := d.Rows(), nearby.NewTree(o.points.Prefix(noisyFarRows))
	near, far := make([]float64, d.Q), make([]float64, d.Q)
	var s nearby.Searcher
	for i := range noisyProbes {
		rank := int32(noisyFarRows + i*(n-noisyFarRows)/noisyProbes)
		others, _ := nearest(&s, nil, o.tree(0), o.points.At(rank), 2)
		others = slices.DeleteFunc(others, func(other int32) bool { return other == rank })[:1]
		others, _ = nearest(&s, others, coarse, o.points.At(rank), 1)
		for output := range d.Q {
			y := func(rank int32) float64 { return d.Y[int(o.rows[rank])*d.Q+output] }
			if a, b := y(rank)-y(others[0]), y(rank)-y(others[1]); !math.IsNaN(a + b) {
				near[output] += a * a
				far[output] += b * b
			}
		}
	}
	for output, sum := range near {
		if sum > noisyShare*far[output] {
			return true
		}
	}
	return false
}

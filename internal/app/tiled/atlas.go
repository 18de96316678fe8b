package tiled

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/cuts"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// An atlas says which tile owns a row, and which others hold it in their halos.
//
// Keys are uniform from 0 to 1, so the ball around a row that holds k rows of lower key holds k ÷ key in all. A row goes to
// the tiles that such a ball touches: a halo has every row at first, and then ever fewer, out to the other end of the data.
type atlas struct {
	Metric  [][]float64
	Tiles   cuts.Tree
	Density cuts.Density
	// Share is the sample's, of all rows. Keys up to Everywhere go to every tile.
	Share, Everywhere float64
	// Dense and Coarse count the rows in a ball: of all, and of those with lower keys.
	Dense, Coarse float64
	// Finest is the spacing where the rows are densest.
	Finest float64
}

// spacing is in proportion to the distance between a row and those of lower key.
func (a *atlas) spacing(point []float64, key float64) float64 {
	return a.Density.Radius(point, spacingRows/key*a.Share)
}

// turn is a row's place in the one order of all rows, from -1 to 1. Those that every tile holds come first. The others go by
// their spacing, as in a max-min order, so that sparse ground is not left until a cluster is done.
func (a *atlas) turn(point []float64, key float64) float64 {
	if key <= a.Everywhere {
		return key - 1
	}
	if spacing := a.spacing(point, key); spacing > a.Finest && a.Finest > 0 {
		return min(key, math.Pow(a.Finest/spacing, a.Density.Dimension))
	}
	return key
}

// tilesOf appends the owner of a row, and then the other tiles that hold it. gaps is as for Tree.Touched.
func (a *atlas) tilesOf(tiles []int, point []float64, key float64, gaps []float64) []int {
	radius := math.Inf(1)
	if key > a.Everywhere {
		radius = a.Density.Radius(point, max(a.Dense, a.Coarse/key)*a.Share)
	}
	return a.Tiles.Touched(tiles, point, radius, gaps)
}

// An evenSample is the usable rows whose keys are below its share, in their order.
type evenSample struct {
	sites *kernel.Sites // embedded
	keys  []float64
	// usable is the part of the sample that these rows are.
	share, usable float64
}

// rows estimates the count of all.
func (s evenSample) rows() float64 { return float64(len(s.keys)) / s.share }

// chart cuts tiles of about so many rows each. wanted is the dense halo that the model could use, which may be more than it gets.
func (h *head) chart(ctx context.Context, s evenSample, c solver.Common, rows, tileRows int) (a *atlas, wanted float64, err error) {
	points := placed(s.sites, c.Metric)
	a = &atlas{Metric: c.Metric, Density: cuts.NewDensity(points), Share: s.share, Coarse: coarseHalo}
	a.Tiles, _ = cuts.New(points, (rows+tileRows-1)/tileRows)
	a.Everywhere = s.keys[min(max(commonRows, c.Plain.Neighbors+1, c.Final.Neighbors+1), len(s.keys))-1]
	var spacings []float64
	for point := range slices.Chunk(a.Density.Centres.X, points.Dims) {
		if spacing := a.spacing(point, 1); spacing > 0 {
			spacings = append(spacings, spacing)
		}
	}
	if slices.Sort(spacings); spacings != nil {
		a.Finest = spacings[int(finestShare*float64(len(spacings)))]
	}
	if wanted, err = h.denseHalo(ctx, s, c, points, a.Density.Dimension); err != nil {
		return nil, 0, err
	}
	for a.Dense = wanted; a.held(s, points) > float64(mostHeld*tileRows+spareHeld); a.Coarse = min(a.Coarse, a.Dense) {
		if a.Dense /= 2; a.Dense < thinnestHalo {
			return nil, 0, message.Errorf(message.PastLimit, "the rows spread over about %.0f dimensions of the kernel, so that nearly all of them lie near "+
				"the border of a tile; give fewer inputs in {Columns.X}, and make the others {Columns.Covariates}, or take larger tiles", a.Density.Dimension)
		}
	}
	return a, wanted, nil
}

// held estimates the rows of a tile with its halo, on average. The sample's rows stand for rows of every key.
func (a *atlas) held(s evenSample, points nearby.Points) float64 {
	var tiles []int
	copies, gaps := 0, make([]float64, points.Dims)
	for i, key := range s.keys {
		tiles = a.tilesOf(tiles[:0], points.At(int32(i)), key/s.share, gaps)
		copies += len(tiles)
	}
	return float64(copies) / s.share / float64(a.Tiles.Cells())
}

// nearProbes returns, for each of the first few points, itself and then those nearest to it.
func nearProbes(points nearby.Points, count int) (near [][]int32) {
	tree := nearby.NewTree(points)
	for probe := range int32(min(haloProbes, points.Len())) {
		q := nearby.Query{Point: points.At(probe), K: min(count+1, points.Len()), Below: int32(points.Len()), Sorted: true}
		found, _ := new(nearby.Searcher).Nearest(nil, tree, q)
		near = append(near, found)
	}
	return near
}

// denseHalo counts the rows around a place that bear on f there. The sample is far too thin to krige from, so around
// each probe it is drawn together, until each of its rows lies where a pool of so many real ones would.
func (h *head) denseHalo(ctx context.Context, s evenSample, c solver.Common, points nearby.Points, dimension float64) (float64, error) {
	if !c.Pooled || points.Len() <= haloPools {
		return leastHalo, nil
	}
	near, last := nearProbes(points, haloPools), math.Inf(1)
	pool := 1.0
	for ; pool*haloPools < s.rows(); pool *= 2 {
		scale, logVariance := math.Pow(pool*s.share, 1/dimension), 0.0
		for _, rows := range near {
			sites := s.sites.Select(rows)
			for _, x := range sites.X {
				for i := range x {
					x[i] = x[0] + scale*(x[i]-x[0])
				}
			}
			variance, err := h.PooledVariance(ctx, sites, pool)
			if err != nil && !errors.Is(err, solver.ErrSingular) {
				return 0, err
			}
			logVariance += math.Log(variance) / float64(len(near))
		}
		// Where only rounding error is left, the logarithm is not finite.
		if !(logVariance < last+math.Log(haloGain)) || math.IsInf(logVariance, -1) {
			break
		}
		last = logVariance
	}
	return max(haloMargin*haloPools*pool/2, leastHalo), nil
}

// outgrown reports whether the parameters have moved so far that other rows should be together.
func (h *head) outgrown(ctx context.Context, s evenSample, c solver.Common, a *atlas, wanted float64) (bool, error) {
	points := placed(s.sites, c.Metric)
	now, before, kept, all := nearProbes(points, nearRows), nearProbes(placed(s.sites, a.Metric), 2*nearRows), 0, 0
	for probe, rows := range now {
		kept += len(arrays.Where(len(rows), func(i int) bool { return slices.Contains(before[probe], rows[i]) }))
		all += len(rows)
	}
	dense, err := h.denseHalo(ctx, s, c, points, a.Density.Dimension)
	return float64(kept) < keptNear*float64(all) || a.Tiles.Cells() > 1 && dense > haloGrowth*wanted, err
}

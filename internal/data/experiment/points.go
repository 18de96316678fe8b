package experiment

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/box"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/numeric/lattice"
	"github.com/gpfit/gpfit/table"
)

// everyPoint lists those of a cube that has no continuum.
func (s *search) everyPoint(count int) [][]float64 {
	points := arrays.Zeros(count, len(s.cube))
	for i, x := range points {
		for j, side := range slices.Backward(s.cube) {
			x[j], i = (float64(i%int(side.Cells))+0.5)/side.Cells, i/int(side.Cells)
		}
	}
	return points
}

// lattice returns points over which a mean stands for the cube's. Their count is a power of two.
func (s *search) lattice(count int) [][]float64 {
	points := arrays.Zeros(count, len(s.cube))
	for j, side := range lattice.New(count, len(s.cube)).Shifted(s.rng) {
		for i, u := range side {
			points[i][j] = u
		}
	}
	return points
}

// spread returns a Latin hypercube.
func (s *search) spread(count int) [][]float64 {
	points := arrays.Zeros(count, len(s.cube))
	for j := range s.cube {
		for i, k := range s.rng.Perm(count) {
			points[i][j] = (float64(k) + s.rng.Float64()) / float64(count)
		}
	}
	return arrays.Map(points, s.cube.Snap)
}

// around returns points at all distances from the leaders, and most near the first. Late in a search, improvement
// is expected only in places too small for even points to hit.
func (s *search) around(leaders [][]float64) (points [][]float64) {
	for i := 0; len(leaders) > 0 && i < nearPoints; i++ {
		x := slices.Clone(leaders[int(math.Pow(s.rng.Float64(), 3)*float64(len(leaders)))])
		sd := s.finest * math.Pow(widestNear/s.finest, s.rng.Float64())
		for j, side := range s.cube {
			if side.Sloped() {
				x[j] += sd * s.rng.NormFloat64()
			} else if s.rng.Float64() < sd {
				x[j] = s.rng.Float64()
			}
		}
		points = append(points, s.cube.Snap(x))
	}
	return points
}

// basis returns the region, or else the incumbents, which it also gives as points. Those are the model's rows in the
// box. If it has none there, as when an input is held at a new value, all its rows are moved into the box.
func (s *search) basis(ctx context.Context, points [][]float64, complete bool) (b model.Basis, leaders [][]float64, err error) {
	if s.Explores() {
		if !complete || len(points) > regionRows {
			points = s.lattice(regionRows)
		}
		b.Rows, err = s.read(points)
		return b, nil, err
	}
	rows, values := s.measured()
	fractions, outside := make([][]float64, len(s.box)), make([]bool, s.Data.Rows())
	settings := s.Schema.Settings(s.Data, s.rows(nil).Names())
	for j, side := range s.box {
		if fractions[j] = make([]float64, len(outside)); slices.Contains(settings, side.Values.Name) {
			s.locate(side, fractions[j], outside)
		}
	}
	inside := arrays.Where(len(rows), func(k int) bool { return !outside[rows[k]] })
	if b.Measured = len(inside) > 0; b.Measured {
		rows, values = arrays.Gather(rows, inside), arrays.Gather(values, inside)
	}
	points = arrays.Map(shortlist(values, mostContenders), func(k int) []float64 {
		return s.cube.Snap(arrays.Map(fractions, func(side []float64) float64 { return side[rows[k]] }))
	})
	if b.Rows, err = s.read(points); err != nil {
		return b, nil, err
	}
	if b.Measured {
		s.remember(b.Rows)
	}
	best, err := s.leaders(ctx, b.Rows)
	b.Rows = s.selected(b.Rows, best...)
	return b, arrays.Gather(points, best), err
}

// locate sets the fraction of a side that is nearest to each of the model's rows, and marks those that it lacks.
func (s *search) locate(side box.Side, fractions []float64, outside []bool) {
	name := side.Values.Name
	if v, ok := s.Schema.Interval(name); ok {
		name = v.From
	}
	axis := schema.NewAxis(side.Values, table.Day)
	column, _ := s.Data.Column(name) // it is a setting
	values, _ := axis.Coordinates(column)
	own, _ := axis.Coordinates(side.Values)
	for i, v := range values {
		if side.Range {
			fractions[i] = (v - own[0]) / (own[1] - own[0])
			outside[i] = outside[i] || v < own[0] || v > own[1]
			continue
		}
		nearest := 0
		for k, listed := range own {
			if math.Abs(listed-v) < math.Abs(own[nearest]-v) {
				nearest = k
			}
		}
		fractions[i], outside[i] = (float64(nearest)+0.5)/float64(len(own)), outside[i] || own[nearest] != v
	}
}

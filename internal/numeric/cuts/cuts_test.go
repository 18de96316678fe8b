package cuts

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// skewed has nine tenths of its points in a hundredth of the unit square.
func skewed(n int) nearby.Points {
	rng, p := rand.New(rand.NewPCG(1, 2)), nearby.Points{Dims: 2}
	for range n {
		side := 0.1
		if rng.IntN(10) == 0 {
			side = 1
		}
		p.X = append(p.X, side*rng.Float64(), side*rng.Float64())
	}
	return p
}

func TestCellsHoldEqualShares(t *testing.T) {
	points := skewed(7000)
	tree, cells := New(points, 7)
	if tree.Cells() != 7 || !tree.Valid(2) || tree.Valid(1) {
		t.Fatalf("the tree is %v", tree)
	}
	for cell, members := range cells {
		if len(members) != 1000 || slices.ContainsFunc(members, func(i int32) bool { return tree.Find(points.At(i)) != cell }) {
			t.Errorf("cell %d has %d points, or some that it is not found by", cell, len(members))
		}
	}
	if (Tree{{Below: 0, Above: ^1}}).Valid(1) {
		t.Error("a loop is valid")
	}
}

func TestPointsAtOnePlaceStayTogether(t *testing.T) {
	tree, cells := New(nearby.Points{Dims: 1, X: []float64{1, 1, 1, 1, 1, math.Nextafter(1, 2)}}, 4)
	if len(cells) != 2 || len(cells[0]) != 5 || tree.Find([]float64{1}) != 0 {
		t.Errorf("the cells are %v", cells)
	}
}

func TestTouchedCellsAreThoseInTheBall(t *testing.T) {
	// Four quadrants about the origin.
	tree, gaps := Tree{{0, 0, 1, 2}, {1, 0, ^0, ^1}, {1, 0, ^2, ^3}}, make([]float64, 2)
	for radius, want := range map[float64][]int{2.9: {3}, 3.1: {3, 1}, 4.9: {3, 2, 1}, 5.1: {3, 2, 1, 0}, math.Inf(1): {3, 2, 1, 0}} {
		if got := tree.Touched(nil, []float64{3, 4}, radius, gaps); !slices.Equal(got, want) {
			t.Errorf("within %g: %v, not %v", radius, got, want)
		}
	}
}

func TestRadiusHoldsTheCount(t *testing.T) {
	const n = 8000
	d := NewDensity(skewed(n))
	for _, c := range []struct{ x, density, count float64 }{{0.05, 90.1 * n, 0.01}, {0.05, 90.1 * n, 500}, {0.6, 0.1 * n, 1}, {0.6, 0.1 * n, 60}} {
		if got, want := d.Radius([]float64{c.x, c.x}, c.count), math.Sqrt(c.count/c.density/math.Pi); got < want/1.5 || got > want*1.5 {
			t.Errorf("%+v: %g, not %g", c, got, want)
		}
	}
	far := []float64{9, 9}
	if got := d.Radius(far, 1); got < 0.9*floats.Distance(far, []float64{1, 1}, 2) || !math.IsInf(d.Radius(far, n), 1) {
		t.Errorf("a stray point reaches %g", got)
	}
}

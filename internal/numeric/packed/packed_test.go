package packed

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

// The arithmetic is compared with gonum's in package linalg. These tests are about reused memory,
// on the covariance min(i,j)+1 of a random walk, whose factor is all ones: L⁻¹ takes differences.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fillWith(value func(i, j int) float64) func(Block) {
	return func(b Block) {
		for r := range b.Rows {
			for c := range b.Cols {
				b.Row(r)[c] = value(b.I+r, b.J+c)
			}
		}
	}
}

func spoil(store []float64) {
	store = store[:cap(store)]
	for i := range store {
		store[i] = math.NaN()
	}
}

func factorWalk(t *testing.T, l *Lower, n int) {
	fill := fillWith(func(i, j int) float64 {
		if j > i {
			return math.NaN()
		}
		return float64(j + 1)
	})
	spoil(l.store)
	l.Reset(n)
	must(t, l.Fill(t.Context(), func(_ int, b Block) { fill(b) }))
	must(t, l.Factor(t.Context(), 1e-12))
}

// walkPrecision is the inverse of the covariance, for j ≥ i.
func walkPrecision(i, j, n int) float64 {
	switch {
	case j == i+1:
		return -1
	case j > i:
		return 0
	case i == n-1:
		return 1
	}
	return 2
}

func TestInverseInSpoiledMemory(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		var l Lower
		var u Matrix
		for _, n := range []int{777, 515, 70, 9, 1} {
			factorWalk(t, &l, n)
			spoil(u.store)
			must(t, l.InvertTo(t.Context(), &u))
			seen := make([]int, n*n)
			must(t, Gram(&u).Visit(t.Context(), func(_, _ int, b Block) {
				for r := range b.Rows {
					for c, got := range b.Row(r) {
						if i, j := b.I+r, b.J+c; j >= i && got == -walkPrecision(i, j, n) {
							seen[i*n+j]++
						}
					}
				}
			}))
			for i := range n {
				if row := seen[i*n+i : (i+1)*n]; slices.Min(row) != 1 || slices.Max(row) != 1 {
					t.Fatalf("n = %d: row %d of the inverse is wrong, or did not come exactly once", n, i)
				}
			}
		}
	})
}

func TestPanelInSpoiledMemory(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		var l Lower
		var m Matrix
		for _, n := range []int{530, 301, 13} {
			const rows, size = 35, 5
			zeros, rng := n/3, rand.New(rand.NewPCG(1, 1))
			x := make([][]float64, rows)
			for i := range x {
				x[i] = make([]float64, n)
				for j := zeros; j < n; j++ {
					x[i][j] = float64(rng.IntN(100))
				}
			}
			factorWalk(t, &l, n)
			spoil(m.store)
			m.Reset(rows, n)
			m.Fill(fillWith(func(i, j int) float64 { return x[i][j] }))
			must(t, l.Forward(t.Context(), &m, zeros))
			must(t, l.Backward(t.Context(), &m))
			visited := 0
			m.Rows(size, func(b Block) {
				for r := range b.Rows {
					// The covariance times a vector is two running sums, in opposite directions.
					back := slices.Clone(b.Row(r))
					slices.Reverse(back)
					slices.Reverse(floats.CumSum(back, back))
					if visited++; !slices.Equal(floats.CumSum(back, back), x[b.I+r]) {
						t.Fatalf("n = %d: row %d is wrong", n, b.I+r)
					}
				}
			})
			if visited != rows {
				t.Errorf("%d rows were visited, want %d", visited, rows)
			}
		}
	})
}

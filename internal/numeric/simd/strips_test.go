package simd_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

const side = simd.Strip

// strips is a matrix whose strips each lie between guards.
type strips [][]float64

func randomStrips(t testing.TB, rng *rand.Rand, count, cols int) strips {
	s := make(strips, count)
	for i := range s {
		s[i] = uniform(t, rng, cols*side, -1, 1)
	}
	return s
}

// from returns a copy of the columns from col on.
func (s strips) from(col int) *mat.Dense {
	m := mat.NewDense(len(s)*side, len(s[0])/side-col, nil)
	m.Apply(func(i, j int, _ float64) float64 { return s[i/side][(col+j)*side+i%side] }, m)
	return m
}

func times(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}

// eachHeight runs test for every way to split strips into register tiles, on every path.
func eachHeight(t *testing.T, test func(t *testing.T, rng *rand.Rand, count int) (got, want mat.Matrix)) {
	simdtest.EachPath(t, func(t *testing.T) {
		for count := 1; count <= 9; count++ {
			if got, want := test(t, rand.New(rand.NewPCG(4, uint64(count))), count); !mat.EqualApprox(got, want, 1e-13) {
				t.Errorf("wrong with %d strips", count)
			}
		}
	})
}

func TestTileSub(t *testing.T) {
	for _, depth := range []int{8, 16, 24, 32, 40, 256} {
		eachHeight(t, func(t *testing.T, rng *rand.Rand, count int) (mat.Matrix, mat.Matrix) {
			c, a, b := randomStrips(t, rng, count, 3+side), randomStrips(t, rng, count, 5+depth), randomStrips(t, rng, 1, depth)
			want := c.from(0)
			tile := want.Slice(0, count*side, 3, 3+side).(*mat.Dense)
			tile.Sub(tile, times(a.from(5), b.from(0).T()))
			simd.TileSub(c, 3, a, 5, b[0], b[0][:count%2])
			return c.from(0), want
		})
	}
}

func TestTileSolves(t *testing.T) {
	for _, backward := range []bool{false, true} {
		eachHeight(t, func(t *testing.T, rng *rand.Rand, count int) (mat.Matrix, mat.Matrix) {
			c, tile, recip := randomStrips(t, rng, count, 2+side), randomStrips(t, rng, 1, side), uniform(t, rng, side, 0.3, 0.5)
			want, l := c.from(2), mat.NewTriDense(side, mat.Lower, tile.from(0).RawMatrix().Data)
			for i, r := range recip {
				l.SetTri(i, i, 1/r)
			}
			if backward {
				simd.TileBackward(c, 2, tile[0], recip)
				return times(c.from(2), l), want
			}
			simd.TileForward(c, 2, tile[0], recip)
			return times(c.from(2), l.T()), want
		})
	}
}

func TestProductsWithOneVector(t *testing.T) {
	for cols := 1; cols < 12; cols += 5 {
		eachHeight(t, func(t *testing.T, rng *rand.Rand, count int) (mat.Matrix, mat.Matrix) {
			a, x, y := randomStrips(t, rng, count, 2+cols), uniform(t, rng, cols, -1, 1), uniform(t, rng, count*side, -1, 1)
			want := mat.NewDense(len(y), 1, slices.Clone(y))
			want.Sub(want, times(a.from(2), mat.NewVecDense(cols, x)))
			simd.StripsSubVec(y, a, 2, x)
			return mat.NewVecDense(len(y), y), want
		})
		eachHeight(t, func(t *testing.T, rng *rand.Rand, count int) (mat.Matrix, mat.Matrix) {
			a, x, sum := randomStrips(t, rng, count, 2+cols), uniform(t, rng, count*side, -1, 1), randomStrips(t, rng, 1, cols)
			ones := mat.NewDense(1, side, slices.Repeat([]float64{1}, side))
			want := times(ones, sum.from(0))
			want.Add(want, times(mat.NewDense(1, len(x), x), a.from(2)))
			simd.StripsAddScaled(sum[0], a, 2, x)
			return times(ones, sum.from(0)), want
		})
	}
}

func TestTranspose(t *testing.T) {
	eachHeight(t, func(t *testing.T, rng *rand.Rand, tiles int) (mat.Matrix, mat.Matrix) {
		stride, dst := tiles*side+3, randomStrips(t, rng, 1, tiles*side)
		src := uniform(t, rng, side*stride-3, -1, 1)
		simd.Transpose(dst[0], side, side*side, src, stride, side, tiles)
		return dst.from(0), mat.NewDense(side, stride, append(src, 0, 0, 0)).Slice(0, side, 0, tiles*side)
	})
}

func TestUnderflowIsFlushedOnlyInside(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		c, a := make([]float64, side*side), slices.Repeat([]float64{1e-160}, side*side)
		simd.TileSub(strips{c}, 0, strips{a}, 0, a, nil)
		if c[0] != 0 {
			t.Errorf("the product is %v, want 0", c[0])
		}
		if a[0]*a[1] == 0 {
			t.Error("Go's own arithmetic now flushes too")
		}
	})
}

func BenchmarkTileSub(b *testing.B) {
	for _, depth := range []int{32, 256} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			rows := simd.Blocks().Rows
			aligned := func(count, cols int) (s strips) {
				for range count {
					s = append(s, slices.Repeat([]float64{1e-3}, cols*side))
				}
				return s
			}
			c, a := aligned(rows/side, side), aligned(rows/side, depth)
			for b.Loop() {
				simd.TileSub(c, 0, a, 0, a[0], nil)
			}
			b.ReportMetric(float64(2*rows*side*depth*b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}

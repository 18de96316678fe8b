package linalg_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
	"github.com/gpfit/gpfit/linalg"
)

func random(rows, cols int) *mat.Dense {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	a := mat.NewDense(rows, cols, nil)
	a.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, a)
	return a
}

// definite returns a well-conditioned matrix with NaN in the storage that a SymDense must ignore.
func definite(n int) *mat.SymDense {
	a := random(n, n)
	for i := range n {
		a.Set(i, i, 4*math.Sqrt(float64(n))+4)
		for j := range i {
			a.Set(i, j, math.NaN())
		}
	}
	return mat.NewSymDense(n, a.RawMatrix().Data)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func factorise(t testing.TB, a mat.Symmetric) *linalg.Cholesky {
	t.Helper()
	c, err := linalg.NewCholesky(t.Context(), a)
	must(t, err)
	return c
}

func expectClose(t *testing.T, what string, got, want mat.Matrix) {
	t.Helper()
	if !mat.EqualApprox(got, want, 1e-11) {
		rows, cols := want.Dims()
		t.Fatalf("%s is wrong at size %d×%d", what, rows, cols)
	}
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}

// sizes has every tail of the register tile, and sizes past the blocked and the threaded thresholds.
func sizes() []int {
	all := []int{100, 257, 531}
	for n := range 50 {
		all = append(all, n+1)
	}
	return all
}

func TestCholeskyMatchesGonum(t *testing.T) {
	for _, n := range sizes() {
		a := definite(n)
		var want mat.Cholesky
		var wantL mat.TriDense
		want.Factorize(a)
		want.LTo(&wantL)
		simdtest.EachPath(t, func(t *testing.T) {
			c := factorise(t, a)
			var l mat.TriDense
			c.LTo(&l)
			expectClose(t, "L", &l, &wantL)
			if math.Abs(c.LogDet()-want.LogDet()) > 1e-12*float64(n) {
				t.Errorf("n = %d: LogDet is %v, want %v", n, c.LogDet(), want.LogDet())
			}
			for _, columns := range []int{1, 2, 3 + n%29} {
				b := random(n, columns)
				var x mat.Dense
				must(t, c.SolveTo(t.Context(), &x, b))
				expectClose(t, "A·A⁻¹b", product(a, &x), b)
				must(t, c.SolveLowerTo(t.Context(), &x, b))
				expectClose(t, "L·L⁻¹b", product(&wantL, &x), b)
			}
			var inverse mat.SymDense
			must(t, c.InverseTo(t.Context(), &inverse))
			b := random(n, 2)
			expectClose(t, "the inverse", product(a, product(&inverse, b)), b)
		})
	}
}

// results runs every threaded routine at a size that has several tasks in each.
func results(t *testing.T, a *mat.SymDense, b *mat.Dense) []mat.Matrix {
	c := factorise(t, a)
	var inverse mat.SymDense
	var solved mat.Dense
	must(t, c.InverseTo(t.Context(), &inverse))
	must(t, c.SolveTo(t.Context(), &solved, b))
	x := mat.Col(nil, 0, b)
	c.SolveVecTo(x, x)
	return []mat.Matrix{&inverse, &solved, mat.NewVecDense(len(x), x)}
}

func TestThreadsChangeNoBit(t *testing.T) {
	const n = 1571
	a, b := definite(n), random(n, 60)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := results(t, a, b)
	expectClose(t, "the inverse", product(want[0], b.ColView(0)), want[2])
	expectClose(t, "A·A⁻¹b", product(a, want[2]), b.ColView(0))
	expectClose(t, "the solve in strips", want[1].(*mat.Dense).ColView(0), want[2])
	runtime.GOMAXPROCS(5)
	for i, got := range results(t, a, b) {
		if !mat.Equal(got, want[i]) {
			t.Errorf("result %d depends on the threads", i)
		}
	}
}

func TestAppendEqualsFactorisingAll(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for _, steps := range [][]int{{1, 2, 3, 8, 9, 16, 40}, {5, 30}, {261, 262, 600}} {
			a := definite(steps[len(steps)-1])
			full := mat.DenseCopyOf(a)
			factors := []*linalg.Cholesky{factorise(t, a.SliceSym(0, steps[0]))}
			for i, n := range steps[1:] {
				old := steps[i]
				c, err := factors[i].Append(t.Context(), full.Slice(old, n, 0, old), a.SliceSym(old, n))
				must(t, err)
				// A rival extension of the same factor must disturb neither.
				_, err = factors[i].Append(t.Context(), random(1, old), mat.NewDiagDense(1, []float64{1e3}))
				must(t, err)
				factors = append(factors, c)
			}
			for i, c := range factors {
				var got, want mat.TriDense
				c.LTo(&got)
				factorise(t, a.SliceSym(0, steps[i])).LTo(&want)
				expectClose(t, "the appended factor", &got, &want)
			}
		}
	})
}

func squaredExponential(x []float64) *mat.SymDense {
	a := mat.NewSymDense(len(x), nil)
	for i, xi := range x {
		for j, xj := range x[:i+1] {
			a.SetSym(i, j, math.Exp(-(xi-xj)*(xi-xj)/2))
		}
	}
	return a
}

func TestRepeatedRowAlwaysFails(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for n := 2; n < 60; n++ {
			x := random(1, n).RawRowView(0)
			for i := range x {
				x[i] = float64(i) + x[i]/8
			}
			x[n-1] = x[n/3]
			if _, err := linalg.NewCholesky(t.Context(), squaredExponential(x)); !errors.Is(err, linalg.ErrNotPositiveDefinite) {
				t.Errorf("n = %d: got %v", n, err)
			}
		}
	})
}

func TestBadElementsFail(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1e6} {
		for _, at := range [][2]int{{0, 0}, {3, 590}, {599, 599}} {
			a := definite(600)
			a.SetSym(at[0], at[1], bad)
			if _, err := linalg.NewCholesky(t.Context(), a); !errors.Is(err, linalg.ErrNotPositiveDefinite) {
				t.Errorf("%v at %v: got %v", bad, at, err)
			}
		}
	}
	if _, err := linalg.PivotedCholesky(t.Context(), mat.NewSymDense(2, []float64{1, math.NaN(), 0, 1})); err == nil {
		t.Error("PivotedCholesky took NaN")
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, n := range []int{5, 600} {
		a := definite(n)
		c := factorise(t, a)
		_, errFactor := linalg.NewCholesky(ctx, a)
		_, errPivoted := linalg.PivotedCholesky(ctx, a)
		for i, err := range []error{
			errFactor, errPivoted, c.InverseTo(ctx, new(mat.SymDense)),
			c.SolveTo(ctx, new(mat.Dense), a), linalg.Mul(ctx, new(mat.Dense), a, a),
		} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("n = %d, call %d: got %v", n, i, err)
			}
		}
	}
}

func TestProductsMatchGonum(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for _, s := range [][3]int{{1, 1, 1}, {7, 9, 5}, {25, 8, 17}, {50, 530, 31}, {210, 3, 1601}} {
			a, b := random(s[0], s[1]), random(s[1], s[2])
			var ab, ba mat.Dense
			var gram mat.SymDense
			must(t, linalg.Mul(t.Context(), &ab, a, b))
			must(t, linalg.Mul(t.Context(), &ba, b.T(), a.T()))
			must(t, linalg.Gram(t.Context(), &gram, a))
			expectClose(t, "a·b", &ab, product(a, b))
			expectClose(t, "bᵀ·aᵀ", &ba, product(a, b).T())
			expectClose(t, "a·aᵀ", &gram, product(a, a.T()))
		}
		a := random(30, 30)
		want := product(a, a)
		must(t, linalg.Mul(t.Context(), a, a, a))
		expectClose(t, "a·a in place", a, want)
	})
}

func TestPivotedCholesky(t *testing.T) {
	lowRank := func(n, rank int) *mat.SymDense {
		var a mat.SymDense
		a.SymOuterK(1, random(n, rank))
		return &a
	}
	closePoints := make([]float64, 300)
	for i := range closePoints {
		closePoints[i] = float64(i) / 100
	}
	cases := map[string]struct {
		a           mat.Symmetric
		least, most int
	}{
		"full rank":    {definite(128), 128, 128},
		"low rank":     {lowRank(201, 140), 140, 140},
		"close points": {squaredExponential(closePoints), 8, 20},
		"wide scales":  {mat.NewSymDense(3, []float64{1e20, 0, 0.5, 0, 0, 0, 0, 0, 1e-20}), 2, 2},
	}
	simdtest.EachPath(t, func(t *testing.T) {
		for name, c := range cases {
			f, err := linalg.PivotedCholesky(t.Context(), c.a)
			must(t, err)
			n, rank := f.Dims()
			if rank < c.least || rank > c.most {
				t.Errorf("%s: rank %d", name, rank)
			}
			got := product(f, f.T())
			for i := range n {
				for j := range n {
					if !(math.Abs(got.At(i, j)-c.a.At(i, j)) <= 1e-11*math.Sqrt(c.a.At(i, i)*c.a.At(j, j))) {
						t.Fatalf("%s: element (%d, %d) is %v, want %v", name, i, j, got.At(i, j), c.a.At(i, j))
					}
				}
			}
		}
	})
	if f, err := linalg.PivotedCholesky(t.Context(), mat.NewSymDense(3, nil)); err != nil || !f.IsEmpty() {
		t.Errorf("the zero matrix gave %v, %v", f, err)
	}
}

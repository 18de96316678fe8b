package randvec_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/gpfit/gpfit/randvec"
)

var eighths = rapid.Map(rapid.IntRange(-24, 24), func(k int) float64 { return float64(k) / 8 })

// brownian is the process with covariance min(s,t).
func brownian() func(t float64) randvec.Vector {
	process := randvec.NewProcess(func(a, b []float64) *mat.Dense {
		cov := mat.NewDense(len(a), len(b), nil)
		cov.Apply(func(i, j int, _ float64) float64 { return min(a[i], b[j]) }, cov)
		return cov
	})
	return func(t float64) randvec.Vector { return process.Value(t, []float64{0}, nil) }
}

// related draws three vectors that share standard sources and a process.
func related(t *rapid.T) (a, b, c randvec.Vector) {
	dim, w := rapid.IntRange(1, 4).Draw(t, "dim"), brownian()
	shared := randvec.Stack(randvec.Standard(2), w(1), w(2.5))
	numbers := func(n int) []float64 { return rapid.SliceOfN(eighths, n, n).Draw(t, "numbers") }
	one := func() randvec.Vector {
		all := randvec.Stack(shared, randvec.Standard(1), randvec.Constant(1))
		return all.Map(mat.NewDense(dim, all.Len(), numbers(dim*all.Len())))
	}
	return one(), one(), one()
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-10*(1+math.Abs(a)+math.Abs(b)) }

func TestHilbertSpaceLaws(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := related(t)
		s, r := eighths.Draw(t, "s"), eighths.Draw(t, "r")
		zero := randvec.Constant(make([]float64, a.Len())...)
		square := func(v randvec.Vector) float64 { return v.Norm() * v.Norm() }
		for law, holds := range map[string]bool{
			"commutative":    a.Add(b).Equal(b.Add(a)),
			"associative":    a.Add(b).Add(c).Equal(a.Add(b.Add(c))),
			"identity":       a.Add(zero).Equal(a),
			"inverse":        a.Sub(a).Norm() == 0,
			"distributive":   a.Add(b).Scale(s).Equal(a.Scale(s).Add(b.Scale(s))),
			"scalars add":    a.Scale(s + r).Equal(a.Scale(s).Add(a.Scale(r))),
			"symmetric":      near(a.Inner(b), b.Inner(a)),
			"linear":         near(a.Scale(s).Add(b).Inner(c), s*a.Inner(c)+b.Inner(c)),
			"norm":           near(square(a), a.Inner(a)),
			"Cauchy-Schwarz": math.Abs(a.Inner(b)) <= a.Norm()*b.Norm()+1e-9,
			"triangle":       a.Add(b).Norm() <= a.Norm()+b.Norm()+1e-9,
			"parallelogram":  near(square(a.Add(b))+square(a.Sub(b)), 2*square(a)+2*square(b)),
			"stack":          randvec.Stack(a, b, c).Slice(a.Len(), 2*a.Len()).Equal(b),
			"direct sum":     near(randvec.Stack(a, b).Inner(randvec.Stack(b, c)), a.Inner(b)+b.Inner(c)),
		} {
			if !holds {
				t.Errorf("%s fails", law)
			}
		}
	})
}

func TestMapHasItsTransposeAsAdjoint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, _ := related(t)
		n := a.Len()
		m := mat.NewDense(n, n, rapid.SliceOfN(eighths, n*n, n*n).Draw(t, "m"))
		if got, want := a.Map(m).Inner(b), a.Inner(b.Map(m.T())); !near(got, want) {
			t.Errorf("⟨Ma,b⟩ = %v, ⟨a,Mᵀb⟩ = %v", got, want)
		}
	})
}

func TestSameLawIsNotEquality(t *testing.T) {
	a, b := randvec.Normal(1, 2), randvec.Normal(1, 2)
	if a.Equal(b) || !near(a.Sub(b).Norm(), math.Sqrt(8)) {
		t.Errorf("independent twins are %v apart, want √8", a.Sub(b).Norm())
	}
	if !randvec.Disjoint(a, b) || randvec.Disjoint(a, b, a.Scale(2)) {
		t.Error("Disjoint misses which vectors share sources")
	}
}

func TestProcessValuesFromSeparateCallsAreCorrelated(t *testing.T) {
	w := brownian()
	if sd := w(5).Sub(w(1)).SD()[0]; !near(sd, 2) {
		t.Errorf("sd of W(5) − W(1) = %v, want 2", sd)
	}
	if !w(3).Equal(w(3)) || w(3).Equal(brownian()(3)) {
		t.Error("W(3) must equal itself, and no other process's value")
	}
}

func TestNewTakesSingularAndBadlyScaledCovariances(t *testing.T) {
	cov := mat.NewSymDense(3, []float64{4e20, 2, 0, 2, 1e-20, 0, 0, 0, 0})
	v, err := randvec.New([]float64{1, 2, 3}, cov)
	if err != nil {
		t.Fatal(err)
	}
	if sd := v.SD(); !near(sd[0]/2e10, 1) || !near(sd[1]/1e-10, 1) || sd[2] != 0 {
		t.Errorf("sd = %v", sd)
	}
	for _, bad := range [][]float64{{1, 2, 2, 1}, {-1, 0, 0, 1}, {0, 1, 1, 0}, {1, 0, 0, math.NaN()}} {
		if _, err := randvec.New([]float64{0, 0}, mat.NewSymDense(2, bad)); err == nil {
			t.Errorf("%v was taken for a covariance", bad)
		}
	}
}

func TestGivenMakesTheBrownianBridge(t *testing.T) {
	w := brownian()
	end := randvec.Stack(w(1), w(1).Scale(2)) // a singular observation
	bridge, err := randvec.Stack(w(0.25), w(0.5)).Given(end, []float64{3, 6})
	if err != nil {
		t.Fatal(err)
	}
	// Mean 3s, and covariance s(1−t).
	want := mat.NewSymDense(2, []float64{0.1875, 0.125, 0.125, 0.25})
	if m := bridge.Mean(); !near(m[0], 0.75) || !near(m[1], 1.5) || !mat.EqualApprox(bridge.Cov(), want, 1e-12) {
		t.Errorf("bridge = %v", bridge)
	}
	if _, err := w(0.5).Given(end, []float64{3, 5}); !errors.Is(err, randvec.ErrImpossible) {
		t.Errorf("an impossible value gave %v", err)
	}
}

func TestDrawsHaveTheLaw(t *testing.T) {
	w := brownian()
	v := randvec.Stack(w(1), w(2), w(2)).Add(randvec.Constant(5, 0, 0))
	draws := v.Draw(rand.New(rand.NewPCG(1, 2)), 40000)
	var cov mat.SymDense
	stat.CovarianceMatrix(&cov, draws, nil)
	want := mat.NewSymDense(3, []float64{1, 1, 1, 1, 2, 2, 1, 2, 2})
	if mean := stat.Mean(mat.Col(nil, 0, draws), nil); math.Abs(mean-5) > 0.02 || !mat.EqualApprox(&cov, want, 0.04) {
		t.Errorf("mean %v, covariance %v", mean, mat.Formatted(&cov))
	}
}

func TestQuantilesAndProbabilities(t *testing.T) {
	v, fixed := randvec.Normal(10, 2), randvec.Constant(1)
	for name, pair := range map[string][2]float64{
		"quantile":       {v.Quantile(0.975), 10 + 2*1.959963984540054},
		"above":          {v.ProbAbove(12), 0.15865525393145705},
		"below":          {v.ProbBelow(12), 0.8413447460685429},
		"far tail":       {v.ProbAbove(30) * 1e24, 7.619853024160527},
		"constant above": {fixed.ProbAbove(0), 1},
		"constant at":    {fixed.ProbAbove(1), 0},
	} {
		if !near(pair[0], pair[1]) {
			t.Errorf("%s = %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestVectorsAreImmutable(t *testing.T) {
	values := []float64{1, 2}
	v := randvec.Constant(values...)
	values[0], v.Mean()[1] = 9, 9
	randvec.Stack(v.Component(0), randvec.Constant(7))
	if !slices.Equal(v.Mean(), []float64{1, 2}) {
		t.Errorf("mean became %v", v.Mean())
	}
}

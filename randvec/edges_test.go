package randvec_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gpfit/gpfit/randvec"
)

func TestAQuantileOfNoProbabilityIsNaN(t *testing.T) {
	for _, v := range []randvec.Vector{randvec.Normal(2, -1), randvec.Constant(2)} {
		for _, p := range []float64{-0.1, 1.5, math.NaN()} {
			if q := v.Quantile(p); !math.IsNaN(q) {
				t.Errorf("Quantile(%v) of %v is %v", p, v, q)
			}
		}
		if v.Quantile(0.5) != 2 {
			t.Errorf("the median of %v is %v", v, v.Quantile(0.5))
		}
	}
	if v := randvec.Normal(0, -1); v.SD()[0] != 1 || !math.IsInf(v.Quantile(1), 1) {
		t.Errorf("a negative sd gives %v", v)
	}
}

func TestNothingGivesEmptyMatrices(t *testing.T) {
	none, one, rng := randvec.Vector{}, randvec.Standard(1), rand.New(rand.NewPCG(1, 1))
	for i, m := range []*mat.Dense{none.CrossCov(one), one.CrossCov(none), one.Draw(rng, 0), none.Draw(rng, 3)} {
		if !m.IsEmpty() {
			t.Errorf("matrix %d is %v", i, m)
		}
	}
}

// Its covariance would take 8 TB.
func TestTheSDsOfALongVectorNeedNoCovariance(t *testing.T) {
	const n = 1_000_000
	v := randvec.Standard(n)
	sd := v.Scale(4).Sub(v).Add(randvec.Standard(n).Scale(4)).Slice(5, n).SD()
	if slices.Min(sd) != 5 || slices.Max(sd) != 5 {
		t.Errorf("the sds run from %v to %v", slices.Min(sd), slices.Max(sd))
	}
}

// Slices and scalings are kept as such, and must act as the matrices that they stand for.
func TestSlicesActAsTheirMatrices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := brownian()
		all := randvec.Stack(randvec.Standard(3), w(1), w(2), randvec.Standard(1))
		law := all.Cov()
		part := func() (randvec.Vector, *mat.Dense) {
			v, m := randvec.Constant(0, 0), mat.NewDense(2, 6, nil)
			for range rapid.IntRange(1, 3).Draw(t, "terms") {
				lo, c := rapid.IntRange(0, 4).Draw(t, "lo"), eighths.Draw(t, "scale")
				v = v.Add(all.Scale(c).Slice(lo, 6).Slice(0, 2))
				m.Set(0, lo, m.At(0, lo)+c)
				m.Set(1, lo+1, m.At(1, lo+1)+c)
			}
			return v, m
		}
		v, a := part()
		u, b := part()
		var cross, own mat.Dense
		cross.Product(a, law, b.T())
		own.Product(a, law, a.T())
		if sd := v.SD(); !mat.EqualApprox(v.CrossCov(u), &cross, 1e-12) || math.Abs(v.Inner(u)-cross.Trace()) > 1e-12 ||
			math.Abs(sd[0]*sd[0]-own.At(0, 0))+math.Abs(sd[1]*sd[1]-own.At(1, 1)) > 1e-12 || !mat.EqualApprox(v.Map(mat.NewDiagDense(2, []float64{1, 1})).Cov(), &own, 1e-12) {
			t.Errorf("%v and %v have the covariance %v, want %v", v, u, v.CrossCov(u), &cross)
		}
	})
}

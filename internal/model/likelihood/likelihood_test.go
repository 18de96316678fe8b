package likelihood

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"
)

// each runs a test on every likelihood that is registered.
func each(t *testing.T, test func(t *testing.T, l Likelihood)) {
	t.Run("gaussian", func(t *testing.T) { test(t, New()) })
	for name := range all {
		t.Run(name, func(t *testing.T) { test(t, New(name)) })
	}
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*(1+math.Abs(want))) {
		t.Errorf("%s is %.9g, want %.9g", what, got, want)
	}
}

func TestPseudoObservationsFollowTheLink(t *testing.T) {
	each(t, func(t *testing.T, l Likelihood) {
		slope := func(y float64) float64 { return fd.Derivative(l.Link, y, &fd.Settings{Formula: fd.Central}) }
		y, own := []float64{2, 5, math.NaN(), 3}, []float64{4, 1, 1, 9, 0, 0, 0, 1}
		jacobian := l.Observe(y, own, 2)
		near(t, "the inverse of a pseudo-observation", l.Inverse(y[1]), 5)
		near(t, "a variance", own[0], 4*slope(2)*slope(2))
		near(t, "a covariance", own[2], slope(2)*slope(5))
		near(t, "the Jacobian", jacobian, math.Log(slope(2)*slope(5)*slope(3)))
		if !math.IsNaN(y[2]) || l.Check(math.NaN()) != nil {
			t.Error("a missing cell does not stay missing")
		}
	})
}

func TestLawAndScoresAgreeWithTheDensity(t *testing.T) {
	const f, sd, y = 0.7, 0.4, 1.3
	each(t, func(t *testing.T, l Likelihood) {
		lowest, highest := l.Inverse(f-9*sd), l.Inverse(f+9*sd)
		integral := func(from, to float64, g func(float64) float64) float64 { return quad.Fixed(g, from, to, 400, nil, 0) }
		density := func(v float64) float64 { return math.Exp(-l.Score(v, f, sd).NLL) }
		cdf := func(v float64) float64 { return integral(lowest, v, density) }
		moment := func(power float64) float64 {
			return integral(lowest, highest, func(v float64) float64 { return math.Pow(v, power) * density(v) })
		}
		near(t, "the total", moment(0), 1)

		mean, median := l.Centre([]float64{f}, []float64{sd})
		near(t, "the mean", mean[0], moment(1))
		near(t, "the chance below the median", cdf(append(median, mean...)[0]), 0.5)

		s := &Spread{SD: []float64{sd}, Lower: []float64{f - sd}, Upper: []float64{f + sd}, Cov: make([][]float64, 1)}
		l.Spreads([][]float64{{f}}, []*Spread{s})
		near(t, "the sd", s.SD[0], math.Sqrt(moment(2)-moment(1)*moment(1)))
		near(t, "the chance inside the limits", cdf(s.Upper[0])-cdf(s.Lower[0]), math.Erf(1/math.Sqrt2))

		score := l.Score(y, f, sd)
		near(t, "the chance below z", distuv.UnitNormal.CDF(score.Z), cdf(y))
		below := integral(lowest, y, func(v float64) float64 { return cdf(v) * cdf(v) })
		above := integral(y, highest, func(v float64) float64 { return (1 - cdf(v)) * (1 - cdf(v)) })
		near(t, "the CRPS", score.CRPS, below+above)
	})
}

func TestEqualOutputsHaveTheirVarianceForCovariance(t *testing.T) {
	each(t, func(t *testing.T, l Likelihood) {
		cov := []float64{0.09}
		spread := func(c ...[]float64) *Spread { return &Spread{[]float64{0.3}, []float64{0}, []float64{2}, c} }
		a, b := spread(nil, cov), spread(cov, nil)
		l.Spreads([][]float64{{1}, {1}}, []*Spread{a, b})
		near(t, "the covariance", cov[0], a.SD[0]*b.SD[0])
	})
}

func TestRobustWeightIsThatOfTheMixture(t *testing.T) {
	for _, z := range []float64{0, 1, 3, 5, 30} {
		core, tail := 0.95*distuv.UnitNormal.Prob(z), 0.05/(math.Pi*(1+z*z))
		weight, chance := New("log", "robust").Tails()(z*z, 1)
		near(t, "the chance of an outlier", chance, tail/(core+tail))
		near(t, "the weight", weight, min(1, (core+tail*2/(1+z*z))/(core+tail)))
	}
}

func TestLogRefusesWhatHasNoLogarithm(t *testing.T) {
	l := New("log", "robust")
	if l.Check(0) == nil || l.Check(1e-300) != nil || l.Linear() == nil || New("robust").Linear() != nil {
		t.Error("the wrong rows are refused")
	}
}

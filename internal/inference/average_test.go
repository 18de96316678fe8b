package inference

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

func TestAMixtureOfTwoNoisesHasItsTextbookLaw(t *testing.T) {
	// With y = 3 at the query itself, a member of noise σ² has the law N(3/(1+σ²), σ²/(1+σ²)), and the likelihood N(3; 0, 1+σ²).
	const y = 3.0
	var members []*Posterior
	var laws []distuv.Normal
	var weights []float64
	for _, noise := range []float64{0.1, 2} {
		p := series(t, []float64{0}, []float64{y})
		p.Noise = solver.Identity(1, noise)
		members = append(members, conditioned(t, p))
		laws = append(laws, distuv.Normal{Mu: y / (1 + noise), Sigma: math.Sqrt(noise / (1 + noise))})
		weights = append(weights, distuv.Normal{Sigma: math.Sqrt(1 + noise)}.Prob(y))
	}
	over := func(f func(distuv.Normal) float64) float64 {
		return stat.Mean([]float64{f(laws[0]), f(laws[1])}, weights)
	}
	centre := y / (1 + noiseVar)
	moment := over(func(l distuv.Normal) float64 { return l.Variance() + (l.Mu-centre)*(l.Mu-centre) })

	a := Mix(conditioned(t, series(t, []float64{0}, []float64{y})), members, []float64{0, 0}, false)
	f := kriging.Query{Sites: &kernel.Sites{X: [][]float64{{0}}}, Summand: solver.All}
	law, err := a.Marginals(t.Context(), func(_ int, post *Posterior, variances bool) (Marginals, error) {
		moments, err := post.Moments(t.Context(), f, variances, false)
		return MarginalsOf(moments), err
	})
	if err != nil {
		t.Fatal(err)
	}
	joint, err := a.Latent(t.Context(), f, f)
	if err != nil {
		t.Fatal(err)
	}
	x := law.Mixture(Latent).Load(0)
	half := x.HalfWidth(0.9, HalfWidth(0.9))
	const draws = 40000
	var drawnMoment, drawnInside float64
	if err := a.Draw(t.Context(), f, law, draws, 1, func(_ int, draw []float64, _ func()) {
		if drawnMoment += draw[0] * draw[0] / draws; math.Abs(draw[0]) < half {
			drawnInside += 1.0 / draws
		}
	}); err != nil {
		t.Fatal(err)
	}
	for what, c := range map[string][3]float64{
		"the mean":                {law.Mean[0], centre, 1e-12},
		"the second moment":       {law.Blocks[Latent][0], moment, 1e-12},
		"the joint covariance":    {joint.At(0, 0), moment, 1e-12},
		"the chance above":        {x.Above(0.3), over(func(l distuv.Normal) float64 { return l.Survival(centre + 0.3) }), 1e-12},
		"the level of the limits": {over(func(l distuv.Normal) float64 { return l.CDF(centre+half) - l.CDF(centre-half) }), 0.9, 1e-6},
		"the deviate at a limit":  {x.Deviate(-half), distuv.UnitNormal.Quantile(0.05), 1e-5},
		"the draws' moment":       {drawnMoment, moment, 0.03 * moment},
		"the draws inside":        {drawnInside, 0.9, 0.006},
	} {
		if !(math.Abs(c[0]-c[1]) <= c[2]) {
			t.Errorf("%s is %v, want %v", what, c[0], c[1])
		}
	}
}

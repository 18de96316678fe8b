package vecchia

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

// labelled has a time in x0, and a label in x1.
func labelled(rng *rand.Rand, labels, each int) *kernel.Sites {
	s := uniformSites(rng, labels*each, 2)
	for i := range s.X[1] {
		s.X[1][i] = float64(i / each)
	}
	return s
}

// stations has a place in x0 and x1, and a day in x2.
func stations(rng *rand.Rand, count, days int) *kernel.Sites {
	s := uniformSites(rng, count*days, 3)
	for i := range s.X[2] {
		s.X[0][i], s.X[1][i], s.X[2][i] = s.X[0][i/days*days], s.X[1][i/days*days], float64(i%days)
	}
	return s
}

func TestSummandsOfFewerInputsAreCarried(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 1))
	for _, c := range []struct {
		text      string
		sites, at *kernel.Sites
		carried   int
	}{
		{"matern52(on=[x0], length=0.1) + matern52(on=[x0], length=0.4)*category(on=[x1])", labelled(rng, 80, 15), labelled(rng, 90, 1), 0b1},
		{"matern32(on=[x0,x1], length=0.2) + matern32(length=[0.1,0.1,2]) + matern32(on=[x2], length=2)", stations(rng, 30, 40), stations(rng, 3, 20), 0b101},
	} {
		p := newProblem(t, c.text, c.sites, 1, 0.04)
		got, exact := p.condition(t, Method, solver.Options{}), p.condition(t, dense.Method, solver.Options{})
		layout := got.(solver.Refiner).Layout()
		if kl, without := p.divergence(t, solver.Options{}), p.divergence(t, solver.Options{Inducing: -1}); layout.Rule.Carried != c.carried || math.Abs(kl) > without/10 {
			t.Errorf("%s: carries %b, and diverges by %.2f for %.2f", c.text, layout.Rule.Carried, kl, without)
		}
		for summand := solver.All; summand < len(p.model.Summands()); summand++ {
			ask := func(of solver.Conditional) *solver.Moments {
				return must(must(of.Predictor(t.Context(), nil, nil)).Predict(t.Context(), solver.Query{Sites: c.at, Summand: summand, Variance: true}))
			}
			if excess, squares := shortfall(ask(got), ask(exact)); math.Abs(excess) > 0.02 || squares > 0.02 {
				t.Errorf("%s, summand %d: variances are %.4f too large, and means are off by %.4f variances", c.text, summand, excess, squares)
			}
		}
		agree(t, "loaded", predict(t, p.condition(t, Method, solver.Options{Layout: layout}), c.at).V, predict(t, got, c.at).V, 0)
	}
}

func TestSummandsThatDisagreeEachGetNeighbours(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 2))
	p, at := newProblem(t, "matern12(length=[0.01,1]) + matern12(length=[1,0.01])", uniformSites(rng, 2000, 2), 1, 0.04), uniformSites(rng, 60, 2)
	layout := p.condition(t, Method, solver.Options{Inducing: -1}).(solver.Refiner).Layout()
	exact := predict(t, p.condition(t, dense.Method, solver.Options{}), at)
	measure := func() (excess, kl float64) {
		o := solver.Options{Layout: layout}
		excess, _ = shortfall(predict(t, p.condition(t, Method, o), at), exact)
		return excess, p.divergence(t, o)
	}
	excess, kl := measure()
	layout.Rule.SummandShare = 0
	if plainExcess, plainKL := measure(); excess > 0.75*plainExcess || kl > plainKL {
		t.Errorf("variances are %.3f too large for %.3f, and the law diverges by %.0f for %.0f", excess, plainExcess, kl, plainKL)
	}
}

// The second summand is all but white noise, yet its length would stretch the metric thirty times.
func TestAFaintSummandLeavesTheMetric(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 3))
	p, at := newProblem(t, "matern32(length=0.1) + matern12(variance=1e-4, length=[3e-5,0.01])", uniformSites(rng, 2000, 2), 1, 0.04), uniformSites(rng, 60, 2)
	got := p.condition(t, Method, solver.Options{})
	layout := got.(solver.Refiner).Layout()
	if layout.Rule.Carried != 0b10 || len(layout.Inducing) > 0 {
		t.Errorf("carries %b by %d inducing points", layout.Rule.Carried, len(layout.Inducing))
	}
	if excess, squares := shortfall(predict(t, got, at), predict(t, p.condition(t, dense.Method, solver.Options{}), at)); math.Abs(excess) > 0.005 || squares > 0.005 {
		t.Errorf("variances are %.4f too large, and means are off by %.4f variances", excess, squares)
	}
	agree(t, "loaded", predict(t, p.condition(t, Method, solver.Options{Layout: layout}), at).V, predict(t, got, at).V, 0)
}

func TestOnlyAWeakSummandOfShortRangeIsFaint(t *testing.T) {
	for _, c := range []struct {
		text  string
		noise float64
		faint bool
	}{
		{"matern12(length=0.1) + matern12(variance=1e-4, length=[3e-5,0.01])", 0.04, true},
		{"matern12(length=0.1) + matern12(variance=1e-5, length=[3e-5,0.01])", 1e-5, false},
		{"matern12(length=0.1) + matern12(variance=1e-5, length=[0.1,1])", 0.04, false},
		{"matern12(length=[0.1,0.01]) + matern12(length=0.1) + matern12(variance=1e-4, length=[3e-5,0.01])", 0.04, false},
	} {
		p := waveProblem("matern12", 2000, 2, c.noise)
		e, m := newEngine(p.data, solver.Options{}), bind(c.text, p.data.Sites, 1)
		found := e.chooseLoad(must(e.order(t.Context(), m, 0, sameFrame)), m, p.noise, mostCarrying(p.data))
		if faint := found.summands != 0 && len(found.rows) == 0; faint != c.faint {
			t.Errorf("%s, noise %g: carries %b by %d points", c.text, c.noise, found.summands, len(found.rows))
		}
	}
}

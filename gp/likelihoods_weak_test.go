package gp_test

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// outcomesOnAMap are yes or no at random places of the unit square.
func outcomesOnAMap(seed uint64, n int, f func(u, v float64) float64) gp.Observations {
	rng := seeded(seed)
	u, v := tabulate(n, func(int) float64 { return rng.Float64() }), tabulate(n, func(int) float64 { return rng.Float64() })
	y := tabulate(n, func(i int) float64 { return math.Floor(rng.Float64() + logistic(f(u[i], v[i]))) })
	return gp.Observations{Table: table.Table{col("u", u...), col("v", v...), col("y", y...)}, Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}}}
}

func TestOutcomesLearnStripesOnlyWhereTheyShowThem(t *testing.T) {
	stretch := func(obs gp.Observations) float64 {
		opts := under("binomial")
		opts.Parameters = gp.Best
		found := fitted(t, obs, opts).Summary().Parameters
		return max(found[1].Value/found[2].Value, found[2].Value/found[1].Value)
	}
	for seed := range uint64(8) {
		hill := func(u, v float64) float64 { return math.Exp(-8*(square(u-0.5)+square(v-0.5))) - 0.4 }
		if got := stretch(outcomesOnAMap(seed, 60, hill)); got > 4 {
			t.Errorf("seed %d: a faint round hill has one length %.1f times the other", seed, got)
		}
	}
	if got := stretch(outcomesOnAMap(1, 250, func(u, _ float64) float64 { return 3 * math.Sin(15*u) })); got < 8 {
		t.Errorf("plain stripes have one length only %.1f times the other", got)
	}
}

func TestASavedModelKeepsTheWarningsOfItsSweepsUntilThereAreOthers(t *testing.T) {
	reopened := func(post *gp.Posterior) *gp.Posterior {
		var file bytes.Buffer
		if err := modelfile.Write(&file, post); err != nil {
			t.Fatal(err)
		}
		return ok(modelfile.Read(t.Context(), &file, gp.Resources{}))(t)
	}
	x := evenly(0, 49, 50)
	noEvent := fitted(t, gp.Series(x, make([]float64, 50)), under("poisson"))
	parted := fitted(t, gp.Series(x, mapped(x, func(x float64) float64 { return min(math.Floor(x/21), 1) })), fixed(under("binomial"), "rbf(variance=1e8, length=30)"))
	for code, post := range map[string]*gp.Posterior{"separation": noEvent, "sweeps-not-converged": parted} {
		before, after := post.Warnings(), reopened(reopened(post)).Warnings()
		if wantWarning(t, after, code); len(after) != len(before) {
			t.Errorf("%v became %v", before, after)
		}
	}
	events := gp.Series(evenly(0.5, 19.5, 20), slices.Repeat([]float64{2}, 20))
	if updated := ok(reopened(noEvent).Update(t.Context(), events, gp.UpdateOptions{}))(t); hasWarning(updated.Warnings(), "separation") || hasWarning(reopened(updated).Warnings(), "separation") {
		t.Errorf("with events it still has %v", updated.Warnings())
	}
}

func TestChooseTakesNoGridOfOutcomesForLabels(t *testing.T) {
	for seed := range uint64(3) {
		obs := outcomesOnAMap(seed, 120, func(u, v float64) float64 { return u - v })
		obs.Table = changed(obs.Table, func(x float64) float64 { return math.Ceil(12 * x) }, "u", "v")
		if c := chosen(t, obs, gp.Options{}, gp.ChooseOptions{}); strings.Contains(c.Changes, "as labels") {
			t.Errorf("seed %d: %s", seed, c.Changes)
		}
	}
}

func TestChooseDoesNotBendPoissonToEveryClump(t *testing.T) {
	for seed := range uint64(4) {
		rng, x := seeded(seed), evenly(0, 6, 40)
		y := mapped(x, func(x float64) float64 { return drawPoisson(drawGamma(1, 12*math.Exp(math.Sin(x)), rng), rng) })
		if c := chosen(t, gp.Series(x, y), gp.Options{}, gp.ChooseOptions{}); slices.Contains(c.Options.Likelihood, "poisson") {
			t.Errorf("seed %d: %s", seed, c.Changes)
		}
	}
}

package tiled

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// fitMisled starts from a sample with other outputs than the rows have, as a small one may in effect.
func fitMisled(t *testing.T, obs gp.Observations, opts gp.Options, sampled []float64) fitted {
	t.Helper()
	c := newCluster(t.Context(), obs.Table, 2)
	rows, y := c.rows, slices.Index(c.rows.Names(), "y")
	c.rows = slices.Clone(rows)
	c.rows[y], opts.Parameters = table.Numbers("y", sampled), gp.Best
	d := &driver{Request: Request{Reading: Reading{Columns: obs.Columns}, Options: opts, Rows: rows.Rows(), TileRows: leastTileRows}, cluster: c}
	must(0, d.start(t.Context()))
	c.rows = rows
	must(0, d.learn(t.Context()))
	must(0, d.finish(t.Context()))
	return fitted{&d.Result, c, must(Open(t.Context(), d.Common, gp.Resources{}))}
}

func TestTilesAreCutAgainOnceTheMetricHasMoved(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes about a second")
	}
	const n = 1200
	rng := rand.New(rand.NewPCG(3, 4))
	u, v := drawn(n+100, func(int) float64 { return rng.Float64() }), drawn(n+100, func(int) float64 { return rng.Float64() })
	streaks := func(along, across []float64) []float64 {
		return arrays.Map(surface(1, 1.5, 0.1, arrays.Map(along, func(x float64) float64 { return x / 4 }), across), func(f float64) float64 { return f + 0.1*rng.NormFloat64() })
	}
	all := table.Table{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("y", streaks(u, v))}
	obs, at := gp.Observations{Table: all.Slice(0, n), Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}}}, all.Slice(n, n+100)
	opts := gp.Options{Kernel: covariance.Matern32(), Parameters: gp.Best}
	f := fitMisled(t, obs, opts, streaks(v, u)[:n])
	if f.routes != 2 || f.model.tiles[0].Axis != 1 || len(f.Warnings) > 0 {
		t.Errorf("the rows were routed %d time(s), to %+v, with %v", f.routes, f.model.tiles, f.Warnings)
	}
	requireClose(t, compare(f.predict(at, gp.BandOptions{}), must(must(gp.Fit(t.Context(), obs, opts)).Predict(t.Context(), at, gp.BandOptions{})).Table(), "y"), 0.1, 0.03)
}

func TestTheRateOfALabelIsThatOfAllItsRows(t *testing.T) {
	const n = 120
	x, labels := drawn(n, func(i int) float64 { return float64(i) }), slices.Repeat([]string{"a", "a", "a", "b"}, n/4)
	counts := func(ratio float64) []float64 {
		rng := rand.New(rand.NewPCG(5, 6))
		return drawn(n, func(i int) float64 {
			if labels[i] == "a" {
				return distuv.Poisson{Lambda: 3 * math.Exp(math.Sin(x[i]/10)), Src: rng}.Rand()
			}
			return math.Round(ratio * 3 * math.Exp(math.Sin(x[i]/10)))
		})
	}
	for name, c := range map[string]struct {
		kernel                   string
		sampled, ratio, withinSD float64
	}{
		"it has no event":         {"matern32", 0, 0, 1},
		"the sample shows none":   {"matern32", 0, 5, 0.1},
		"nothing else is learned": {"matern32(variance=0.5, length=20)", 30, 1, 0.1},
	} {
		t.Run(name, func(t *testing.T) {
			obs := gp.Observations{
				Table:   table.Table{table.Numbers("x", x), table.Text("kind", labels), table.Numbers("y", counts(c.ratio))},
				Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Covariates: []string{"kind"}},
			}
			opts := gp.Options{Kernel: covariance.MustParse(c.kernel), Likelihood: []string{"poisson"}, Parameters: gp.Best}
			f, want := fitMisled(t, obs, opts, counts(c.sampled)), must(gp.Fit(t.Context(), obs, opts)).Summary().Trend[1]
			got := f.Summary.Trend[1]
			if t.Logf("%+v against %+v, in %d passes", got, want, f.Passes); !(math.Abs(got.Estimate-want.Estimate) < c.withinSD*want.SD && math.Abs(got.SD/want.SD-1) < c.withinSD/2) {
				t.Error("the label's effect is not one machine's")
			}
		})
	}
}

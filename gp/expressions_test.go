package gp_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestExpressionsEqualHelperColumns(t *testing.T) {
	x, y := noisySine(3, 40)
	conc, weight := mapped(x, math.Exp), mapped(y, math.Exp)
	opts := fixed(gp.Options{}, "matern32(variance=1, length=2)", 0.1)
	made := fitted(t, gp.Observations{
		Table: table.Table{col("conc", conc...), col("weight", weight...)}, Columns: gp.Columns{X: []string{"x=log(conc)"}, Y: []string{"y = log(weight)"}},
	}, opts)
	plain := fitted(t, gp.Series(x, y), opts)
	want := bandsAt(t, plain, xs(0.5, 2)).Table()
	sameTables(t, bandsAt(t, made, xs(0.5, 2)).Table(), want, 1e-12)
	sameTables(t, bandsAt(t, restored(t, made), table.Table{col("conc", math.Exp(0.5), math.Exp(2))}).Table(), want, 1e-12)

	// One update brings the results, and the next the sources.
	update := func(post *gp.Posterior, columns ...table.Column) *gp.Posterior {
		return ok(post.Update(t.Context(), gp.Observations{Table: columns}, gp.UpdateOptions{}))(t)
	}
	made = update(update(made, col("x", 20), col("y", 1)), col("conc", math.Exp(21)), col("weight", math.Exp(2)))
	nearly(t, "the evidence", made.Summary().LogEvidence, update(plain, col("x", 20, 21), col("y", 1, 2)).Summary().LogEvidence, 1e-10)
}

func TestARowWithNoValueIsRefusedOrCounted(t *testing.T) {
	obs := gp.Observations{
		Table:   table.Table{col("x", 1, 2, 3, 4), col("w", 1, 0, math.NaN(), 4), col("k", 1, 1, 1, 1)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"log(w)"}},
	}
	_, err := gp.Fit(t.Context(), obs, gp.Options{})
	if cell, ok := err.(*table.CellError); !ok || cell.Column != "w" || cell.Row != 1 || !strings.Contains(cell.Reason, "position 1, log(0)") {
		t.Errorf("got %v", err)
	}
	summary := fitted(t, obs, gp.Options{SkipBadRows: true}).Summary()
	if wantWarning(t, summary.Warnings, "bad-rows"); summary.Rows != 2 || summary.SkippedRows != 2 {
		t.Errorf("%d rows are used and %d skipped", summary.Rows, summary.SkippedRows)
	}
	obs.Columns.By = []string{"2*k"}
	if _, err := gp.FitGroups(t.Context(), obs, gp.Options{}); err == nil || !strings.Contains(err.Error(), "group 2*k=2") || !strings.Contains(err.Error(), "log(0)") {
		t.Errorf("in a group: %v", err)
	}
}

func TestCalendarFunctionsKeepTheTrainingClock(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.FixedZone("", 9*3600))
	times := table.Times("t", []time.Time{start, start.Add(5 * time.Hour), start.Add(31 * time.Hour), start.Add(50 * time.Hour)})
	times.Zone = "Asia/Tokyo"
	post := fitted(t, gp.Observations{
		Table: table.Table{times, col("y", 0, 5, 7, 2)}, Columns: gp.Columns{X: []string{"t"}, Y: []string{"y"}, Covariates: []string{"hour(t)"}},
	}, fixed(gp.Options{}, "matern12(variance=1e-9, length=1)", 1))
	query := table.Times("t", []time.Time{time.Date(2024, 1, 9, 4, 0, 0, 0, time.UTC)})
	query.Zone = "UTC"
	nearly(t, "the hour in Tokyo", bandsAt(t, restored(t, post), table.Table{query}).Outputs[0].Mean[0], 13, 1e-9)
}

// With no kernel to speak of, each trend recovers an exact function of its own form, with no term to spare.
func TestInteractions(t *testing.T) {
	const n = 48
	rng := seeded(5)
	a, b := tabulate(n, func(int) float64 { return 3 + rng.Float64() }), tabulate(n, func(int) float64 { return rng.Float64() })
	j, k := tabulate(n, func(i int) float64 { return float64(i % 2) }), tabulate(n, func(i int) float64 { return float64(i / 2 % 3) })
	for _, c := range []struct {
		covariates string
		terms      int
		y          func(a, b, j, k float64) float64
	}{
		{"a:b", 2, func(a, b, _, _ float64) float64 { return 1 + 2*a*b }},
		{"a:factor(k)", 4, func(a, _, _, k float64) float64 { return 1 + a*(1+k*k) }},
		{"factor(k):a a factor(k)", 6, func(a, _, _, k float64) float64 { return k*k + a*(1-k*k) }},
		{"factor(j):factor(k)", 6, func(_, _, j, k float64) float64 { return j*k*k + k }},
		{"factor(j) factor(j):factor(k) factor(k)", 6, func(_, _, j, k float64) float64 { return j*k*k + k }},
		{"a:sqrt(b):factor(j)", 3, func(a, b, j, _ float64) float64 { return a * math.Sqrt(b) * (1 + j) }},
	} {
		y := tabulate(n, func(i int) float64 { return c.y(a[i], b[i], j[i], k[i]) })
		post := restored(t, fitted(t, gp.Observations{
			Table:   table.Table{col("x", evenly(0, 1, n)...), col("a", a...), col("b", b...), col("j", j...), col("k", k...), col("y", y...)},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, Covariates: strings.Fields(c.covariates)},
		}, fixed(gp.Options{}, "matern12(variance=1e-9, length=1)", 1)))
		at := table.Table{col("x", 0.5), col("a", 7), col("b", 4), col("j", 1), col("k", 2)}
		nearly(t, c.covariates, bandsAt(t, post, at).Outputs[0].Mean[0], c.y(7, 4, 1, 2), 1e-8)
		if s := post.Summary(); len(s.Trend) != c.terms || hasWarning(s.Warnings, "dropped-term") {
			t.Errorf("%s has the terms %v, and %v", c.covariates, s.Trend, s.Warnings)
		}
	}
}

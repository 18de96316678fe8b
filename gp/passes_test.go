package gp_test

import (
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// A summary takes over the passes of the model that was updated, and two updates of one model must not see each other's rows.
func TestTheSummaryOfAnUpdateIsThatOfAllItsRows(t *testing.T) {
	const n = 1500
	rows := func(x, y, sd []float64) gp.Observations {
		c := mapped(x, func(x float64) float64 { return math.Cos(x) + x/n })
		return gp.Observations{
			Table:   table.Table{col("x", x...), col("y", y...), col("sd", sd...), col("c", c...)},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, SD: []string{"sd"}, Covariates: []string{"c"}},
		}
	}
	opts := fixed(gp.Options{Mean: gp.LinearMean}, "matern32(variance=1, length=30)", 0.01)
	x := evenly(0, n-1, n)
	y, sd := mapped(x, func(x float64) float64 { return math.Sin(x / 30) }), slices.Repeat([]float64{0.1}, n)
	sd[7] = 0
	type row struct{ x, y, sd float64 }
	grow := func(post *gp.Posterior, lines ...row) *gp.Posterior {
		for _, r := range lines {
			post.Summary()
			post = ok(post.Update(t.Context(), rows([]float64{r.x}, []float64{r.y}, []float64{r.sd}), gp.UpdateOptions{}))(t)
		}
		return post
	}
	first := row{n, 0, 0}
	parent := grow(fitted(t, rows(x, y, sd), opts), first)
	for _, c := range []struct {
		more    []row
		extreme string
		zeros   []int
	}{
		{[]row{{n + 1, -9999, 0}, {n + 2, 0, 0.1}}, "y", []int{7, n, n + 1}},
		{[]row{{n + 1, 0, 0.1}, {n + 2, 0, 0}}, "", []int{7, n, n + 2}},
		{[]row{{1e9, 0, 0.1}, {n + 2, 0, 0.1}}, "x", []int{7, n}},
	} {
		got := grow(parent, c.more...)
		wantPlaces(t, warningOf(t, got, "zero-error", ""), "sd", c.zeros...)
		if c.extreme != "" {
			wantPlaces(t, warningOf(t, got, "extreme-value", ""), c.extreme, n+1)
			continue
		}
		wantNoWarning(t, "plain rows", got, "extreme-value")
		x, y, sd := slices.Clone(x), slices.Clone(y), slices.Clone(sd)
		for _, r := range append([]row{first}, c.more...) {
			x, y, sd = append(x, r.x), append(y, r.y), append(sd, r.sd)
		}
		closeTo(t, "trend", got.Trend().Mean(), fitted(t, rows(x, y, sd), opts).Trend().Mean(), 1e-9)
	}
}

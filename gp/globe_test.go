package gp_test

import (
	"math"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// acrossTheDateLine has longitudes from 178 to 182, and more noise in the east.
func acrossTheDateLine() gp.Observations {
	rng := seeded(1)
	lon, lat := tabulate(50, func(int) float64 { return 178 + 4*rng.Float64() }), tabulate(50, func(int) float64 { return 4 * rng.Float64() })
	y := tabulate(50, func(i int) float64 { return math.Sin(lon[i]) + math.Cos(lat[i]) + 0.1*(lon[i]-178)*rng.NormFloat64() })
	return gp.Observations{
		Table:   table.Table{col("lon", lon...), col("lat", lat...), col("y", y...)},
		Columns: gp.Columns{X: []string{"lon", "lat"}, Y: []string{"y"}},
	}
}

func TestAMeridianIsOnePlaceToTrendAndNoise(t *testing.T) {
	obs, opts := acrossTheDateLine(), fixed(gp.Options{LonLat: []string{"lon", "lat"}}, "matern32(variance=1, length=200)")
	obs.Columns.Covariates, obs.Columns.NoiseVaries, opts.Steps = []string{"lon"}, []string{"lon"}, []gp.Step{{Input: "lon", At: 181}}
	at := table.Table{col("lon", 178.5, 181.5), col("lat", 1, 2)}
	want := bandsAt(t, fitted(t, obs, opts), at).Table()

	obs.Table = changed(obs.Table, func(v float64) float64 { return math.Remainder(v, 360) }, "lon")
	post := restored(t, fitted(t, obs, opts))
	for _, turns := range []float64{-1, 0, 2} {
		got := bandsAt(t, post, changed(at, func(v float64) float64 { return v + 360*turns }, "lon"))
		sameTables(t, got.Table(), want, 1e-6)
		if len(got.Warnings) > 0 {
			t.Errorf("inside the data: %v", got.Warnings)
		}
	}
	wantWarning(t, bandsAt(t, post, table.Table{col("lon", 90), col("lat", 1)}).Warnings, "far-query")

	again := rowsOf(acrossTheDateLine(), 0, 1)
	again.Table[0], again.Table[1] = col("lon", 181), col("lat", 1)
	post = ok(post.Update(t.Context(), again, gp.UpdateOptions{}))(t)
	again.Table = changed(again.Table, func(v float64) float64 { return v - 360 }, "lon")
	_, err := post.Update(t.Context(), again, gp.UpdateOptions{})
	wantMessage(t, err, "UpdateOptions.OnDuplicate")
}

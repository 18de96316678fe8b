package gp_test

import (
	"math"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func TestChooseSeldomTakesUnevenNoiseForAVaryingLength(t *testing.T) {
	if testing.Short() {
		t.Skip("eight choices take over a second")
	}
	var mistaken []string
	for seed := range uint64(8) {
		rng := seeded(seed)
		u, v := tabulate(140, func(int) float64 { return rng.Float64() }), tabulate(140, func(int) float64 { return rng.Float64() })
		y := tabulate(140, func(i int) float64 {
			return math.Sin(5*u[i])*math.Cos(4*v[i]) + 0.5*math.Exp(3*(u[i]-0.6))*rng.NormFloat64()
		})
		obs := gp.Observations{Table: table.Table{col("u", u...), col("v", v...), col("y", y...)}, Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}}}
		if c := chosen(t, obs, gp.Options{}, gp.ChooseOptions{}); strings.Contains(c.Changes, "a length that changes") || !strings.Contains(c.Changes, "noise that varies with u") {
			mistaken = append(mistaken, c.Changes)
		}
	}
	// So few rows cannot always tell the two apart.
	if len(mistaken) > 2 {
		t.Errorf("%d of 8 choices were wrong: %q", len(mistaken), mistaken)
	}
}

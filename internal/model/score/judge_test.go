package score

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gpfit/gpfit/internal/model/likelihood"
)

// judged returns the code of the verdict on errors about a standard normal prediction, at x from 0 to 1.
// So many rows in a row share one draw.
func judged(seed uint64, rows, tied int, err func(x, draw float64) float64) string {
	rng, draw, x := rand.New(rand.NewPCG(seed, 1)), 0.0, make([]float64, rows)
	ties := slices.Repeat([]float64{float64(tied)}, rows)
	held := Held{Y: make([]float64, rows), F: make([]float64, rows), SD: slices.Repeat([]float64{1}, rows), Ties: ties, SquareTies: ties}
	for i := range rows {
		if x[i] = float64(i) / float64(rows); i%tied == 0 {
			draw = rng.NormFloat64()
		}
		held.Y[i] = err(x[i], draw)
	}
	c := Check{Outputs: []string{"y"}, Likelihood: likelihood.New(), Level: 0.95, Facets: []Facet{{Name: "x", Values: x, Cell: strconv.Itoa}}}
	return c.Judge(0, held, held.Under(c.Likelihood)).Summary.Code
}

func TestVerdictNamesTheFault(t *testing.T) {
	for _, c := range []struct {
		want string
		rows int
		err  func(x, z float64) float64
	}{
		{"", 400, func(_, z float64) float64 { return z }},
		{"", 100000, func(_, z float64) float64 { return 1.04*z + 0.05 }}, // sure, but too small to matter
		{"few-rows", 20, func(_, z float64) float64 { return z }},
		{"narrow-bands", 400, func(_, z float64) float64 { return 1.5 * z }},
		{"wide-bands", 400, func(_, z float64) float64 { return 0.5 * z }},
		{"wide-bands", 400, func(x, z float64) float64 { return 0.3 * x * z }},
		{"biased-bands", 400, func(_, z float64) float64 { return z + 2 }},
		{"biased-bands", 400, func(x, z float64) float64 { return 0.8*z + 2*x - 1 }},
		{"uneven-bands", 400, func(x, z float64) float64 { return (0.4 + x) * z }},
		{"uneven-bands", 20000, func(x, z float64) float64 { return z * (1 + 0.8*math.Floor(x+0.04)) }}, // in a twenty-fifth
		{"heavy-tails", 400, func(_, z float64) float64 { return z * math.Abs(z) / math.Sqrt(3) }},
		{"skewed-errors", 1000, func(_, z float64) float64 { return z + 0.2*(z*z-1) }},
	} {
		if got := judged(1, c.rows, 1, c.err); got != c.want {
			t.Errorf("%d rows: got %q, want %q", c.rows, got, c.want)
		}
	}
}

func TestRightErrorsAreSeldomCalledWrong(t *testing.T) {
	for _, tied := range []int{1, 4, 40} {
		wrong := 0
		for seed := range uint64(1000) {
			if code := judged(seed, 200, tied, func(_, z float64) float64 { return z }); code != "" && code != "few-rows" {
				wrong++
			}
		}
		if wrong > 15 {
			t.Errorf("with %d rows to a draw, %d of 1000 are called wrong", tied, wrong)
		}
	}
}

func TestWidthsThatFollowTheirOwnErrorsAreNoFault(t *testing.T) {
	const rows = 400
	rng, ones := rand.New(rand.NewPCG(1, 1)), slices.Repeat([]float64{1}, rows)
	held := Held{Ties: ones, SquareTies: ones}
	for range rows {
		// As if f and the noise were estimated from the other rows.
		y := rng.NormFloat64()
		held.Y, held.F, held.SD = append(held.Y, y), append(held.F, -y/rows), append(held.SD, 1-y*y/(2*rows))
	}
	c := Check{Outputs: []string{"y"}, Likelihood: likelihood.New(), Level: 0.95, Together: true}
	if v := c.Judge(0, held, held.Under(c.Likelihood)); v.Reasons != nil {
		t.Error(v.Summary)
	}
}

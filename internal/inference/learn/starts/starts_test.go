package starts

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// scalesOf binds a kernel to 201 rows one apart, with a period of 12.5 and its first harmonic.
func scalesOf(t *testing.T, text string) Scales {
	t.Helper()
	rng, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, 201), make([]float64, 201)
	for i := range x {
		x[i] = float64(i)
		phase := 2 * math.Pi * x[i] / 12.5
		y[i] = math.Sin(phase) + 0.5*math.Sin(2*phase) + 0.2*rng.NormFloat64()
	}
	s := Scales{Data: &solver.Data{Sites: &kernel.Sites{X: [][]float64{x}}, Q: 1, Y: y}}
	s.Setting = kernel.Setting{Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}},
		Outputs: []string{"y"}, Variance: []float64{1}, Unit: 1, Sites: s.Data.Sites}
	expr, err := kernel.Parse(text)
	if err == nil {
		s.Kernel, err = kernel.Bind(expr, s.Setting)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// proposed returns every start's value of the first parameter with a role.
func proposed(s Scales, role kernel.Role) (values []float64) {
	i := slices.IndexFunc(s.Kernel.Params(), func(p kernel.Param) bool { return p.Role == role })
	for _, start := range slices.Concat(s.Groups(0)...) {
		values = append(values, math.Exp(start.Theta[i]))
	}
	return values
}

func TestLengthsRunFromTheSpacingToHalfTheSpan(t *testing.T) {
	lengths := proposed(scalesOf(t, "matern52"), kernel.Length)
	if lo, hi := slices.Min(lengths), slices.Max(lengths); lo < 1 || lo > 2 || hi < 50 || hi > 100 {
		t.Errorf("lengths run from %g to %g", lo, hi)
	}
}

func TestUsersStartStays(t *testing.T) {
	for _, length := range proposed(scalesOf(t, "rbf(length~7) + matern12"), kernel.Length) {
		if math.Abs(length-7) > 1e-12 {
			t.Fatalf("a length of 7 became %g", length)
		}
	}
}

func TestPeriodsStartAtThePeaks(t *testing.T) {
	periods := proposed(scalesOf(t, "periodic"), kernel.Period)
	if !slices.ContainsFunc(periods, func(p float64) bool { return math.Abs(p-12.5) < 0.1 }) || slices.Min(periods) < 2 {
		t.Errorf("periods %v", slices.Compact(periods))
	}
}

func TestStrongestSeasonComesFirstAndCoversItsHarmonic(t *testing.T) {
	got := Seasons(scalesOf(t, "rbf").Data, []float64{1}, []int{0})
	if len(got) != 1 || math.Abs(got[0].Period-12.5) > 0.1 {
		t.Errorf("one season gives %v", got)
	}
}

package gp_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

func ishigami(seed uint64, n int) gp.Observations {
	rng := seeded(seed)
	angle := func(int) float64 { return math.Pi * (2*rng.Float64() - 1) }
	a, b, c := tabulate(n, angle), tabulate(n, angle), tabulate(n, angle)
	y := tabulate(n, func(i int) float64 { return math.Sin(a[i])*(1+0.1*math.Pow(c[i], 4)) + 7*square(math.Sin(b[i])) })
	return gp.Observations{
		Table:   table.Table{col("a", a...), col("b", b...), col("c", c...), col("y", y...)},
		Columns: gp.Columns{X: []string{"a", "b", "c"}, Y: []string{"y"}},
	}
}

// wantIndices takes the first and the total of each in turn.
func wantIndices(t *testing.T, s *gp.Sensitivity, most float64, want ...float64) {
	t.Helper()
	if 2*len(s.Indices) != len(want) {
		t.Fatalf("got %v", s.Indices)
	}
	for k, x := range s.Indices {
		ordered := slices.IsSorted([]float64{0, x.FirstLower, x.First, x.FirstUpper, 1}) && slices.IsSorted([]float64{0, x.TotalLower, x.Total, x.TotalUpper, 1})
		if !ordered || !(math.Abs(x.First-want[2*k]) <= most && math.Abs(x.Total-want[2*k+1]) <= most) {
			t.Errorf("got %+v, want %.4f and %.4f", x, want[2*k], want[2*k+1])
		}
	}
}

func TestIshigamiIndices(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	opts := gp.SensitivityOptions{Bounds: "a=-3.1416..3.1416,b=-3.1416..3.1416,c=-3.1416..3.1416"}
	many := ok(fitted(t, ishigami(1, 300), gp.Options{}).Sensitivity(t.Context(), opts))(t)
	wantIndices(t, many, 0.03, 0.3139, 0.5576, 0.4424, 0.4424, 0, 0.2437)
	wantWarning(t, many.Warnings, "smoother-kernel")
	few := ok(fitted(t, ishigami(1, 40), gp.Options{}).Sensitivity(t.Context(), opts))(t)
	if wantWarning(t, few.Warnings, "loose-indices"); hasWarning(many.Warnings, "loose-indices") {
		t.Errorf("300 rows have the warnings %v", many.Warnings)
	}
	if width := func(x gp.SobolIndices) float64 { return x.TotalUpper - x.TotalLower }; width(few.Indices[0]) < 3*width(many.Indices[0]) {
		t.Errorf("40 rows give %+v, and 300 give %+v", few.Indices[0], many.Indices[0])
	}
}

func TestIndicesOfLabelsAndOutputs(t *testing.T) {
	const n = 40
	rng := seeded(2)
	x, w := evenly(0, 1, n), tabulate(n, func(int) float64 { return rng.Float64() })
	obs := gp.Observations{
		Table: table.Table{
			col("x", x...), col("w", w...), table.Text("id", slices.Repeat([]string{"p", "q"}, n/2)),
			col("y", tabulate(n, func(i int) float64 { return 3*x[i] + float64(i%2) + w[i] })...),
			col("z", tabulate(n, func(i int) float64 { return x[i] * float64(i%2) })...),
		},
		Columns: gp.Columns{X: []string{"x", "id"}, Covariates: []string{"w"}, Y: []string{"y", "z"}},
	}
	post := fitted(t, obs, fixed(gp.Options{}, "rbf(variance=9,length=3)*category", 1e-8, 1e-8))
	// y has the variances 3/4, 1/4 and 1/3. z has 1/48 from x, 3/48 from id, and 1/48 from both.
	all := ok(post.Sensitivity(t.Context(), gp.SensitivityOptions{Bounds: "w=0..2"}))(t)
	wantIndices(t, all, 0.005, 9./16, 9./16, 3./16, 3./16, 0.25, 0.25, 0.2, 0.4, 0.6, 0.8, 0, 0)
	held := ok(post.Sensitivity(t.Context(), gp.SensitivityOptions{Bounds: "id=q,w=0..3"}))(t)
	wantIndices(t, held, 0.005, 0.5, 0.5, 0.5, 0.5, 1, 1, 0, 0)
	if got := held.Table(); got[0].Cell(2) != "z" || got[1].Cell(1) != "w" || got[5].Floats[2] != held.Indices[2].Total {
		t.Errorf("the table is %v", got)
	}
	for bounds, want := range map[string]string{"x=1..0": "x=1..0", "v=0..1": "not an input", "x=1..1": "empty", "x=1,id=p,w=0": "no input varies"} {
		if _, err := post.Sensitivity(t.Context(), gp.SensitivityOptions{Bounds: bounds}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", bounds, err)
		}
	}
}

// On the data's scale exp(a + b) has an interaction, which its logarithm lacks.
func TestIndicesAreOnTheDatasScale(t *testing.T) {
	obs := ishigami(3, 30)
	obs.Columns.X = obs.Columns.X[:2]
	obs.Table[3] = col("y", tabulate(30, func(i int) float64 { return math.Exp(obs.Table[0].Floats[i] + obs.Table[1].Floats[i]) })...)
	post := fitted(t, obs, fixed(gp.Options{Log: true, Mean: gp.LinearMean}, "rbf(variance=1e-8,length=2)", 1e-8))
	own := 2/math.Tanh(2) - 1 // the variance of exp(a) over its squared mean
	got := ok(post.Sensitivity(t.Context(), gp.SensitivityOptions{Bounds: "a=-2..2,b=-2..2"}))(t)
	wantIndices(t, got, 0.005, 1/(2+own), 1-1/(2+own), 1/(2+own), 1-1/(2+own))
}

func TestIndicesKeepAKernelThatWasNamedOrThatSuits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	x := evenly(0, 6, 40)
	smooth, kinked := curveOf(x, mapped(x, math.Sin)), curveOf(x, mapped(x, func(x float64) float64 { return math.Abs(x - 2) }))
	for k, post := range []*gp.Posterior{
		fitted(t, smooth, gp.Options{}), fitted(t, kinked, gp.Options{}), fitted(t, smooth, gp.Options{Parameters: gp.Best}), fitted(t, smooth, fixed(gp.Options{}, "matern52")),
	} {
		if got := ok(post.Sensitivity(t.Context(), gp.SensitivityOptions{}))(t); hasWarning(got.Warnings, "smoother-kernel") != (k == 0) {
			t.Errorf("fit %d has the warnings %v", k, got.Warnings)
		}
	}
}

func TestASmoothOutputDoesNotChooseTheKernelOfARoughOne(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	x := evenly(0, 6, 40)
	for rough, second := range map[bool]func(float64) float64{false: math.Cos, true: func(x float64) float64 { return math.Abs(x - 2) }} {
		obs := gp.Observations{
			Table:   table.Table{col("x", x...), col("y", mapped(x, math.Sin)...), col("z", mapped(x, second)...)},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y", "z"}},
		}
		post := fitted(t, obs, gp.Options{})
		if gain := fitted(t, obs, fixed(gp.Options{}, "rbf")).Summary().LogEvidence - post.Summary().LogEvidence; gain < 10 {
			t.Fatalf("rbf gains only %g, so the case shows nothing", gain)
		}
		if got := ok(post.Sensitivity(t.Context(), gp.SensitivityOptions{}))(t); hasWarning(got.Warnings, "smoother-kernel") == rough {
			t.Errorf("with rough = %t, the warnings are %v", rough, got.Warnings)
		}
	}
}

func TestConstantOutputHasNoIndices(t *testing.T) {
	x := evenly(0, 1, 10)
	got := ok(fitted(t, curveOf(x, slices.Repeat([]float64{3}, 10)), gp.Options{}).Sensitivity(t.Context(), gp.SensitivityOptions{}))(t)
	if wantWarning(t, got.Warnings, "no-variance"); !math.IsNaN(got.Indices[0].First) {
		t.Errorf("got %+v", got.Indices)
	}
}

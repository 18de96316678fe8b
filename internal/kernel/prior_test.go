package kernel

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestPriorsAreWrittenAsTheyAreRead(t *testing.T) {
	for _, text := range []string{
		"rbf(length~lognormal(3d, 2))", "rq(variance~lognormal(2, 10), alpha~lognormal(1, 1.5)[0.5:4])",
		"rbf(length~lognormal([1,2h], 2), rotate=true)", "periodic(period~lognormal([1,2], [1.1,3]))",
	} {
		if e, err := Parse(strings.ReplaceAll(text, ", ", " ,")); err != nil || e.String() != text || !NamesLater(text) {
			t.Errorf("%s reads as %v, %v", text, e, err)
		}
	}
	if NamesLater("rbf(on=[lognormal])") {
		t.Error("a column's name is taken for a prior")
	}
}

func TestBadPriorsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"rbf(length~lognormal(0, 2))":         "median of a lognormal prior must be positive",
		"rbf(length~lognormal([1,-1], 2))":    "must be positive",
		"rbf(length~lognormal(3, 1))":         "must be above 1",
		"rbf(length~lognormal(3, 0))":         "must be above 1",
		"rbf(length~lognormal(3d, 2d))":       "has no unit",
		"rbf(variance~lognormal(3d, 2))":      "has no unit",
		"rbf(length~lognormal(3))":            "lognormal(MEDIAN, FACTOR)",
		"rbf(length~lognormal)":               "lognormal(MEDIAN, FACTOR)",
		"rbf(length~gamma(3, 2))":             "lognormal(MEDIAN, FACTOR)",
		"rbf(length=lognormal(3, 2))":         `write "~"`,
		"rbf(length~lognormal(3, [2,2]))":     "2 factors for 1",
		"rbf(length~lognormal(3, 2)[4:5])":    "median lies outside",
		"rbf(cov~lognormal(3, 2))":            "is a matrix",
		"rq(alpha~lognormal([1,2], 2))":       "one number",
		"powerlaw(index~lognormal(1, 2))":     "index is not a positive number, and so takes no lognormal prior; bound it, as in index~[-2:0]",
		"powerlaw(min_period~lognormal(1,2))": "never learned",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAPriorIsOnTheScaleOfTheta(t *testing.T) {
	s := Setting{
		Space: Space{Inputs: []Input{{Name: "t", Unit: time.Hour}, {Name: "x"}}}, Outputs: []string{"a", "b"},
		Unit: 4, Variance: []float64{1, 1}, Sites: &Sites{X: [][]float64{{0, 10, 30}, {1, 2, 4}}},
	}
	m := mustBind(t, "rbf(variance~lognormal([32,8], 3), length~lognormal([3d,5], [2,4]), rotate=true)", s)
	want := map[string][2]float64{"rbf.variance[a]": {2, 3}, "rbf.variance[b]": {0.5, 3}, "rbf.length[t]": {72, 2}, "rbf.length[x]": {5, 4}}
	for _, p := range m.Params() {
		w, has := want[p.Name]
		if has != p.Prior.Given() || has && math.Abs(p.Prior.Centre-math.Log(w[0]))+math.Abs(1/math.Sqrt(p.Prior.Precision)-math.Log(w[1])) > 1e-12 {
			t.Errorf("%s has the prior %+v, want the median and factor %v", p.Name, p.Prior, w)
		}
		delete(want, p.Name)
	}
	if len(want) > 0 || NamesLater(m.String()) {
		t.Errorf("%s lacks %v, or has a prior", m, want)
	}
}

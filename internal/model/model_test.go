package model

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-10*(1+math.Abs(want))) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func rowsAt(x []float64, y ...float64) Rows {
	return Rows{Places: Places{Sites: &kernel.Sites{X: [][]float64{x}}}, Y: y}
}

// fitted has the prior 900·exp(−|a − b|), with no trend, and noise of variance 100.
func fitted(t *testing.T, l likelihood.Likelihood, rows Rows) *Fitted {
	t.Helper()
	f, err := Fit(t.Context(), Spec{
		Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}}, Outputs: []string{"y"}, Likelihood: l,
		Kernel: "matern12(variance=900, length=1)", NoiseVar: []float64{100}, Solver: auto.Any,
	}, rows, nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestOneRowGivesTheTextbookLawInTheDataUnits(t *testing.T) {
	const pseudo = 40
	k := 900 * math.Exp(-0.5)
	mean, variance := k/1000*pseudo, 900-k*k/1000
	for name, c := range map[string]struct {
		likelihood.Likelihood
		logJacobian float64
	}{"gaussian": {likelihood.New(), 0}, "log": {likelihood.New("log"), -pseudo}} {
		f := fitted(t, c, rowsAt([]float64{0}, c.Inverse(pseudo)))
		near(t, name+" evidence", f.Solution().LogEvidence, distuv.Normal{Sigma: math.Sqrt(1000)}.LogProb(pseudo)+c.logJacobian)
		law, err := f.Predict(t.Context(), rowsAt([]float64{0.5}), inference.Wanted{true, true})
		if err != nil {
			t.Fatal(err)
		}
		near(t, name+" latent limit", c.Link(law.Spreads(inference.Latent, inference.HalfWidths{SDs: [3][]float64{{2}}})[0].Upper[0]), mean+2*math.Sqrt(variance))
		near(t, name+" chance", law.Exceed(inference.Predictive, 0, c.Inverse(10))[0], distuv.Normal{Mu: mean, Sigma: math.Sqrt(variance + 100)}.Survival(10))
	}
}

func TestExtendingEqualsConditioningOnAll(t *testing.T) {
	l := likelihood.New("log")
	extended, err := fitted(t, l, rowsAt([]float64{0, 1}, 3, 8)).Extend(t.Context(), rowsAt([]float64{2.5}, 5), Extension{})
	if extended == nil {
		t.Fatalf("the model was not extended: %v", err)
	}
	near(t, "the evidence", extended.Solution().LogEvidence, fitted(t, l, rowsAt([]float64{0, 1, 2.5}, 3, 8, 5)).Solution().LogEvidence)
}

func TestDuplicatesAreMarkedOnBothSides(t *testing.T) {
	f := fitted(t, likelihood.New(), rowsAt([]float64{0, 1, 2, 1}, 1, 2, 3, 4))
	untagged := func(int) string { return "" }
	inOld, inNew, err := f.Duplicates(rowsAt([]float64{5, 1}).Places, untagged, untagged)
	if !slices.Equal(inOld, []int{1, 3}) || !slices.Equal(inNew, []bool{false, true}) || err != nil {
		t.Errorf("got %v, %v, %v", inOld, inNew, err)
	}
}

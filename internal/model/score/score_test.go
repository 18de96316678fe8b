package score

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/model/likelihood"
)

func TestTotalsSkipRowsWithoutBothValues(t *testing.T) {
	nan := math.NaN()
	got := Held{Y: []float64{1, nan, 5, 2}, F: []float64{0, 0, 2, nan}, SD: []float64{1, 1, 2, 1}}.Under(likelihood.New())
	nll := -(distuv.Normal{Mu: 0, Sigma: 1}.LogProb(1) + distuv.Normal{Mu: 2, Sigma: 2}.LogProb(5)) / 2
	if got.Count != 2 || !floats.EqualApprox([]float64{got.MAE, got.RMSE, got.NLL}, []float64{2, math.Sqrt(5), nll}, 1e-12) {
		t.Errorf("got %+v", got)
	}
	// The 80% band ends at z = 1.28.
	if share, rows := Coverage(got.Z, 0.8), Surprising(got.Z); share != 0.5 || !slices.Equal(rows, []int{2, 0}) {
		t.Errorf("the coverage is %v, and the surprising rows %v", share, rows)
	}
}

func TestStretchesPartNoEqualValues(t *testing.T) {
	x, z := []float64{3, 1, 1, 2, 1, 9}, []float64{0, 0, 0, 0, 0, math.NaN()}
	var got [][]float64
	for _, run := range Stretches(x, z) {
		got = append(got, arrays.Gather(x, run))
	}
	if want := [][]float64{{1, 1, 1}, {2}, {3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

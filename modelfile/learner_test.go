package modelfile_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// Ridge regression through the origin has w = Σxy/(Σx² + λ), which is 28/16 here.
func TestLoadedLearnerPredictsByTheFormula(t *testing.T) {
	data := representer.Data{Table: table.Table{table.Numbers("x", []float64{1, 2, 3}), table.Numbers("y", []float64{2, 4, 6})}, X: []string{"x"}, Y: []string{"y"}}
	saved, err := representer.Learn(t.Context(), data, representer.Options{Features: representer.Polynomial(1), Lambda: 2, NoIntercept: true, NoStandardize: true})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "m.gpfit")
	if err := modelfile.SaveLearner(path, saved); err != nil {
		t.Fatal(err)
	}
	loaded, err := modelfile.LoadLearner(path, representer.Resources{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := loaded.Predict(t.Context(), table.Table{table.Numbers("x", []float64{4})}, representer.PredictOptions{})
	if err != nil || !(math.Abs(got[0].Floats[0]-7) < 1e-6) {
		t.Errorf("f(4) = %v, %v; want 7", got, err)
	}
}

package gp

import (
	"math"
	"reflect"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/table"
)

func TestAPackedModelIsTheSameModel(t *testing.T) {
	rows := table.Table{
		table.Numbers("x", []float64{0, 1, 2, math.NaN(), 3.5, 4, 6, 7}), table.Numbers("y", []float64{1, 3, 4, 2, 9, 2, 1, 5}),
		table.Numbers("z", []float64{2, 2.5, math.NaN(), 1, 1, 0.5, 3, 2}), table.Text("tool", []string{"a", "b", "a", "b", "a", "b", "a", "b"}),
	}
	plain := Columns{X: []string{"x"}, Y: []string{"y"}}
	for name, c := range map[string]struct {
		Columns
		Options
	}{
		"plain": {plain, Options{}}, "best": {plain, Options{Parameters: Best, Log: true, Mean: LinearMean}}, "robust": {plain, Options{Robust: true}},
		"counts": {plain, Options{Likelihood: []string{"poisson"}}}, "filtered": {plain, Options{Solver: StateSpace}},
		"outputs": {Columns{X: plain.X, Y: []string{"y", "z"}, NoiseBy: "tool"}, Options{Parameters: Best}},
	} {
		live, err := Fit(t.Context(), Observations{Table: rows, Columns: c.Columns}, c.Options)
		if err != nil {
			t.Fatal(name, err)
		}
		var e Entry
		if newPacker(manyGroups, true).keep(&e, live, false); e.packed == nil {
			t.Fatalf("%s is not packed", name)
		}
		built := e.Group().Model
		want, _ := live.Predict(t.Context(), rows.Slice(0, 3), BandOptions{})
		got, err := built.Predict(t.Context(), rows.Slice(0, 3), BandOptions{})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the bands are %v (%v), want %v", name, got.Table(), err, want.Table())
		}
		if !reflect.DeepEqual(built.Summary(), live.Summary()) || !reflect.DeepEqual(warningsOf(e.Warnings()...), live.Warnings()) || e.Rows() != 7 {
			t.Errorf("%s: the summary is %+v, want %+v", name, built.Summary(), live.Summary())
		}
	}
}

func TestManyGroupsAreKeptPackedThroughAnUpdate(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	var keys, x, y []float64
	for i := range 3 * manyGroups {
		keys, x, y = append(keys, float64(i%manyGroups)), append(x, float64(i/manyGroups)), append(y, math.Sin(float64(i)))
	}
	rows := table.Table{table.Numbers("k", keys), table.Numbers("x", x), table.Numbers("y", y)}
	obs := Observations{Table: rows.Slice(0, 2*manyGroups), Columns: Columns{X: []string{"x"}, Y: []string{"y"}, By: []string{"k"}}}
	g, err := FitGroups(t.Context(), obs, Options{Kernel: covariance.MustParse("matern12(variance=1, length=1)"), NoiseVar: []float64{0}, Mean: ZeroMean})
	if err == nil {
		g, err = g.Update(t.Context(), Observations{Table: rows.Slice(2*manyGroups, 3*manyGroups)}, UpdateOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	// One step past a row without noise, this process has fallen by e.
	at := table.Table{table.Numbers("k", keys[:manyGroups]), table.Numbers("x", make([]float64, manyGroups))}
	for k := range manyGroups {
		at[1].Floats[k] = 3
	}
	bands, err := g.Predict(t.Context(), at, BandOptions{})
	kept, rowsErr := g.Rows()
	if err != nil || rowsErr != nil || kept.Rows() != len(y) {
		t.Fatal(err, rowsErr, kept.Rows())
	}
	for k, e := range g.Entries() {
		last := y[2*manyGroups+k]
		if got := bands.Outputs[0].Mean[k]; e.packed == nil || math.Abs(got-last/math.E) > 1e-12 || kept[2].Floats[3*k+2] != last {
			t.Fatalf("group %d, packed as %v, has the mean %v after %v", k, e.packed, got, last)
		}
	}
}

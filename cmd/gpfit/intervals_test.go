package main

import (
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/integrate"
)

func TestAMeanIsTheIntegralOfTheCurve(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.run("fit --x t --y east --model m --grid t=1..3/0.01 --out curve.csv", filepath.Join(top, "testdata", "planar.csv"))
	w.write("spans.csv", "a,b\n1,3\n2,2\n")
	w.run("predict m --at spans.csv --interval t=a:b --out means.csv")
	curve := w.columns("curve.csv")
	want := []float64{integrate.Simpsons(curve["t"], curve["east_mean"]) / 2, curve["east_mean"][100]}
	w.allNear("mean", w.columns("means.csv")["east_mean"], want, 1e-7)
}

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const referenceTolerance = 1e-8

type referenceCase struct {
	Kernel             string
	Lambda             *float64
	LogEvidence        float64 `json:"log_evidence"`
	Mean, Slope        []float64
	Latent, Propagated [][]float64
	ZMean              []float64   `json:"z_mean"`
	ZCov               [][]float64 `json:"z_cov"`
	SlopeCov           [][]float64 `json:"slope_cov"`
}

func (w workspace) reference(name string, into any) {
	w.check(json.Unmarshal([]byte(w.read(filepath.Join(top, "testdata", "reference", name))), into))
}

func (w workspace) writeRows(name, header string, rows int, row func(i int) []float64) {
	lines := []string{header}
	for i := range rows {
		lines = append(lines, strings.Join(each(row(i), func(v float64) string { return fmt.Sprint(v) }), ","))
	}
	w.write(name, strings.Join(lines, "\n")+"\n")
}

func TestScalarReference(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	var ref struct {
		X, At [][]float64
		Y     []float64
		Cases []referenceCase
	}
	w.reference("scalar.json", &ref)
	w.writeRows("data.csv", "x1,x2,y", len(ref.Y), func(i int) []float64 { return append(ref.X[i], ref.Y[i]) })
	w.writeRows("at.csv", "x1,x2", len(ref.At), func(i int) []float64 { return ref.At[i] })
	for _, c := range ref.Cases {
		fit := w.run("fit data.csv --x x1,x2 --y y --mean zero --noise-var 0.04 --at at.csv --out bands.csv --json --kernel", c.Kernel)
		w.near(c.Kernel+" evidence", fit.number("log_evidence"), c.LogEvidence, referenceTolerance)
		bands := w.columns("bands.csv")
		w.allNear(c.Kernel+" mean", bands["y_mean"], c.Mean, referenceTolerance)
		for i := range ref.At {
			w.near(c.Kernel+" sd", bands["y_sd"][i], math.Sqrt(c.Latent[i][i]), referenceTolerance)
			w.near(c.Kernel+" predictive sd", bands["y_pred_sd"][i], math.Sqrt(c.Latent[i][i]+0.04), referenceTolerance)
		}
	}
}

func TestVectorReference(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	var ref, trend struct {
		X, At []float64
		Y     [][]float64
		YCov  [][][]float64 `json:"y_cov"`
		Cases []referenceCase
	}
	w.reference("vector.json", &ref)
	w.reference("trend.json", &trend)
	w.writeRows("data.csv", "x,a,b,aa,ab,bb", len(ref.X), func(i int) []float64 {
		return slices.Concat(ref.X[i:i+1], ref.Y[i], ref.YCov[i][0], ref.YCov[i][1][1:])
	})
	w.writeRows("at.csv", "x", len(ref.At), func(i int) []float64 { return ref.At[i : i+1] })
	for _, c := range slices.Concat(ref.Cases, trend.Cases) {
		flags := []string{"--mean=zero"}
		if c.Slope != nil {
			flags[0] = "--mean=linear"
		}
		if c.Lambda != nil {
			flags = append(flags, fmt.Sprint("--lambda=", *c.Lambda))
		}
		fit := w.run(`fit data.csv --x x --y a,b --y-cov aa,ab,bb --kernel rbf(variance=1.5,length=1.2) --outputs shared
			--noise-var 0.01 --at at.csv --bands latent,propagated --out bands.csv --model m --json`, flags...)
		w.near("evidence", fit.number("log_evidence"), c.LogEvidence, referenceTolerance)
		w.compareBands(w.columns("bands.csv"), c)
		w.compareSlopes(fit, c)

		w.run("inspect m --coefficients z.csv --coefficient-covariance cz.csv")
		z := w.columns("z.csv")
		w.allNear("z", interleave(z["z_a"], z["z_b"]), c.ZMean, referenceTolerance)
		if c.ZCov != nil {
			w.allNear("C_z", w.columns("cz.csv")[""], slices.Concat(c.ZCov...), referenceTolerance)
		}
	}
}

func (w workspace) compareBands(bands map[string][]float64, c referenceCase) {
	w.allNear("mean", interleave(bands["a_mean"], bands["b_mean"]), c.Mean, referenceTolerance)
	for prefix, joint := range map[string][][]float64{"": c.Latent, "prop_": c.Propagated} {
		for i := range len(joint) / 2 {
			w.near(prefix+"sd of a", bands["a_"+prefix+"sd"][i], math.Sqrt(joint[2*i][2*i]), referenceTolerance)
			w.near(prefix+"sd of b", bands["b_"+prefix+"sd"][i], math.Sqrt(joint[2*i+1][2*i+1]), referenceTolerance)
			w.near(prefix+"cov", bands[prefix+"cov_a_b"][i], joint[2*i][2*i+1], referenceTolerance)
		}
	}
}

func (w workspace) compareSlopes(fit object, c referenceCase) {
	type coefficient struct {
		Output, Term string
		Estimate, SD float64
	}
	var got struct {
		Outputs  []string
		Trend    []coefficient
		TrendCov [][]float64 `json:"trend_cov"`
	}
	w.check(json.Unmarshal([]byte(fit), &got))
	for j, slope := range c.Slope {
		index := func(j int) int {
			return slices.IndexFunc(got.Trend, func(t coefficient) bool { return t.Term == "x" && t.Output == got.Outputs[j] })
		}
		w.near("slope", got.Trend[index(j)].Estimate, slope, referenceTolerance)
		w.near("slope's sd", got.Trend[index(j)].SD, math.Sqrt(c.SlopeCov[j][j]), referenceTolerance)
		w.near("slopes' covariance", got.TrendCov[index(j)][index(0)], c.SlopeCov[j][0], referenceTolerance)
	}
}

func interleave(a, b []float64) (out []float64) {
	for i := range a {
		out = append(out, a[i], b[i])
	}
	return out
}

func TestEveryWriterGivesTheSameFit(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	dir := filepath.Join(top, "testdata", "writers")
	fit := func(name string) (evidence float64, means []float64) {
		out := w.run("fit --x t --y y --grid t=start..end/10d --out bands.csv --json", filepath.Join(dir, name))
		return out.number("log_evidence"), w.columns("bands.csv")["y_mean"]
	}
	wantEvidence, wantMeans := fit("pandas.csv")
	entries, err := os.ReadDir(dir)
	w.check(err)
	for _, entry := range entries {
		evidence, means := fit(entry.Name())
		w.near(entry.Name()+" evidence", evidence, wantEvidence, 1e-6)
		w.allNear(entry.Name()+" mean", means, wantMeans, 1e-6)
	}
}

package gp_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

const referenceTolerance = 1e-8

type referenceCase struct {
	Kernel             string
	Lambda             float64
	LogEvidence        float64 `json:"log_evidence"`
	Mean, Slope        []float64
	Latent, Propagated [][]float64
	ZMean              []float64   `json:"z_mean"`
	ZCov               [][]float64 `json:"z_cov"`
	SlopeCov           [][]float64 `json:"slope_cov"`
}

func readReference(t *testing.T, name string, into any) {
	if err := json.Unmarshal(ok(os.ReadFile("../testdata/reference/"+name))(t), into); err != nil {
		t.Fatal(err)
	}
}

func TestScalarReference(t *testing.T) {
	var ref struct {
		X, At [][]float64
		Y     []float64
		Cases []referenceCase
	}
	readReference(t, "scalar.json", &ref)
	obs := gp.FromMatrices(mat.NewDense(len(ref.X), 2, slices.Concat(ref.X...)), mat.NewVecDense(len(ref.Y), ref.Y))
	var at []covariance.Operator
	for _, x := range ref.At {
		at = append(at, covariance.Value(x...))
	}
	for _, c := range ref.Cases {
		for _, s := range []gp.Solver{gp.Dense, gp.Vecchia} {
			t.Run(fmt.Sprint(s, " ", c.Kernel), func(t *testing.T) {
				post := fitted(t, obs, fixed(gp.Options{Mean: gp.ZeroMean, Solver: s, Neighbors: 30}, c.Kernel, 0.04))
				f := ok(post.Apply(t.Context(), at...))(t)
				nearly(t, "evidence", post.Summary().LogEvidence, c.LogEvidence, referenceTolerance/50)
				closeTo(t, "mean", f.Mean(), c.Mean, referenceTolerance/10)
				closeTo(t, "latent", flat(f.Cov()), slices.Concat(c.Latent...), referenceTolerance/10)
			})
		}
	}
}

// vectorReference returns the data of vector.json, both as columns and as random vectors.
func vectorReference(t *testing.T) (forms map[string]gp.Observations, at []float64, cases []referenceCase) {
	var ref struct {
		X, At []float64
		Y     [][]float64
		YCov  [][][]float64 `json:"y_cov"`
		Cases []referenceCase
	}
	readReference(t, "vector.json", &ref)
	each := func(name string, f func(i int) float64) table.Column { return col(name, tabulate(len(ref.X), f)...) }
	t0 := table.Table{
		col("x", ref.X...),
		each("y1", func(i int) float64 { return ref.Y[i][0] }), each("y2", func(i int) float64 { return ref.Y[i][1] }),
		each("c11", func(i int) float64 { return ref.YCov[i][0][0] }), each("c12", func(i int) float64 { return ref.YCov[i][0][1] }),
		each("c21", func(i int) float64 { return ref.YCov[i][1][0] }), each("c22", func(i int) float64 { return ref.YCov[i][1][1] }),
		each("r", func(i int) float64 { return ref.YCov[i][0][1] / math.Sqrt(ref.YCov[i][0][0]*ref.YCov[i][1][1]) }),
	}
	var vectors []randvec.Vector
	for i, y := range ref.Y {
		vectors = append(vectors, ok(randvec.New(y, mat.NewSymDense(2, slices.Concat(ref.YCov[i]...))))(t))
	}
	x, y, diagonal, r := []string{"x"}, []string{"y1", "y2"}, []string{"c11", "c22"}, []string{"r"}
	return map[string]gp.Observations{
		"triangle": {Table: t0, Columns: gp.Columns{X: x, Y: y, Cov: []string{"c11", "c12", "c22"}}},
		"square":   {Table: t0, Columns: gp.Columns{X: x, Y: y, Cov: []string{"c11", "c12", "c21", "c22"}}},
		"var":      {Table: t0, Columns: gp.Columns{X: x, Y: y, Var: diagonal, Corr: r}},
		"sd":       {Table: changed(t0, math.Sqrt, diagonal...), Columns: gp.Columns{X: x, Y: y, SD: diagonal, Corr: r}},
		"vectors":  {Table: t0[:1], Columns: gp.Columns{X: x}, Vectors: vectors},
	}, ref.At, ref.Cases
}

func TestVectorAndTrendReference(t *testing.T) {
	forms, at, cases := vectorReference(t)
	var trend struct{ Cases []referenceCase }
	readReference(t, "trend.json", &trend)
	for k, c := range slices.Concat(cases, trend.Cases) {
		for form, obs := range forms {
			for _, s := range []gp.Solver{gp.Dense, gp.Vecchia} {
				t.Run(fmt.Sprint(k, " ", form, " ", s), func(t *testing.T) {
					opts := gp.Options{Outputs: gp.Shared, Mean: gp.ZeroMean, Lambda: c.Lambda, Solver: s, Neighbors: 24}
					if c.Slope != nil {
						opts.Mean = gp.LinearMean
					}
					checkReference(t, fitted(t, obs, fixed(opts, "rbf(variance=1.5, length=1.2)", 0.01)), at, c)
				})
			}
		}
	}
}

func checkReference(t *testing.T, post *gp.Posterior, at []float64, want referenceCase) {
	const tol = referenceTolerance / 10
	nearly(t, "evidence", post.Summary().LogEvidence, want.LogEvidence, tol/2)
	var values, estimates []randvec.Vector
	for _, x := range at {
		values = append(values, ok(post.At(x))(t))
		estimates = append(estimates, ok(post.Estimate(t.Context(), covariance.Value(x)))(t))
	}
	f, estimate, z := randvec.Stack(values...), randvec.Stack(estimates...), ok(post.Z(t.Context()))(t)
	closeTo(t, "mean", f.Mean(), want.Mean, tol)
	closeTo(t, "estimate", estimate.Mean(), want.Mean, tol)
	closeTo(t, "latent", flat(f.Cov()), slices.Concat(want.Latent...), tol)
	closeTo(t, "propagated", flat(estimate.Cov()), slices.Concat(want.Propagated...), tol)
	closeTo(t, "z", z.Mean(), want.ZMean, tol)
	if want.ZCov != nil {
		closeTo(t, "C_z", flat(z.Cov()), slices.Concat(want.ZCov...), tol)
	} else {
		slopes := post.Trend().Map(mat.NewDense(2, 4, []float64{0, 1, 0, 0, 0, 0, 0, 1}))
		closeTo(t, "slope", slopes.Mean(), want.Slope, tol)
		closeTo(t, "slope covariance", flat(slopes.Cov()), slices.Concat(want.SlopeCov...), tol)
	}
	for o, out := range bandsAt(t, post, xs(at...)).Outputs {
		for i := range at {
			cell, other := 2*i+o, 2*i+1-o
			square := func(s *gp.Spread) float64 { return s.SD[i] * s.SD[i] }
			closeTo(t, "bands",
				[]float64{out.Mean[i], square(out.Latent), square(out.Predictive), square(out.Propagated), out.Latent.Cov[1-o][i], out.Propagated.Cov[1-o][i]},
				[]float64{want.Mean[cell], want.Latent[cell][cell], want.Latent[cell][cell] + 0.01, want.Propagated[cell][cell], want.Latent[cell][other], want.Propagated[cell][other]}, tol)
		}
	}
}

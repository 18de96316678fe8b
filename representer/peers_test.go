package representer_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

func TestObjectivesAgreeWithScikitLearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			File, Y, Peer, Features string
			X                       []string
			Rows                    int
			Kernel                  covariance.Kernel
			Loss                    representer.Loss
			Penalty                 representer.Penalty
			NoIntercept             bool `json:"no_intercept"`
			NoStandardize           bool `json:"no_standardize"`
			Lambda, Objective       float64
			Intercept               float64
			Weights                 []float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/objectives.json")), &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatal(err)
	}
	for _, c := range reference.Cases {
		t.Run(c.Peer+" "+c.Y, func(t *testing.T) {
			file := must(ingest.ReadTable(t.Context(), ingest.Path(testenv.Shared(t, "data", c.File)), append(c.X, c.Y), nil, ingest.Options{}))
			m := learn(t, representer.Data{Table: file.Table, X: c.X, Y: []string{c.Y}}, representer.Options{
				Kernel: c.Kernel, Features: must(representer.ParseFeatures(c.Features)), Loss: c.Loss, Penalty: c.Penalty,
				Lambda: c.Lambda, NoIntercept: c.NoIntercept, NoStandardize: c.NoStandardize})
			s, tolerance := m.Summary(), 1e-10
			if c.Peer == "SVC" {
				tolerance = 5e-6 // it holds the kernel in single precision
			}
			near(t, "the objective", s.Objective, c.Objective, tolerance*c.Objective)
			if s.Rows != c.Rows || s.Rows+s.SkippedRows != file.Table.Rows() {
				t.Errorf("used %d rows and skipped %d, want %d of %d", s.Rows, s.SkippedRows, c.Rows, file.Table.Rows())
			}
			for j, want := range c.Weights {
				near(t, c.X[j], weightValues(m)[j], want, 1e-6*math.Abs(want))
				near(t, "the intercept", s.Intercept[0], c.Intercept, 1e-6*math.Abs(c.Intercept))
			}
		})
	}
}

func TestKernelRidgeIsTheMeanOfTheProcess(t *testing.T) {
	const lambda = 0.2
	values, slopes, gaps := sample(60, 2, "u", "v"), sample(60, 2, "u", "v"), sample(60, 2, "u", "v")
	slopes.Derivative = "along"
	slopes.Table = append(slopes.Table, table.Text("along", slices.Repeat([]string{"", "x0", "x1"}, 20)))
	column(gaps.Table, "u")[3], column(gaps.Table, "v")[7] = math.NaN(), math.NaN()
	at := sample(25, 2).Table
	for _, text := range []string{
		"matern52(variance=2, length=[0.8,1.5])",
		"rbf(cov=[[2,0.6],[0.6,1]], length=1) + matern32(variance=0.5, length=3)",
		"u: rbf(variance=1, length=1); v: matern32(variance=2, length=2)",
	} {
		for name, d := range map[string]representer.Data{"values": values, "slopes": slopes, "gaps": gaps} {
			for _, mean := range []gp.Mean{gp.ZeroMean, gp.ConstantMean} {
				t.Run(fmt.Sprint(text, name, mean), func(t *testing.T) {
					k := covariance.MustParse(text)
					m := learn(t, d, representer.Options{Kernel: k, Lambda: lambda, NoIntercept: mean == gp.ZeroMean, Tolerance: 1e-10})
					process := must(gp.Fit(t.Context(), gp.Observations{Table: d.Table, Columns: gp.Columns{X: d.X, Y: d.Y, Derivative: d.Derivative}},
						gp.Options{Kernel: k, Lambda: lambda, Mean: mean, NoiseVar: []float64{1}}))
					for _, along := range []string{"", "x1"} {
						got := must(m.Predict(t.Context(), at, representer.PredictOptions{Derivative: along}))
						for o, want := range must(process.Predict(t.Context(), at, gp.BandOptions{Derivative: along})).Outputs {
							allNear(t, want.Name, got[o].Floats, want.Mean, 1e-8)
						}
					}
				})
			}
		}
	}
}

// Sections at further points enlarge the space in which f is sought, and gain nothing.
func TestKernelRidgeIsBestInALargerSpace(t *testing.T) {
	const rows, more, lambda = 8, 7, 0.1
	d := sample(rows, 3, "u")
	centres := append(points(d), points(sample(more, 3))...)
	K := mat.NewDense(rows+more, rows+more, nil)
	K.Apply(func(i, j int, _ float64) float64 {
		return math.Exp(-math.Pow(floats.Distance(centres[i], centres[j], 2), 2) / 2)
	}, K)
	seen, y := K.Slice(0, rows, 0, rows+more), mat.NewVecDense(rows, column(d.Table, "u"))
	var normal, penalty mat.Dense
	var rhs, c, r mat.VecDense
	normal.Mul(seen.T(), seen)
	penalty.Scale(lambda, K)
	normal.Add(&normal, &penalty)
	rhs.MulVec(seen.T(), y)
	if err := c.SolveVec(&normal, &rhs); err != nil {
		t.Fatal(err)
	}
	r.MulVec(seen, &c)
	r.SubVec(&r, y)
	m := learn(t, d, representer.Options{Kernel: unitRBF, Lambda: lambda, NoIntercept: true})
	near(t, "the objective", m.Summary().Objective, mat.Dot(&r, &r)+mat.Inner(&c, &penalty, &c), 1e-10)
}

package gp_test

import (
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/table"
)

func realData(t *testing.T, file string, columns gp.Columns) gp.Observations {
	t.Helper()
	return ok(ingest.ReadFile(testenv.Shared(t, "data", file), columns))(t)
}

func onlyIfLong(t *testing.T) {
	t.Helper()
	if os.Getenv("GPFIT_LONG") == "" {
		t.Skip("slow; set GPFIT_LONG=1 to run it")
	}
}

func reals(t *testing.T, rows table.Table, name string) []float64 {
	t.Helper()
	return ok(ok(rows.Column(name))(t).Reals())(t)
}

func rootMeanSquare(a, b []float64) float64 {
	return floats.Distance(a, b, 2) / math.Sqrt(float64(len(a)))
}

// partition returns the rows for which held is false, and the others.
func partition(obs gp.Observations, held func(row int) bool) (train gp.Observations, test table.Table) {
	var in, out []int
	for i := range obs.Table.Rows() {
		if held(i) {
			out = append(out, i)
		} else {
			in = append(in, i)
		}
	}
	test, obs.Table = obs.Table.Select(out), obs.Table.Select(in)
	return obs, test
}

// The evidences and errors are scikit-learn 1.9.1's, with Matérn 5/2 and a length per input.
func TestRegressionSetsReachThePeersEvidence(t *testing.T) {
	for _, set := range []struct {
		name           string
		x              []string
		y              string
		rows           int
		evidence, rmse float64
	}{
		{"concrete", []string{"cement", "slag", "fly_ash", "water", "superplasticizer", "coarse_aggregate", "fine_aggregate", "age"}, "strength", 927, -2894.99, 5.05},
		{"yacht", []string{"buoyancy_position", "prismatic_coefficient", "length_displacement", "beam_draught", "length_beam", "froude"}, "resistance", 277, -227.67, 0.390},
		{"kin8nm", []string{"theta1", "theta2", "theta3", "theta4", "theta5", "theta6", "theta7", "theta8"}, "y", 3000, 2962.81, 0.0774},
	} {
		t.Run(set.name, func(t *testing.T) {
			columns := gp.Columns{X: set.x, Y: []string{set.y}}
			post := fitted(t, rowsOf(realData(t, set.name+"_train.parquet", columns), 0, set.rows), gp.Options{})
			test := realData(t, set.name+"_test.parquet", columns).Table
			bands := ok(post.Predict(t.Context(), test, gp.BandOptions{Bands: gp.NoBands}))(t)
			evidence, rmse := post.Summary().LogEvidence, rootMeanSquare(bands.Outputs[0].Mean, reals(t, test, set.y))
			t.Logf("log evidence %.2f, RMSE %.4g", evidence, rmse)
			if evidence < set.evidence || rmse > 1.05*set.rmse {
				t.Errorf("the peer has %.2f and %.4g", set.evidence, set.rmse)
			}
		})
	}
}

const maunaLoaKernel = "rbf + rbf*periodic(period=1) + rq + rbf"

// maunaLoa returns the monthly CO₂ before a year, and that of the two years from then on.
func maunaLoa(t *testing.T, year float64) (train gp.Observations, test table.Table) {
	all := realData(t, "co2_monthly.csv", gp.Columns{X: []string{"decimal_date"}, Y: []string{"average"}})
	dates := reals(t, all.Table, "decimal_date")
	cut, _ := slices.BinarySearch(dates, year)
	return rowsOf(all, 0, cut), all.Table.Slice(cut, cut+24)
}

// scikit-learn reaches −120.09 from hand-picked starts.
func TestCO2NeedsNoStarts(t *testing.T) {
	train, _ := maunaLoa(t, 2004)
	mean := stat.Mean(reals(t, train.Table, "average"), nil)
	train.Table = changed(train.Table, func(y float64) float64 { return y - mean }, "average")
	for _, trend := range []gp.Mean{gp.ConstantMean, gp.ZeroMean} {
		t.Run(string(trend), func(t *testing.T) {
			if trend == gp.ZeroMean {
				onlyIfLong(t)
			}
			s := fitted(t, train, gp.Options{Kernel: covariance.MustParse(maunaLoaKernel), Mean: trend}).Summary()
			t.Logf("log evidence %.3f in %d evaluations", s.LogEvidence, s.Evaluations)
			// The peer's figure is rounded.
			if s.LogEvidence < -120.095 {
				t.Errorf("%s is below the peer", s.Kernel)
			}
		})
	}
}

// jura returns all sites with cadmium hidden at the test sites, and those sites.
func jura(t *testing.T, columns gp.Columns) (train gp.Observations, test table.Table) {
	columns.X, columns.Keep = []string{"Xloc", "Yloc"}, []string{"split"}
	train = realData(t, "jura.csv", columns)
	split := ok(train.Table.Column("split"))(t)
	held := func(i int) bool { return split.Cell(i) != "train" }
	_, test = partition(train, held)
	for i, cadmium := 0, reals(t, train.Table, "Cd"); i < len(cadmium); i++ {
		if held(i) {
			cadmium[i] = math.NaN()
		}
	}
	return train, test
}

func cadmiumError(t *testing.T, post *gp.Posterior, test table.Table) float64 {
	median := ok(post.Predict(t.Context(), test, gp.BandOptions{}))(t).Outputs[0].Median
	return floats.Distance(median, reals(t, test, "Cd"), 1) / float64(test.Rows())
}

// The best published mean absolute error is 0.3996.
func TestJuraCadmiumFromNickelAndZinc(t *testing.T) {
	train, test := jura(t, gp.Columns{Y: []string{"Cd", "Ni", "Zn"}})
	post := fitted(t, train, gp.Options{Kernel: covariance.MustParse("matern12 + matern12"), Log: true})
	mae := cadmiumError(t, post, test)
	t.Logf("MAE %.4f at %d sites", mae, test.Rows())
	if mae > 0.4 {
		t.Errorf("%s has an error above 0.400", post.Summary().Kernel)
	}
}

func station(t *testing.T) gp.Observations {
	return realData(t, "gnss_mxtm.parquet", gp.Columns{
		X: []string{"date"}, Y: []string{"east", "north", "up"},
		SD: []string{"sig_e", "sig_n", "sig_u"}, Corr: []string{"corr_en", "corr_eu", "corr_nu"},
	})
}

const year = 1461 * 24 * time.Hour / 4

func TestStationBandsCoverHeldOutRows(t *testing.T) {
	rng := seeded(1)
	train, test := partition(station(t), func(int) bool { return rng.Float64() < 0.3 })
	post := fitted(t, train, gp.Options{Kernel: covariance.Matern12(), Mean: gp.LinearMean})
	for _, scores := range ok(post.Check(t.Context(), gp.CheckOptions{HeldOut: test}))(t).Outputs {
		t.Logf("%s: %.3f of %d rows", scores.Name, scores.Coverage, scores.Count)
		if scores.Coverage < 0.90 || scores.Coverage > 0.99 {
			t.Errorf("the 95%% band of %s covers %.3f", scores.Name, scores.Coverage)
		}
	}
}

package representer_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// kinds has a small problem for each solver.
var kinds = map[string]struct {
	y    []string
	opts representer.Options
}{
	"ridge":    {[]string{"u", "v"}, representer.Options{}},
	"coupled":  {[]string{"u", "v"}, representer.Options{Kernel: covariance.MustParse("rbf(cov=[[1,0.5],[0.5,1]], length=1)"), Lambda: 0.1}},
	"logistic": {[]string{"three"}, representer.Options{Kernel: unitRBF}},
	"brier":    {[]string{"two"}, representer.Options{Kernel: unitRBF, Loss: representer.Squared, Lambda: 0.1}},
	"machines": {[]string{"three"}, representer.Options{Loss: representer.Hinge, Lambda: 0.1}},
	"lasso":    {[]string{"u", "v"}, representer.Options{Features: representer.Polynomial(3), Penalty: representer.L1}},
	"network":  {[]string{"three"}, representer.Options{Kernel: unitRBF, Layers: []int{3, 2}, Lambda: 0.2}},
	"deep":     {[]string{"u"}, representer.Options{Features: representer.Polynomial(1), Layers: []int{2}, Lambda: 0.5}},
}

func TestModelsSurviveThreadsAndSnapshots(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	at := sample(20, 2).Table
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			runtime.GOMAXPROCS(1)
			m := learn(t, sample(70, 2, kind.y...), kind.opts)
			runtime.GOMAXPROCS(3)
			rows, spec, err := representer.Snapshot(m)
			if err != nil {
				t.Fatal(err)
			}
			for what, other := range map[string]*representer.Model{
				"three threads": learn(t, sample(70, 2, kind.y...), kind.opts), "a snapshot": must(representer.Restore(rows, spec)),
			} {
				if !reflect.DeepEqual(other.Summary(), m.Summary()) || !reflect.DeepEqual(other.Weights(), m.Weights()) {
					t.Errorf("with %s the summary is %+v, not %+v", what, other.Summary(), m.Summary())
				}
				for j, want := range predict(t, m, at) {
					if want.Labels == nil {
						allNear(t, what, predict(t, other, at)[j].Floats, want.Floats, 1e-12)
					}
				}
			}
			if _, err := representer.Restore(rows[:len(rows)-1], spec); err == nil {
				t.Error("a snapshot without its last column was restored")
			}
		})
	}
}

func TestCancellation(t *testing.T) {
	for name, kind := range kinds {
		ctx, cancel := context.WithCancel(t.Context())
		kind.opts.Progress = func(string, float64) { cancel() }
		if _, err := representer.Learn(ctx, sample(70, 2, kind.y...), kind.opts); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
		cancel()
	}
}

func TestDefaultsDoNotDependOnUnits(t *testing.T) {
	for _, opts := range []representer.Options{{}, {Penalty: representer.L1}, {Penalty: representer.L1Squared}} {
		d, moved := sample(50, 2, "u"), sample(50, 2, "u")
		for name, change := range map[string][2]float64{"x0": {1e-3, 0}, "x1": {100, 1e9}, "u": {1000, -5e6}} {
			floats.Scale(change[0], column(moved.Table, name))
			floats.AddConst(change[1], column(moved.Table, name))
		}
		got := predict(t, learn(t, moved, opts), moved.Table)[0].Floats
		floats.AddConst(5e6, got)
		floats.Scale(1e-3, got)
		allNear(t, "u", got, predict(t, learn(t, d, opts), d.Table)[0].Floats, 1e-6)
	}
}

func TestCrossValidationFindsAFastSine(t *testing.T) {
	const rows, noise = 200, 0.1
	random := rand.New(rand.NewPCG(1, 1))
	x, y, truth := make([]float64, rows), make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i], truth[i] = float64(i), math.Sin(2*math.Pi*float64(i)/10)
		y[i] = truth[i] + noise*random.NormFloat64()
	}
	d := representer.Data{Table: table.Table{table.Numbers("x", x), table.Numbers("y", y)}, X: []string{"x"}, Y: []string{"y"}}
	m := learn(t, d, representer.Options{})
	near(t, "the rms error", floats.Distance(predict(t, m, d.Table)[0].Floats, truth, 2)/math.Sqrt(rows), 0, 0.8*noise)
	if s := m.Summary(); !s.CrossValidated || s.HeldOutLoss < noise*noise || s.HeldOutLoss > 4*noise*noise {
		t.Errorf("the held-out loss is %v, for a noise variance of %v", s.HeldOutLoss, noise*noise)
	}
	again := learn(t, d, representer.Options{Kernel: m.Summary().Kernel, Lambda: m.Summary().Lambda}).Summary()
	near(t, "the objective with the reported settings", again.Objective, m.Summary().Objective, 1e-9)
}

func TestCrossValidationFindsSparseWeights(t *testing.T) {
	d := sample(80, 200, "u")
	for i, x := range points(d) {
		column(d.Table, "u")[i] = 3*x[10] - 2*x[100] + 0.3*math.Sin(float64(i*i))
	}
	for _, penalty := range []representer.Penalty{representer.L1, representer.L1Squared} {
		m := learn(t, d, representer.Options{Penalty: penalty, Path: true})
		want := make([]float64, 200)
		want[10], want[100] = 3, -2
		allNear(t, "weight", weightValues(m), want, 0.15)
		path := m.Path()
		if m.Summary().NonZero > 30 || !slices.Contains(path.Lambdas, m.Summary().Lambda) || floats.Norm(path.Weights[0], 1) > 0.5 {
			t.Errorf("%d weights, on a path along %v that starts at a norm of %v", m.Summary().NonZero, path.Lambdas, floats.Norm(path.Weights[0], 1))
		}
	}
}

func TestProbabilitiesAreCalibrated(t *testing.T) {
	test := sample(2000, 2, "three")
	for _, loss := range []representer.Loss{representer.Hinge, representer.Logistic, representer.Squared} {
		m := learn(t, sample(150, 2, "three"), representer.Options{Kernel: unitRBF, Loss: loss, Lambda: 0.05})
		p := predict(t, m, test.Table)
		if want := []string{"three_class", "three_p_high", "three_p_low", "three_p_wide"}; !slices.Equal(p.Names(), want) {
			t.Fatalf("the columns are %v", p.Names())
		}
		claimed := 0.0
		for i, class := range p[0].Ints {
			row := []float64{p[1].Floats[i], p[2].Floats[i], p[3].Floats[i]}
			near(t, "the sum of the probabilities", floats.Sum(row), 1, 1e-12)
			near(t, "the class's probability", row[class], floats.Max(row), 0)
			claimed += row[class] / float64(p.Rows())
		}
		right := accuracy(p[0], must(test.Table.Column("three")))
		near(t, string(loss)+": the mean claim", claimed, right, 0.07)
		near(t, string(loss)+": the accuracy", right, 1, 0.2)
	}
}

func accuracy(predicted, truth table.Column) float64 {
	right := 0
	for i := range truth.Len() {
		if predicted.Cell(i) == truth.Cell(i) {
			right++
		}
	}
	return float64(right) / float64(truth.Len())
}

func TestMissingCellsAreSkippedAndCounted(t *testing.T) {
	d := sample(30, 2, "u", "v")
	nan, opts := math.NaN(), representer.Options{Kernel: unitRBF, Lambda: 0.1}
	column(d.Table, "x1")[0], column(d.Table, "u")[1], column(d.Table, "v")[1], column(d.Table, "v")[2] = nan, nan, nan, nan
	m := learn(t, d, opts)
	if s := m.Summary(); s.Rows != 28 || s.SkippedRows != 2 || s.MissingCells != 1 || !warned(m, "skipped-rows") || !warned(m, "missing-cells") {
		t.Errorf("%+v", s)
	}
	got := predict(t, m, d.Table)
	for o, name := range d.Y {
		alone := representer.Data{Table: d.Table.Slice(2+o, 30), X: d.X, Y: []string{name}}
		if allNear(t, name, got[o].Floats[1:], predict(t, learn(t, alone, opts), d.Table)[0].Floats[1:], 1e-6); !got[o].Missing(0) {
			t.Error("a row without an input has a prediction")
		}
	}
}

func TestAConstantOutputIsFitted(t *testing.T) {
	d := sample(20, 2, "u")
	copy(column(d.Table, "u"), slices.Repeat([]float64{0.3}, 20))
	for _, opts := range []representer.Options{{}, {Penalty: representer.L1}, {Penalty: representer.L1Squared}, {Layers: []int{2}}} {
		allNear(t, "u", predict(t, learn(t, d, opts), sample(20, 3).Table)[0].Floats, column(d.Table, "u"), 1e-9)
	}
}

func TestWarnings(t *testing.T) {
	for _, opts := range []representer.Options{{Kernel: unitRBF}, {Penalty: representer.L1}, {Kernel: unitRBF, Layers: []int{3}}} {
		opts.Lambda, opts.MaxIterations = 0.01, 1
		if m := must(representer.Learn(t.Context(), sample(40, 2, "three"), opts)); m.Summary().Converged || !warned(m, "not-converged") {
			t.Errorf("one iteration converged: %+v", m.Summary())
		}
	}
	for length, want := range map[string]bool{"0.001": true, "1": false} {
		m := learn(t, sample(40, 2, "u"), representer.Options{Kernel: covariance.MustParse("rbf(length=" + length + ")"), Lambda: 1})
		if warned(m, "short-length") != want {
			t.Errorf("length %s: %v", length, m.Summary().Warnings)
		}
	}
}

func TestRefusals(t *testing.T) {
	type options = representer.Options
	with := func(c table.Column, x ...string) representer.Data {
		d := sample(c.Len(), 2, c.Name)
		if d.Table = append(d.Table, c); x != nil {
			d.X, d.Y = x, []string{"u"}
		}
		return d
	}
	u, two, small := sample(30, 2, "u"), sample(30, 2, "two"), representer.Resources{MaxMemory: 1000}
	usage, cell, limit := new(*representer.OptionError), new(*table.CellError), new(*notice.LimitError)
	for want, c := range map[string]struct {
		data representer.Data
		opts options
		kind any
	}{
		"hinge loss does not go with the l1":  {two, options{Loss: representer.Hinge, Penalty: representer.L1}, usage},
		"needs explicit features":             {u, options{Kernel: unitRBF, Penalty: representer.L1Squared}, usage},
		"network does not go with the hinge":  {two, options{Loss: representer.Hinge, Layers: []int{2}}, usage},
		"or Options.Features, not both":       {u, options{Kernel: unitRBF, Features: representer.Polynomial(1)}, usage},
		"period must be given":                {sample(30, 1, "u"), options{Kernel: covariance.Periodic()}, usage},
		"named twice":                         {sample(30, 2, "x0"), options{}, usage},
		"one output column":                   {sample(30, 2, "two", "three"), options{Loss: representer.Logistic}, usage},
		`single class "a"`:                    {with(table.Text("c", []string{"a", "a", "", "a"})), options{}, nil},
		"too many for classes":                {u, options{Loss: representer.Hinge}, nil},
		`no column "w"`:                       {sample(30, 2, "w"), options{}, nil},
		"needs 5 rows":                        {sample(3, 2, "u"), options{}, nil},
		"no row has":                          {with(table.Numbers("c", []float64{math.NaN()})), options{}, nil},
		"Options.Lambda is too small":         {sample(200, 1, "u"), options{Kernel: unitRBF, Lambda: 1e-20}, nil},
		"is not finite":                       {u, options{LossFunc: func(_, _, _ []float64) float64 { return math.NaN() }}, nil},
		"cannot judge a function":             {integerData([]int{1, 2, 3, 4, 5}, make([]float64, 5)), options{Features: representer.Integers()}, nil},
		`"c", row 2: the value is infinite`:   {with(table.Numbers("c", []float64{1, math.Inf(1)})), options{}, cell},
		`"c", row 4: "oops" is not a number`:  {with(table.Text("c", []string{"1", "2", "3", "oops", "5"})), options{}, cell},
		`"c", row 5: "oops" is not a number`:  {with(table.Text("c", []string{"", "1", "2", "3", "oops"}), "c"), options{}, cell},
		"row 3: 0.5 is not a whole number":    {with(table.Numbers("c", []float64{math.NaN(), 1, 0.5}), "c"), options{Features: representer.Integers()}, cell},
		"the cholesky solver on 30 rows":      {u, options{Resources: small}, limit},
		"a network on 30 rows":                {two, options{Layers: []int{3}, Resources: small}, limit},
		"a table of 847660527 features by 30": {sample(30, 10, "u"), options{Features: representer.Polynomial(30), Resources: small}, limit},
	} {
		_, err := representer.Learn(t.Context(), c.data, c.opts)
		if err == nil || !strings.Contains(err.Error(), want) || c.kind != nil && !errors.As(err, c.kind) {
			t.Errorf("got %v (%T), want %q", err, err, want)
		}
	}
}

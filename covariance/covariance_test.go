package covariance_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/kernel"
)

func TestConstructorsSpellTheTextForm(t *testing.T) {
	for text, k := range map[string]covariance.Kernel{
		"":                                      {},
		"auto":                                  covariance.Auto(),
		"rbf(variance=4, length~[1.5,2])":       covariance.RBF(covariance.Fixed("variance", 4), covariance.Start("length", 1.5, 2)),
		`matern12(on=[x,"a, b"], rotate=true)`:  covariance.Matern12(covariance.On("x", "a, b"), covariance.Rotate()),
		"sho(period~9.6[8:11], q~[1:2])":        covariance.SHO(covariance.Bounded("period", 8, 11, 9.6), covariance.Bounded("q", 1, 2)),
		"(matern32 + matern52) * cosine * rq":   covariance.Product(covariance.Sum(covariance.Matern32(), covariance.Kernel{}), covariance.Cosine(), covariance.RQ()),
		"matern + powerlaw + linear * category": covariance.Sum(covariance.Matern(), covariance.PowerLaw(), covariance.Product(covariance.Linear(), covariance.Category())),
		"constant":                              covariance.Sum(covariance.Constant()),
	} {
		if k.String() != text || covariance.MustParse(text) != k {
			t.Errorf("got %q, want %q", k, text)
		}
		var back covariance.Kernel
		if data, err := json.Marshal(k); err != nil || json.Unmarshal(data, &back) != nil || back != k {
			t.Errorf("%q came back from JSON as %q", k, back)
		}
	}
}

func TestBadKernelsAreRefusedOnUse(t *testing.T) {
	at := []covariance.Operator{covariance.Value(0)}
	for want, k := range map[string]covariance.Kernel{
		"length must be positive":      covariance.RBF(covariance.Fixed("length", -1)),
		"expected a number":            covariance.RBF(covariance.Fixed("length", math.NaN())),
		`no parameter "nu"`:            covariance.Sum(covariance.RQ(), covariance.RBF(covariance.Start("nu", 1))),
		"auto must be the whole":       covariance.Sum(covariance.Auto(), covariance.RBF()),
		"not: rbf.length":              covariance.RBF(covariance.Fixed("variance", 1)),
		"not: linear.centre":           covariance.MustParse("linear(variance=1, length=1)"),
		`no input "t"; the inputs are`: covariance.RBF(covariance.On("t")),
	} {
		if _, err := k.Matrix([]string{"x"}, at, at); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", k, err, want)
		}
	}
}

func TestBadOperatorsAreRefused(t *testing.T) {
	k := covariance.MustParse("matern12(variance=1, length=1)")
	for want, op := range map[string]covariance.Operator{
		"operator 1 has no terms":     {},
		"2 coordinates for 1 inputs":  covariance.Value(1, 2),
		"upper corner has 2":          covariance.Mean([]float64{0}, []float64{1, 2}),
		"must be finite":              covariance.Value(1).Scale(math.Inf(1)),
		"derivative along input 1":    covariance.Derivative(1, 0),
		"ends at 1, before its start": covariance.Mean([]float64{2}, []float64{1}),
		"matern12 is too rough":       covariance.Derivative(0, 0),
	} {
		ops := []covariance.Operator{covariance.Value(0), op}
		if _, err := k.Matrix([]string{"x"}, ops, ops); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// twin is rq by another name.
func init() {
	each := func(a, b, values [][]float64, do func(entry int, squares []float64, base float64)) {
		squares := make([]float64, len(a))
		for entry := range len(a[0]) * len(b[0]) {
			base := 1.0
			for d := range a {
				squares[d] = math.Pow((a[d][entry/len(b[0])]-b[d][entry%len(b[0])])/values[0][d], 2)
				base += squares[d] / (2 * values[1][0])
			}
			do(entry, squares, base)
		}
	}
	covariance.Register("twin", covariance.Definition{
		Parameters: []covariance.Parameter{covariance.LengthParameter("length"), covariance.ShapeParameter("alpha", 0.1, 10, 1)},
		Block: func(k []float64, a, b, values [][]float64) {
			each(a, b, values, func(entry int, _ []float64, base float64) { k[entry] = math.Pow(base, -values[1][0]) })
		},
		Gradient: func(grad [][]float64, w []float64, a, b, values [][]float64) {
			each(a, b, values, func(entry int, squares []float64, base float64) {
				weighted := w[entry] * math.Pow(base, -values[1][0])
				for d, square := range squares {
					grad[0][d] += weighted * square / (base * values[0][d])
				}
				grad[1][0] += weighted * ((base-1)/base - math.Log(base))
			})
		},
	})
}

func TestRegisteredKernelEqualsItsBuiltInTwin(t *testing.T) {
	points := &kernel.Sites{X: [][]float64{{0, 1, 2.5}, {1, 0.3, 2}, {4, 3, 3.5}}}
	mixed := &kernel.Sites{X: points.X, To: [][]float64{nil, nil, {4, 3.4, 3.5}}, Along: []int32{-1, -1, 2}}
	results := func(name string) []float64 {
		e, err := kernel.Parse(name + "(on=[y,x], alpha~0.7) * rbf(on=z)")
		if err != nil {
			t.Fatal(err)
		}
		space := kernel.Space{Inputs: []kernel.Input{{Name: "x", Origin: 5}, {Name: "y"}, {Name: "z"}}}
		m, err := kernel.Bind(e, kernel.Setting{Space: space, Outputs: []string{"f"}, Unit: 1, Variance: []float64{1}, Sites: points})
		if err != nil || m.Check(mixed) != nil {
			t.Fatal(err, m.Check(mixed))
		}
		var all []float64
		for _, s := range []*kernel.Sites{points, mixed} {
			var ws kernel.Workspace
			grad, k, w := m.Theta(), make([]float64, 9), []float64{1, -2, 3, 4, 5, -6, 7, 8, 9}
			m.Summands()[0].BlockGradient(grad, w, k, 3, s, s, &ws)
			m.Summands()[0].PairsGradient(grad, w, s, s.Select([]int32{2, 0, 1}), &ws)
			all = append(append(all, k...), grad...)
		}
		return all
	}
	got := results("twin")
	for i, want := range results("rq") {
		if !(math.Abs(got[i]-want) < 1e-12) {
			t.Errorf("result %d is %g, want %g", i, got[i], want)
		}
	}
}

func TestRegisterRefuses(t *testing.T) {
	block := func([]float64, [][]float64, [][]float64, [][]float64) {}
	with := func(p covariance.Parameter) covariance.Definition {
		gradient := func([][]float64, []float64, [][]float64, [][]float64, [][]float64) {}
		return covariance.Definition{Block: block, Gradient: gradient, Parameters: []covariance.Parameter{p}}
	}
	for name, def := range map[string]covariance.Definition{
		"rbf": {Block: block}, "two words": {Block: block}, "blockless": {},
		"clash": with(covariance.PeriodParameter("variance")), "unordered": with(covariance.ShapeParameter("a", 2, 1, 1)),
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s was registered", name)
				}
			}()
			covariance.Register(name, def)
		}()
	}
}

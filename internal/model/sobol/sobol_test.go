package sobol

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// family has a draw for each parameter.
func family(f func(parameter float64, u []float64) float64, parameters ...float64) Function {
	return func(points [][]float64) ([][]float64, error) {
		u := make([]float64, len(points))
		return arrays.Map(parameters, func(parameter float64) []float64 {
			return arrays.Map(arrays.Sequence[int](len(points[0])), func(i int) float64 {
				for d, column := range points {
					u[d] = column[i]
				}
				return f(parameter, u)
			})
		}), nil
	}
}

func TestIndicesOfSobolsProduct(t *testing.T) {
	a := []float64{0, 1, 4.5, 9, 99, 99}
	g := func(_ float64, u []float64) float64 {
		product := 1.0
		for i, x := range u {
			product *= (math.Abs(4*x-2) + a[i]) / (1 + a[i])
		}
		return 1e6 + product
	}
	got, err := Estimate(Problem{len(a), 1, 8, family(g, make([]float64, 8)...), family(g, 0)}, 0.95, 1)
	if err != nil {
		t.Fatal(err)
	}
	own, whole := arrays.Map(a, func(a float64) float64 { return 1 / (3 * (1 + a) * (1 + a)) }), 1.0
	for _, v := range own {
		whole *= 1 + v
	}
	for i, v := range own {
		first, total := v/(whole-1), v/(1+v)*whole/(whole-1)
		if x := got[0].Factors[i]; math.Abs(x.First.Value-first) > 0.004 || math.Abs(x.Total.Value-total) > 0.004 {
			t.Errorf("factor %d has %v, want %.4f and %.4f", i, x, first, total)
		}
	}
}

// In b·u₁ + u₂, the first has the share b²/(b² + 1).
func TestLimitsAreThoseOfTheDraws(t *testing.T) {
	line, law := func(b float64, u []float64) float64 { return b*u[0] + u[1] }, distuv.Normal{Mu: 1, Sigma: 0.1}
	for _, draws := range []int{32, 200} {
		slopes := arrays.Map(arrays.Sequence[int](draws), func(k int) float64 { return law.Quantile(float64(k+1) / float64(draws+1)) })
		got, _ := Estimate(Problem{3, 1, draws, family(line, slopes...), family(line, 1)}, 0.95, 2)
		for chance, value := range map[float64]float64{0.025: got[0].Factors[0].First.Lower, 0.5: got[0].Factors[0].First.Value, 0.975: got[0].Factors[0].Total.Upper} {
			if b := law.Quantile(chance); math.Abs(value-b*b/(b*b+1)) > 0.012 {
				t.Errorf("from %d draws, the quantile %g is %.4f, want %.4f", draws, chance, value, b*b/(b*b+1))
			}
		}
		if idle := got[0].Factors[2]; idle != (Indices{}) {
			t.Errorf("a factor with no part has %v", idle)
		}
	}
}

func TestConstantHasNoIndices(t *testing.T) {
	flat := func(float64, []float64) float64 { return 0.1 }
	if got, _ := Estimate(Problem{2, 1, 2, family(flat, 0, 0), family(flat, 0)}, 0.95, 1); !math.IsNaN(got[0].Factors[0].Total.Value) {
		t.Errorf("got %v", got)
	}
}

// u₁ ± u₂/2 has a fifth of its variance from the part that its centre lacks.
func TestUnknownShareIsWhatTheCentreLacks(t *testing.T) {
	line := func(b float64, u []float64) float64 { return u[0] + b*u[1] }
	if got, _ := Estimate(Problem{2, 1, 4, family(line, -0.5, 0.5, -0.5, 0.5), family(line, 0)}, 0.95, 1); math.Abs(got[0].Unknown-0.2) > 0.005 {
		t.Errorf("got %v", got)
	}
}

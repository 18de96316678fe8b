package kernel

import (
	"fmt"
	"math"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

func TestKernelsMatchTheirFormulas(t *testing.T) {
	type point [2]float64
	radial := func(phi func(r float64) float64) func(a, b point) float64 {
		return func(a, b point) float64 { return 2 * phi(math.Hypot((a[0]-b[0])/0.8, (a[1]-b[1])/2)) }
	}
	square := func(x float64) float64 { return x * x }
	const both = "variance=2, length=[0.8,2]"
	formulas := map[string]func(a, b point) float64{
		"rbf(" + both + ")":      radial(func(r float64) float64 { return math.Exp(-r * r / 2) }),
		"matern12(" + both + ")": radial(func(r float64) float64 { return math.Exp(-r) }),
		"matern32(" + both + ")": radial(func(r float64) float64 { return (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r) }),
		"matern52(" + both + ")": radial(func(r float64) float64 { return (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r) }),
		"matern(nu=3.5, " + both + ")": radial(func(r float64) float64 {
			z := math.Sqrt(7) * r
			return (1 + z + 2*z*z/5 + z*z*z/15) * math.Exp(-z)
		}),
		"rq(alpha=0.7, " + both + ")": radial(func(r float64) float64 { return math.Pow(1+r*r/1.4, -0.7) }),
		"periodic(period=[1.7,3], " + both + ")": func(a, b point) float64 {
			return 2 * math.Exp(-2*(square(math.Sin(math.Pi*(a[0]-b[0])/1.7)/0.8)+square(math.Sin(math.Pi*(a[1]-b[1])/3)/2)))
		},
		"cosine(variance=2, period=[1.7,3])": func(a, b point) float64 {
			return 2 * math.Cos(2*math.Pi*(a[0]-b[0])/1.7) * math.Cos(2*math.Pi*(a[1]-b[1])/3)
		},
		"linear(centre=[1,3], " + both + ")": func(a, b point) float64 { return 2 * ((a[0]-1)*(b[0]-1)/0.64 + (a[1]-3)*(b[1]-3)/4) },
		"rbf(variance=1, metric=[[2,-1],[-1,3]])": func(a, b point) float64 {
			x, y := a[0]-b[0], a[1]-b[1]
			return math.Exp(-(2*x*x - 2*x*y + 3*y*y) / 2)
		},
		"rbf(variance=1, metric=[[1,1],[1,1]])": func(a, b point) float64 { return math.Exp(-square(a[0]-b[0]+a[1]-b[1]) / 2) },
		"(constant(variance=3) + category(variance=2, on=y)) * (rbf(on=x, length=1) + constant(variance=0.5))": func(a, b point) float64 {
			return (3 + 2*indicator(a[1] == b[1])) * (math.Exp(-square(a[0]-b[0])/2) + 0.5)
		},
	}
	simdtest.EachPath(t, func(t *testing.T) {
		a := randomPoints(newRand(), 21, 2)
		for text, formula := range formulas {
			var want []float64
			for i := range 21 * 21 {
				want = append(want, formula(point{a.X[0][i/21], a.X[1][i/21]}, point{a.X[0][i%21], a.X[1][i%21]}))
			}
			expectClose(t, text, covariance(bindOne(t, text, a), a, a), want, 2e-14)
		}
	})
}

func TestMaternMatchesSciPy(t *testing.T) {
	r := line(1e-7, 0.01, 0.7, 3, 9)
	for _, c := range []struct {
		nu   float64
		want [5]float64 // from scipy.special.kve
	}{
		{0.05, [...]float64{0.8242041095108225, 0.444085890728358, 0.15279172599149696, 0.0449031462083405, 0.004343687814850209}},
		{0.3, [...]float64{0.9999483464343566, 0.9483672670149466, 0.40838516194686253, 0.05467689902295256, 0.00042847047594995455}},
		{0.8, [...]float64{0.9999999999850787, 0.9987057594528052, 0.573179619542998, 0.04343783871960055, 2.9659187875841595e-05}},
		{1, [...]float64{0.999999999999836, 0.9995125331274173, 0.6061478437438632, 0.04017111231552517, 1.3648870694019632e-05}},
		{2, [...]float64{0.9999999999999899, 0.99990004778136, 0.6879522230797372, 0.03045541621064928, 8.065805339434447e-07}},
		{3.7, [...]float64{0.9999999999999933, 0.9999314852093677, 0.7323219707932324, 0.02356190334103483, 3.92112588465838e-08}},
		{25, [...]float64{0.999999999999991, 0.999947918081949, 0.7758362071865236, 0.01346493072323797, 5.293961760139196e-13}},
	} {
		text := fmt.Sprintf("matern(variance=1, length=1, nu=%g)", c.nu)
		expectClose(t, text, covariance(bindOne(t, text, r), line(0), r), c.want[:], 5e-14)
	}
}

// The oscillator's autocorrelation solves g″ + g′/q + g = 0 in t = 2πΔ/period, from g = 1, g′ = 0.
func TestSHOSolvesItsEquation(t *testing.T) {
	for _, q := range []float64{0.02, 0.3, 0.5 - 1e-9, 0.5, 0.5 + 1e-9, 0.51, 0.52, 2, 1e4} {
		const step = 1e-3
		var lags, want []float64
		g, v := 1.0, 0.0
		for n := range 12000 {
			if n%250 == 0 {
				lags, want = append(lags, float64(n)*step*3/(2*math.Pi)), append(want, g)
			}
			for k, dg, dv := 1.0, g, v; k < 12; k++ { // a Taylor step
				dg, dv = dv*step/k, -(dg+dv/q)*step/k
				g, v = g+dg, v+dv
			}
		}
		text := fmt.Sprintf("sho(variance=1, period=3, q=%v)", q)
		expectClose(t, text, covariance(bindOne(t, text, line(0)), line(0), line(lags...)), want, 1e-12)
	}
}

func TestPowerLawHasItsSpectrum(t *testing.T) {
	for _, longest := range []float64{3, 100, 11000, 1e9} {
		for index := -2.0; index <= 0; index += 0.125 {
			m := bindOne(t, fmt.Sprintf("powerlaw(variance=1, index=%g, min_period=2, max_period=%g)", index, longest), line(0))
			modes := m.summands[0].factors[0].(*Radial).modes()
			least, most := math.Inf(1), 0.0
			for period := 2.0; period <= longest; period *= 1.02 {
				omega, spectrum := 2*math.Pi/period, 0.0
				for _, mode := range modes {
					spectrum += mode.Weight.Value * mode.Rate.Value / (mode.Rate.Value*mode.Rate.Value + omega*omega)
				}
				least, most = min(least, spectrum/math.Pow(omega, index)), max(most, spectrum/math.Pow(omega, index))
			}
			if most > 1.02*least {
				t.Errorf("index %g up to period %g: the spectrum strays by %.1f%%", index, longest, 100*(most/least-1))
			}
			want := []float64{1, 0}
			for _, mode := range modes {
				want[1] += mode.Weight.Value * math.Exp(-mode.Rate.Value*1.5)
			}
			expectClose(t, "values", covariance(m, line(0), line(0, 1.5)), want, 1e-14)
		}
	}
}

func TestFarPointsGiveExactlyZero(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for _, name := range []string{"rbf(", "matern12(", "matern32(", "matern52(", "matern(nu=0.8,", "rq(alpha=500,"} {
			m := bindOne(t, name+"variance=1, length=1)", line(0))
			expectClose(t, name, covariance(m, line(0), line(0, 400, 1e9, 1e200)), []float64{1, 0, 0, 0}, 0)
		}
	})
}

func TestLargeOffsetsCancel(t *testing.T) {
	near, far := line(0, 100, 300), line(1e13, 1e13+100, 1e13+300)
	m := bindOne(t, "matern52(variance=1, length=170) * periodic(period=730, length=1)", near)
	expectClose(t, "shifted", covariance(m, far, far), covariance(m, near, near), 0)
}

func TestBlocksOfEveryShape(t *testing.T) {
	rng := newRand()
	for _, shape := range [][2]int{{1, 1}, {1, 1300}, {1300, 1}, {3, 700}, {90, 7}, {0, 4}, {4, 0}} {
		a, b := randomPoints(rng, shape[0], 1), randomPoints(rng, shape[1], 1)
		var want []float64
		for _, x := range a.X[0] {
			for _, y := range b.X[0] {
				want = append(want, math.Exp(-math.Abs(x-y)))
			}
		}
		expectClose(t, fmt.Sprint(shape), covariance(bindOne(t, "matern12(variance=1, length=1)", a), a, b), want, 1e-15)
	}
}

package kernel

import (
	"fmt"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

// smoothKernels have a derivative, and with roughKernels they cover the language.
var (
	smoothKernels = []string{
		"rbf", "matern32", "matern52(length~1)", "matern(nu~1.8)", "rq", "periodic(period~[2,3])", "cosine(period~[2,3])",
		"sho(on=x, period~2)", "sho(on=x, period~3, q~0.5)", "sho(on=y, period~2, q~0.1)", "linear", "constant",
		"rbf(rotate=true)", "matern32(rotate=true)", "rq(metric=[[2,1],[1,1]])",
		"periodic(period~2.5) * rbf * linear(on=x)", "(rbf(on=x) + linear) * (matern52(on=y) + cosine(period~3))",
		"linear(on=x) * linear",
	}
	roughKernels = []string{
		"matern12", "matern12(on=x)", "matern12(rotate=true)", "matern(nu~0.4)", "matern(nu~0.7, on=x)",
		"powerlaw(on=x, min_period=0.1, max_period=10)", "matern12(on=x) * periodic(on=x, period~1.5) * linear(on=x)",
	}
)

func TestGradientsMatchDifferences(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for _, text := range append(append([]string{"category(on=x) * rbf"}, smoothKernels...), roughKernels...) {
			t.Run(text, func(t *testing.T) {
				rng := newRand()
				a := randomPoints(rng, 5, 2)
				b := a.Concat(randomPoints(rng, 6, 2)) // some pairs are at distance zero
				checkGradients(t, jiggled(bindOne(t, text, b), rng), a, b, 1e-8)
			})
		}
	})
}

func TestGradientsWithManyInputsAndColumns(t *testing.T) {
	for _, inputs := range []int{3, 9, 18} {
		rng := newRand()
		a, b := randomPoints(rng, 2, inputs), randomPoints(rng, 530, inputs)
		s := settingFor(b, 1, Correlated)
		for d := 3; d < inputs; d++ {
			s.Space.Inputs = append(s.Space.Inputs, Input{Name: fmt.Sprint("x", d)})
		}
		checkGradients(t, jiggled(mustBind(t, "matern52 + rbf(on=[z,x,y], rotate=true)", s), rng), a, b, 1e-7)
	}
}

func TestGradientsOfEveryCoupling(t *testing.T) {
	texts := []string{
		"rbf + matern12", "rbf * (constant + matern32)", "rbf(variance~[1,2,3])", "rbf(cov~[[2,1,0],[1,2,1],[0,1,2]])",
		"rbf(cov=[[2,1,0],[1,2,1],[0,1,2]]) * rq(variance~2)", "b: rbf + linear; a: matern12; c: rbf",
	}
	for _, coupling := range []Coupling{Correlated, Independent, Shared} {
		for i, text := range texts {
			if coupling == Independent && (i == 3 || i == 4) {
				continue
			}
			t.Run(fmt.Sprint(coupling, text), func(t *testing.T) {
				rng := newRand()
				a := randomPoints(rng, 4, 2)
				m := jiggled(mustBind(t, text, settingFor(a, 3, coupling)), rng)
				checkGradients(t, m, a, a, 1e-8)
				if m.Decoupled() {
					checkGradients(t, m.Output(1), a, a, 1e-8)
				}
			})
		}
	}
}

func TestRadialsAgreeWithBlocks(t *testing.T) {
	for _, text := range []string{"matern52", "matern(rotate=true)", "rq(length~1)", "sho(on=y)", "powerlaw(on=x)"} {
		rng, ws := newRand(), &Workspace{}
		a, b := randomPoints(rng, 1, 3), randomPoints(rng, 9, 3)
		m := jiggled(bindOne(t, text, b), rng)
		w, k := uniform(rng, 9, -1, 1), make([]float64, 9)
		got, want := make([]float64, len(m.theta)), make([]float64, len(m.theta))
		m.summands[0].BlockGradient(want, w, k, 9, a, b, ws)

		radials, ok := m.summands[0].Radials()
		if !ok {
			t.Fatalf("%s is not radial", text)
		}
		r := radials[0]
		n := len(r.Coords)
		u, r2, phi, slope := make([]float64, 9*n), make([]float64, 9), make([]float64, 9), make([]float64, 9)
		for i := range u {
			for c, d := range r.Coords {
				u[i] += r.Entry(i%n, c) * (a.X[d][0] - b.X[d][i/n])
			}
			r2[i/n] += u[i] * u[i]
		}
		r.Profile(phi, slope, r2, ws)
		var s []float64
		for entry := range n * n {
			if c, e := entry/n, entry%n; r.Full != nil || c == e {
				s = append(s, 0)
				for j := range w {
					s[len(s)-1] += w[j] * slope[j] * u[j*n+c] * u[j*n+e]
				}
			}
		}
		r.AddMetricGradient(got, s)
		r.AddShapeGradient(got, w, r2, ws)
		expectClose(t, text, phi, k, 1e-13)
		expectClose(t, text, got, want, 1e-12)
	}
}

func TestBlocksDoNotAllocate(t *testing.T) {
	a := randomPoints(newRand(), 40, 3)
	m := bindOne(t, "matern52 + periodic * rq(rotate=true) + linear + sho(on=x) + powerlaw(on=x)", a)
	w, k, grad, ws := make([]float64, 1600), make([]float64, 1600), m.Theta(), &Workspace{}
	allocations := testing.AllocsPerRun(3, func() {
		for _, c := range m.summands {
			c.Block(k, 40, a, a, ws)
			c.BlockGradient(grad, w, nil, 40, a, a, ws)
			c.PairsGradient(grad, w, a, a, ws)
		}
	})
	if allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}
}

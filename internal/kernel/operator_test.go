package kernel

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
)

func sitesOf(t testing.TB, sites ...[]Atom) *Sites {
	t.Helper()
	s, err := SitesOf(sites, len(sites[0][0].X))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func value(x ...float64) []Atom { return []Atom{{Weight: 1, X: x}} }

func slopeAt(d int, x ...float64) []Atom {
	return []Atom{{Weight: 1, X: x, Derivative: true, Along: d}}
}

// interval is the mean along the first input.
func interval(from, to float64, others ...float64) []Atom {
	return []Atom{{Weight: 1, X: append([]float64{from}, others...), To: append([]float64{to}, others...)}}
}

func box(x0, x1, y0, y1 float64) []Atom {
	return []Atom{{Weight: 1, X: []float64{x0, y0}, To: []float64{x1, y1}}}
}

func meanSlope(d int, mean []Atom) []Atom {
	mean[0].Derivative, mean[0].Along = true, d
	return mean
}

func between(t testing.TB, m *Model, a, b []Atom) float64 {
	t.Helper()
	return covariance(m, sitesOf(t, a), sitesOf(t, b))[0]
}

// stencil is the derivative along d as a difference of sixth order.
func stencil(d int, h float64, x ...float64) (site []Atom) {
	for i, w := range []float64{-1, 9, -45, 0, 45, -9, 1} {
		at := slices.Clone(x)
		at[d] += float64(i-3) * h
		site = append(site, Atom{Weight: w / (60 * h), X: at})
	}
	return site
}

func TestDerivativesMatchDifferences(t *testing.T) {
	for _, text := range smoothKernels {
		rng := newRand()
		m := jiggled(bindOne(t, text, randomPoints(rng, 9, 2)), rng)
		exact := func(x, y float64) *Sites { return sitesOf(t, value(x, y), slopeAt(0, x, y), slopeAt(1, x, y)) }
		rough := func(x, y float64) *Sites {
			return sitesOf(t, value(x, y), stencil(0, 2e-3, x, y), stencil(1, 2e-3, x, y))
		}
		expectClose(t, text, covariance(m, exact(1, 2), exact(1.3, 1.8)), covariance(m, rough(1, 2), rough(1.3, 1.8)), 1e-8)
		expectClose(t, text+" at zero", covariance(m, exact(1, 2), exact(1, 2)), covariance(m, exact(1, 2), exact(1+1e-10, 2+1e-10)), 1e-7)
	}
}

// bruteMean averages f over an interval with the tanh-sinh rule, cut at the given kinks.
func bruteMean(from, to float64, kinks []float64, f func(x []float64) []float64) (mean float64) {
	if from == to {
		return f([]float64{from})[0]
	}
	cuts := []float64{from, to}
	for _, x := range kinks {
		cuts = append(cuts, min(max(x, from), to))
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	const h = 1.0 / 12
	var x, w []float64
	for i, lo := range cuts[:len(cuts)-1] {
		for n := -36.0; n <= 36; n++ {
			u, length := math.Pi/2*math.Sinh(n*h), cuts[i+1]-lo
			x = append(x, lo+length*(1+math.Tanh(u))/2)
			w = append(w, length/(to-from)*h*math.Pi/4*math.Cosh(n*h)/(math.Cosh(u)*math.Cosh(u)))
		}
	}
	return innerProduct(w, f(x))
}

func TestIntervalMeansMatchBruteForce(t *testing.T) {
	cases := [][5]float64{ // two intervals of x, and the distance in y
		{1, 2, 1, 2, 0}, {1, 2, 2, 2.5, 0}, {0.5, 2, 1.2, 2.4, 0}, {0, 2, 0.7, 0.9, 0.01},
		{1, 2, 1.3, 1.3, 0}, {1, 1, 1, 1.6, 0.3}, {0, 0.3, 2, 2.2, 0},
	}
	for _, text := range slices.Concat(smoothKernels, roughKernels) {
		rng := newRand()
		m := jiggled(bindOne(t, text, randomPoints(rng, 9, 2)), rng)
		for _, c := range cases {
			want := bruteMean(c[0], c[1], c[2:4], func(xs []float64) (means []float64) {
				for _, x := range xs {
					means = append(means, bruteMean(c[2], c[3], []float64{x}, func(x2 []float64) []float64 {
						return covariance(m, &Sites{X: [][]float64{{x}, {1}}}, &Sites{X: [][]float64{x2, slices.Repeat([]float64{1 + c[4]}, len(x2))}})
					}))
				}
				return means
			})
			a, b := interval(c[0], c[1], 1), interval(c[2], c[3], 1+c[4])
			expectClose(t, fmt.Sprint(text, c), []float64{between(t, m, a, b), between(t, m, b, a)}, []float64{want, want}, 1e-9)
		}
	}
}

func TestLongAndShortIntervals(t *testing.T) {
	var bessel float64 // I₀(4), whose series gives periodic's mean over whole periods
	for n, term := 1.0, 1.0; n < 40; n++ {
		bessel, term = bessel+term, term*4/(n*n)
	}
	closedForms := map[string]func(w float64) float64{
		"matern12(variance=1, length=1)": func(w float64) float64 {
			if w < 1e-3 {
				return 1 - w/3 + w*w/12
			}
			return 2 * (w + math.Expm1(-w)) / (w * w)
		},
		"rbf(variance=1, length=1)": func(w float64) float64 {
			return (math.Sqrt(2*math.Pi)*w*math.Erf(w/math.Sqrt2) + 2*math.Expm1(-w*w/2)) / (w * w)
		},
		"cosine(variance=1, period=3)": func(w float64) float64 { return math.Pow(math.Sin(math.Pi*w/3)/(math.Pi*w/3), 2) },
	}
	for text, closed := range closedForms {
		m := bindOne(t, text, line(0))
		for _, w := range []float64{1e-13, 1e-8, 1e-4, 0.1, 1, 7, 300, 1e4} {
			got := between(t, m, interval(0, w), interval(0, w))
			expectClose(t, fmt.Sprint(text, w), []float64{got}, []float64{closed(w)}, 1e-11)
		}
	}
	m := bindOne(t, "periodic(variance=1, period=1, length=0.5)", line(0))
	expectClose(t, "periodic", []float64{between(t, m, interval(0, 400), interval(3.3, 3.4))}, []float64{math.Exp(-4) * bessel}, 1e-11)
	m = bindOne(t, "matern32(variance=1, length=1) * linear(length=1, centre=0)", line(0))
	got := between(t, m, interval(5, 5+1e-13), interval(6-1e-14, 6))
	expectClose(t, "shrunk", []float64{got}, []float64{between(t, m, value(5), value(6))}, 1e-12)
}

// A box's mean is the mean of the means of its slices.
func TestBoxMeans(t *testing.T) {
	for _, text := range []string{"matern12", "matern32(metric=[[2,1.5],[1.5,2]])", "rbf * linear", "matern(nu=0.3)"} {
		m := bindOne(t, text, randomPoints(newRand(), 9, 2))
		for _, other := range [][]Atom{value(1.2, 1.5), interval(0.5, 1.5, 1.5), box(1, 2, 2, 2.5)} {
			want := bruteMean(1, 2, []float64{1.5}, func(ys []float64) []float64 {
				var cuts [][]Atom
				for _, y := range ys {
					cuts = append(cuts, interval(1, 2, y))
				}
				return covariance(m, sitesOf(t, other), sitesOf(t, cuts...))
			})
			expectClose(t, fmt.Sprint(text, other), []float64{between(t, m, box(1, 2, 1, 2), other)}, []float64{want}, 1e-9)
		}
	}
}

func TestMeanOfDerivativeIsDifferenceQuotient(t *testing.T) {
	for _, text := range slices.Concat(smoothKernels, roughKernels) {
		m := bindOne(t, text, randomPoints(newRand(), 9, 2))
		for _, w := range []float64{0.004, 1.5} {
			mean := meanSlope(0, interval(1, 1+w, 2))
			quotient := []Atom{{Weight: 1 / w, X: []float64{1 + w, 2}}, {Weight: -1 / w, X: []float64{1, 2}}}
			got, want := sitesOf(t, mean, value(1.002, 2), interval(0, 2, 2)), sitesOf(t, quotient, value(1.002, 2), interval(0, 2, 2))
			if err := m.Check(got); err != nil {
				t.Fatal(err)
			}
			expectClose(t, fmt.Sprint(text, w), covariance(m, got, got), covariance(m, want, want), 1e-8)
		}
	}
	m := bindOne(t, "matern52(variance=1, length=1)", line(0))
	short := meanSlope(0, interval(1, 1+1e-9))
	expectClose(t, "shrunk", []float64{between(t, m, short, short)}, []float64{5.0 / 3}, 1e-12)
}

func TestDerivativeAveragedAcrossItself(t *testing.T) {
	m := bindOne(t, "matern52 * periodic(period=3)", randomPoints(newRand(), 9, 2))
	other := slopeAt(0, 2.5, 1)
	want := quad.Fixed(func(x float64) float64 { return between(t, m, slopeAt(1, x, 1.5), other) }, 1, 2, 40, nil, 0)
	expectClose(t, "mean", []float64{between(t, m, meanSlope(1, interval(1, 2, 1.5)), other)}, []float64{want}, 1e-10)
}

func TestOperatorGradients(t *testing.T) {
	means := [][]Atom{value(1, 2), interval(0.5, 1.5, 2), interval(1.5, 2.5, 2), value(3, 1), meanSlope(0, interval(1, 2, 1.9))}
	slopes := [][]Atom{slopeAt(0, 1, 2), slopeAt(1, 1, 2), slopeAt(0, 1.4, 2.5), meanSlope(1, interval(3, 3.1, 0))}
	for i, text := range slices.Concat(smoothKernels, roughKernels) {
		t.Run(text, func(t *testing.T) {
			rng, sites := newRand(), means
			if i < len(smoothKernels) {
				sites = slices.Concat(means, slopes)
			}
			m := jiggled(bindOne(t, text, randomPoints(rng, 9, 2)), rng)
			single := sitesOf(t, sites[:4]...).Concat(sitesOf(t, sites[min(5, len(sites)-2):]...))
			checkGradients(t, m, single, single, 1e-6)
			checkGradients(t, m, sitesOf(t, sites[4], slices.Concat(sites[0], sites[1], sites[len(sites)-1]), box(3, 3.2, 3, 3.1)), single, 1e-6)
		})
	}
}

func months(n int) *Sites {
	days := []float64{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	ends := make([]float64, n+1)
	for i := range n {
		ends[i+1] = ends[i] + days[i%12] + indicator(i%48 == 1)
	}
	return &Sites{X: [][]float64{ends[:n]}, To: [][]float64{ends[1:]}}
}

// Blocks share rules between pairs, and Pairs makes one for each.
func TestSeriesAgreeWithSinglePairs(t *testing.T) {
	a := months(60).Concat(line(100, 700.5))
	a.X, a.To = append(a.X, uniform(newRand(), 62, 0, 300)), append(a.To, nil)
	var left, right []int32
	for i := range int32(62 * 62) {
		left, right = append(left, i/62), append(right, i%62)
	}
	for _, length := range []float64{2, 15, 40, 200, 4000, 1e5} {
		for _, format := range []string{
			"rbf(on=x, length=%g)", "rq(on=x, alpha=0.01, length=%g)", "matern12(length=%g)", "matern(on=x, nu=0.7, length=%g)",
			"periodic(on=x, period=%g, length=0.8)", "cosine(on=x, period=%g)", "sho(on=x, q=3, period=%g)",
			"matern52(length~%g, rotate=true)",
		} {
			m := jiggled(bindOne(t, fmt.Sprintf(format, length), a), newRand())
			block, pairs := make([]float64, len(left)), make([]float64, len(left))
			m.summands[0].Block(block, 62, a, a, &Workspace{})
			m.summands[0].Pairs(pairs[:400], a.Select(left[:400]), a.Select(right[:400]), &Workspace{})
			m.summands[0].Pairs(pairs[3700:], a.Select(left[3700:]), a.Select(right[3700:]), &Workspace{})
			clear(block[400:3700])
			expectClose(t, m.String(), block, pairs, 2e-10)
		}
	}
	few := a.Select([]int32{0, 1, 2, 5, 13, 40, 60})
	checkGradients(t, bindOne(t, "rq(on=x) * periodic(on=x, period~400) + matern32", a), few, few, 1e-6)
}

func TestResultsDoNotDependOnTheWorkspacesPast(t *testing.T) {
	a := months(70)
	m := bindOne(t, "rq * periodic(period=365.25)", a)
	run := func(m *Model, ws *Workspace) []float64 {
		k, grad := make([]float64, 4900), make([]float64, len(m.theta))
		m.summands[0].Block(k, 70, a, a, ws)
		m.summands[0].BlockGradient(grad, uniform(newRand(), 4900, -1, 1), nil, 70, a, a, ws)
		return append(k, grad...)
	}
	used := &Workspace{}
	run(jiggled(m, newRand()), used)
	m.summands[0].BlockGradient(m.Theta(), uniform(newRand(), 700, -1, 1), nil, 70, a.Slice(30, 40), a, used)
	expectClose(t, "used workspace", run(m, used), run(m, &Workspace{}), 0)
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		text string
		site []Atom
		want string
	}{
		{"rbf + matern12", slopeAt(1, 0, 0), `matern12 is too rough to have a derivative along "y"`},
		{"matern(nu=1)", slopeAt(0, 0, 0), "matern is too rough"},
		{"powerlaw(on=x)", slopeAt(0, 0, 0), "powerlaw is too rough"},
		{"category(on=x)", interval(0, 1, 0), "category compares labels"},
		{"periodic(period=1e-6)", interval(0, 1, 0), "swings of kernel periodic"},
		{"matern12(on=x) * rbf(on=y)", slopeAt(1, 0, 0), ""},
		{"rbf(length=1e-9) * periodic(period=1e-9)", interval(0, 1, 0), ""},
	} {
		err := bindOne(t, c.text, randomPoints(newRand(), 5, 2)).Check(sitesOf(t, c.site))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestBoxesOfManySides(t *testing.T) {
	cube := sitesOf(t, []Atom{{Weight: 1, X: []float64{0, 0, 0, 0}, To: []float64{1, 1, 1, 1}}})
	s := settingFor(cube, 1, Correlated)
	s.Space.Inputs = append(s.Space.Inputs, Input{Name: "w"})
	if err := mustBind(t, "matern32", s).Check(cube); err == nil || !strings.Contains(err.Error(), "at most 3 inputs") {
		t.Errorf("matern32: got %v", err)
	}
	m := mustBind(t, "rbf(variance=1, length=1)", s)
	if err := m.Check(cube); err != nil {
		t.Fatal(err)
	}
	side := math.Sqrt(2*math.Pi)*math.Erf(1/math.Sqrt2) + 2*math.Expm1(-0.5)
	expectClose(t, "rbf", covariance(m, cube, cube), []float64{math.Pow(side, 4)}, 1e-10)
}

package kernel

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/internal/base/message"
)

func TestSphericalMatchesItsFormula(t *testing.T) {
	m := bindOne(t, "spherical(variance=2, length=4)", line(0))
	expectClose(t, "values", covariance(m, line(0), line(0, 1, -2, 4, 5, 1e200)), []float64{2, 1.265625, 0.625, 0, 0, 0}, 1e-15)
}

func TestSphericalMeansMatchClosedForms(t *testing.T) {
	m := bindOne(t, "spherical(variance=1, length=1)", line(0))
	// twice is the even function whose second derivative is k, and which is flat at zero.
	twice := func(x float64) float64 {
		if x = math.Abs(x); x > 1 {
			return 3*x/8 - 0.1
		}
		return x*x/2 - x*x*x/4 + math.Pow(x, 5)/40
	}
	for _, unit := range []float64{200, 45, 10, 0.1} {
		a := months(14)
		a.X[0], a.To[0] = scaled(a.X[0], 1/unit), scaled(a.To[0], 1/unit)
		var want []float64
		for n := range 14 * 14 {
			p, q, r, s := a.X[0][n/14], a.To[0][n/14], a.X[0][n%14], a.To[0][n%14]
			want = append(want, (twice(q-r)+twice(p-s)-twice(p-r)-twice(q-s))/((q-p)*(s-r)))
		}
		expectClose(t, fmt.Sprint("months over ", unit), covariance(m, a, a), want, 1e-11)
	}
}

func scaled(x []float64, by float64) (out []float64) {
	for _, v := range x {
		out = append(out, by*v)
	}
	return out
}

// Over a box that holds its whole support, the integral is π/5 in two coordinates and π/6 in three.
func TestSphericalBoxMeans(t *testing.T) {
	plane, space := randomPoints(newRand(), 3, 2), randomPoints(newRand(), 3, 3)
	m := bindOne(t, "spherical(variance=1, length=1)", plane)
	expectClose(t, "disc", []float64{between(t, m, box(-1.1, 1.4, -1.5, 1.5), value(0, 0))}, []float64{math.Pi / 5 / 7.5}, 1e-6)
	m = bindOne(t, "spherical(variance=1, metric=[[2,1],[1,1]])", plane)
	expectClose(t, "ellipse", []float64{between(t, m, box(-1.1, 1.4, -1.5, 1.5), value(0, 0))}, []float64{math.Pi / 5 / 7.5}, 1e-6)
	m = bindOne(t, "spherical(variance=1, length=1)", space)
	cube := []Atom{{Weight: 1, X: []float64{-1.1, -1, -1.5}, To: []float64{1.4, 1, 1.5}}}
	expectClose(t, "ball", []float64{between(t, m, cube, value(0, 0, 0))}, []float64{math.Pi / 6 / 15}, 1e-6)

	// A box's mean is also the mean of its slices' means, wherever the edge of the support falls.
	m = bindOne(t, "spherical(variance=1, length=1)", plane)
	for _, c := range [][4]float64{{0.5, 1, 0.5, 1}, {0.69, 0.72, 0.7, 0.73}, {-0.2, 0.3, 0.9, 1.1}, {0.95, 1.02, -0.3, 0.1}, {0, 2, 0, 0.4}} {
		const n = 4000
		var cuts []Atom
		for i := range n {
			y := c[2] + (c[3]-c[2])*(float64(i)+0.5)/n
			cuts = append(cuts, Atom{Weight: 1.0 / n, X: []float64{c[0], y}, To: []float64{c[1], y}})
		}
		expectClose(t, fmt.Sprint(c), []float64{between(t, m, box(c[0], c[1], c[2], c[3]), value(0, 0))}, []float64{between(t, m, cuts, value(0, 0))}, 1e-6)
	}
}

func TestSphericalRefusals(t *testing.T) {
	s := settingFor(randomPoints(newRand(), 5, 4), 1, Correlated)
	s.Space.Inputs = append(s.Space.Inputs, Input{Name: "w"})
	globe := settingFor(randomPoints(newRand(), 5, 3), 1, Correlated)
	globe.Space.LonLat = []int{0, 1}
	globe.Sites = embed(t, globe.Space, globe.Sites)
	for _, s := range []Setting{s, globe} {
		if _, err := tryBind("spherical", s); !message.IsUsage(err) || !strings.Contains(err.Error(), "at most 3 coordinates, and has 4") {
			t.Errorf("got %v", err)
		}
		mustBind(t, "spherical(on=[x,y]) * spherical(on=z)", s)
	}
	m := mustBind(t, "spherical(on=[x,y,z])", s)
	if err := m.Check(sitesOf(t, slopeAt(1, 0, 0, 0, 0))); err == nil || !strings.Contains(err.Error(), "too rough") {
		t.Errorf("a derivative: got %v", err)
	}
}

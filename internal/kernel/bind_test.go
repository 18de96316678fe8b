package kernel

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/internal/kernel/loops"
)

func embed(t testing.TB, space Space, s *Sites) *Sites {
	t.Helper()
	out, err := space.Embed(s)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// variedSetting has inputs x and y, which may be on the globe, a time z and a label.
func variedSetting(t testing.TB, q int, coupling Coupling, globe bool) Setting {
	sites := randomPoints(newRand(), 5, 3)
	s := settingFor(sites, q, coupling)
	s.Unit = 37
	s.Space.Inputs[2].Unit, s.Space.Inputs[2].Origin = time.Hour, 4.5e5
	s.Space.Inputs, sites.X = append(s.Space.Inputs, Input{Name: "site name", Label: true}), append(sites.X, []float64{0, 1, 0, 2, 1})
	if globe {
		s.Space.LonLat = []int{0, 1}
	}
	s.Sites = embed(t, s.Space, sites)
	return s
}

var roundTrips = []string{
	"matern52", "rbf(length~2[1:300], variance~[0:9e3]) + matern(rotate=true)", "rq(length~[1,1,2], rotate=true) * category",
	"linear + linear(on=z) * periodic(on=z, period=1d, variance=3)", "(rbf + constant) * (cosine(on=z) + rq + linear(on=z))",
	"sho(on=z, period~90min[1h:1d]) + powerlaw(on=z, index~[-1.5:-0.5])", `category(on=["site name"]) * matern12(variance~2)`,
}

func TestTextBindsToTheSameModel(t *testing.T) {
	for choice := range 12 {
		q, coupling, globe := 1+choice%2*2, Coupling(choice/2%3), choice >= 6
		s, texts := variedSetting(t, q, coupling, globe), roundTrips
		if q == 3 {
			texts = append(slices.Clip(texts), "c: rbf; a: linear + rq; b: matern12(variance=2)", "rbf(cov=[[1,0,0],[0,2,0],[0,0,0]])", "rbf(variance~[1,2,3])")
		}
		for _, text := range texts {
			m := jiggled(mustBind(t, text, s), newRand())
			what := fmt.Sprint(text, " ", choice)

			unseen := s
			unseen.Sites = nil // a fixed kernel reads no data
			fixed := mustBind(t, m.String(), unseen)
			if fixed.Unfixed() != nil || fixed.String() != m.String() {
				t.Errorf("%s: %s leaves %v open, and prints as %s", what, m, fixed.Unfixed(), fixed)
			}
			expectClose(t, what, covariance(fixed, s.Sites, s.Sites), covariance(m, s.Sites, s.Sites), 1e-12)

			started := mustBind(t, m.StartText(), s)
			expectClose(t, what+" start", started.Theta(), m.Theta(), 1e-10)
			for i, p := range started.Params() {
				before := m.Params()[i]
				if !p.Started || p.Name != before.Name || !slices.ContainsFunc(m.Values(), func(v Value) bool { return v.Name == p.Name && !v.Fixed }) {
					t.Errorf("%s: parameter %+v was %+v", what, p, before)
				}
				expectClose(t, what+" bounds", []float64{p.Lower, p.Upper}, []float64{before.Lower, before.Upper}, 1e-12)
			}
		}
	}
}

func TestWhichParametersAreLearned(t *testing.T) {
	for _, c := range []struct {
		text     string
		q        int
		coupling Coupling
		want     string
	}{
		{"rbf(length~1) * rbf(on=x)", 1, Correlated, "rbf#1.variance rbf#1.length rbf#2.length"},
		{"constant * (category + linear(on=z))", 1, Correlated, "constant.variance linear.variance"},
		{"(constant + category) * cosine(period=1)", 1, Correlated, "constant.variance category.variance"},
		{"linear(on=x, variance=1)", 1, Correlated, "linear.length"},
		{"rbf(variance=1)", 2, Correlated, "rbf.length[x] rbf.length[y] rbf.length[z]"},
		{"constant", 2, Correlated, "constant.variance[a] constant.variance[b] constant.correlation[a,b]"},
		{"constant", 2, Shared, "constant.variance"},
		{"rbf(on=x)", 2, Independent, "a:rbf.variance a:rbf.length b:rbf.variance b:rbf.length"},
	} {
		var names []string
		for _, p := range mustBind(t, c.text, variedSetting(t, c.q, c.coupling, false)).Params() {
			names = append(names, p.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: learns %s, want %s", c.text, got, c.want)
		}
	}
}

func TestTextIsInTheDatasUnits(t *testing.T) {
	s := variedSetting(t, 2, Correlated, false)
	m := mustBind(t, "linear(on=z, cov=[[2738,1369],[1369,4107]], length=1d, centre=449976)", s)
	at := &Sites{X: [][]float64{{0}, {0}, {24}, {0}}} // two days past the centre
	expectClose(t, "K", covariance(m, at, at), []float64{8, 4, 4, 12}, 1e-14)
	if got, want := m.Values()[3], (Value{"linear.length", 24, "h", true}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestIndependentOutputs(t *testing.T) {
	s := settingFor(line(0, 1), 2, Correlated)
	m := mustBind(t, "b: matern12(variance=3, length=1); a: rbf(variance=2, length=1)", s)
	expectClose(t, "both", covariance(m, line(0), line(1)), []float64{2 * math.Exp(-0.5), 0, 0, 3 / math.E}, 1e-15)
	second := m.Output(1)
	expectClose(t, "second", covariance(second, line(0), line(1)), []float64{3 / math.E}, 1e-15)
	if !m.Decoupled() || !second.Summands()[0].Idle() || second.Summands()[1].Idle() || mustBind(t, "rbf", s).Decoupled() {
		t.Error("the wrong summands are idle or decoupled")
	}
}

func TestStartsAndBoundsFollowTheData(t *testing.T) {
	for _, n := range []int{30, 40000} {
		rng := newRand()
		a := randomPoints(rng, n, 2)
		var order []int32
		for _, i := range rng.Perm(n) {
			order = append(order, int32(i))
		}
		b := a.Select(order)
		for d := range b.X {
			loops.ScaledOffset(b.X[d], b.X[d], 7, 1000)
		}
		const text = "rbf(rotate=true) + periodic + linear"
		m, moved := bindOne(t, text, a), bindOne(t, text, b)
		for i, p := range m.Params() {
			shift, other := math.Log(1000)*indicator(p.Role == Length || p.Role == Period), moved.Params()[i]
			expectClose(t, p.Name, []float64{moved.theta[i], other.Lower, other.Upper}, []float64{m.theta[i] + shift, p.Lower + shift, p.Upper + shift}, 1e-7)
		}
	}
}

func TestSpacingIsTheTypicalGap(t *testing.T) {
	for _, distinct := range []int{3, 500, 1e5} {
		x := make([]float64, 1e5)
		for i := range x {
			x[i] = 0.25 * float64(i%distinct)
		}
		x[7] = 1e5
		if distinct == 3 {
			x[7] = 0
		}
		if got := lineExtent(line(x...), 0); got.spacing != 0.25 || got.span != slices.Max(x) {
			t.Errorf("%d values: %+v", distinct, got)
		}
	}
}

func TestDegenerateDataBinds(t *testing.T) {
	for _, sites := range []*Sites{{X: [][]float64{{3}, {4}}}, {X: [][]float64{{3, 3, 3}, {1, 2, 1e9}}}} {
		for _, text := range slices.Concat(smoothKernels, roughKernels, []string{"powerlaw(on=x)", "periodic"}) {
			m := bindOne(t, text, sites)
			for i, p := range m.Params() {
				if !(p.Lower <= m.theta[i] && m.theta[i] <= p.Upper && p.Lower < p.Upper && p.Upper-p.Lower < 1e3) {
					t.Errorf("%s: θ = %g for %+v", text, m.theta[i], p)
				}
			}
			for _, corner := range []func(Param) float64{func(p Param) float64 { return p.Lower }, func(p Param) float64 { return p.Upper }} {
				theta := m.Theta()
				for i, p := range m.Params() {
					theta[i] = corner(p)
				}
				for _, c := range m.With(theta).Summands() {
					grad, n := m.Theta(), sites.Len()
					sum := c.BlockGradient(grad, slices.Repeat([]float64{1}, n*n), nil, n, sites, sites, &Workspace{})
					if total := sum + innerProduct(grad, grad); total-total != 0 {
						t.Errorf("%s at its bounds: Σk = %g, gradient %g", text, sum, grad)
					}
				}
			}
		}
	}
}

func TestExtremeScales(t *testing.T) {
	near := line(0, 1, 3)
	want := covariance(bindOne(t, "matern52", near), near, near)
	for _, scale := range []float64{1e-200, 1e-120, 1e120, 1e200} {
		s := settingFor(line(0, scale, 3*scale), 1, Correlated)
		if m, err := tryBind("matern52", s); math.Abs(math.Log10(scale)) < 150 && err == nil {
			expectClose(t, fmt.Sprint(scale), covariance(mustBind(t, m.String(), s), s.Sites, s.Sites), want, 1e-12)
		} else if math.Abs(math.Log10(scale)) < 150 || err == nil || !strings.Contains(err.Error(), "too extreme") {
			t.Errorf("scale %g: got %v", scale, err)
		}
	}
}

func TestGlobe(t *testing.T) {
	s := settingFor(&Sites{X: make([][]float64, 2)}, 1, Correlated)
	s.Space.LonLat = []int{0, 1}
	s.Sites = embed(t, s.Space, &Sites{X: [][]float64{{179.5, -179.5, 180.5, 10, 250}, {0, 0, 0, 90, 90}}})
	m := mustBind(t, "matern12(variance=1, length=5000)", s)
	chord := func(degrees float64) float64 { return math.Exp(-2 * 6371.0088 * math.Sin(degrees*math.Pi/360) / 5000) }
	k := covariance(m, s.Sites, s.Sites)
	expectClose(t, "date line", k[:5], []float64{1, chord(1), chord(1), chord(90), chord(90)}, 1e-14)
	expectClose(t, "same places", []float64{k[1*5+2], k[3*5+4]}, []float64{1, 1}, 0)

	m = jiggled(mustBind(t, "matern52(rotate=true) + rbf(on=y)", s), newRand())
	exact := embed(t, s.Space, sitesOf(t, slopeAt(0, 20, 50), slopeAt(1, 25, 45), value(22, 40)))
	rough := embed(t, s.Space, sitesOf(t, stencil(0, 0.05, 20, 50), stencil(1, 0.05, 25, 45), value(22, 40)))
	expectClose(t, "slopes", covariance(m, exact, exact), covariance(m, rough, rough), 1e-9)

	for _, bad := range []*Sites{{X: [][]float64{{0}, {91}}}, sitesOf(t, interval(0, 1, 0))} {
		if _, err := s.Space.Embed(bad); err == nil {
			t.Errorf("%+v was embedded", bad)
		}
	}
	for _, text := range []string{"rbf(on=x)", "rbf(length=[1,2])"} {
		if _, err := tryBind(text, s); err == nil {
			t.Errorf("%s was bound", text)
		}
	}
}

func TestMetricAndReach(t *testing.T) {
	s := settingFor(randomPoints(newRand(), 3, 3), 1, Correlated)
	m := mustBind(t, "rbf(on=[y,x], variance=3, metric=[[4,2],[2,2]]) + matern12(on=y, variance=1, length=0.25) + constant(variance=0)", s)
	rows := append(m.Metric(), []float64{0, 0, 0})
	expectClose(t, "metric", gram(3, func(i, j int) float64 { return rows[i][j] }), []float64{1.5, 1.5, 0, 1.5, 7, 0, 0, 0, 0}, 1e-14)
	expectClose(t, "reach", m.Reach()[:2], []float64{1, math.Sqrt(0.5)}, 1e-14)
	got := mustBind(t, "periodic * rbf(on=x, length=7)", s).Reach()
	if !slices.Equal(got, []float64{7, math.Inf(1), math.Inf(1)}) {
		t.Errorf("reach is %v", got)
	}
}

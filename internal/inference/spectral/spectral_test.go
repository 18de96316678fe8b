package spectral

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
)

// points has two numbers and a label.
var points = &kernel.Sites{X: [][]float64{{0, 0.3, 0.9, 2.5, 0.3}, {1, 1.2, 0.4, 1, 1.2}, {0, 0, 1, 0, 2}}}

func bound(t *testing.T, text string, outputs ...string) *kernel.Model {
	t.Helper()
	expr, err := kernel.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	outputs = append([]string{"y"}, outputs...)
	m, err := kernel.Bind(expr, kernel.Setting{
		Space: kernel.Space{Inputs: []kernel.Input{{Name: "a"}, {Name: "b"}, {Name: "id", Label: true}}}, Outputs: outputs,
		Unit: 1, Variance: slices.Repeat([]float64{1}, len(outputs)), Sites: points,
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func drawn(t *testing.T, m *kernel.Model, at *kernel.Sites, draws int) [][]float64 {
	t.Helper()
	prior, err := New(m, points)
	if err != nil {
		t.Fatal(err)
	}
	paths, err := prior.Draw(t.Context(), slices.Repeat([]float64{1}, draws), 7)
	columns := arrays.Zeros(draws, at.Len()*m.Q())
	if err != nil || paths.Add(t.Context(), columns, at) != nil {
		t.Fatal(err)
	}
	return columns
}

func covarianceOf(m *kernel.Model, at *kernel.Sites) []float64 {
	cells, n := kernel.AllCells(at, m.Q()), at.Len()*m.Q()
	k := make([]float64, n*n)
	m.Active().Block(k, n, cells, cells, new(kernel.Workspace))
	return k
}

// The waves' own semivariance has no error from the Gaussian weights, so it can be held closely, and at lags where
// waves taken from the spectrum as it stands would have none.
func TestWavesHaveTheKernelsVarianceAtEveryLag(t *testing.T) {
	for _, text := range []string{
		"rbf(length=[1,2])", "matern12(length=1)", "matern32(on=[a],length=1)", "matern52(metric=[[2,1],[1,3]])", "matern(nu=0.3,length=1)",
		"matern(nu=40,length=1)", "rq(alpha=0.2,length=1)", "rq(alpha=1e6,length=1)", "spherical(length=2)", "spherical(on=[a],length=2)",
		"sho(on=[a],period=2,q=30)", "sho(on=[a],period=2,q=0.05)", "powerlaw(on=[a],index=-1,min_period=0.01,max_period=10)",
		"periodic(period=[1.3,2],length=0.7)", "cosine(period=[3,2])", "periodic(on=[a],period=1,length=1)*matern12(on=[b],length=3)",
	} {
		m := bound(t, strings.Replace(text, "(", "(variance=1,", 1))
		prior, _ := New(m, points)
		rng, waves := rand.New(rand.NewPCG(1, 2)), []wave{}
		const blocks = 24
		for range blocks {
			waves = append(waves, prior.processes[0].drawWaves(rng)...)
		}
		for _, lag := range []float64{1e-4, 1e-2, 0.3, 1, 3} {
			step, got := []float64{lag, -lag / 2}, 0.0
			for _, w := range waves {
				sin := math.Sin(floats.Dot(w.frequency, arrays.Gather(step, prior.processes[0].coords)) / 2)
				got += 2 * w.weight * sin * sin / blocks
			}
			want := 1 - covarianceOf(m, &kernel.Sites{X: [][]float64{{0, step[0]}, {0, step[1]}, {0, 0}}})[1]
			if math.Abs(got-want) > 0.06*want+1e-14 {
				t.Errorf("%s at lag %g: 1 − k is %.5g, want %.5g", text, lag, got, want)
			}
		}
	}
}

func TestPathsHaveTheKernelsCovariance(t *testing.T) {
	if testing.Short() {
		t.Skip("it makes thousands of draws")
	}
	operated := &kernel.Sites{
		X: points.X, To: [][]float64{{0, 0.3, 3, 2.7, 1}, nil, nil}, Along: []int32{-1, 0, -1, 1, 0},
		First: []int32{0, 1, 2, 4, 5}, Weight: []float64{1, 1, 2, -0.5, 1},
	}
	slopes := &kernel.Sites{X: points.X, Along: []int32{-1, 0, 1, -1, 0}}
	const draws = 1200
	for _, c := range []struct {
		text    string
		at      *kernel.Sites
		outputs []string
	}{
		{"constant(variance=2)+category(variance=1)", points, nil},
		{"matern32(variance=1,length=2)*category+linear(variance=1,length=[1,2],centre=[1,0])", operated, nil},
		{"linear(variance=1,on=[a],length=1,centre=1)*linear(length=[1,2],centre=[0,0])*rbf(length=0.8)", operated, nil},
		{"matern52(variance=1,length=1,varies=[a],stretch=[0.9,-0.4,0.2,0,0,0])", slopes, nil},
		{"matern12(cov=[[2,-1],[-1,1]],length=1)+rbf(variance=[0,3],length=1)", points, []string{"z"}},
	} {
		m := bound(t, c.text, c.outputs...)
		want, columns := covarianceOf(m, c.at), drawn(t, m, c.at, draws)
		n := len(columns[0])
		for ij, k := range want {
			var got float64
			for _, column := range columns {
				got += column[ij/n] * column[ij%n] / draws
			}
			if se := math.Sqrt((want[ij/n*(n+1)]*want[ij%n*(n+1)] + k*k) / draws); math.Abs(got-k) > 4*se {
				t.Errorf("%s: covariance %d,%d is %.4g, want %.4g ± %.2g", c.text, ij/n, ij%n, got, k, se)
			}
		}
	}
}

func TestSlopesAndMeansAreThoseOfTheSamePath(t *testing.T) {
	const from, to, steps, h = 0.2, 1.7, 3000, 1e-5
	line := func(x ...float64) *kernel.Sites {
		return &kernel.Sites{X: [][]float64{x, slices.Repeat([]float64{0.5}, len(x)), make([]float64, len(x))}}
	}
	ramped := bound(t, "linear(variance=1,on=[a],length=1,centre=1)*linear(length=[1,2],centre=[0,0])*rbf(length=0.4)")
	for _, m := range []*kernel.Model{ramped, bound(t, "rbf(variance=1,length=1,varies=[a],stretch=[0.9,-0.4,0.2,0,0,0])")} {
		slope := line(from)
		slope.Along = []int32{0}
		ends := drawn(t, m, line(from-h, from+h), 1)[0]
		if got, want := drawn(t, m, slope, 1)[0][0], (ends[1]-ends[0])/(2*h); math.Abs(got-want) > 1e-6 {
			t.Errorf("the slope is %g, and the differences give %g", got, want)
		}
	}
	mean := line(from)
	mean.To = [][]float64{{to}, nil, nil}
	middles := floats.Span(make([]float64, steps), from+(to-from)/steps/2, to-(to-from)/steps/2)
	if got, want := drawn(t, ramped, mean, 1)[0][0], floats.Sum(drawn(t, ramped, line(middles...), 1)[0])/steps; math.Abs(got-want) > 1e-6 {
		t.Errorf("the mean is %g, and the values give %g", got, want)
	}
}

func TestRegisteredKernelIsRefused(t *testing.T) {
	_ = kernel.Register("mine", kernel.Definition{Block: func([]float64, [][]float64, [][]float64, [][]float64) {}}) // it is taken on a second run
	if _, err := New(bound(t, "mine(variance=1)"), points); err == nil || !strings.Contains(err.Error(), "mine") {
		t.Errorf("got %v", err)
	}
}

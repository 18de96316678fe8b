package separable_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference/learn/separable"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

const rows, outputs = 40, 3

var least, most = []float64{1e-9, 1e-9, 1e-9}, []float64{10, 10, 10}

// waves has a line for each output's trend.
func waves(t *testing.T) (*solver.Data, *kernel.Model) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	d := &solver.Data{Sites: &kernel.Sites{X: make([][]float64, 1)}, Q: outputs}
	for range 2 * outputs {
		d.H = append(d.H, make([]float64, rows*outputs))
	}
	for i := range rows {
		x := 10 * rng.Float64()
		d.Sites.X[0] = append(d.Sites.X[0], x)
		for o := range outputs {
			d.Y = append(d.Y, math.Sin(x)+math.Cos(x*(0.5+0.4*float64(o)))+0.2*rng.NormFloat64())
			d.H[2*o][i*outputs+o], d.H[2*o+1][i*outputs+o] = 1, x-5
		}
	}
	expr, err := kernel.Parse("matern52")
	if err != nil {
		t.Fatal(err)
	}
	m, err := kernel.Bind(expr, kernel.Setting{
		Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}}, Outputs: []string{"a", "b", "c"}, Unit: 1, Variance: []float64{1, 1, 1}, Sites: d.Sites,
	})
	if err != nil {
		t.Fatal(err)
	}
	return d, m
}

func TestTheEvidenceIsTheDenseSolversAtItsBestCovariance(t *testing.T) {
	d, m := waves(t)
	gradient := func() *solver.Gradient {
		return &solver.Gradient{Kernel: make([]float64, len(m.Params())), Noise: make([]float64, outputs*outputs)}
	}
	objective, noise, got, want := separable.New(d, least, most), solver.Identity(outputs, 0.5), gradient(), gradient()
	var evidence float64
	var err error
	for range 20 { // each goes on from the last
		if evidence, err = objective.Evidence(t.Context(), m, noise, got); err != nil {
			t.Fatal(err)
		}
	}
	b, variances := objective.Found()
	stage, err := dense.Method.New(d, solver.Options{}).Stage(t.Context(), 0, m)
	if err != nil {
		t.Fatal(err)
	}
	exact, err := stage.Evidence(t.Context(), m.With(m.ThetaWithB(b)), solver.Identity(outputs, 0).PlusDiagonal(variances), want)
	if err != nil || math.Abs(exact-evidence) > 1e-3 {
		t.Errorf("the evidence is %g, and dense's %g: %v", evidence, exact, err)
	}
	if !floats.EqualApprox(got.Kernel, want.Kernel, 1e-2) || floats.Norm(got.Kernel, 2) < 0.1 {
		t.Errorf("the gradient is %g, and dense's %g", got.Kernel, want.Kernel)
	}
	for o, variance := range variances {
		if slope := variance * want.Noise[o*(outputs+1)]; math.Abs(slope) > 1e-2 {
			t.Errorf("the evidence has a slope of %g in the log of noise %d", slope, o)
		}
	}
}

func TestWhatDoesNotSeparate(t *testing.T) {
	for name, spoil := range map[string]func(d *solver.Data){
		"a missing cell":          func(d *solver.Data) { d.Y[4] = math.NaN() },
		"a term of one output":    func(d *solver.Data) { d.H = d.H[:len(d.H)-1] },
		"another term for others": func(d *solver.Data) { d.H[1][0]++ },
	} {
		d, _ := waves(t)
		if spoil(d); separable.New(d, least, most) != nil {
			t.Errorf("%s is taken", name)
		}
	}
}

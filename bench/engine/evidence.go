package main

import (
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// problem is the evidence of all rows under a zero mean, as learning evaluates it.
type problem struct {
	stage solver.Stage
	model *kernel.Model
	noise *solver.Noise
}

func newProblem(method solver.Method, text string, obs gp.Observations) problem {
	column := func(name string) []float64 { return must(must(obs.Table.Column(name)).Reals()) }
	data := &solver.Data{Sites: new(kernel.Sites), Q: 1, Y: column("y")}
	setting := kernel.Setting{Outputs: obs.Columns.Y, Unit: 1, Variance: []float64{1}, Sites: data.Sites}
	for _, name := range obs.Columns.X {
		data.Sites.X = append(data.Sites.X, column(name))
		setting.Space.Inputs = append(setting.Space.Inputs, kernel.Input{Name: name})
	}
	p := problem{model: must(kernel.Bind(must(kernel.Parse(text)), setting)), noise: solver.Identity(1, noiseVar)}
	for level, s := 0, method.New(data, solver.Options{}); !p.stage.Last; level++ {
		p.stage = must(s.Stage(ctx, level, p.model))
	}
	return p
}

func (p problem) evidence() (r result) {
	r.Seconds = best(20, func() { r.Answer = []float64{must(p.stage.Evidence(ctx, p.model, p.noise, nil))} })
	return r
}

// gradient answers with the evidence, and its derivatives by the logarithms of the lengths.
func (p problem) gradient() (r result) {
	grad := &solver.Gradient{Kernel: make([]float64, len(p.model.Theta())), Noise: make([]float64, 1)}
	r.Seconds = best(2, func() { r.Answer = []float64{must(p.stage.Evidence(ctx, p.model, p.noise, grad))} })
	for i, param := range p.model.Params() {
		if strings.Contains(param.Name, "length") {
			r.Answer = append(r.Answer, grad.Kernel[i])
		}
	}
	return r
}

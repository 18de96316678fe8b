package learn_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/vecchia"
)

// sampled has a sample's evidence for its first stage.
type sampled struct {
	solver.Solver
	sample solver.Solver
}

func (s sampled) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	if level > 0 {
		return s.Solver.Stage(ctx, level, m)
	}
	stage, err := s.sample.Stage(ctx, level, m)
	stage.Last = false
	return stage, err
}

func TestCopiesInASampleDoNotLeadToAnotherOptimum(t *testing.T) {
	const rows, repeated = 120, 20
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 2))
		all := example{kernel: "matern52"}
		for range 4 {
			x := generate(rows, func(int) float64 { return rng.Float64() })
			all.x = append(all.x, append(x, x[:repeated]...))
		}
		y := generate(rows+repeated, func(i int) float64 {
			return math.Sin(4*all.x[0][i]) + math.Sin(4*all.x[1][i]) + all.x[2][i]*all.x[3][i] + 0.1*rng.NormFloat64()
		})
		all.y = [][]float64{y}
		copied := all
		copied.y = [][]float64{append(y[:rows:rows], y[:repeated]...)}

		p := all.problem(t)
		whole, _ := p.Choose(p.Kernel)
		sample, _ := copied.problem(t).Choose(p.Kernel)
		p.Choose = func(*kernel.Model) (solver.Solver, error) { return sampled{whole, sample}, nil }
		within(t, "log evidence", mustFit(t, p).Evidence, all.fit(t).Evidence, 0.01)
	}
}

func TestNeighboursFollowTheLearnedLengths(t *testing.T) {
	const rows = 300
	rng := rand.New(rand.NewPCG(1, 3))
	uniform := func(int) float64 { return rng.Float64() }
	e := example{x: [][]float64{generate(rows, uniform), generate(rows, uniform)}}
	e.y = [][]float64{generate(rows, func(i int) float64 { return math.Sin(40*e.x[0][i]) + 0.1*rng.NormFloat64() })}
	e.kernel = "matern32"
	exact := e.fit(t)

	// The first neighbours are chosen along the input that does not matter.
	e.kernel = "matern32(length~[1,0.02])"
	p := e.problem(t)
	s := vecchia.Method.New(p.Data, solver.Options{Neighbors: 15, Inducing: -1})
	p.Warm, p.Choose = true, func(*kernel.Model) (solver.Solver, error) { return s, nil }
	within(t, "log evidence", mustFit(t, p).Evidence, exact.Evidence, 5)
}

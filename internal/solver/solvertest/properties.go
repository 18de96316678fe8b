package solvertest

import (
	"context"
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
)

// checkSimulate compares the draws' first two moments with the prior's, to 5.5 standard errors.
func (s Suite) checkSimulate(t *testing.T) {
	const draws = 4000
	for k, text := range s.Kernels {
		r := s.random(k)
		q := 1 + k%2
		m := r.model(t, text, q, r.points(40, false))
		at := r.points(8, false)
		for _, x := range at.X {
			x[5], x[6], x[7] = x[0], x[1]+1e-9, x[2]+0.1
		}
		at = r.operate(m, at, s.Observed)
		must(t, s.Method.Check(&solver.Data{Sites: at, Q: q}, m))
		columns, err := s.Method.Simulate(t.Context(), m, at, draws, r.Rand)
		must(t, err)
		if len(columns) != draws {
			t.Fatalf("%s: %d draws, want %d", text, len(columns), draws)
		}
		prior := covariance(m, solver.All, at, at)
		cells := make([][]float64, at.Len()*q)
		for i := range cells {
			cells[i] = arrays.Map(columns, func(column []float64) float64 { return column[i] })
			if mean := floats.Sum(cells[i]) / draws; !(math.Abs(mean) <= 5.5*math.Sqrt(prior.At(i, i)/draws)+1e-6) {
				t.Errorf("%s: cell %d has mean %g", text, i, mean)
			}
			for j := range i + 1 {
				got, want := floats.Dot(cells[i], cells[j])/draws, prior.At(i, j)
				if se := math.Sqrt((prior.At(i, i)*prior.At(j, j) + want*want) / draws); !(math.Abs(got-want) <= 5.5*se+1e-6) {
					t.Errorf("%s: cells %d and %d have covariance %g, want %g ± %g", text, i, j, got, want, se)
				}
			}
		}
	}
}

// checkSingular repeats each row in turn, with no noise. Rounding leaves some such pivots positive.
func (s Suite) checkSingular(t *testing.T) {
	for seed := range s.Rows - 1 {
		r := s.random(seed)
		sites := r.points(s.Rows, false)
		for _, x := range sites.X {
			for i := range x {
				x[i] = 10 * (float64(i) + r.Float64()/2) / float64(s.Rows)
			}
			x[seed+1] = x[seed]
		}
		m := r.model(t, s.Kernels[seed%len(s.Kernels)], 1, sites)
		method, none := s.Method.New(r.data(sites, 1), s.Options), solver.Identity(1, 0)
		c, err := method.Condition(t.Context(), m, none)
		if err == nil {
			_, _, err = c.Gram(t.Context())
		}
		if !errors.Is(err, solver.ErrSingular) {
			t.Errorf("%s, row %d twice: conditioning gives %v, want ErrSingular", m, seed, err)
		}
		if _, err = lastStage(t, method, m).Evidence(t.Context(), m, none, nil); !errors.Is(err, solver.ErrSingular) {
			t.Errorf("%s, row %d twice: the evidence gives %v, want ErrSingular", m, seed, err)
		}
	}
}

func (s Suite) checkThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	s.Observed, s.Queried, s.FullNoise = 0, 0, false
	p := s.problem(t, s.Kernels[0], 1, s.ThreadRows)
	many := s.random(0).points(s.ThreadRows, false)
	run := func(threads int) answers {
		runtime.GOMAXPROCS(threads)
		method := s.Method.New(p.data, s.Options)
		a := p.evidence(t, method)
		c := p.condition(t, method)
		maps.Copy(a, p.answers(t, c))
		predictor, err := c.Predictor(t.Context(), nil, p.metrics[:1])
		must(t, err)
		m, err := predictor.Predict(t.Context(), solver.Query{Sites: many, Summand: solver.All, Variance: true})
		must(t, err)
		a.putColumns("many queries", append(m.Means, m.V, m.Forms[0]))
		return a
	}
	one := run(1)
	for name, got := range run(3) {
		if !slices.Equal(got, one[name]) {
			t.Errorf("%s differs between one thread and three", name)
		}
	}
}

func (s Suite) checkCancel(t *testing.T) {
	p := s.problem(t, s.Kernels[0], 0, 0)
	stage := lastStage(t, s.Method.New(p.data, s.Options), p.model)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := stage.Evidence(ctx, p.model, p.noise, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled evidence gives %v", err)
	}
}

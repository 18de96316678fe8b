package learn

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

// sampleCells bounds the cells on which kernels are compared. The solvers' own cheap stages will not
// do for that: each solver takes other rows, so their evidences cannot be compared.
const sampleCells = 720

// sampleOf returns the problem on a sample of its rows, for the dense solver.
func sampleOf(p Problem, rng *rand.Rand) (Problem, error) {
	out := Problem{Data: p.Data, Setting: p.Setting, Noise: p.Noise, Seed: p.Seed}
	rows := *p.Rows
	out.Rows = &rows
	if count := max(sampleCells/p.Data.Q, 100); rows.N > count && rows.Full == nil {
		chosen := sampleRows(p.Data.Sites, len(p.Setting.Space.Inputs), count, rng)
		cells := func(column []float64) (selected []float64) {
			for _, i := range chosen {
				selected = append(selected, column[int(i)*p.Data.Q:][:p.Data.Q]...)
			}
			return selected
		}
		out.Data = &solver.Data{Sites: p.Data.Sites.Select(chosen), Q: p.Data.Q, Y: cells(p.Data.Y)}
		for _, column := range p.Data.H {
			out.Data.H = append(out.Data.H, cells(column))
		}
		out.Setting.Sites, out.Rows = out.Data.Sites, rows.Select(chosen)
		var err error
		if out.Noise, err = noise.New(p.Noise.Spec, out.Rows, out.Data.Y); err != nil {
			return out, err
		}
	}
	exact := dense.Method.New(out.Data, solver.Options{Seed: p.Seed})
	out.Choose = func(*kernel.Model) (solver.Solver, error) { return exact, nil }
	return out, nil
}

// sampleRows draws rows from all along the inputs' order. In a long series they come in short runs,
// which show the fine scales as well as the coarse.
func sampleRows(sites *kernel.Sites, inputs, count int, rng *rand.Rand) []int32 {
	n := sites.Len()
	order := evenly(n, n)
	slices.SortFunc(order, func(i, j int32) int {
		a, _ := sites.Atoms(int(i))
		b, _ := sites.Atoms(int(j))
		for _, x := range sites.X {
			if x[a] != x[b] {
				return cmp.Compare(x[a], x[b])
			}
		}
		return cmp.Compare(i, j)
	})
	run := 1
	if inputs == 1 && n > 3*count {
		run = 3
	}
	var chosen []int32
	for stratum, strata := 0, count/run; stratum < strata; stratum++ {
		lo, hi := stratum*n/strata, (stratum+1)*n/strata
		first := lo + rng.IntN(hi-lo-run+1)
		chosen = append(chosen, order[first:first+run]...)
	}
	return chosen
}

package learn

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Subsample returns the problem on few enough rows for the Exact solver, without Tails or Progress.
// The solvers' own cheap stages will not do for comparing kernels: each solver takes other rows.
func (p Problem) Subsample(rng *rand.Rand) Problem {
	d, out := p.Data, Problem{Data: p.Data, Setting: p.Setting, Noise: p.Noise, Seed: p.Seed}
	if count := max(sampleCells/d.Q, leastSampleRows); d.Rows() > count && p.Noise.Independent() {
		chosen := sampleRows(d.Sites, len(p.Setting.Space.Inputs), count, rng)
		out.Data = &solver.Data{Sites: d.Sites.Select(chosen), Q: d.Q, Y: arrays.GatherRows(d.Y, chosen, d.Q)}
		for _, column := range d.H {
			out.Data.H = append(out.Data.H, arrays.GatherRows(column, chosen, d.Q))
		}
		out.Setting.Sites, out.Noise = out.Data.Sites, p.Noise.Select(chosen, out.Data.Y)
	}
	exact := p.Exact.New(out.Data, solver.Options{Seed: p.Seed})
	out.Choose = func(*kernel.Model) (solver.Solver, error) { return exact, nil }
	return out
}

// sampleRows draws rows from all along the inputs' order. In a long series they come in short runs,
// which show the fine scales as well as the coarse.
func sampleRows(sites *kernel.Sites, inputs, count int, rng *rand.Rand) []int32 {
	n := sites.Len()
	order := evenly(n, n)
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(comparePlaces(sites, int(i), int(j)), cmp.Compare(i, j)) })
	run := 1
	if inputs == 1 && n > sampleRun*count {
		run = sampleRun
	}
	var chosen []int32
	for stratum, strata := 0, count/run; stratum < strata; stratum++ {
		lo, hi := stratum*n/strata, (stratum+1)*n/strata
		first := lo + rng.IntN(hi-lo-run+1)
		chosen = append(chosen, order[first:first+run]...)
	}
	return chosen
}

// comparePlaces orders two rows by their inputs.
func comparePlaces(sites *kernel.Sites, i, j int) int {
	a, _ := sites.Atoms(i)
	b, _ := sites.Atoms(j)
	for _, x := range sites.X {
		if x[a] != x[b] {
			return cmp.Compare(x[a], x[b])
		}
	}
	return 0
}

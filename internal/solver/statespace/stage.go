package statespace

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Stage gives the exact evidence of ever larger samples of the rows, and last of them all.
func (p *problem) Stage(_ context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	f, err := newForm(m)
	if err != nil {
		return solver.Stage{}, err
	}
	s, stage := p.series(), solver.Stage{Last: true}
	if rows := firstSample * math.Pow(sampleGrowth, float64(level)); sampleSaving*rows < float64(s.n) {
		s = s.sample(int(rows))
		stage = solver.Stage{Rows: s.order}
	}
	stage.Objective, stage.Share = newObjective(p.data, s), float64(s.n)/float64(p.data.Rows())
	stage.Cost = f.operations(s.n, 1+len(p.data.H))
	return stage, nil
}

// sample returns about this many of the rows, chosen to show every scale. Most lie in unbroken runs,
// which say what all the rows would about noise and short lengths. An eighth are spread over the
// whole series, and another eighth fill in the scales between, around the runs. Those are jittered,
// since even strides would alias a period.
func (s *series) sample(rows int) *series {
	rng := rand.New(rand.NewPCG(1, 2))
	positions := make([]int32, 0, rows)
	spread := func(from, width, count int) {
		for k := range count {
			positions = append(positions, int32(from+int((float64(k)+rng.Float64())*float64(width)/float64(count))))
		}
	}
	spread(0, s.n, rows/8)
	stretch, run := s.n/sampleRuns, rows*3/4/sampleRuns
	around := int(math.Sqrt(float64(stretch) * float64(run)))
	for i := range sampleRuns {
		from := i*stretch + rng.IntN(stretch-around)
		spread(from, around, rows/8/sampleRuns)
		for k := range run {
			positions = append(positions, int32(from+(around-run)/2+k))
		}
	}
	slices.Sort(positions)
	order := slices.Compact(positions)
	for i, position := range order {
		order[i] = int32(s.row(int(position)))
	}
	return &series{times: s.times, order: order, n: len(order), previous: order[0]}
}

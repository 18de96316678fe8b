package statespace

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// An objective is the exact evidence of a series, times scale.
type objective struct {
	data    *solver.Data
	series  *series
	inOrder [][]float64
	cells   int // observed in the series
	scale   float64
	slack   float64 // the log evidence that a harmonic may be worth, and be left out
	chain   chain
	input   sweepInput // of the latest Gram matrix
}

func newObjective(d *solver.Data, s *series) *objective {
	o := &objective{data: d, series: s, cells: s.n, scale: float64(d.Rows()) / float64(s.n)}
	if d.Q > 1 {
		o.cells = 0
		for position := range s.n {
			for _, y := range d.Y[s.row(position)*d.Q:][:d.Q] {
				o.cells += arith.Bit(!math.IsNaN(y))
			}
		}
	}
	return o
}

func (o *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if err := o.measure(ctx, m, noise, nil, grad != nil); err != nil {
		return 0, err
	}
	β, evidence := solver.Profile(o.chain.end.gramMatrix(), o.chain.end.logDet, o.cells)
	if grad == nil {
		return o.scale * evidence, nil
	}
	// β maximises the evidence, so its own change adds nothing to the gradient.
	floats.Scale(-1, β)
	return o.scale * evidence, o.Differentiate(ctx, mat.NewDense(1+len(β), 1, append([]float64{1}, β...)), grad, nil)
}

func (o *objective) measure(ctx context.Context, m *kernel.Model, noise *solver.Noise, more [][]float64, links bool) error {
	f, err := newLearningForm(m, o.negligible(noise))
	if err != nil {
		return err
	}
	o.input = sweepInput{data: o.data, form: f, more: more, inOrder: o.inOrder, noises: []*solver.Noise{noise}}
	s, err := newSweep(o.input, o.series, gramPurpose(1+len(o.data.H)+len(more)))
	if err != nil {
		return err
	}
	return o.chain.measure(ctx, s, chainOptions{links: links, strict: true})
}

// negligible returns the variance of a harmonic that is worth the slack at most.
func (o *objective) negligible(noise *solver.Noise) float64 {
	if o.slack == 0 || o.data.Sites.Along != nil {
		return 0
	}
	least := math.Inf(1)
	for position := 0; position < o.series.n && (position == 0 || !noise.Uniform()); position++ {
		for k, block := 0, noise.Row(o.series.row(position)); k < len(block); k += noise.Q + 1 {
			least = min(least, block[k])
		}
	}
	return o.slack * least / float64(o.series.n)
}

func (o *objective) Mixes(bool) bool { return true }

func (o *objective) Gram(ctx context.Context, m *kernel.Model, noise *solver.Noise, more [][]float64) (*mat.SymDense, float64, error) {
	// With no more columns there is still a list, so that the data's are padded.
	if err := o.measure(ctx, m, noise, append([][]float64{}, more...), true); err != nil {
		return nil, 0, err
	}
	return o.chain.end.gramMatrix().SliceSym(0, 1+len(o.data.H)+len(more)).(*mat.SymDense), o.chain.end.logDet, nil
}

func (o *objective) Differentiate(ctx context.Context, mixture *mat.Dense, grad *solver.Gradient, solved [][]float64) error {
	rows, cols := mixture.Dims()
	if cols > 1 {
		cols = tall.Padded(cols)
	}
	input := o.input
	input.weights, input.solving = newJet(o.chain.end.a.cols, cols, 1), solved != nil
	for i := range rows {
		copy(input.weights.v[i*cols:], mixture.RawRowView(i))
	}
	s, err := newSweep(input, o.series, learning)
	if err != nil {
		return err
	}
	if err = o.gradient(ctx, s, grad, solved); err != nil || grad.Information == nil {
		return err
	}
	return o.inform(ctx, mat.Col(nil, 0, mixture), grad.Information)
}

// gramMatrix shares the state's memory. Its upper triangle is the one that counts.
func (b *filterState) gramMatrix() *mat.SymDense { return mat.NewSymDense(b.gram.rows, b.gram.v) }

func (o *objective) gradient(ctx context.Context, s *sweep, grad *solver.Gradient, solved [][]float64) error {
	perRow, q := s.byNoise.area == lanes.Tape, s.form.q
	// Each group sums into its own part, and the parts are added in order.
	values := len(s.form.values)
	size := values + q*q
	sums := make([]float64, s.groups()*size)
	err := s.smoothAll(ctx, o.chain.links, func(w *worker, index int) {
		for k := range values {
			sums[index*size+k] = floats.Sum(w.State[s.byValue+k][:])
		}
		s.form.addStationaryGradient(sums[index*size:], s.boundaryCorrection(w, o.chain.links))
		if s.scatterSolved(solved, w); perRow {
			s.scatterBlocks(grad.Noise, o.scale, w, &s.byNoise, 0)
			return
		}
		for k := range q * q {
			sums[index*size+values+k] = floats.Sum(w.State[s.byNoise.slot(0, k/q, k%q)][:])
		}
	})
	if err != nil {
		return err
	}
	for at := size; at < len(sums); at += size {
		floats.Add(sums[:size], sums[at:][:size])
	}
	floats.Scale(o.scale, sums[:size])
	if !perRow {
		copy(grad.Noise, sums[values:size])
	}
	clear(grad.Kernel)
	s.form.addGradient(grad.Kernel, sums)
	return nil
}

// boundaryCorrection returns a correction to the evidence's derivative by the state's stationary covariance.
//
// That derivative is a sum of large differences in G = (rrᵀ − N)/2, which cancel along the rows. At
// the start of a block, the chain's G and the smoother's differ by rounding alone, but left in, that
// would be an error of ε·cond². Adding the difference leaves ε·cond.
func (s *sweep) boundaryCorrection(w *worker, links []link) *jet {
	m := &w.scratch
	sum, r := m.zeros(s.form.d, s.form.d, 1), plain(s.r.rows, s.r.cols)
	w.chained = arrays.Zeroed(w.chained, r.size())
	s.writeWeighed(w, &r, w.chained, func(block int) *jet {
		if block == 0 {
			return nil
		}
		return links[block-1].r
	})
	for lane, block := range w.group.blocks[:w.group.count] {
		if block == 0 {
			continue
		}
		chained, smoothed := m.read(&r, w.chained, lane), m.read(&s.r, w.State, lane)
		squares := m.times(chained, m.transpose(chained)).add(-1, m.times(smoothed, m.transpose(smoothed)))
		sum.add(0.5, m.read(&s.N, w.State, lane).add(-1, links[block-1].N).add(1, squares))
	}
	return sum
}

// addStationaryGradient turns a derivative by the state's stationary covariance into one by values.
func (f *form) addStationaryGradient(byValue []float64, G *jet) {
	for _, t := range f.terms {
		p, byWeight := f.parts[t.part], 0.0
		for k := range t.size * t.size {
			i, j := k/t.size, k%t.size
			entry := f.stationary(t, i, j)
			for a, o := range p.outputs {
				for b, other := range p.outputs {
					g := entry * G.v[(t.at+a*t.size+i)*f.d+t.at+b*t.size+j]
					if o == other || !f.decoupled {
						byValue[p.slot+o*f.q+other] += t.weight * g
						byWeight += p.B[o*f.q+other] * g
					}
				}
			}
		}
		for _, index := range t.modes {
			if m := f.modes[index]; t.weight > 0 {
				byValue[m.slot] += byWeight * t.weight / m.Weight.Value
			}
		}
	}
}

// Stage gives the exact evidence of ever larger samples of the rows, and last of them all.
func (p *problem) Stage(_ context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	f, err := newForm(m)
	if err != nil {
		return solver.Stage{}, err
	}
	s, stage := p.series(f), solver.Stage{Last: true}
	rows := firstSample * math.Pow(sampleGrowth, float64(level))
	if sampleSaving*rows < float64(s.n) || level == 0 && firstSaving*rows < float64(s.n) {
		s = s.sample(int(rows))
		stage = solver.Stage{Rows: s.order}
	}
	o := newObjective(p.data, s)
	stage.Informs = true
	if stage.Last {
		o.inOrder = p.inOrder(f)
	} else {
		o.inOrder = s.arrange(p.data)
	}
	stage.Objective, stage.Share = o, float64(s.n)/float64(p.data.Rows())
	if stage.Cost = f.operations(s.n, 1+len(p.data.H)); slices.ContainsFunc(m.Active(), kernel.Summand.Repeats) {
		if !stage.Last {
			o.slack = sampleSlack
		} else if stage.Cost > dearOperations {
			o.slack = dearSlack
		}
	}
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
	return s.subset(slices.Compact(positions))
}

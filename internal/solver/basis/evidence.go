package basis

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
)

// An objective gives the other solver the bare features, which θ changes only through a period, and
// keeps their prior to itself.
type objective struct {
	mixer solver.Mixer
	data  *solver.Data
	cells int
	first *division
	share float64 // that keeps a feature
	known map[columnKey][]float64
	// A sample has these rows of all, and its evidence is scaled up.
	rows  []int32
	scale float64
	own   solver.Gradient

	core   core
	solved [][]float64
}

type columnKey struct {
	kernel.Function
	output int
}

// Stage follows the other solver's stages. If those are no Mixers, it learns the whole kernel in its own way.
func (p *problem) Stage(ctx context.Context, level int, m *kernel.Model) (solver.Stage, error) {
	parts := p.divide(p.data.Sites, m)
	stage, err := p.rest.Stage(ctx, level, parts.rest)
	if err != nil {
		return stage, err
	}
	if mixer, ok := stage.Objective.(solver.Mixer); !ok || !mixer.Mixes(parts.moves()) {
		return p.rest.Stage(ctx, level, m)
	}
	o, last := &objective{data: p.data, first: parts, share: leastShare, scale: 1, known: map[columnKey][]float64{}}, stage
	if !stage.Last && p.base.Exact {
		o.data, o.rows, o.scale = selectRows(p.data, stage.Rows), stage.Rows, 1/stage.Share
		for own, level := p.base.New(o.data, p.options), 0; !last.Last; level++ {
			if last, err = own.Stage(ctx, level, parts.rest); err != nil {
				return stage, err
			}
		}
	}
	for _, y := range o.data.Y {
		if arrays.Observed(y) {
			o.cells++
		}
	}
	if !stage.Last {
		sampled := float64(o.cells) * o.scale * stage.Share
		o.share = max(sampleShare*math.Pow(min(sampleCells/sampled, 1), 2), leastShare)
	}
	o.mixer, stage.Objective, stage.Informs = last.Objective.(solver.Mixer), o, p.base.Exact && last.Informs && p.data.Q == 1 && !parts.moves()
	_, whole := p.costOf(o.data, parts, p.options)
	if _, rest := p.base.Cost(o.data, parts.rest, p.options); p.base.Exact {
		stage.Cost = whole
	} else {
		stage.Cost *= whole / rest
	}
	return stage, nil
}

func selectRows(d *solver.Data, rows []int32) *solver.Data {
	pick := func(column []float64) []float64 { return arrays.GatherRows(column, rows, d.Q) }
	return &solver.Data{Sites: d.Sites.Select(rows), Q: d.Q, Y: pick(d.Y), H: arrays.Map(d.H, pick)}
}

func (o *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	parts, err := o.first.at(m, o.share)
	if err != nil {
		return 0, err
	}
	blocks := parts.blocks()
	features, err := o.features(ctx, blocks)
	if err != nil {
		return 0, err
	}
	size := noise.Q * noise.Q
	if o.rows != nil && !noise.Uniform() {
		noise = &solver.Noise{Q: noise.Q, Blocks: arrays.GatherRows(noise.Blocks, o.rows, size), Full: noise.Full}
	}
	gram, logDet, err := o.mixer.Gram(ctx, parts.rest, noise, features)
	if err != nil {
		return 0, err
	}
	if err := o.core.factor(ctx, gram, blocks, 1+len(o.data.H), grad != nil); err != nil {
		return 0, err
	}
	β, evidence := solver.Profile(o.core.reduced, logDet+o.core.l.LogDet(), o.cells)
	if grad == nil {
		return o.scale * evidence, nil
	}
	o.own = *grad
	if len(noise.Blocks) != len(grad.Noise) {
		o.own.Noise = make([]float64, len(noise.Blocks))
		if asked := grad.Information; asked != nil {
			slopes := arrays.Map(asked.Slopes, func(slope []float64) []float64 { return arrays.GatherRows(slope, o.rows, size) })
			o.own.Information = &solver.Information{Slopes: slopes, Matrix: asked.Matrix}
		}
	}
	if err := o.differentiate(ctx, parts, blocks, gram, β); err != nil {
		return 0, err
	}
	if grad.Information != nil {
		if err := o.addInformation(ctx, parts); err != nil {
			return 0, err
		}
		floats.Scale(o.scale, grad.Information.Matrix)
	}
	floats.Scale(o.scale, o.own.Kernel)
	floats.Scale(o.scale, o.own.Noise)
	for k := 0; len(noise.Blocks) != len(grad.Noise) && k < len(o.rows); k++ {
		copy(grad.Noise[int(o.rows[k])*size:], o.own.Noise[k*size:][:size])
	}
	return o.scale * evidence, nil
}

// features returns a column for each feature in each of its outputs. It works out only those that it lacks,
// in the memory of those that are no longer wanted.
func (o *objective) features(ctx context.Context, blocks []block) (columns [][]float64, err error) {
	old, q := o.known, o.data.Q
	o.known = make(map[columnKey][]float64, len(old))
	var lacking []block
	for _, b := range blocks {
		lacks := false
		for _, output := range b.outputs {
			if key := (columnKey{b.Function, output}); old[key] != nil {
				o.known[key] = old[key]
			} else if _, asked := o.known[key]; !asked {
				o.known[key], lacks = nil, true
			}
		}
		if lacks {
			lacking = append(lacking, b)
		}
	}
	maps.DeleteFunc(old, func(key columnKey, _ []float64) bool { return o.known[key] != nil })
	spare, fresh := slices.Collect(maps.Values(old)), map[int]bool{}
	for _, b := range blocks {
		for k, output := range b.outputs {
			key := columnKey{b.Function, output}
			if o.known[key] == nil {
				var memory []float64
				if len(spare) > 0 {
					memory, spare = spare[0], spare[1:]
				}
				o.known[key], fresh[b.at+k] = arrays.Zeroed(memory, len(o.data.Y)), true
			}
			columns = append(columns, o.known[key])
		}
	}
	err = eachValues(ctx, lacking, o.data.Sites, func(b block, lo int, values []float64) {
		for k, output := range b.outputs {
			if fresh[b.at+k] {
				spread(columns[b.at+k][lo*q+output:], q, 1, values)
			}
		}
	})
	if err != nil {
		clear(o.known)
	}
	return columns, err
}

// differentiate sets the objective's own gradient. The evidence is that of the residual from both the trend and
// Φ's fit, less half of log|LLᵀ|. At fixed L, that changes as the squares of the columns ΦL⁻ᵀ do.
func (o *objective) differentiate(ctx context.Context, parts *division, blocks []block, gram *mat.SymDense, β []float64) error {
	first, r := 1+len(β), parts.rank
	floats.Scale(-1, β)
	detrend := append([]float64{1}, β...)
	whitened := make([]float64, r) // L⁻¹ΦᵀA₀(y − Hβ)
	for i, weight := range detrend {
		floats.AddScaled(whitened, weight, o.core.t[i])
	}
	unmixing, err := o.core.unmixing(ctx, blocks)
	if err != nil {
		return err
	}
	mixture := mat.NewDense(first+r, 1+r, nil)
	for i, weight := range detrend {
		mixture.Set(i, 0, weight)
	}
	for i, row := range unmixing {
		mixture.Set(first+i, 0, -floats.Dot(row, whitened))
		copy(mixture.RawRowView(first + i)[1:], row)
	}
	moving := slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return !b.Moves() })
	if len(moving) > 0 {
		o.solved = arrays.ZeroedColumns(o.solved, 1+r, len(o.data.Y))
	}
	if err := o.mixer.Differentiate(ctx, mixture, &o.own, o.solved); err != nil {
		return err
	}
	o.addPriorGradient(parts, gram, detrend, whitened)
	return o.addPeriodGradient(ctx, moving, mixture)
}

// addPriorGradient goes through ½(bbᵀ − FᵀAF), with b = Fᵀz̄, the derivative by the prior covariance of the
// coefficients of the features F.
func (o *objective) addPriorGradient(parts *division, gram *mat.SymDense, detrend, whitened []float64) {
	q, t, first := parts.q, o.core.t, len(detrend)
	b := make([]float64, len(t))
	for i := first; i < len(t); i++ {
		for k, weight := range detrend {
			b[i] += weight * gram.At(k, i)
		}
		b[i] -= floats.Dot(t[i], whitened)
	}
	for k, e := range parts.expansions {
		byB := make([]float64, q*q)
		for _, block := range parts.blocksOf(k) {
			byLogWeight := 0.0
			for n := range block.size() * block.size() {
				row, col := n/block.size(), n%block.size()
				i, j, entry := first+block.at+row, first+block.at+col, block.outputs[row]*q+block.outputs[col]
				g := block.Weight * (b[i]*b[j] - gram.At(i, j) + floats.Dot(t[i], t[j])) / 2
				byB[entry], byLogWeight = byB[entry]+g, byLogWeight+g*e.B[entry]
			}
			block.AddWeightGradient(o.own.Kernel, byLogWeight)
		}
		e.AddBGradient(o.own.Kernel, byB)
	}
}

// addPeriodGradient goes through −solved·mixtureᵀ, the derivative by the columns.
func (o *objective) addPeriodGradient(ctx context.Context, moving []block, mixture *mat.Dense) error {
	if len(moving) == 0 {
		return nil
	}
	q, first := o.data.Q, 1+len(o.data.H)
	var places, outputs, owners []int
	for j, b := range moving {
		for k, output := range b.outputs {
			places, outputs, owners = append(places, first+b.at+k), append(outputs, output), append(owners, j)
		}
	}
	back := tall.NewMixture(len(o.solved), len(places), func(i, j int) float64 { return -mixture.At(places[j], i) })
	features := featuresOf(moving)
	var byColumn, byFeature [][]float64
	for lo := 0; lo < o.data.Rows(); lo += 2 * taskRows {
		hi := min(lo+2*taskRows, o.data.Rows())
		byColumn, byFeature = arrays.ZeroedColumns(byColumn, len(places), (hi-lo)*q), arrays.ZeroedColumns(byFeature, len(moving), hi-lo)
		if err := back.AddTo(ctx, byColumn, between(o.solved, lo*q, hi*q)); err != nil {
			return err
		}
		for k, column := range byColumn {
			for i, sum := 0, byFeature[owners[k]]; i < len(sum); i++ {
				sum[i] += column[i*q+outputs[k]]
			}
		}
		kernel.AddPeriodGradient(o.own.Kernel, byFeature, features, o.data.Sites.Slice(lo, hi))
	}
	return nil
}

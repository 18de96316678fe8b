package vecchia

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// Where rows are dense and noisy, a few dozen neighbours show only noise at the finest scales that all rows resolve. Under a
// kernel that is too smooth, their evidence then favours too long a length. The means of pools do show those scales, and are fewer.

// pooledStage returns a last stage on pools, or one with no objective where those would not serve. It turns to the stage
// on rows if it is given uneven noise after all, as by a robust fit.
func (e *engine) pooledStage(ctx context.Context, o *ordering, m *kernel.Model, onRows func() (solver.Stage, error)) (solver.Stage, error) {
	d, k := e.data, wholePrior(m)
	if !e.evenNoise.Load() || d.Q > 1 || d.Rows() <= fineRows || e.mixing || e.options.Neighbors > 0 || !d.Sites.Plain() ||
		o.points.Dims > nearby.ClusterDims || slices.ContainsFunc(k.terms, func(t term) bool { return len(t.radials) == 0 }) {
		return solver.Stage{}, nil
	}
	trial := e.choosePools(o, k, e.typicalNoise.Load().Blocks[0])
	if trial.size() < leastLearningPool {
		return solver.Stage{}, nil
	}
	p := evenPools(o.rows, o.points, o.bounds(), trial.inertia)
	if len(p.noise) < fewestLearningPools {
		return solver.Stage{}, nil
	}
	columns := p.meansOfEach(d.Columns())
	means := &solver.Data{Sites: &kernel.Sites{X: p.meansOfEach(d.Sites.X)}, Q: 1, Y: columns[0], H: columns[1:]}
	stage, err := newEngine(means, solver.Options{Seed: e.options.Seed, Inducing: -1}).Stage(ctx, math.MaxInt, m)
	objective := &pooledObjective{
		Objective: stage.Objective, onRows: sync.OnceValues(onRows), shares: p.noise, freedom: float64(d.Rows() - len(p.noise)),
		squares: p.squaresWithin(d.Columns(), columns), spread: trial.spread / (trial.rows - trial.pools),
	}
	for _, share := range p.noise {
		objective.logShares += math.Log(share)
	}
	poolsSuit := stage.Suits
	stage.Objective, stage.Suits = objective, func(m *kernel.Model) bool { return e.suits(ctx, o, m, 0) && poolsSuit(m) }
	return stage, err
}

// evenPools clusters rows of equal noise. A pool's noise is then the share of theirs that its mean keeps.
func evenPools(rows []int32, points nearby.Points, around nearby.Box, inertia float64) *pools {
	ones := slices.Repeat([]float64{1}, len(rows))
	pool, count := nearby.Clusters(points, ones, around, inertia)
	return newPools(rows, pool, count, ones)
}

// A poolTrial has sums over the pools that a limit on inertia makes in some places.
type poolTrial struct {
	inertia, rows, pools float64
	spread               float64 // the expected squares of f about its pools' means
	blur                 float64 // those of the means about f at the centres, once for each row
}

func (t poolTrial) size() float64 { return t.rows / max(t.pools, 1) }

// choosePools raises the inertia for as long as f varies little within a pool, beside the noise.
func (e *engine) choosePools(o *ordering, k *prior, noise float64) (best poolTrial) {
	var places [][]int32
	var radii []float64
	for _, rank := range spaced(len(o.rows), soundingProbes) {
		ranks, r2 := nearest(new(nearby.Searcher), nil, o.tree(0), o.points.At(int32(rank)), poolTrialRows)
		places, radii = append(places, ranks), append(radii, r2)
	}
	slices.Sort(radii)
	pair := max(radii[len(radii)/2]*math.Pow(poolTrialRows, -2/float64(o.points.Dims)), leastInertia)
	for inertia := inertiaStep * pair; inertia < mostInertia*pair && best.size() < largestLearningPool; inertia *= inertiaStep {
		trial := poolTrial{inertia: inertia}
		for _, ranks := range places {
			trial.add(k, e.data.Sites, evenPools(o.rowsAt(ranks), o.points.Select(ranks), o.bounds(), inertia))
		}
		if !(trial.spread < mostPoolSpread*noise*trial.rows && trial.blur < mostPoolBlur*noise*trial.pools) {
			break
		}
		best = trial
	}
	return best
}

func (t *poolTrial) add(k *prior, sites *kernel.Sites, p *pools) {
	centres, members := &kernel.Sites{X: arrays.Map(sites.X, p.means)}, make([][]int32, len(p.noise))
	for i, pool := range p.pool {
		members[pool] = append(members[pool], p.rows[i])
	}
	var ws workspace
	var block *mat.Dense
	for pool, rows := range members {
		at, last, size := allCells(sites.Select(rows).Concat(centres.Slice(pool, pool+1)), 1), len(rows), float64(len(rows))
		block = k.matrix(block, at, at, &ws)
		var own, all float64
		for i := range last {
			own, all = own+block.At(i, i), all+floats.Sum(block.RawRowView(i)[:last])
		}
		t.rows, t.pools, t.spread = t.rows+size, t.pools+1, t.spread+own-all/size
		t.blur += all/size - 2*floats.Sum(block.RawRowView(last)[:last]) + size*block.At(last, last)
	}
}

// squaresWithin returns what the trend leaves of the first column's squares about its pools' means.
func (p *pools) squaresWithin(columns, means [][]float64) float64 {
	size, parts := len(columns), make([]*mat.Dense, partialSums)
	_ = parallel.For(uncancelled, len(parts), func(_, part int) error {
		parts[part] = mat.NewDense(size, size, nil)
		var offsets *mat.Dense
		for lo, hi := part*len(p.pool)/len(parts), (part+1)*len(p.pool)/len(parts); lo < hi; lo += gatheredRows {
			some := p.pool[lo:min(lo+gatheredRows, hi)]
			offsets = reshape(offsets, size, len(some))
			for j, row := range rowsOf(offsets) {
				gatherLanes(row, columns[j], p.rows[lo:][:len(some)])
				for i, pool := range some {
					row[i] -= means[j][pool]
				}
			}
			addProduct(parts[part], 1, offsets, offsets.T())
		}
		return nil
	})
	for _, part := range parts[1:] {
		parts[0].Add(parts[0], part)
	}
	return solver.Restrict(mat.NewSymDense(size, parts[0].RawMatrix().Data), 0, 0).Misfit
}

// pooledObjective adds to the evidence of the pools' means that of the differences within them, which it takes for white.
type pooledObjective struct {
	solver.Objective
	onRows           func() (solver.Stage, error)
	shares           []float64 // by pool
	logShares        float64
	freedom, squares float64 // of the differences
	spread           float64 // f's part of their variance, under the model that the stage was made for
}

func (o *pooledObjective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if !noise.Uniform() {
		stage, err := o.onRows()
		if err != nil {
			return 0, err
		}
		return stage.Evidence(ctx, m, noise, grad)
	}
	byPool := func(shared []float64) []float64 {
		return floats.ScaleTo(make([]float64, len(o.shares)), shared[0], o.shares)
	}
	var own *solver.Gradient
	if grad != nil {
		own = &solver.Gradient{Kernel: grad.Kernel, Noise: make([]float64, len(o.shares))}
		if info := grad.Information; info != nil {
			own.Information = &solver.Information{Slopes: arrays.Map(info.Slopes, byPool), Matrix: info.Matrix}
		}
	}
	evidence, err := o.Objective.Evidence(ctx, m, &solver.Noise{Q: 1, Blocks: byPool(noise.Blocks)}, own)
	v := noise.Blocks[0] + o.spread
	if grad != nil {
		grad.Noise[0] = simd.Dot(own.Noise, o.shares) + (o.squares/v-o.freedom)/(2*v)
	}
	if grad != nil && grad.Information != nil {
		info, first := grad.Information, len(grad.Kernel)
		for i, a := range info.Slopes {
			for j, b := range info.Slopes {
				info.Matrix[(first+i)*(first+len(info.Slopes))+first+j] += o.freedom * a[0] * b[0] / (2 * v * v)
			}
		}
	}
	return evidence + (o.logShares-o.freedom*math.Log(2*math.Pi*v)-o.squares/v)/2, err
}

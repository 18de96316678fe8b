package vecchia

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// A sounding is what kriging at a few rows from the pools around them shows of one limit on inertia.
type sounding struct {
	inertia float64
	// excess has, for k + 1 of the nearest pools, the share by which the variance exceeds that from all that were tried.
	excess []float64
	// loss is the share by which the error's variance exceeds what is claimed, since pools are not points.
	loss float64
	size float64 // rows to a pool
	pair float64 // about the inertia of two adjacent rows
}

// needed counts the nearest pools past which the others tell next to nothing.
func (s sounding) needed() int {
	return 1 + slices.IndexFunc(s.excess, func(excess float64) bool { return excess <= negligibleExcess })
}

// A budget is the most rows for a query, and the share of the variance that is not worth more time.
type budget struct {
	near, sounded int     // the latter are the pools that stand for all
	restMargin    float64 // on a map, in place of finalRestMargin: a query's own rows take up most of such a rest
	tolerated     float64
}

func (c *conditional) budget() budget {
	b, fine := fineBudget, float64(fineMapRows)
	if c.order.points.Dims > 2 {
		b.near, fine = fineSolidNear, fineSolidRows
	}
	// The budget falls by degrees, so that fewer rows never take much longer.
	share := min(fine/float64(c.data.Rows()), 1)
	near := share * float64(b.near)
	if near <= float64(usualBudget.near) {
		return usualBudget
	}
	b.near, b.restMargin = min(packedRows(near), b.near), share*share*b.restMargin
	return b
}

// beyond is the excess at a query in a tile's corner, within a budget.
func (s sounding) beyond(b budget) float64 { return s.excess[int(float64(b.near)/nearPerNeeded)-1] }

// shortfall is the share that the error's variance would gain within a budget.
func (s sounding) shortfall(b budget) float64 {
	return max(s.loss+s.beyond(b), b.tolerated)
}

// fitRule suits the rows for a query to the data: it pools them as far as leaves the least error within the budget.
// It leaves the rule alone where the nearest rows are not the whole story, or where they leave only rounding error.
func (c *conditional) fitRule(ctx context.Context) {
	rule := &c.layout.Rule
	if len(c.getViews().all) > 0 {
		if dims := c.order.points.Dims; dims <= len(viewTileMargins) && c.data.Rows() <= manyRows {
			rule.TileMargin = viewTileMargins[dims-1]
		}
		return
	}
	if c.data.Q > 1 || !c.data.Sites.Plain() || c.global != nil || c.order.points.Dims > fewCoordinates || c.data.Rows() <= 2*rule.Near {
		return
	}
	best, ok := c.sound(ctx, sounding{size: 1})
	if !ok {
		return
	}
	b := c.budget()
	for tried := best; c.canPool() && best.needed() > enoughPools && tried.size < largestPool && tried.size*enoughPools < float64(c.data.Rows()); {
		tried.inertia = max(inertiaStep*tried.inertia, inertiaStep*tried.pair)
		if tried, ok = c.sound(ctx, tried); !ok || tried.loss > min(best.shortfall(b), mostPoolLoss) || tried.inertia > mostInertia*tried.pair {
			break
		}
		if rule.Carried != 0 && tried.loss < -mostPoolLoss {
			break // a faint summand averages out in a pool, but not at its centre, which widens the bands
		}
		if tried.size >= leastPool && tried.shortfall(b) <= best.shortfall(b) {
			best = tried
		}
	}
	if best.inertia == 0 {
		b.near = max(b.near, rule.Near)
	}
	near := min(max(packedRows(nearPerNeeded*float64(best.needed())), fewestNear), b.near)
	if rule.PoolInertia = best.inertia; c.order.points.Dims > 2 {
		rule.Near = max(rule.Near, near) // few rows lie near the middle of a ball
		return
	}
	if near < rule.Near && c.data.Rows() > fineRows {
		rule.Coarse = near / nearPerCoarse
	}
	if rule.Near = near; best.needed() > enoughPools {
		rule.TileMargin = noisyTileMargin
	}
	if b == usualBudget && near == b.near && c.order.points.Dims == 2 && best.loss > best.beyond(b) {
		rule.PoolInertia, rule.TileMargin = finerPools*best.inertia, finerTileMargin
	}
}

// packedRows rounds a count up to whole strips, which cost no more.
func packedRows(rows float64) int { return int(math.Ceil(rows/simd.Strip)) * simd.Strip }

// sound measures the limit that last has, whose other fields are from a lower one.
func (c *conditional) sound(ctx context.Context, last sounding) (sounding, bool) {
	n, found := c.data.Rows(), make([]sounding, soundingProbes)
	pools := c.budget().sounded
	rows := pools
	if last.inertia > 0 {
		rows = min(int(soundedGrowth*last.size*float64(pools)), n-1)
	}
	err := parallel.For(ctx, len(found), func(_, i int) (err error) {
		rank := c.soundingProbe(i)
		ranks, r2 := nearest(new(nearby.Searcher), nil, c.order.tree(0), c.order.points.At(rank), rows+1)
		found[i], err = c.soundAt(ctx, rank, ranks, last.inertia)
		typical := slices.Sorted(slices.Values(precisions(c.ridge, c.order.rowsAt(ranks))))[rows*2/3]
		found[i].pair = typical * r2 * math.Pow(float64(rows)/2, -2/float64(c.order.points.Dims))
		return err
	})
	mean := sounding{inertia: last.inertia, excess: make([]float64, pools), pair: last.pair}
	for _, s := range found {
		for k, excess := range s.excess {
			mean.excess[k] += excess / soundingProbes
		}
		mean.loss, mean.size = mean.loss+s.loss/soundingProbes, mean.size+s.size/soundingProbes
	}
	if last.inertia == 0 {
		slices.SortFunc(found, func(a, b sounding) int { return cmp.Compare(a.pair, b.pair) })
		mean.pair = max(found[len(found)/2].pair, leastInertia)
	}
	return mean, err == nil
}

func (c *conditional) soundingProbe(i int) int32 {
	return int32((2*i + 1) * c.data.Rows() / (2 * soundingProbes))
}

// poolLoss is the loss of the rule's own pools. It finds the rows by way of those, so that a saved model needs no tree of all.
func (c *conditional) poolLoss(ctx context.Context, p *pooled) (float64, error) {
	losses := make([]float64, soundingProbes)
	err := parallel.For(ctx, len(losses), func(_, i int) error {
		rank, isNear := c.soundingProbe(i), make([]bool, len(p.noise))
		near, _ := nearest(new(nearby.Searcher), nil, p.order.tree(0), c.order.points.At(rank), c.budget().sounded)
		for _, pool := range near {
			isNear[pool] = true
		}
		var ranks []int32
		for other, pool := range p.pool {
			if isNear[pool] {
				ranks = append(ranks, int32(other))
			}
		}
		s, _ := c.soundAt(ctx, rank, ranks, c.layout.Rule.PoolInertia) // where only rounding error is left, nothing is lost
		losses[i] = s.loss / soundingProbes
		return nil
	})
	return max(floats.Sum(losses), 0), err
}

// soundAt kriges f at one rank from the pools of the others among some ranks.
func (c *conditional) soundAt(ctx context.Context, rank int32, ranks []int32, inertia float64) (s sounding, err error) {
	point := c.order.points.At(rank)
	ranks = slices.DeleteFunc(slices.Clone(ranks), func(other int32) bool { return other == rank })
	points, listed := c.order.points.Select(ranks), c.order.rowsAt(ranks)
	precision, pool, count := precisions(c.ridge, listed), arrays.Sequence[int32](len(ranks)), len(ranks)
	if inertia > 0 {
		pool, count = nearby.Clusters(points, precision, c.order.bounds(), inertia)
	}
	p := newPools(listed, pool, count, precision)
	centres, distances := p.centres(points), make([]float64, count)
	for k := range distances {
		distances[k] = floats.Distance(centres.At(int32(k)), point, 2)
	}
	near := arrays.Sequence[int32](count)
	slices.SortStableFunc(near, func(a, b int32) int { return cmp.Compare(distances[a], distances[b]) })
	near = near[:min(count, c.budget().sounded)]

	// The query comes last, so that its row of the factor holds what each pool adds to those nearer.
	sites := (&kernel.Sites{X: arrays.Map(c.data.Sites.X, p.means)}).Select(near).Concat(c.data.Sites.Select(c.order.rows[rank : rank+1]))
	all, last := allCells(sites, 1), len(near)
	k := c.prior.matrix(nil, all, all, new(workspace))
	for i, pool := range near {
		k.RawRowView(i)[i] += p.noise[pool]
	}
	l, err := factorMatrix(ctx, k, 0)
	if err != nil {
		return s, err
	}
	variance := l.At(last, last) * l.At(last, last)
	if variance < soundedRounding*k.At(last, last) {
		return s, solver.ErrSingular
	}
	s.excess, s.size = make([]float64, last), float64(len(ranks))/float64(count)
	for i := last - 1; i > 0; i-- {
		s.excess[i-1] = s.excess[i] + l.At(last, i)*l.At(last, i)/variance
	}
	if inertia > 0 {
		e := mat.NewDense(1, last+1, nil)
		e.Set(0, last, l.At(last, last))
		l.backward(e)
		s.loss = c.poolingLoss(p, near, sites, e.RawRowView(0)) / variance
	}
	return s, nil
}

// poolingLoss is what the variance of Σ e·f over the sites gains, once the nearest pools among them give way to their rows.
// So many rows that it would take long can only be repeats, which lose nothing.
func (c *conditional) poolingLoss(p *pools, near []int32, sites *kernel.Sites, e []float64) float64 {
	weights, rows := make([]float64, len(p.noise)), []int32(nil)
	var change []float64
	for i, pool := range near[:min(len(near), heavyPools)] {
		weights[pool], change = e[i], append(change, -e[i])
	}
	changed := sites.Slice(0, len(change))
	for i, pool := range p.pool {
		if weights[pool] != 0 {
			rows, change = append(rows, p.rows[i]), append(change, weights[pool]*p.weights[i])
		}
	}
	changed = changed.Concat(c.data.Sites.Select(rows))
	if len(rows) > mostSoundedRows {
		return 0
	}
	var ws workspace
	var block *mat.Dense
	with, loss := allCells(changed.Concat(sites), 1), 0.0
	both := slices.Concat(change, e)
	floats.Scale(2, both[len(change):])
	for lo := 0; lo < len(change); lo += productRows {
		block = c.prior.matrix(block, allCells(changed.Slice(lo, min(lo+productRows, len(change))), 1), with, &ws)
		for i, row := range rowsOf(block) {
			loss += change[lo+i] * simd.Dot(row, both)
		}
	}
	return loss
}

package vecchia

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
)

// Accuracy predicts some rows from the others, with the usual neighbourhoods and with wider ones. It is that
// of the worst output.
func (c *conditional) Accuracy(ctx context.Context) (a solver.Accuracy, err error) {
	if p := c.getPooled(); p != nil {
		if a, err = p.Accuracy(ctx); err != nil {
			return a, err
		}
		loss, err := c.poolLoss(ctx, p)
		return solver.Accuracy{Mean: math.Sqrt(a.Mean*a.Mean + loss), SD: math.Hypot(a.SD, loss/2)}, err
	}
	p, err := c.newPredictor(ctx, nil, nil)
	if err != nil || p.tiling.takesAllRows() {
		return a, err
	}
	ranks := c.probes()
	usual, err := p.leaveProbesOut(ctx, ranks)
	if err != nil {
		return a, err
	}
	wider := *p.tiling
	wider.near = min(gaugeWidening*wider.near, wider.most, c.data.Rows())
	p.tiling = &wider
	better, err := p.leaveProbesOut(ctx, ranks)
	if err != nil {
		return a, err
	}
	removed := gaugeRemoved
	if c.order.intrinsicDimension() > veryManyDimensions { // each doubling, up to all the rows, removes about as much as the last
		removed = min(removed, 1/math.Log2(float64(gaugeWidening*c.data.Rows())/float64(wider.near)))
	}
	for o := range c.data.Q {
		a = a.Worse(compare(usual, better, o, c.data.Q, removed))
	}
	return a, nil
}

// compare returns the error of output o among q, given the share of it that the better predictions remove.
func compare(usual, better []leftOut, o, q int, removed float64) solver.Accuracy {
	var mean, sd, count float64
	for cell := o; cell < len(usual); cell += q {
		if u, b := usual[cell], better[cell]; u.variance > 0 && b.variance > 0 {
			miss := u.residual - b.residual
			mean += miss * miss / b.variance
			sd += math.Pow(math.Sqrt(u.variance/b.variance)-1, 2)
			count++
		}
	}
	count = max(count, 1)
	return solver.Accuracy{Mean: math.Sqrt(mean / count / removed), SD: math.Sqrt(sd/count) / removed}
}

// probes returns ranks from all along the order, with more for each output that most of those lack.
// Such an output is the worst served, since a neighbourhood holds few of its cells.
func (c *conditional) probes() []int32 {
	n, q := c.data.Rows(), c.data.Q
	var ranks []int32
	for _, rank := range spaced(n, gaugeProbes) {
		ranks = append(ranks, int32(rank))
	}
	for o := range q {
		lacks := func(rank int32) bool { return math.IsNaN(c.data.Y[int(c.order.rows[rank])*q+o]) }
		if len(slices.DeleteFunc(slices.Clone(ranks), lacks)) >= min(gaugeProbes, n)/2 {
			continue
		}
		own := slices.DeleteFunc(arrays.Sequence[int32](n), lacks)
		ranks = append(ranks, arrays.Gather(own, spaced(len(own), gaugeProbes))...)
		slices.Sort(ranks)
		ranks = slices.Compact(ranks)
	}
	return ranks
}

// spaced returns up to count places among n.
func spaced(n, count int) []int {
	places := make([]int, min(count, n))
	for i := range places {
		places[i] = (2*i + 1) * n / (2 * len(places))
	}
	return places
}

// leftOut is a cell less its prediction from other rows, and the variance of f given those, or zero if that is unknown.
type leftOut struct{ residual, variance float64 }

// leaveProbesOut returns the cells of the rows at some ranks.
func (p *predictor) leaveProbesOut(ctx context.Context, ranks []int32) ([]leftOut, error) {
	q := p.data.Q
	place := map[int32]int32{}
	for i, rank := range ranks {
		place[rank] = int32(i)
	}
	rows := p.order.rowsAt(ranks)
	groups, err := p.tiling.groups(ctx, p.order.points, slices.Clone(ranks), len(ranks))
	if err != nil {
		return nil, err
	}
	for i := range groups {
		groups[i].required = groups[i].members
	}
	j, err := p.newJob(ctx, len(rows), true)
	if err != nil {
		return nil, err
	}
	err = p.eachGroup(ctx, groups, func(i int, local *localSystem) (err error) {
		for _, rank := range groups[i].members {
			if err == nil {
				k := place[rank]
				err = j.answer(ctx, local, []int32{k}, func([]int32, []float64) rightSides { return local.unitVectors(rows[k : k+1]) })
			}
		}
		return err
	})
	out := make([]leftOut, len(rows)*q)
	for i, row := range rows {
		// As in LeaveOneOut, this is −A_ii, whose inverse is the covariance of the row's errors.
		s := j.out.V[i*q*q:][:q*q]
		for k := range s {
			s[k] = -s[k]
		}
		if !solver.BlockInverse(s, make([]float64, q), q) {
			continue
		}
		for o := range q {
			cell, whole := &out[i*q+o], s[o*q+o]
			for other, solved := range j.out.Means[0][i*q:][:q] {
				cell.residual += s[o*q+other] * solved
			}
			if variance := whole - p.ridge.Row(int(row))[o*q+o]; variance > gaugeRounding*whole {
				cell.variance = variance
			}
		}
	}
	return out, err
}

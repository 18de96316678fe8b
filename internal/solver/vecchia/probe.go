package vecchia

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// probe returns ErrSingular if queries beside some of the rows would need a nugget. The last rows of the order
// are those that lie closest to others. Where the ridge outweighs rounding, it has nothing to do.
func (c *conditional) probe(ctx context.Context) error {
	n := c.data.Rows()
	var ranks []int32
	for j := range min(singularProbes, n) {
		ranks = append(ranks, int32(n-1-j), int32(j))
	}
	sites, q := c.data.Sites.Select(c.order.rowsAt(ranks)), c.data.Q
	variances := make([]float64, len(ranks)*q*q)
	c.prior.AddVariances(variances, sites, new(kernel.Workspace))
	bare := false
	for o := range q {
		largest := 0.0
		for i := range ranks {
			largest = math.Max(largest, variances[(i*q+o)*q+o])
		}
		for k := o*q + o; k < len(c.ridge.Blocks) && !bare; k += q * q {
			bare = c.ridge.Blocks[k] < 2*solver.PivotFloor(maxCells)*largest
		}
	}
	if !bare {
		return nil
	}
	a, err := c.getTiling(ctx)
	if err != nil {
		return err
	}
	p := &predictor{conditional: c, tiling: a}
	groups, err := p.groupSites(ctx, sites)
	if err != nil {
		return err
	}
	return p.eachGroup(ctx, groups, func(_ int, local *localSystem) error {
		if local.nugget > 0 {
			return solver.ErrSingular
		}
		return nil
	})
}

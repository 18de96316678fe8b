package vecchia

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// A localSystem is the kriging system of one large neighbourhood N, in one goroutine's memory.
//
// In the full-scale form the local weights w krige the rest K − VVᵀ. They miss g = v − V_Nᵀw of
// the query's basis v, which all rows estimate: the whole weights are w + Z·h, with h = M⁻¹g and
// Z = UᵀUV.
type localSystem struct {
	*conditional
	observed
	searcher nearby.Searcher
	ws       []workspace
	l        cholesky    // of K − VVᵀ + Λ
	bands    [][]float64 // of Λ
	nugget   float64     // that l needed
	basis    *mat.Dense  // V_N
	shared   *mat.Dense  // V_N·V_Nᵀ
	k, v, t  *mat.Dense
}

// factorFor factors the neighbourhood of a group.
//
// Many rows of a smooth kernel may be singular where the few of a conditional were not. Then the
// least share of each variance that cures it is added, from about the size of rounding errors up.
func (p *localSystem) factorFor(ctx context.Context, a *tiling, g group) error {
	p.observed = observedCells(p.data, a.neighbourhood(&p.searcher, g))
	p.ws, p.bands = arrays.Resized(p.ws, parallel.Workers(p.len())), p.bandsOf(p.bands, p.ridge)
	if p.global != nil {
		p.basis = p.global.basis(p.basis, p.global.of, p.cells, &p.ws[0])
		p.shared = square(p.shared, p.basis)
	}
	floor := solver.PivotFloor(p.len())
	for p.nugget = 0; ; p.nugget = max(2*floor, 10*p.nugget) {
		err := p.l.factor(ctx, p.len(), floor, func(worker int, b packed.Block) { p.fill(b, &p.ws[worker]) })
		if !errors.Is(err, solver.ErrSingular) || p.nugget > mostQueryNugget {
			return err
		}
	}
}

func (p *localSystem) fill(b packed.Block, ws *workspace) {
	p.prior.Block(b.Data, b.Stride, kernel.Cells(p.slice(b.I, b.I+b.Rows)), kernel.Cells(p.slice(b.J, b.J+b.Cols)), &ws.Workspace)
	for r := range b.Rows {
		i, row := b.I+r, b.Row(r)
		for d, band := range p.bands {
			if at := i - d - b.J; at >= 0 && at < b.Cols {
				row[at] += band[i-d]
			}
		}
		if at := i - b.J; at >= 0 && at < b.Cols {
			row[at] = raised(row[at], p.nugget)
		}
		if p.global != nil {
			simd.Axpy(row, -1, p.shared.RawRowView(i)[b.J:][:b.Cols])
		}
	}
}

// rightSides are right-hand sides for a local system, a row each. v is nil but in the full-scale form.
type rightSides struct{ k, v *mat.Dense }

// covariances returns the covariances of some cells of a part of f, valid until the next call.
func (p *localSystem) covariances(part *prior, at cells) rightSides {
	p.k = part.matrix(p.k, at, p.cells, &p.ws[0])
	if p.global == nil {
		return rightSides{k: p.k}
	}
	p.v = p.global.basis(p.v, p.global.of.within(part), at, &p.ws[0])
	addProduct(p.k, -1, p.v, p.basis.T())
	return rightSides{p.k, p.v}
}

// solveWeights turns k into the local weights w, and v into g whitened by M's factor. Unless variances is
// nil, it subtracts from each site's block there what the rows explain. If the weights are not
// wanted, it may stop short of them.
func (p *localSystem) solveWeights(b rightSides, global *summary, variances []float64, wanted bool) {
	q := p.data.Q
	explain := func(sign float64, x *mat.Dense) {
		if variances != nil {
			addBlocks(variances, -sign, x, x, q)
		}
	}
	p.l.forward(b.k)
	explain(1, b.k)
	if wanted || b.v != nil {
		p.l.backward(b.k)
	}
	if b.v != nil {
		explain(1, b.v)
		addProduct(b.v, -1, b.k, p.basis)
		global.capacitance.forward(b.v)
		explain(-1, b.v)
	}
}

// times returns M·x for each row x of a matrix over the cells, in the memory of reuse.
func (c observed) times(reuse *mat.Dense, m *solver.Noise, x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	out := reshape(reuse, rows, c.len())
	bands := c.bandsOf(nil, m)
	for r := range rows {
		dst, src := out.RawRowView(r), x.RawRowView(r)
		simd.Mul(dst, bands[0], src)
		for d := 1; d < min(c.q, len(src)); d++ {
			band := bands[d][:len(src)-d]
			simd.MulAdd(dst[:len(band)], band, src[d:])
			simd.MulAdd(dst[d:], band, src[:len(band)])
		}
	}
	return out
}

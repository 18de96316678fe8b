package vecchia

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// simulate draws each summand on its own, in its own metric, as B^½ times q scalar paths.
func simulate(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error) {
	n, q := at.Len(), m.Q()
	out := arrays.Zeros(draws, n*q)
	if n == 0 {
		return out, nil
	}
	s, err := solver.Prepared(ctx, at, func() (*simulation, error) { return newSimulation(ctx, at, len(m.Active())) })
	if err != nil {
		return nil, err
	}
	root := make([]float64, q*q)
	for i, t := range wholePrior(m).terms {
		solver.BlockRoot(root, t.B, q)
		own, err := s.samplers[i].Get(func() (*sampler, error) {
			return newSampler(ctx, s.data, t, s.lattice.frame(t.metric(m, len(at.X)), solver.Rule{}))
		})
		if err != nil {
			return nil, err
		}
		for source := range q {
			if root[source*q+source] == 0 {
				continue
			}
			for some := range slices.Chunk(out, pathsAtOnce) {
				if err = own.draw(ctx, &s.paths, len(some), rng); err == nil {
					err = s.paths.addTo(ctx, some, own.read, root[source:], q)
				}
				if err != nil {
					return nil, err
				}
			}
		}
	}
	return out, nil
}

// A simulation is what serves further draws at the same sites.
type simulation struct {
	data     *solver.Data
	lattice  *lattice
	samplers []lazy.Value[*sampler] // by summand
	paths    paths
}

func newSimulation(ctx context.Context, at *kernel.Sites, summands int) (s *simulation, err error) {
	s = &simulation{data: &solver.Data{Sites: at, Q: 1, Y: make([]float64, at.Len())}, samplers: make([]lazy.Value[*sampler], summands)}
	if s.lattice, err = newLattice(ctx, s.data); err == nil {
		s.lattice.forDraws = true
	}
	return s, err
}

// metric is the term's own if it is radial, and the model's otherwise.
func (t term) metric(m *kernel.Model, coords int) [][]float64 {
	if len(t.radials) == 0 {
		return m.Metric()
	}
	var metric [][]float64
	for _, f := range t.radials {
		rows := arrays.Zeros(len(f.Coords), coords)
		for d, row := range rows {
			for c, coord := range f.Coords {
				row[coord] = f.Entry(d, c)
			}
		}
		metric = append(metric, rows...)
	}
	return metric
}

// A sampler draws scalar paths. After the head, each site is drawn given its neighbours, unless
// the head fixes all of them, as it does under periodic, linear and very smooth kernels.
type sampler struct {
	sites *kernel.Sites
	prior *prior
	order *ordering
	head  inducing
	// Each site is drawn in one row of the paths, and read from that of the first site at its very point.
	drawn, read []int32
	// By step, which draws the next row after the head's: its row of U, and in turn the rows that this weighs.
	// There are none if the head fixes all.
	weights [][]float64
	among   []int32
}

func newSampler(ctx context.Context, d *solver.Data, t term, f *frame) (*sampler, error) {
	t.B = []float64{1}
	s := &sampler{sites: d.Sites, prior: newPrior(kernel.Sum{t.Summand}, 1), drawn: arrays.Sequence[int32](d.Rows())}
	defer s.equateRepeats(f.canonicalRows(d))
	var err error
	if s.order, err = maxMinOrdering(ctx, f, d, d.Rows(), 0); err != nil {
		return nil, err
	}
	n := d.Rows()
	s.head.cells = allCells(d.Sites.Select(s.order.rows[:min(n, exactSites)]), 1)
	k := s.prior.matrix(nil, s.head.cells, s.head.cells, new(workspace))
	for nugget := drawNugget; ; nugget *= 100 {
		if s.head.l, err = factorMatrix(ctx, k, nugget); !errors.Is(err, solver.ErrSingular) || nugget > mostDrawNugget {
			break
		}
	}
	if err != nil || n <= exactSites || s.headFixesAll() {
		return s, err
	}
	m := drawNeighbours
	if n > manyDrawSites {
		m = drawNeighboursManySites
	}
	p, err := s.order.rowPlan(ctx, m, n)
	if err != nil {
		return nil, err
	}
	rest := system{data: d, prior: s.prior, noise: solver.Identity(1, 0), plan: p, nugget: drawNugget}
	u, err := rest.sparseFactor(ctx)
	if err == nil {
		s.layOut(u, p.steps(s.order.rows[:exactSites], n))
	}
	return s, err
}

// layOut numbers the rows of the paths by the steps.
func (s *sampler) layOut(u *sparse, steps []step) {
	for rank, site := range s.order.rows[:exactSites] {
		s.drawn[site] = int32(rank)
	}
	s.weights, s.among = make([][]float64, len(steps)), make([]int32, 0, len(steps)*u.plan[len(u.plan)-1].size)
	for i, step := range steps {
		c := u.plan[step.chunk]
		places := c.neighbourhood(int(step.number))
		for _, place := range places[:c.size-1] {
			s.among = append(s.among, s.drawn[c.rows[place]])
		}
		s.drawn[c.rows[places[c.size-1]]], s.weights[i] = int32(exactSites+i), u.values[step.chunk][int(step.number)*c.size:][:c.size]
	}
}

// A step is a neighbourhood of a plan.
type step struct{ chunk, number int32 }

// steps lists the neighbourhoods of the n sites that are not yet known, each after those of its neighbours. As far as that
// allows they keep the order of the plan, in which successive ones share their rows in the cache.
func (p plan) steps(known []int32, n int) (steps []step) {
	target := func(s step) int32 {
		c := p[s.chunk]
		return c.rows[c.neighbourhood(int(s.number))[c.size-1]]
	}
	var all, stack []step
	where, done := make([]step, n), make([]bool, n)
	for i, c := range p[1:] {
		for number := range int32(c.count()) {
			s := step{int32(i + 1), number}
			where[target(s)], all = s, append(all, s)
		}
	}
	for _, site := range known {
		done[site] = true
	}
	for _, next := range all {
		for stack = append(stack, next); len(stack) > 0; {
			depth := len(stack)
			s := stack[depth-1]
			if c := p[s.chunk]; !done[target(s)] {
				for _, place := range c.neighbourhood(int(s.number))[:c.size-1] {
					if site := c.rows[place]; !done[site] {
						stack = append(stack, where[site])
					}
				}
				if len(stack) > depth {
					continue
				}
				done[target(s)], steps = true, append(steps, s)
			}
			stack = stack[:depth-1]
		}
	}
	return steps
}

// headFixesAll tries the sites that lie farthest from the head, and others from all through the order.
func (s *sampler) headFixesAll() bool {
	later := s.order.rows[exactSites:]
	rows := slices.Clone(later[:min(headProbes, len(later))])
	for i := range headProbes {
		rows = append(rows, later[i*len(later)/headProbes])
	}
	at, variances, ws := allCells(s.sites.Select(rows), 1), make([]float64, len(rows)), new(workspace)
	s.prior.AddVariances(variances, at.Sites, &ws.Workspace)
	for i, v := range rowsOf(s.head.basis(nil, s.prior, at, ws)) {
		if simd.Dot(v, v) < (1-headTolerance)*variances[i] {
			return false
		}
	}
	return true
}

// draw sets so many paths.
func (s *sampler) draw(ctx context.Context, out *paths, count int, rng *rand.Rand) error {
	out.reset(s.sites.Len(), count)
	white := mat.NewDense(count, s.head.len(), nil)
	fillNormal(white.RawMatrix().Data, rng)
	if s.weights == nil && s.sites.Len() > exactSites {
		return s.interpolate(ctx, out, white)
	}
	return s.drawInOrder(ctx, out, white, rng)
}

func fillNormal(x []float64, rng *rand.Rand) {
	for i := range x {
		x[i] = rng.NormFloat64()
	}
}

// interpolate sets f = K(x, head)·L⁻ᵀε.
func (s *sampler) interpolate(ctx context.Context, out *paths, white *mat.Dense) error {
	s.head.l.backward(white)
	ws := make([]workspace, parallel.Workers(s.sites.Len()))
	blocks := make([]*mat.Dense, len(ws))
	return parallel.Chunks(ctx, s.sites.Len(), interpolatedSites, func(worker, lo, hi int) error {
		blocks[worker] = s.prior.matrix(blocks[worker], allCells(s.sites.Slice(lo, hi), 1), s.head.cells, &ws[worker])
		for i, values := range rowsOf(product(nil, blocks[worker], white.T())) {
			out.set(s.drawn[lo+i], values)
		}
		return nil
	})
}

// drawInOrder sets f = Lε on the head, and solves Uf = ε for the rest.
func (s *sampler) drawInOrder(ctx context.Context, out *paths, white *mat.Dense, rng *rand.Rand) error {
	l, f := make([]float64, s.head.len()), make([]float64, out.count)
	for rank, site := range s.order.rows {
		if rank%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if rank < len(l) {
			for j := range rank + 1 {
				l[j] = s.head.l.At(rank, j)
			}
			for p := range f {
				f[p] = simd.Dot(l, white.RawRowView(p))
			}
		} else {
			fillNormal(f, rng)
		}
		out.set(s.drawn[site], f)
	}
	return parallel.For(ctx, out.used(), func(_, panel int) error {
		among := s.among
		for i, u := range s.weights {
			if i%1024 == 0 && ctx.Err() != nil {
				break
			}
			f, last := out.row(panel, int32(exactSites+i)), len(u)-1
			simd.SubTableRows(f, u, out.panels[panel], among[:last])
			simd.Scale(f, 1/u[last], f)
			among = among[last:]
		}
		return ctx.Err()
	})
}

// equateRepeats takes away the nugget's noise between values at one and the same point. sorted has such sites adjacent.
func (s *sampler) equateRepeats(sorted []int32) {
	s.read = slices.Clone(s.drawn)
	for i := 1; i < len(sorted) && s.sites.Plain(); i++ {
		a, b := sorted[i-1], sorted[i]
		if !slices.ContainsFunc(s.sites.X, func(x []float64) bool { return x[a] != x[b] }) {
			s.read[b] = s.read[a]
		}
	}
}

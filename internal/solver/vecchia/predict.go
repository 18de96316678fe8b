package vecchia

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

type predictor struct {
	*conditional
	tiling  *tiling
	columns [][]float64
	metrics []*solver.Noise
	// In the full-scale form: the columns' summary, and ZᵀMZ for each metric M.
	summary *summary
	forms   lazy.Value[[]*mat.Dense]
}

func (c *conditional) Predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	if p := c.getPooled(); p != nil {
		return p.predictor(ctx, columns, metrics)
	}
	return c.newPredictor(ctx, columns, metrics)
}

func (c *conditional) newPredictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*predictor, error) {
	p := &predictor{conditional: c, columns: columns, metrics: metrics}
	if columns == nil {
		p.columns = c.data.Columns()
	}
	var err error
	if p.tiling, err = c.getTiling(ctx); err == nil && c.global != nil {
		if len(columns) == 0 || slices.EqualFunc(columns, c.data.Columns(), func(a, b []float64) bool { return &a[0] == &b[0] }) {
			columns = nil
		}
		p.summary, err = c.summarise(ctx, columns)
	}
	return p, err
}

func (p *predictor) groupSites(ctx context.Context, sites *kernel.Sites) ([]group, error) {
	centres := p.order.place(sites, arrays.Sequence[int32](sites.Len()))
	wide, narrow := p.tiling.setApartWide(sites, centres)
	shared, err := p.tiling.groups(ctx, centres, narrow, groupLimit)
	return append(wide, shared...), err
}

// eachGroup visits each group with the factored system of its neighbourhood.
func (p *predictor) eachGroup(ctx context.Context, groups []group, visit func(int, *localSystem) error) error {
	return parallel.For(ctx, len(groups), func(_, i int) error {
		local := p.locals.Get().(*localSystem)
		defer p.locals.Put(local)
		if err := local.factorFor(ctx, p.tiling, groups[i]); err != nil {
			return err
		}
		return visit(i, local)
	})
}

func (p *predictor) Predict(ctx context.Context, query solver.Query) (*solver.Moments, error) {
	if query.Summed {
		return p.predictSummed(ctx, query)
	}
	j, err := p.newJob(ctx, query.Sites.Len(), query.Variance)
	if err != nil {
		return nil, err
	}
	groups, err := p.groupSites(ctx, query.Sites)
	if err != nil {
		return nil, err
	}
	if j.suitsStrips(query) {
		if groups, err = j.answerInStrips(ctx, groups, query.Sites); err != nil {
			return nil, err
		}
	}
	part, q := newPrior(query.Summands(p.model), p.data.Q), p.data.Q
	return j.out, p.eachGroup(ctx, groups, func(i int, local *localSystem) error {
		return j.answer(ctx, local, groups[i].members, func(members []int32, variances []float64) rightSides {
			sites := query.Sites.Select(members)
			if variances != nil {
				part.AddVariances(variances, sites, &local.ws[0].Workspace)
			}
			return local.covariances(part, allCells(sites, q))
		})
	})
}

func (c *conditional) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	var out *solver.Moments
	var err error
	ranks := arrays.Sequence[int32](c.data.Rows())
	if p := c.poolsToLeaveOut(); p != nil {
		out, ranks, err = c.leaveOutOfPools(ctx, p, columns, metrics)
	}
	if err == nil && len(ranks) > 0 {
		out, err = c.leaveOut(ctx, ranks, columns, metrics, out)
	}
	if err != nil {
		return nil, err
	}
	simd.Scale(out.V, -1, out.V)
	return &solver.Diagonal{A: out.V, Solved: out.Means, Forms: out.Forms}, nil
}

// leaveOut uses the column of A of each of some ranks within its own neighbourhood. That is the weights of a query whose
// covariances are the row's unit vector, and for which the rows explain A_ii. It overwrites their part of out, which may be nil.
func (c *conditional) leaveOut(ctx context.Context, ranks []int32, columns [][]float64, metrics []*solver.Noise, out *solver.Moments) (*solver.Moments, error) {
	p, err := c.newPredictor(ctx, columns, metrics)
	if err != nil {
		return nil, err
	}
	j, err := p.newJob(ctx, c.data.Rows(), true)
	if err != nil {
		return nil, err
	}
	j.out = cmp.Or(out, j.out)
	groups, err := p.groupsToLeaveOut(ctx, ranks)
	if err != nil {
		return nil, err
	}
	return j.out, p.eachGroup(ctx, groups, func(i int, local *localSystem) error {
		return j.answer(ctx, local, c.order.rowsAt(groups[i].members), func(rows []int32, _ []float64) rightSides { return local.unitVectors(rows) })
	})
}

func (p *localSystem) unitVectors(rows []int32) rightSides {
	b := rightSides{k: mat.NewDense(len(rows)*p.q, p.len(), nil)}
	if p.global != nil {
		b.v = mat.NewDense(len(rows)*p.q, p.global.rank(), nil)
	}
	for m, row := range rows {
		site := int32(slices.Index(p.rows, row))
		for i, _ := slices.BinarySearch(p.Site, site); i < p.len() && p.Site[i] == site; i++ {
			b.k.Set(m*p.q+int(p.Output[i]), i, 1)
		}
	}
	return b
}

// A job is one call's results, which groups fill in side by side.
type job struct {
	*predictor
	out *solver.Moments
	// In the full-scale form, if forms are wanted: Z, and ZᵀMZ for each metric.
	z       [][]float64
	overall []*mat.Dense
}

func (p *predictor) newJob(ctx context.Context, sites int, variance bool) (*job, error) {
	j := &job{predictor: p, out: solver.NewMoments(sites, p.data.Q, len(p.columns), len(p.metrics), variance)}
	if !variance || p.global == nil || len(p.metrics) == 0 {
		return j, nil
	}
	var err error
	if j.z, _, err = p.getSolvedBasis(ctx); err == nil {
		j.overall, err = p.forms.Get(func() ([]*mat.Dense, error) { return p.overallForms(ctx, j.z) })
	}
	return j, err
}

func (p *predictor) overallForms(ctx context.Context, z [][]float64) ([]*mat.Dense, error) {
	var forms []*mat.Dense
	for _, m := range p.metrics {
		parts := make([]*mat.Dense, partialSums)
		for i := range parts {
			parts[i] = mat.NewDense(len(z), len(z), nil)
		}
		err := p.eachRange(ctx, func(part int, at observed, _ *workspace) {
			some := at.gather(z)
			addProduct(parts[part], 1, at.times(nil, m, some), some.T())
		})
		if err != nil {
			return nil, err
		}
		for _, part := range parts[1:] {
			parts[0].Add(parts[0], part)
		}
		forms = append(forms, parts[0])
	}
	return forms, nil
}

// answer fills in the results of some members. ask returns the right-hand sides for a few of them, and may
// add their prior variances, which are nil if none are wanted.
func (j *job) answer(ctx context.Context, local *localSystem, members []int32, ask func([]int32, []float64) rightSides) error {
	q, alpha := j.data.Q, j.coefficients(local)
	for some := range slices.Chunk(members, max(1, solvedCells/q)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		var variances []float64
		if j.out.V != nil {
			variances = make([]float64, len(some)*q*q)
		}
		b := ask(some, variances)
		if alpha != nil {
			means := product(nil, alpha, b.k.T())
			if b.v != nil {
				addProduct(means, 1, j.summary.eta, b.v.T())
			}
			for c, column := range j.out.Means {
				scatterRows(column, means.RawRowView(c), some, q)
			}
		}
		if variances != nil {
			local.solveWeights(b, j.summary, variances, len(j.metrics) > 0)
			scatterRows(j.out.V, variances, some, q*q)
			j.addForms(local, b, some)
		}
	}
	return nil
}

// coefficients returns a row α = A_N(R − Vη) for each column R, or nil if there are none.
func (j *job) coefficients(local *localSystem) *mat.Dense {
	if len(j.columns) == 0 {
		return nil
	}
	alpha := local.gather(j.columns)
	if j.global != nil {
		addProduct(alpha, -1, j.summary.eta, local.basis.T())
	}
	local.l.solve(alpha)
	return alpha
}

// addForms expands (w + Zh)ᵀM(w + Zh), where w is zero outside the local system.
func (j *job) addForms(local *localSystem, b rightSides, members []int32) {
	q := j.data.Q
	var far *mat.Dense // Zh within the local system
	if j.z != nil {
		j.summary.capacitance.backward(b.v)
		far = product(nil, b.v, local.gather(j.z))
	}
	for m, metric := range j.metrics {
		forms := make([]float64, len(members)*q*q)
		local.t = local.times(local.t, metric, b.k)
		addBlocks(forms, 1, local.t, b.k, q)
		if far != nil {
			addBlocks(forms, 1, local.t, far, q)
			addBlocks(forms, 1, far, local.t, q)
			addBlocks(forms, 1, product(nil, b.v, j.overall[m].T()), b.v, q)
		}
		scatterRows(j.out.Forms[m], forms, members, q*q)
	}
}

func scatterRows(column, values []float64, rows []int32, size int) {
	for i, row := range rows {
		if size == 1 {
			column[row] = values[i]
			continue
		}
		copy(column[int(row)*size:], values[i*size:][:size])
	}
}

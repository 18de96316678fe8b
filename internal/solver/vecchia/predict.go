package vecchia

import (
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

const (
	// groupLimit keeps all processors busy when few neighbourhoods serve many queries.
	groupLimit = 4096
	// probeCells is the number of query cells that are solved together.
	probeCells = 192
)

type predictor struct {
	*conditional
	atlas   *atlas
	columns [][]float64
	metrics []*solver.Noise
	// In the full-scale form: the columns' summary, and ZᵀMZ for each metric M.
	summary *summary
	forms   lazy.Value[[]*mat.Dense]
}

func (c *conditional) Predictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	return c.newPredictor(ctx, columns, metrics)
}

func (c *conditional) newPredictor(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*predictor, error) {
	p := &predictor{conditional: c, columns: columns, metrics: metrics}
	if columns == nil {
		p.columns = c.data.Columns()
	}
	var err error
	if p.atlas, err = c.getAtlas(ctx); err == nil && c.global != nil {
		if len(columns) == 0 {
			columns = nil
		}
		p.summary, err = c.summarise(ctx, columns)
	}
	return p, err
}

func (p *predictor) capacitance() *cholesky {
	if p.summary == nil {
		return nil
	}
	return p.summary.capacitance
}

func (p *predictor) groupSites(ctx context.Context, sites *kernel.Sites) ([]group, error) {
	centres := p.order.place(sites, sequence(sites.Len()))
	wide, narrow := p.atlas.setApartWide(sites, centres)
	shared, err := p.atlas.groups(ctx, centres, narrow, groupLimit)
	return append(wide, shared...), err
}

// eachGroup gives each group a patch, which it has yet to move.
func (p *predictor) eachGroup(ctx context.Context, groups []group, visit func(int, *patch) error) error {
	return parallel.For(ctx, len(groups), func(_, i int) error {
		local := p.patches.Get().(*patch)
		defer p.patches.Put(local)
		return visit(i, local)
	})
}

func (p *predictor) Predict(ctx context.Context, query solver.Query) (*solver.Moments, error) {
	j, err := p.newJob(ctx, query.Sites.Len(), query.Variance)
	if err != nil {
		return nil, err
	}
	groups, err := p.groupSites(ctx, query.Sites)
	if err != nil {
		return nil, err
	}
	part, q := newPrior(p.model, query.Summand), p.data.Q
	return j.out, p.eachGroup(ctx, groups, func(i int, local *patch) error {
		if err := local.moveTo(ctx, p.atlas, groups[i], nil); err != nil {
			return err
		}
		return j.answer(ctx, local, groups[i].members, func(members []int32, variances []float64) probes {
			sites := query.Sites.Select(members)
			if variances != nil {
				part.variances(variances, sites, &local.ws[0])
			}
			return local.probe(part, allCells(sites, q))
		})
	})
}

// LeaveOneOut uses each row's column of A within its own neighbourhood. That is the weights of a
// query whose covariances are the row's unit vector, and for which the rows explain A_ii.
func (c *conditional) LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	p, err := c.newPredictor(ctx, columns, metrics)
	if err != nil {
		return nil, err
	}
	j, err := p.newJob(ctx, c.data.Rows(), true)
	if err != nil {
		return nil, err
	}
	groups, err := p.atlas.groups(ctx, c.order.points, sequence(c.data.Rows()), p.atlas.near)
	if err != nil {
		return nil, err
	}
	err = p.eachGroup(ctx, groups, func(i int, local *patch) error {
		ranks := groups[i].members
		if err := local.moveTo(ctx, p.atlas, groups[i], ranks); err != nil {
			return err
		}
		return j.answer(ctx, local, c.order.rowsAt(ranks), func(rows []int32, _ []float64) probes { return local.unitProbes(rows) })
	})
	simd.Scale(j.out.V, -1, j.out.V)
	return &solver.Diagonal{A: j.out.V, Solved: j.out.Means, Forms: j.out.Forms}, err
}

func (p *patch) unitProbes(rows []int32) probes {
	b := probes{k: mat.NewDense(len(rows)*p.q, p.len(), nil)}
	if p.global != nil {
		b.v = mat.NewDense(len(rows)*p.q, p.global.rank(), nil)
	}
	for m, row := range rows {
		site := int32(slices.Index(p.rows, row))
		for i, _ := slices.BinarySearch(p.site, site); i < p.len() && p.site[i] == site; i++ {
			b.k.Set(m*p.q+int(p.output[i]), i, 1)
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
	q := p.data.Q
	j := &job{predictor: p, out: &solver.Moments{Means: arrays.Zeros(len(p.columns), sites*q)}}
	if !variance {
		return j, nil
	}
	j.out.V, j.out.Forms = make([]float64, sites*q*q), arrays.Zeros(len(p.metrics), sites*q*q)
	if p.global == nil || len(p.metrics) == 0 {
		return j, nil
	}
	var err error
	if j.z, _, err = p.getSpread(ctx); err == nil {
		j.overall, err = p.forms.Get(func() ([]*mat.Dense, error) { return p.overallForms(ctx, j.z) })
	}
	return j, err
}

func (p *predictor) overallForms(ctx context.Context, z [][]float64) ([]*mat.Dense, error) {
	var forms []*mat.Dense
	for _, m := range p.metrics {
		parts := make([]*mat.Dense, stripes)
		for i := range parts {
			parts[i] = mat.NewDense(len(z), len(z), nil)
		}
		err := p.eachStretch(ctx, func(part int, at observed, _ *workspace) {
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

// answer fills in the results of some members. ask returns the probes for a few of them, and may
// set their prior variances, which are nil if none are wanted.
func (j *job) answer(ctx context.Context, local *patch, members []int32, ask func([]int32, []float64) probes) error {
	q, alpha := j.data.Q, j.coefficients(local)
	for some := range slices.Chunk(members, max(1, probeCells/q)) {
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
			local.weigh(b, j.capacitance(), variances, len(j.metrics) > 0)
			scatterRows(j.out.V, variances, some, q*q)
			j.addForms(local, b, some)
		}
	}
	return nil
}

// coefficients returns a row α = A_N(R − Vη) for each column R, or nil if there are none.
func (j *job) coefficients(local *patch) *mat.Dense {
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

// addForms expands (w + Zh)ᵀM(w + Zh), where w is zero outside the patch.
func (j *job) addForms(local *patch, b probes, members []int32) {
	q := j.data.Q
	var far *mat.Dense // Zh within the patch
	if j.z != nil {
		j.capacitance().backward(b.v)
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
		copy(column[int(row)*size:], values[i*size:][:size])
	}
}

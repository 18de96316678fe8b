package solvertest

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Textbook is a reference that forms A with gonum and applies each definition to it as written.
// It has only what a Suite asks of its Reference.
var Textbook = solver.Method{
	Name:  "textbook",
	Exact: true,
	New:   func(d *solver.Data, _ solver.Options) solver.Solver { return textbook{d} },
}

type textbook struct{ data *solver.Data }

// scalarBlock returns k_c between two sets of sites.
func scalarBlock(c kernel.Summand, a, b *kernel.Sites) *mat.Dense {
	k := mat.NewDense(a.Len(), b.Len(), nil)
	c.Block(k.RawMatrix().Data, b.Len(), a, b, &kernel.Workspace{})
	return k
}

// covariance returns Σ k_c ⊗ B_c, over one summand or all.
func covariance(m *kernel.Model, summand int, a, b *kernel.Sites) *mat.Dense {
	q := m.Q()
	sum := mat.NewDense(a.Len()*q, b.Len()*q, nil)
	for i, c := range m.Summands() {
		if summand == solver.All || summand == i {
			var term mat.Dense
			term.Kronecker(scalarBlock(c, a, b), mat.NewDense(q, q, c.B))
			sum.Add(sum, &term)
		}
	}
	return sum
}

func product(factors ...mat.Matrix) *mat.Dense {
	out := new(mat.Dense)
	out.Product(factors...)
	return out
}

// diagonalBlocks returns the q×q blocks on the diagonal of m.
func diagonalBlocks(m *mat.Dense, q int) (out []float64) {
	for i := range m.RawMatrix().Rows {
		out = append(out, m.RawRowView(i)[i/q*q:][:q]...)
	}
	return out
}

func columnsOf(m *mat.Dense) (out [][]float64) {
	for j := range m.RawMatrix().Cols {
		out = append(out, mat.Col(nil, j, m))
	}
	return out
}

func (b textbook) missing(cell int) bool { return math.IsNaN(b.data.Y[cell]) }

// matrix returns the columns side by side, with zeros in missing cells.
func (b textbook) matrix(columns [][]float64) *mat.Dense {
	r := mat.NewDense(len(b.data.Y), len(columns), nil)
	r.Apply(func(i, j int, _ float64) float64 {
		if b.missing(i) {
			return 0
		}
		return columns[j][i]
	}, r)
	return r
}

func (b textbook) expand(n *solver.Noise) *mat.Dense {
	cells, q := len(b.data.Y), n.Q
	m := mat.NewDense(cells, cells, nil)
	if n.Full != nil {
		m.Copy(n.Full)
	}
	for i := range cells {
		for p := range q {
			m.RawRowView(i)[i/q*q+p] += n.Row(i / q)[i%q*q+p]
		}
	}
	return m
}

func (b textbook) Stage(context.Context, int, *kernel.Model) (solver.Stage, error) {
	return solver.Stage{Objective: b, Share: 1, Cost: 1, Last: true}, nil
}

func (b textbook) Evidence(_ context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	c, err := b.invert(m, noise)
	if err != nil {
		return 0, err
	}
	r := b.matrix([][]float64{b.data.Y})
	if len(b.data.H) > 0 {
		h := b.matrix(b.data.H)
		var beta mat.Dense
		if err := beta.Solve(product(h.T(), c.a, h), product(h.T(), c.a, r)); err != nil {
			return 0, err
		}
		r.Sub(r, product(h, &beta))
	}
	z := product(c.a, r)
	if grad != nil {
		w := product(z, z.T())
		w.Sub(w, c.a)
		w.Scale(0.5, w)
		b.contract(grad, m, w)
	}
	return -(product(r.T(), z).At(0, 0) + c.logDet + float64(c.cells)*math.Log(2*math.Pi)) / 2, nil
}

// contract sets grad from W = ∂L/∂(K+N).
func (b textbook) contract(grad *solver.Gradient, m *kernel.Model, w *mat.Dense) {
	n, q, sites := b.data.Rows(), b.data.Q, b.data.Sites
	clear(grad.Kernel)
	clear(grad.Noise)
	for i, v := range diagonalBlocks(w, q) {
		grad.Noise[i%len(grad.Noise)] += v
	}
	for _, c := range m.Summands() {
		k, dk, dB := scalarBlock(c, sites, sites), make([]float64, n*n), make([]float64, q*q)
		for i := range n * q {
			for j := range n * q {
				dk[i/q*n+j/q] += w.At(i, j) * c.B[i%q*q+j%q]
				dB[i%q*q+j%q] += w.At(i, j) * k.At(i/q, j/q)
			}
		}
		c.BlockGradient(grad.Kernel, dk, nil, n, sites, sites, &kernel.Workspace{})
		c.AddBGradient(grad.Kernel, dB)
	}
}

func (b textbook) Condition(_ context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	return b.invert(m, ridge)
}

// inverse holds A, with zeros in the rows and columns of missing cells.
type inverse struct {
	textbook
	model  *kernel.Model
	a      *mat.Dense
	logDet float64
	cells  int
}

func (b textbook) invert(m *kernel.Model, ridge *solver.Noise) (*inverse, error) {
	k := covariance(m, solver.All, b.data.Sites, b.data.Sites)
	k.Add(k, b.expand(ridge))
	observed := arrays.Where(len(b.data.Y), func(cell int) bool { return !b.missing(cell) })
	var part mat.SymDense
	part.SubsetSym(mat.NewSymDense(len(b.data.Y), k.RawMatrix().Data), observed)
	var cholesky mat.Cholesky
	if !cholesky.Factorize(&part) || cholesky.InverseTo(&part) != nil {
		return nil, solver.ErrSingular
	}
	k.Zero()
	for i, row := range observed {
		for j, column := range observed {
			k.Set(row, column, part.At(i, j))
		}
	}
	return &inverse{b, m, k, cholesky.LogDet(), len(observed)}, nil
}

func (c *inverse) Gram(context.Context) (*mat.SymDense, float64, error) {
	r := c.matrix(c.data.Columns())
	return mat.NewSymDense(len(c.data.H)+1, product(r.T(), c.a, r).RawMatrix().Data), c.logDet, nil
}

func (c *inverse) Solve(_ context.Context, columns [][]float64) ([][]float64, error) {
	return columnsOf(product(c.a, c.matrix(columns))), nil
}

// krige returns the weights of a, and the covariance of its errors with those of b.
func (c *inverse) krige(summand int, a, b *kernel.Sites) (w, v *mat.Dense) {
	w = product(c.a, covariance(c.model, summand, c.data.Sites, a))
	v = covariance(c.model, summand, a, b)
	v.Sub(v, product(w.T(), covariance(c.model, summand, c.data.Sites, b)))
	return w, v
}

func (c *inverse) Joint(_ context.Context, a, b *kernel.Sites) (*mat.Dense, error) {
	_, v := c.krige(solver.All, a, b)
	return v, nil
}

func (c *inverse) Weights(_ context.Context, at *kernel.Sites) ([][]float64, error) {
	w, _ := c.krige(solver.All, at, at)
	return columnsOf(w), nil
}

// forms returns the diagonal blocks of wᵀMw for each metric.
func (c *inverse) forms(w *mat.Dense, metrics []*solver.Noise) [][]float64 {
	return arrays.Map(metrics, func(m *solver.Noise) []float64 { return diagonalBlocks(product(w.T(), c.expand(m), w), c.data.Q) })
}

func (c *inverse) LeaveOneOut(_ context.Context, columns [][]float64, metrics []*solver.Noise) (*solver.Diagonal, error) {
	solved := columnsOf(product(c.a, c.matrix(columns)))
	return &solver.Diagonal{A: diagonalBlocks(c.a, c.data.Q), Solved: solved, Forms: c.forms(c.a, metrics)}, nil
}

type kriger struct {
	*inverse
	r       *mat.Dense
	metrics []*solver.Noise
}

func (c *inverse) Predictor(_ context.Context, columns [][]float64, metrics []*solver.Noise) (solver.Predictor, error) {
	if columns == nil {
		columns = c.data.Columns()
	}
	return kriger{c, c.matrix(columns), metrics}, nil
}

func (k kriger) Predict(_ context.Context, q solver.Query) (*solver.Moments, error) {
	w, v := k.krige(q.Summand, q.Sites, q.Sites)
	return &solver.Moments{Means: columnsOf(product(w.T(), k.r)), V: diagonalBlocks(v, k.data.Q), Forms: k.forms(w, k.metrics)}, nil
}

// Package separable learns B and the noise D of many outputs that share one kernel k, and are all measured at every row.
//
// The covariance is then k ⊗ B + I ⊗ D. The eigenvectors of k make the rows independent, and those of D^−½·B·D^−½ the
// outputs, so an evidence costs rows³ + outputs³. In that frame Fisher's information on B is diagonal too. So a few steps
// of scoring find all its entries, where a general optimiser would take an evaluation for each.
package separable

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Objective is the evidence of a kernel of one summand, at the B and D that suit it best.
type Objective struct {
	sites *kernel.Sites
	q     int
	// columns has each output, and then the trend that they share.
	columns *mat.Dense
	// least and most bound D.
	least, most []float64

	rows rows // for the latest θ
	// Each search starts from the best so far.
	best, latest *outputs
	ws           kernel.Workspace
}

// New takes the bounds of each output's noise variance. It returns nil if a cell is missing, or the outputs' trends differ.
func New(d *solver.Data, least, most []float64) *Objective {
	if floats.HasNaN(d.Y) {
		return nil
	}
	trends := make([][][]float64, d.Q)
	for _, column := range d.H {
		o := max(slices.IndexFunc(column, func(v float64) bool { return v != 0 }), 0) % d.Q
		trends[o] = append(trends[o], mat.Col(nil, o, mat.NewDense(d.Rows(), d.Q, column)))
	}
	columns := mat.NewDense(d.Rows(), d.Q+len(trends[0]), nil)
	columns.Copy(mat.NewDense(d.Rows(), d.Q, d.Y))
	for j, column := range trends[0] {
		columns.SetCol(d.Q+j, column)
	}
	if slices.ContainsFunc(trends, func(own [][]float64) bool { return !slices.EqualFunc(own, trends[0], slices.Equal) }) {
		return nil
	}
	return &Objective{sites: d.Sites, q: d.Q, columns: columns, least: least, most: most}
}

// Cost counts the operations of one Evidence, as solver.Stage does.
func Cost(d *solver.Data) float64 {
	n, q := float64(d.Rows()), float64(d.Q)
	return eigenCost*n*n*n + typicalSteps*q*q*(2*eigenCost*q+productCost*n)
}

// Found returns B and D's diagonal at the latest Evidence.
func (o *Objective) Found() (b, noise []float64) { return o.latest.b.RawMatrix().Data, o.latest.noise }

// Forgone returns what the latest Evidence loses under another B.
func (o *Objective) Forgone(b []float64) float64 {
	return o.latest.evidence - o.rows.at(mat.NewDense(o.q, o.q, b), o.latest.noise).evidence
}

// Evidence takes the model's B and the noise only as its first start. The gradient by them is zero, as they are at their best.
func (o *Objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	c := m.Summands()[0]
	if theta := m.Theta(); !slices.Equal(theta, o.rows.theta) && !o.turnRows(c, theta) {
		return 0, solver.ErrSingular
	}
	start := o.best
	if start == nil {
		start = &outputs{b: mat.NewDense(o.q, o.q, slices.Clone(c.B))}
		for p := range o.q {
			start.noise = append(start.noise, noise.Blocks[p*(o.q+1)])
		}
	}
	found, err := o.climb(ctx, start)
	if err != nil {
		return 0, err
	}
	if o.latest = found; o.best == nil || found.evidence > o.best.evidence {
		o.best = found
	}
	if grad != nil {
		clear(grad.Kernel)
		clear(grad.Noise)
		c.BlockGradient(grad.Kernel, o.rows.weights(found), nil, o.sites.Len(), o.sites, o.sites, &o.ws)
	}
	return found.evidence, nil
}

// rows is the data in the eigenvectors V of k, where row i has the covariance values[i]·B + D.
type rows struct {
	theta, values []float64
	vectors       *mat.Dense
	y             mat.Matrix
	trend         [][]float64
}

func (o *Objective) turnRows(c kernel.Summand, theta []float64) bool {
	n := o.sites.Len()
	k := mat.NewDense(n, n, nil)
	c.Block(k.RawMatrix().Data, n, o.sites, o.sites, &o.ws)
	values, vectors := eigen(k)
	if values == nil {
		return false
	}
	var turned mat.Dense
	turned.Mul(vectors.T(), o.columns)
	o.rows = rows{theta: theta, values: values, vectors: vectors, y: turned.Slice(0, n, 0, o.q)}
	for j := o.q; j < turned.RawMatrix().Cols; j++ {
		o.rows.trend = append(o.rows.trend, mat.Col(nil, j, &turned))
	}
	return true
}

// weights returns the derivative of the evidence by k, which is ½V(Σ_j λ_j·(z_j·z_jᵀ − diag a_j))Vᵀ.
func (r *rows) weights(f *outputs) []float64 {
	var inner, w mat.Dense
	inner.Mul(f.z.T(), scaled(f.z, f.values, nil))
	for i := range r.values {
		inner.Set(i, i, inner.At(i, i)-mat.Dot(f.a.ColView(i), mat.NewVecDense(len(f.values), f.values)))
	}
	w.Product(r.vectors, &inner, r.vectors.T())
	w.Scale(0.5, &w)
	return w.RawMatrix().Data
}

// eigen returns the eigenvalues of a symmetric matrix, raised to zero, and its vectors as columns. Both are nil if it fails.
func eigen(m *mat.Dense) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	data, vectors := m.RawMatrix().Data, new(mat.Dense)
	if sum := floats.Sum(data); math.IsNaN(sum-sum) || !e.Factorize(mat.NewSymDense(m.RawMatrix().Rows, data), true) {
		return nil, nil
	}
	e.VectorsTo(vectors)
	return arrays.Map(e.RawValues(), func(v float64) float64 { return max(v, 0) }), vectors
}

// scaled returns diag(left)·m·diag(right), where nil stands for ones.
func scaled(m *mat.Dense, left, right []float64) *mat.Dense {
	out := mat.DenseCopyOf(m)
	for i := range out.RawMatrix().Rows {
		if left != nil {
			floats.Scale(left[i], out.RawRowView(i))
		}
		if right != nil {
			floats.Mul(out.RawRowView(i), right)
		}
	}
	return out
}

func powers(x []float64, power float64) []float64 {
	return arrays.Map(x, func(v float64) float64 { return math.Pow(v, power) })
}

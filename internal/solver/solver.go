// Package solver states the questions that every solver answers.
//
// A problem has n rows and q outputs, and cell i·q+o is output o of row i, in the caller's row
// order. A column has one entry per cell. Solvers ignore a column's entries in missing cells, and
// put zeros there. With a ridge Λ, A = (K+Λ)⁻¹ over the observed cells.
//
// Solvers know the trend only through its evidence. Package kriging builds everything else about it
// from the zero-mean answers here.
package solver

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Data is what was observed. Nobody changes it.
type Data struct {
	Sites *kernel.Sites // embedded
	Q     int
	Y     []float64   // a column; NaN marks a missing cell. Every row has an observed cell.
	H     [][]float64 // the trend's columns, linearly independent over all the rows
}

// Rows is n.
func (d *Data) Rows() int { return len(d.Y) / d.Q }

// Columns returns Y followed by H.
func (d *Data) Columns() [][]float64 { return append([][]float64{d.Y}, d.H...) }

// Objective is the log evidence, or a cheaper estimate of it. It is for one goroutine at a time.
type Objective interface {
	// Evidence returns the log density of Y − Hβ under K + N, with β by generalised least squares.
	// Unless grad is nil it overwrites grad. A failed factorisation is ErrSingular.
	Evidence(ctx context.Context, m *kernel.Model, noise *Noise, grad *Gradient) (float64, error)
}

// Gradient holds derivatives of the log evidence. The caller allocates it.
type Gradient struct {
	Kernel []float64 // by the model's θ
	// Noise is laid out as Noise.Blocks, treating all q² entries as free: ½(z̄z̄ᵀ − A) on each row's
	// block, zero for missing cells, and summed over the rows if they share one block.
	Noise []float64
	// Information, unless it is nil, asks for that too. Only a Stage that Informs is asked.
	Information *Information
}

// Information is the curvature that the log evidence is expected to have: Fisher's ½tr(A·∂ᵢ·A·∂ⱼ), where ∂ is a
// derivative of K + N, or a positive semidefinite estimate of it. The average information ½z̄ᵀ∂ᵢ·A·∂ⱼz̄ is one, and so
// is Σ(g − ḡ)(g − ḡ)ᵀ over the gradients g of many equal parts of the evidence. An error of a fifth does no harm.
type Information struct {
	// Slopes has the derivative of Noise.Blocks by each of the noise's parameters. The caller sets it.
	Slopes [][]float64
	// Matrix is square and row-major, over the model's θ and then the Slopes, and is scaled as the evidence is.
	// The caller allocates it, and the solver overwrites it.
	Matrix []float64
}

// Stage is one step of the schedule by which parameters are learned.
type Stage struct {
	// Objective is scaled to estimate the evidence of all rows. It takes the noise of all rows.
	Objective
	// Share is the fraction of the data's information that it uses, 1 if it uses every row.
	Share float64
	// Cost is a rough count of operations for one evidence and gradient.
	Cost float64
	// Rows, if not nil, are the only rows whose noise it reads. Where rows have their own blocks, the
	// caller reads only these rows of Gradient.Noise, so the others may be left alone.
	Rows []int32
	// Last marks the stage whose optimum is the solver's answer.
	Last bool
	// Parts, where outputs are solved apart, has the objective of each. Their sum is the stage's.
	Parts []Objective
	// Informs says that it gives Gradient.Information, for about the cost of one more gradient or less.
	Informs bool
	// Suits, if not nil, reports whether a model is near enough to the one for which the stage was made.
	Suits func(m *kernel.Model) bool
}

// Solver is one method tied to one Data.
type Solver interface {
	// Stage returns stage number level, from 0 up to the Last one. Stage 0 is cheap enough to try
	// many starts on, a few milliseconds if possible. m is the best model so far, in whose metric
	// neighbours are chosen. It may be called again with another kernel expression.
	Stage(ctx context.Context, level int, m *kernel.Model) (Stage, error)
	// Condition fixes the model and the ridge Λ. It may take over the memory of the stages, which
	// stay usable. A failed factorisation is ErrSingular, from here or from Gram.
	Condition(ctx context.Context, m *kernel.Model, ridge *Noise) (Conditional, error)
}

// Conditional answers questions about A. It is immutable and safe for concurrent use.
type Conditional interface {
	// Gram returns RᵀAR for R = Data.Columns(), and log|K+Λ|. The caller must not change it.
	Gram(ctx context.Context) (gram *mat.SymDense, logDet float64, err error)
	// Solve returns A·R.
	Solve(ctx context.Context, columns [][]float64) ([][]float64, error)
	// Predictor prepares to krige columns, which are Data.Columns() if nil. metrics are the matrices
	// M of the quadratic forms wᵀMw that may be asked for.
	Predictor(ctx context.Context, columns [][]float64, metrics []*Noise) (Predictor, error)
	// Joint returns, for the cells of a against the cells of b, the covariance of f − wᵀy under
	// K + Λ: for an exact solver, K(a,b) − k(a)ᵀA k(b). It is for small sets of sites.
	Joint(ctx context.Context, a, b *kernel.Sites) (*mat.Dense, error)
	// Weights returns a column w for each cell of at: the weights that a Predictor uses, which
	// for an exact solver are A·k. It is for small sets of sites.
	Weights(ctx context.Context, at *kernel.Sites) ([][]float64, error)
	// LeaveOneOut returns what predicting each row from the others needs.
	LeaveOneOut(ctx context.Context, columns [][]float64, metrics []*Noise) (*Diagonal, error)
}

// Restricter is a Solver that gives the restricted likelihood of all rows without the memory of a Conditional.
type Restricter interface {
	Restricted(ctx context.Context, m *kernel.Model, noise *Noise) (Restricted, error)
}

// Reobserver is a Solver that keeps what it knows of the sites, such as their order and neighbours, for other values in the same cells.
// It returns nil if it has nothing to keep.
type Reobserver interface{ Reobserved(d *Data) Solver }

// Reobserve returns a solver for d, whose cells are those of s, or nil if s is no Reobserver.
func Reobserve(s Solver, d *Data) Solver {
	if r, ok := s.(Reobserver); ok {
		return r.Reobserved(d)
	}
	return nil
}

// Extender is a Conditional that takes more rows for less than starting again.
type Extender interface {
	// Extend returns the Conditional for data, whose first rows are the present ones, and whose
	// ridge begins with the present one. The receiver stays valid. The error may be ErrOutgrown.
	Extend(ctx context.Context, data *Data, ridge *Noise) (Conditional, error)
}

// Refiner is a Conditional whose Solve only approximates A.
type Refiner interface {
	// Refine solves (K+Λ)z = column against the true K, and returns the relative residual.
	Refine(ctx context.Context, column []float64) (z []float64, residual float64, err error)
	// Layout returns the choices that fix the approximation, for Options.Layout.
	Layout() *Layout
}

// Layout records the choices behind an approximation, so that a saved model repeats them.
type Layout struct {
	Neighbors int
	Order     []int32 // a permutation of the rows
	Inducing  []int32 // rows whose sites are inducing points
	Rule      Rule    // zero means the solver's defaults
	// Appended counts the last rows, which came after the choices were made. They end the Order, in their own.
	Appended int
	// Correction, unless it is nil, has the weight of each cell in one combination of all, from which each query is kriged too.
	Correction []float64
	// Parts, for outputs that are solved apart, has the layout of each in place of the above.
	Parts []*Layout
}

// Options tune a solver. Zero values mean defaults.
type Options struct {
	Seed      uint64
	Neighbors int
	Inducing  int // negative for none
	Layout    *Layout
	// FirstRule, unless it is zero, is that of a model of format 1, under which other rows are laid out as it was.
	FirstRule Rule
	// Regular asks that Condition fail, unless it repeats a Layout, where queries would have to add to the ridge.
	Regular bool
	// Final and EqualNoise are promises that may lower a Cost: that there will be no Stage, and that
	// each row's noise is a multiple of the identity.
	Final, EqualNoise bool
}

// Method is a way to solve. Each solver package exports one, as the variable Method, and package
// auto lists it.
type Method struct {
	Name string
	// Suits says, for a summary, why it is chosen when it is.
	Suits string
	Exact bool
	// Cubic says that it factors a matrix over all the cells, and keeps the triangle.
	Cubic bool
	// Structured says that it is linear in the rows only so far as they fall into small groups, and may be dear.
	Structured bool
	// Correlated says that it takes Noise.Full.
	Correlated bool
	// SharesFactor says that outputs which are alike in every way cost it no more than one.
	SharesFactor bool
	// CostVaries says that Cost and Check depend on the kernel's shape parameters, and so change as they are learned.
	CostVaries bool
	// Check says, in the user's words, why the method cannot take this problem. It is quick.
	Check func(d *Data, m *kernel.Model) error
	// Cost estimates the peak bytes beyond Data and Noise, and the operations of one evidence and
	// gradient on all rows, counted at the speed of a matrix product's flops.
	Cost func(d *Data, m *kernel.Model, o Options) (bytes, operations float64)
	// New is quick, and allocates nothing large.
	New func(d *Data, o Options) Solver
	// Simulate returns columns that are joint draws of f from the prior, at sites that may repeat
	// or lie very close. Check, given Data with these sites and no Y, says whether it can.
	Simulate func(ctx context.Context, m *kernel.Model, at *kernel.Sites, draws int, rng *rand.Rand) ([][]float64, error)
}

// Query asks for moments at each site on its own.
type Query struct {
	Sites *kernel.Sites
	// Summand is the index of the one summand to predict, or All.
	Summand int
	// Variance asks for Moments.V and Moments.Forms.
	Variance bool
	// Summed says that each site is a combination whose weights are the sum of those that its atoms would
	// have on their own, as they always are in an exact solver. None is empty.
	Summed bool
}

// All is the Query.Summand that asks for the whole of f.
const All = -1

// Moments describe the weights w of each query site, without holding them.
type Moments struct {
	// Means has wᵀ·column for each of the Predictor's columns, with one entry per query cell.
	Means [][]float64
	// V has a q×q block per site: the covariance of f − wᵀy under K + Λ.
	V []float64
	// Forms has, for each metric M, a q×q block wᵀMw per site.
	Forms [][]float64
}

// Predictor kriges fixed columns. It is safe for concurrent use, and uses all cores on a large
// query. A site's answer does not depend on which others come with it, beyond rounding.
type Predictor interface {
	Predict(ctx context.Context, q Query) (*Moments, error)
}

// Diagonal holds each row's part of A, with zeros for missing cells. An approximate solver gives
// the values implied by kriging the row from its neighbours: A_ii = S⁻¹, (AR)_i = S⁻¹e, and
// (AMA)_ii = S⁻¹(M_i + wᵀMw)S⁻¹, where e is the error and S its covariance.
type Diagonal struct {
	A      []float64   // a q×q block A_ii per row
	Solved [][]float64 // A·R
	Forms  [][]float64 // for each metric M, a q×q block (AMA)_ii per row
}

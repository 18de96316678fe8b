package model

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Extension says how Extend may work.
type Extension struct {
	MaxMemory int64
	// InPlace lets it use the spare capacity of the model's columns.
	InPlace bool
	// StayExact keeps an exact solver for as long as one is affordable, where a fresh fit would approximate.
	StayExact bool
}

// choicesPerDoubling is how often a model on a cubic solver asks, as it grows, whether another would serve.
const choicesPerDoubling = 4

// Extend returns the model with rows appended and its parameters kept, or nil if it must be conditioned anew.
// There must be a row.
func (f *Fitted) Extend(ctx context.Context, more Rows, how Extension) (*Fitted, error) {
	if f.forSolvers().Outgrows(f.Method(), len(f.data.Y)+len(more.Y)) || f.data.Rows() < 2 ||
		len(f.dropped)+len(f.flat) > 0 || f.rows.Full != nil || f.vectors != nil || more.Vectors != nil || f.measured == nil && more.Censored != nil {
		return nil, nil
	}
	f.post.Resume(f.forInference(nil, nil))
	if f.measured != nil {
		return f.extendMeasured(ctx, more, how)
	}
	return f.extend(ctx, more, how)
}

// extend takes one row at a time where there are stand-ins.
func (f *Fitted) extend(ctx context.Context, more Rows, how Extension) (*Fitted, error) {
	// The trend was centred on the first rows and fitted to them, which would cost ever more digits.
	added := more.Sites.Len()
	doubled := 2*f.history.appended+added >= f.data.Rows()
	if doubled && !how.StayExact {
		return nil, nil
	}
	grown := *f.problem
	grown.spec.MaxMemory = how.MaxMemory
	values := grown.observe(more)
	var one *measurements
	if f.measured != nil {
		one = f.measurementOf(more, values)
	}
	trend.Subtract(more.Y, f.data.Q, f.columns, values)
	data, rows, err := grown.inModelUnits(more, values)
	if err != nil {
		return nil, err
	}
	if one != nil {
		if lasts, err := f.appendStandin(ctx, &grown, one, data, rows, how.InPlace); !lasts {
			return nil, err
		}
	}
	moreNoise := f.Learned.Noise.For(rows)
	if (rows.Along == nil) != (f.rows.Along == nil) || !f.post.Extensible(data, moreNoise) {
		return nil, nil
	}
	grown.data, grown.rows = appended(f.data, data, how.InPlace), f.rows.Appended(rows, how.InPlace)
	if (doubled || f.Method().Cubic && rung(len(grown.data.Y)) > rung(len(f.data.Y))) && f.prefersAnew(ctx, &grown, doubled, how.StayExact) {
		return nil, ctx.Err()
	}
	next := &Fitted{problem: &grown, Learned: f.Learned, extended: true}
	next.history.follow(&f.history, added)
	next.passes.follow(&f.passes)
	for d, more := range extentOf(data.Sites) {
		next.extent = append(next.extent, [2]float64{min(f.extent[d][0], more[0]), max(f.extent[d][1], more[1])})
	}
	next.post, err = f.post.Extend(ctx, grown.forInference(f.post.Model, moreNoise), how.InPlace)
	if errors.Is(err, solver.ErrSingular) || errors.Is(err, solver.ErrOutgrown) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f.extendMembers(ctx, next, data, rows, how.InPlace)
	return next.ready(), nil
}

func rung(cells int) int { return int(choicesPerDoubling * math.Log2(float64(cells))) }

// prefersAnew asks what a fresh fit of the grown rows would be solved with. After a failure it leaves the report to that fit.
func (f *Fitted) prefersAnew(ctx context.Context, grown *problem, doubled, stayExact bool) bool {
	solvers, noise := auto.New(grown.forSolvers()), f.post.Jittered(f.Learned.Noise.For(grown.rows))
	if !stayExact && solvers.Judge(ctx, f.post.Model, noise) != nil {
		return true
	}
	method, err := solvers.Choose(f.post.Model, noise.Shape(), auto.Final)
	return err != nil || (doubled || method.Name != f.Method().Name) && (method.Exact || !stayExact)
}

// Extended reports whether the model has rows that it was not conditioned on with the first.
func (f *Fitted) Extended() bool { return f.extended }

// SolutionFor returns the Solution for Condition on the model's own rows, read afresh. That centres the trend on all of
// them, and so makes other columns R′ = R·T, whose Gram is TᵀGT.
func (f *Fitted) SolutionFor(ctx context.Context, spec Spec, rows Rows) (inference.Solution, error) {
	s, size := f.Solution(), 1+len(f.columns)
	p, err := newProblem(spec, rows, f.unit)
	if err != nil || size == 1 && len(p.columns) == 0 {
		return s, err
	}
	gram := mat.NewSymDense(size, s.Gram)
	if s.Gram = nil; len(p.columns) != len(f.columns) {
		return s, nil
	}
	own, err := tall.Cross(ctx, f.data.H, f.data.H)
	if err != nil {
		return s, err
	}
	// Solving for the small difference loses the fewest digits.
	differences := arrays.Zeros(size-1, len(f.data.Y))
	for j, difference := range differences {
		floats.SubTo(difference, p.data.H[j], f.data.H[j])
	}
	cross, err := tall.Cross(ctx, f.data.H, differences)
	var change, rebased mat.Dense
	if err != nil || change.Solve(own, cross) != nil {
		return s, err
	}
	t := mat.NewDense(size, size, nil)
	t.Set(0, 0, 1)
	for j, c := range f.columns {
		change.Set(j, j, change.At(j, j)+1)
		start := c.Start
		for k, other := range p.columns {
			t.Set(1+j, 1+k, change.At(j, k))
			start -= change.At(j, k) * other.Start
		}
		t.Set(1+j, 0, start/f.unit)
	}
	rebased.Product(t.T(), gram, t)
	s.Gram = mat.DenseCopyOf(mat.NewSymDense(size, rebased.RawMatrix().Data)).RawMatrix().Data
	return s, nil
}

func appended(old, more *solver.Data, inPlace bool) *solver.Data {
	out := &solver.Data{Q: old.Q, Y: arrays.Append(old.Y, more.Y, inPlace), H: arrays.AppendEach(old.H, more.H, inPlace)}
	if old.Sites.Plain() && more.Sites.Plain() {
		out.Sites = &kernel.Sites{X: arrays.AppendEach(old.Sites.X, more.Sites.X, inPlace)}
	} else {
		out.Sites = old.Sites.Concat(more.Sites)
	}
	return out
}

// Admit returns what was learned, with a σ² for each of these rows. It refuses a direction whose σ² was
// never learned.
func (f *Fitted) Admit(more Rows) (*Learned, error) {
	admitted, err := f.Learned.Noise.Admit(f.noiseRowsOf(more), more.Y)
	if err != nil || admitted == f.Learned.Noise {
		return f.Learned, err
	}
	found := *f.Learned
	found.Noise = admitted
	return &found, nil
}

// Weigh judges new rows by how well the model predicts them, for a likelihood with tails.
func (f *Fitted) Weigh(ctx context.Context, more Rows) ([]float64, error) {
	law, err := f.AtBest().marginals(ctx, more, true, false, true)
	if err != nil {
		return nil, err
	}
	weights, outputs := make([]float64, law.rows()), law.Against(more.Y)
	for i := range weights {
		square, cells := 0.0, 0
		for _, o := range outputs {
			if z := (f.spec.Likelihood.Link(o.Y[i]) - o.F[i]) / o.SD[i]; arith.Finite(z) {
				square, cells = square+z*z, cells+1
			}
		}
		weights[i], _ = f.spec.Likelihood.Tails()(square, cells)
	}
	return weights, nil
}

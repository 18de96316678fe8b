package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// slopeStep is a change in the log of a noise level, whose error is as small a share of a slope.
const slopeStep = 1e-6

// Piece is some of the rows of a Divided, which nothing here changes.
type Piece struct {
	Rows
	// Order lacks its Data.
	Order solver.Piece
}

func (p Piece) own() []int {
	return arrays.Where(len(p.Order.Owner), func(i int) bool { return p.Order.Owner[i] == 0 })
}

// problemOf puts rows in the sample's terms, less the trend of some columns. With those of the sample, it keeps H.
func (d *Divided) problemOf(rows Rows, columns []trend.Column) (_ *problem, err error) {
	f, q := d.sample, d.sample.data.Q
	p := &problem{spec: f.spec, columns: f.columns, unit: f.unit, variance: f.variance}
	rows.Y, rows.Own = slices.Clone(rows.Y), slices.Clone(rows.Own)
	what := fmt.Sprintf("a trend of %d terms on a tile of %d rows", len(p.spec.Terms), len(rows.Y)/q)
	if err := memory.Check(what, 8*float64(len(rows.Y))*float64(len(p.spec.Terms)*q), p.spec.MaxMemory); err != nil {
		return nil, err
	}
	values := p.observe(rows)
	if f.measured != nil {
		m := *f.measured
		m.Sizes, m.censored, m.families = rows.Sizes, rows.Censored, slices.Clone(m.families)
		p.measured, m.y, m.offset = &m, slices.Clone(rows.Y), make([]float64, len(rows.Y))
		trend.Subtract(m.offset, q, columns, values)
		floats.Scale(-1, m.offset)
	}
	trend.Subtract(rows.Y, q, columns, values)
	p.data, p.rows, err = p.inModelUnits(rows, values)
	return p, err
}

// gaussian returns the problem of rows that bring all the stand-ins that they need.
func (d *Divided) gaussian(rows Rows) (*problem, error) {
	p, err := d.problemOf(rows, d.sample.columns)
	if err != nil {
		return nil, err
	}
	if p.measured != nil {
		p.rows.Standin = make([]float64, len(rows.Y))
		for cell, s := range rows.Standins {
			if s.Var > 0 {
				p.adopt(cell, s)
			}
		}
	}
	bytes, _ := auto.Divisible().Cost(p.data, d.sample.post.Model, p.spec.Tuning)
	if err := memory.Check(fmt.Sprintf("a tile of %d rows with its halo", p.data.Rows()), bytes/pieceCostShare+p.bytes(), p.spec.MaxMemory); err != nil {
		return nil, err
	}
	return p, p.keepStandins(rows.Standins)
}

// pieceCostShare is how many times a piece's memory the solver's estimate is, which allows for the factor U and for stages.
const pieceCostShare = 3

func jittered(n *solver.Noise, jitter []float64) *solver.Noise {
	if floats.Sum(jitter) == 0 {
		return n
	}
	return n.PlusDiagonal(jitter)
}

// Differentiate returns a piece's part of the evidence and its derivatives.
func (d *Divided) Differentiate(ctx context.Context, c solver.Common, piece Piece, at Point) (s PieceSums, err error) {
	p, err := d.gaussian(piece.Rows)
	if err != nil {
		return s, err
	}
	split, count := len(d.kernel.Params()), len(at.Theta)
	blocksAt := func(theta []float64) *solver.Noise { return d.noise.Model(theta).(*noise.Model).For(p.rows) }
	blocks, information := blocksAt(at.Theta[split:]), &solver.Information{Matrix: make([]float64, count*count)}
	for j := range count - split {
		moved := slices.Clone(at.Theta[split:])
		moved[j] += slopeStep
		slope := blocksAt(moved).Blocks
		floats.Sub(slope, blocks.Blocks)
		floats.Scale(1/slopeStep, slope)
		information.Slopes = append(information.Slopes, slope)
	}
	grad := &solver.Gradient{Kernel: make([]float64, split), Noise: make([]float64, len(blocks.Blocks))}
	if at.Informed {
		grad.Information, s.Information = information, information.Matrix
	}
	piece.Order.Data = p.data
	s.Totals, err = d.divider.Differentiate(ctx, c, piece.Order, d.kernel, d.kernel.With(at.Theta[:split]), jittered(blocks, at.Jitter), at.Beta, grad)
	s.Gradient = append(grad.Kernel, arrays.Map(information.Slopes, func(slope []float64) float64 { return floats.Dot(slope, grad.Noise) })...)
	s.Rows = len(piece.own())
	return s, err
}

// Settle finds a piece's stand-ins at the sample's parameters, with the trend held at beta. It starts from any that
// the rows bring. The sums have the scores, and the stand-ins' part of the shift.
func (d *Divided) Settle(ctx context.Context, piece Piece, beta []float64) (_ []ep.Standin, s PieceSums, err error) {
	f, columns := d.sample, slices.Clone(d.sample.columns)
	for j := range columns {
		columns[j].Start += f.unit * beta[j]
	}
	p, err := d.problemOf(piece.Rows, columns)
	if err != nil {
		return nil, s, err
	}
	p.columns, p.data.H, p.spec.Solver = nil, nil, auto.Any
	if err = p.startStandins(ctx, piece.Standins, f.Learned, false); err == nil {
		err = p.settleStandins(auto.New(p.forSolvers()), f.post.Model, f.Learned)
	}
	if err != nil {
		return nil, s, err
	}
	q, own := f.data.Q, p.moving.Propagation
	own.Var = make([]float64, len(own.Var))
	cells := make([][]int, q)
	for _, row := range piece.own() {
		for o := range q {
			if cell := row*q + o; p.kept[cell].Var > 0 {
				own.Var[cell], cells[o] = p.moving.Var[cell], append(cells[o], cell)
				s.Shift += math.Log(f.unit)
			}
		}
		s.Rows++
	}
	// No stand-in moves, and the correction is then that of the piece's own.
	if err := own.Rematch(ctx, 0); err != nil {
		return nil, s, err
	}
	s.Shift += own.Correction
	fittings, err := d.fittings(ctx)
	for o, fitting := range fittings {
		if m := p.measured; fitting != nil {
			s.Scores = append(s.Scores, fitting.Scores(likelihood.Sample{Len: len(cells[o]), At: func(i int) (float64, float64, ep.Cavity) {
				cell := cells[o][i]
				_, size := m.of(cell)
				return m.y[cell], size, m.onLink(cell, own.Cavities[cell])
			}})...)
		}
	}
	return p.kept, s, err
}

// Finished is a piece that is ready to answer queries.
type Finished struct {
	PieceSums
	// Order is that in which to keep the rows, with these stand-ins if they need any.
	Order    []int32
	Rule     solver.Rule
	Standins []ep.Standin
}

// Finish returns a piece's part of the evidence and the trend, at the sample's parameters.
func (d *Divided) Finish(ctx context.Context, c solver.Common, piece Piece, at Point) (out Finished, err error) {
	f := d.sample
	if d.HasStandins() {
		if out.Standins, out.PieceSums, err = d.Settle(ctx, piece, at.Beta); err != nil {
			return out, err
		}
		piece.Standins = out.Standins
	}
	p, err := d.gaussian(piece.Rows)
	if err != nil {
		return out, err
	}
	blocks := jittered(f.Learned.Noise.For(p.rows), at.Jitter)
	piece.Order.Data = p.data
	if out.Totals, err = d.divider.Total(ctx, c, piece.Order, f.post.Model, blocks); err != nil {
		return out, err
	}
	own, counted := piece.Selected(piece.own(), f.data.Q), problem{spec: f.spec, unit: f.unit}
	counted.observe(own)
	out.Rows, out.Shift = own.Sites.Len(), out.Shift+counted.evidenceShift()
	out.Places = arrays.Map(slices.Concat(own.Sites.X, own.Covariates), floats.Sum)
	for _, side := range own.Censored {
		out.Censored += arith.Bit(side != 0)
	}
	out.Order, out.Rule, err = d.divider.Arrange(ctx, c, p.data, f.post.Model, blocks)
	return out, err
}

// Restore returns the model that answers queries from the rows of a finished piece, and from the totals of all.
// It gives means, and latent and predictive variances, of single rows.
func (d *Divided) Restore(ctx context.Context, c solver.Common, rows Rows, rule solver.Rule, all solver.Totals, jitter []float64) (*Fitted, error) {
	f := d.sample
	p, err := d.gaussian(rows)
	if err != nil {
		return nil, err
	}
	parts := kriging.Parts{Data: p.data, Model: f.post.Model, Output: f.post.Output, Noise: jittered(f.Learned.Noise.For(p.rows), jitter)}
	if parts.Conditional, err = d.divider.Restore(ctx, c, p.data, parts.Model, parts.Noise, rule, all); err != nil {
		return nil, err
	}
	if parts.Gram, _, err = parts.Conditional.Gram(ctx); err != nil {
		return nil, err
	}
	return d.assemble(p, parts, inference.Solution{Jitter: jitter})
}

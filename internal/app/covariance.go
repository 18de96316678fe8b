package app

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// covariance serves a Predict that asks for the joint covariance of f in place of its bands.
func (p Predict) covariance(ctx context.Context, r *Run) (Summary, error) {
	r.protect(p.Model, "")
	p.Query.name(&r.files)
	p.Query.ask(&r.files, p.Bands.Question)
	r.refuse(message.Require(!p.Results.given(), "{Predict.Covariance} takes the place of {Results.Out} and {Results.Plot}; give those a run of their own"))
	r.refuse(message.Require(p.Bands.Derivative == "" && p.Query.Intervals == nil && p.Query.InputSD == nil && !p.Query.study.Summed() && p.Bands.Population == nil,
		"{Predict.Covariance} is that of f itself, with no derivative, interval, uncertain input, population, contrast or total; the draws of sample give those"))
	out := r.createTable("{Predict.Covariance}", p.Covariance)
	m, err := r.load(ctx, p.Model)
	if err != nil {
		return nil, err
	}
	post, ok := m.(posterior)
	if !ok {
		return nil, usagef("{Predict.Covariance}: this kind of model, or a model per group, cannot give it")
	}
	q, err := r.openQuery(ctx, p.Query, m)
	if err != nil {
		return nil, err
	}
	at, err := q.whole(ctx)
	if err != nil {
		return nil, err
	}
	r.Host.Progress("forming the covariance", 0)
	f, err := post.Joint(ctx, at.table)
	if err != nil {
		return nil, at.locate(err)
	}
	square := func() (table.Table, error) { return squareTable(f.Cov(), "", m.Observations().Columns.Y), nil }
	return counts{Rows: at.table.Rows()}, out.save(m, square)
}

// squareTable names the columns of a covariance whose cells are stacked row by row: prefix, output and row.
func squareTable(cov mat.Symmetric, prefix string, outputs []string) table.Table {
	square := make(table.Table, cov.SymmetricDim())
	for j := range square {
		name := fmt.Sprintf("%s%s_%d", prefix, outputs[j%len(outputs)], j/len(outputs)+1)
		square[j] = table.Column{Name: name, Floats: mat.Col(nil, j, cov)}
	}
	return square
}

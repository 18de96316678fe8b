// Package experiment chooses the rows to measure next, within a box or among candidates.
package experiment

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Plan asks for Count rows that serve an aim.
type Plan struct {
	model.Aim
	Count int
	Seed  uint64

	Schema *schema.Schema
	Fitted *model.Fitted
	// Data has the model's rows.
	Data table.Table
}

// Choice is the rows in the order in which they were chosen.
type Choice struct {
	Rows table.Table
	// Picked has their places among the candidates, if they came from there.
	Picked []int
	// Scores has the logarithm of each one's expected improvement, or else the fall in variance itself.
	Scores   []float64
	Warnings []notice.Notice
}

func (c *Choice) addScore(aim model.Aim, score float64) {
	if aim.Explores() {
		score = math.Exp(score)
	}
	c.Scores = append(c.Scores, score)
}

// newRand also depends on the number of rows, so that a loop with one seed does not try the same points each time.
func (p Plan) newRand() *rand.Rand { return rand.New(rand.NewPCG(p.Seed, uint64(p.Data.Rows()))) }

func (p Plan) read(at table.Table) (schema.Query, error) {
	return p.Schema.ReadQuery(at, schema.Question{Noise: p.Explores()})
}

func (p Plan) selected(rows model.Rows, which ...int) model.Rows {
	return rows.Selected(which, len(p.Schema.Y))
}

// inPieces gathers the answers for some rows, which it asks for a few at a time.
func (p Plan) inPieces(ctx context.Context, rows model.Rows, size int, ask func(context.Context, model.Rows) ([]float64, error)) (all []float64, err error) {
	if rows.Sites.Len() <= size {
		return ask(ctx, rows)
	}
	for piece := range slices.Chunk(arrays.Sequence[int](rows.Sites.Len()), size) {
		answers, err := ask(ctx, p.selected(rows, piece...))
		if err != nil {
			return nil, err
		}
		all = append(all, answers...)
	}
	return all, nil
}

func (p Plan) scores(ctx context.Context, worth *model.Worth, rows model.Rows) ([]float64, error) {
	size := improvementPiece
	if p.Explores() || p.Count > 1 {
		size = covariancePiece
	}
	return p.inPieces(ctx, rows, size, worth.Scores)
}

// measured lists the rows that have a value of the output. If all are slopes, those will do.
func (p Plan) measured() (rows []int, values []float64) {
	values = p.Fitted.Measured(p.Output)
	if rows = arrays.Where(len(values), func(i int) bool { return arrays.Observed(values[i]) }); len(rows) == 0 {
		return arrays.Sequence[int](len(values)), make([]float64, len(values))
	}
	return rows, arrays.Map(rows, func(i int) float64 { return p.Sign * values[i] })
}

// leaders returns the places of the rows with the best means, from the best down.
func (p Plan) leaders(ctx context.Context, rows model.Rows) ([]int, error) {
	means, err := p.Fitted.Promise(ctx, p.Aim, rows)
	return ranked(means)[:min(len(means), mostIncumbents)], err
}

// ranked returns the places of the values, from the highest down.
func ranked(values []float64) []int {
	order := arrays.Sequence[int](len(values))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(values[j], values[i]), cmp.Compare(i, j)) })
	return order
}

// shortlist returns, in order, the places of no more than so many values: half are the highest, and half are spread
// over the ranks of the rest.
func shortlist(values []float64, most int) []int {
	if len(values) <= most {
		return arrays.Sequence[int](len(values))
	}
	order := ranked(values)
	list, rest := slices.Clone(order[:most/2]), order[most/2:]
	for k := range most / 2 {
		list = append(list, rest[k*len(rest)/(most/2)])
	}
	slices.Sort(list)
	return list
}

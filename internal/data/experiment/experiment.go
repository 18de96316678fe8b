// Package experiment chooses the rows to measure next, within a box or among candidates.
package experiment

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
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

	// known has the keys of rows that were measured with no noise.
	known map[string]bool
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

var noImprovement = message.New("no-improvement", "the model expects no row here to improve on the best so far; stop, look more widely, "+
	"or test that belief with {SuggestOptions.Goal=explore}")

// record adds the next row's score.
func (p *Plan) record(c *Choice, score float64) {
	if len(c.Scores) == 0 && p.Fitted.Negligible(p.Aim, score) {
		c.Warnings = append(c.Warnings, noImprovement)
	}
	if p.Explores() {
		score = math.Exp(score)
	}
	c.Scores = append(c.Scores, score)
}

// keysOf returns a text for each row, which is the same for those with the same inputs and covariates.
func keysOf(at model.Places) []string {
	columns, keys := slices.Concat(at.Sites.X, at.Sites.To, at.Covariates), make([]string, at.Sites.Len())
	var key []byte
	for i := range keys {
		key = key[:0]
		for _, column := range columns {
			if column != nil {
				key = binary.LittleEndian.AppendUint64(key, math.Float64bits(column[i]+0)) // −0 is 0
			}
		}
		keys[i] = string(key)
	}
	return keys
}

// remember takes some of the model's rows. If they have no noise, they will come after all others, however hopeless.
func (p *Plan) remember(measured model.Rows) {
	if p.Fitted.IsExact(p.Output) {
		p.known = map[string]bool{}
		for _, key := range keysOf(measured.Places) {
			p.known[key] = true
		}
	}
}

// newRand also depends on the number of rows, so that a loop with one seed does not try the same points each time.
func (p *Plan) newRand() *rand.Rand { return rand.New(rand.NewPCG(p.Seed, uint64(p.Data.Rows()))) }

func (p *Plan) read(at table.Table) (schema.Query, error) {
	return p.Schema.ReadQuery(at, schema.Question{Noise: p.Explores()})
}

func (p *Plan) selected(rows model.Rows, which ...int) model.Rows {
	return rows.Selected(which, len(p.Schema.Y))
}

// inPieces gathers the answers for some rows, which it asks for a few at a time.
func (p *Plan) inPieces(ctx context.Context, rows model.Rows, size int, ask func(context.Context, model.Rows) ([]float64, error)) (all []float64, err error) {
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

func (p *Plan) scores(ctx context.Context, worth *model.Worth, rows model.Rows) ([]float64, error) {
	size := improvementPiece
	if p.Explores() || worth.InBatch() {
		size = covariancePiece
	}
	scores, err := p.inPieces(ctx, rows, size, worth.Scores)
	if err == nil && p.known != nil {
		for i, key := range keysOf(rows.Places) {
			if p.known[key] {
				scores[i] = -math.MaxFloat64
			}
		}
	}
	return scores, err
}

// measured lists the rows that have a value of the output. If all are slopes, those will do.
func (p *Plan) measured() (rows []int, values []float64) {
	values = p.Fitted.Measured(p.Output)
	if rows = arrays.Where(len(values), func(i int) bool { return arrays.Observed(values[i]) }); len(rows) == 0 {
		return arrays.Sequence[int](len(values)), make([]float64, len(values))
	}
	return rows, arrays.Map(rows, func(i int) float64 { return p.Sign * values[i] })
}

func (p *Plan) promise(ctx context.Context, rows model.Rows) ([]float64, error) {
	return p.Fitted.Promise(ctx, p.Aim, rows)
}

// leaders returns the places of the rows with the best means, from the best down.
func (p *Plan) leaders(ctx context.Context, rows model.Rows) ([]int, error) {
	means, err := p.promise(ctx, rows)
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

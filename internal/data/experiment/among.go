package experiment

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference/acquire"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

var skippedCandidates = message.New(schema.SkippedQueries.Code, "candidates that lack a usable input are left out")

// Among chooses from the rows of a table. No two of those chosen have the same inputs and covariates.
func (p *Plan) Among(ctx context.Context, candidates table.Table) (*Choice, error) {
	q, err := p.read(candidates)
	if err != nil {
		return nil, err
	}
	choice := &Choice{Warnings: slices.DeleteFunc(q.Warnings, func(w notice.Notice) bool { return w.Code == skippedCandidates.Code })}
	if q.Kept != nil {
		choice.Warnings = append(choice.Warnings, skippedCandidates)
	}
	twins, distinct := twinsOf(q.Places)
	if distinct < p.Count {
		return nil, message.Errorf(message.BadData, "{SuggestOptions.Count} is %d, but {SuggestOptions.Candidates} has %d usable row(s) with distinct inputs", p.Count, distinct)
	}
	if p.surveys() {
		err = p.survey(ctx, choice, q.Rows, firstsOf(twins))
	} else {
		err = p.pick(ctx, choice, q.Rows, twins)
	}
	if err != nil {
		return nil, err
	}
	if q.Kept != nil {
		choice.Picked = arrays.Gather(q.Kept, choice.Picked)
	}
	choice.Rows = candidates.Select(choice.Picked)
	return choice, nil
}

// pick takes the best row, and then the best given that one, and so on.
func (p *Plan) pick(ctx context.Context, choice *Choice, at model.Rows, twins []int) error {
	basis, err := p.basisAmong(ctx, at)
	if err != nil {
		return err
	}
	worth, err := p.Fitted.Worth(ctx, p.Aim, basis, -1)
	if err != nil {
		return err
	}
	list, err := p.contenders(ctx, worth, at, twins)
	if err != nil {
		return err
	}
	taken := map[int]bool{}
	pool := acquire.NewPool(len(list), func(places []int) ([]float64, error) {
		scores, err := p.scores(ctx, worth, p.selected(at, arrays.Gather(list, places)...))
		for k := range scores {
			if taken[twins[list[places[k]]]] {
				scores[k] = math.Inf(-1)
			}
		}
		return scores, err
	})
	for round := range p.Count {
		best, scores, err := pool.Best(1)
		if err != nil || len(best) == 0 {
			return noScore(err)
		}
		row := list[best[0]]
		taken[twins[row]], choice.Picked = true, append(choice.Picked, row)
		if p.record(choice, scores[0]); round < p.Count-1 {
			if err := worth.Add(ctx, p.selected(at, row)); err != nil {
				return err
			}
		}
	}
	return nil
}

func noScore(err error) error {
	if err != nil {
		return err
	}
	return message.Errorf(message.BadData, "the model has no finite answers at enough of these inputs, which lie too far from its rows")
}

// twinsOf returns, for each row, the first with the same inputs and covariates, and counts those firsts.
func twinsOf(at model.Places) (twins []int, distinct int) {
	firsts := map[string]int{}
	for i, key := range keysOf(at) {
		first, seen := firsts[key]
		if !seen {
			first, firsts[key] = i, i
		}
		twins = append(twins, first)
	}
	return twins, len(firsts)
}

func firstsOf(twins []int) []int {
	return arrays.Where(len(twins), func(i int) bool { return twins[i] == i })
}

// basisAmong takes the model's own rows for incumbents, or the candidates for the region.
func (p *Plan) basisAmong(ctx context.Context, candidates model.Rows) (model.Basis, error) {
	if p.Explores() {
		count := candidates.Sites.Len()
		return model.Basis{Rows: p.selected(candidates, p.newRand().Perm(count)[:min(count, regionRows)]...)}, nil
	}
	rows, values := p.measured()
	q, err := p.Schema.Literal().ReadQuery(p.Data.Select(arrays.Gather(rows, shortlist(values, mostContenders))), schema.Question{})
	if err != nil {
		return model.Basis{}, err
	}
	q.Sites.Along = nil
	p.remember(q.Rows)
	leaders, err := p.leaders(ctx, q.Rows)
	return model.Basis{Rows: p.selected(q.Rows, leaders...), Measured: true}, err
}

// contenders lists the candidates that a batch is chosen from, which is all of them unless they are many. Of many, the
// best for a first improvement is always there, and twins count once.
func (p *Plan) contenders(ctx context.Context, worth *model.Worth, rows model.Rows, twins []int) ([]int, error) {
	if len(twins) <= mostContenders {
		return arrays.Sequence[int](len(twins)), nil
	}
	ask := func(ctx context.Context, piece model.Rows) ([]float64, error) { return p.scores(ctx, worth, piece) }
	if p.Explores() {
		ask = p.promise
	}
	firsts := firstsOf(twins)
	guide, err := p.inPieces(ctx, p.selected(rows, firsts...), improvementPiece, ask)
	return arrays.Gather(firsts, shortlist(guide, mostContenders)), err
}

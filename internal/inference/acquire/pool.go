package acquire

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Pool ranks numbered candidates through the rounds of a batch. A site that joins the batch all but never makes another
// worth more, so an old score is taken for a bound, and only those that lead are computed again.
type Pool struct {
	score  func(candidates []int) ([]float64, error)
	order  []int
	scores []float64
}

// NewPool takes a function that gives the present scores, with −∞ for a candidate that is ruled out for good.
func NewPool(size int, score func(candidates []int) ([]float64, error)) *Pool {
	return &Pool{score, arrays.Sequence[int](size), slices.Repeat([]float64{math.Inf(1)}, size)}
}

// Best starts a round, and returns up to so many candidates with their scores, from the best down.
func (p *Pool) Best(count int) (best []int, scores []float64, err error) {
	fresh := make([]bool, len(p.scores))
	for size := max(count, leastRescored); ; size *= 2 {
		best = p.order[:min(count, len(p.order))]
		if !slices.ContainsFunc(best, func(i int) bool { return !fresh[i] }) {
			return slices.Clone(best), arrays.Gather(p.scores, best), nil
		}
		var stale []int
		for _, i := range p.order {
			if !fresh[i] && (len(stale) < size || math.IsInf(p.scores[i], 1)) {
				stale, fresh[i] = append(stale, i), true
			}
		}
		if scores, err = p.score(stale); err != nil {
			return nil, nil, err
		}
		for k, i := range stale {
			p.scores[i] = scores[k]
		}
		p.order = slices.DeleteFunc(p.order, func(i int) bool { return !(p.scores[i] > math.Inf(-1)) })
		slices.SortFunc(p.order, func(i, j int) int { return cmp.Or(cmp.Compare(p.scores[j], p.scores[i]), cmp.Compare(i, j)) })
	}
}

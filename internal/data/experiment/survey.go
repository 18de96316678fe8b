package experiment

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/model"
)

// surveys reports whether the model is to be explored from one sample of rows, since its covariances are dear.
func (p *Plan) surveys() bool {
	return p.Explores() && !p.Fitted.Method().Cubic && p.Data.Rows() > surveyAbove
}

// survey picks from some distinct rows of a query. Of many it takes a sample, most of it where the variance is high,
// since only there can that fall by much.
func (p *Plan) survey(ctx context.Context, choice *Choice, at model.Rows, rows []int) error {
	most, sizes := surveyRows, slices.Repeat([]float64{1}, len(rows))
	if !p.Fitted.Method().Exact {
		most = approximateSurveyRows
	}
	if most = max(most, p.Count+p.Count/2); len(rows) > most {
		sds, err := p.inPieces(ctx, p.selected(at, rows...), improvementPiece, p.promise)
		if err != nil {
			return err
		}
		if widest := slices.Max(sds); widest > 0 {
			sizes = arrays.Map(sds, func(sd float64) float64 { return (sd/widest)*(sd/widest) + leastSize })
		}
	}
	sample, weights := sampleBySize(sizes, most)
	rows = arrays.Gather(rows, sample)
	picked, scores, err := p.Fitted.Survey(ctx, p.Aim, p.selected(at, rows...), weights, p.Count)
	choice.Picked = arrays.Gather(rows, picked)
	for _, score := range scores {
		p.record(choice, score)
	}
	return err
}

// sampleBySize returns up to so many places of positive sizes, and weights that make a sum over them stand for the mean over
// all. It cuts the sizes, from the largest down, into runs of equal sums, and takes the one at the middle of each sum.
func sampleBySize(sizes []float64, most int) (places []int, weights []float64) {
	order, n := ranked(sizes), len(sizes)
	after := make([]float64, n+1)
	for k := n - 1; k >= 0; k-- {
		after[k] = after[k+1] + sizes[order[k]]
	}
	for first, left := 0, min(most, n); left > 0; left-- {
		middle, end := first, first+1
		for end <= n-left && after[first]-(after[end]+after[end+1])/2 <= after[first]/float64(left) {
			end++
		}
		sum := after[first] - after[end]
		for after[first]-after[middle+1] < sum/2 {
			middle++
		}
		places, weights, first = append(places, order[middle]), append(weights, sum/sizes[order[middle]]/float64(n)), end
	}
	return places, weights
}

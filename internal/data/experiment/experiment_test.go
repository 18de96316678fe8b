package experiment

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/acquire"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
)

func TestShortlistKeepsTheBestAndSomeOfTheRest(t *testing.T) {
	if got := shortlist([]float64{5, 9, 1, 7, 3, 8, 2, 6}, 4); !slices.Equal(got, []int{1, 3, 4, 5}) {
		t.Errorf("got %v, want the places of 9, 8, 7 and 3", got)
	}
}

func TestASampleBySizeKeepsTheLargeAndWeighsTheRest(t *testing.T) {
	sizes := make([]float64, 1000)
	for i := range sizes {
		sizes[i] = 1 + float64(i%7)/7
	}
	sizes[3], sizes[500] = 400, 900
	for _, most := range []int{50, 1000, 2000} {
		places, weights := sampleBySize(sizes, most)
		if mean := floats.Dot(arrays.Gather(sizes, places), weights); len(places) != min(most, 1000) || places[0] != 500 || places[1] != 3 ||
			math.Abs(floats.Sum(weights)-1) > 0.01 || math.Abs(mean/floats.Sum(sizes)*1000-1) > 0.01 {
			t.Errorf("%d places, from %v, with the mean %g", len(places), places[:2], mean)
		}
	}
}

func TestTwinsShareInputsAndCovariates(t *testing.T) {
	at := model.Places{Sites: &kernel.Sites{X: [][]float64{{1, 2, 1, 1}}}, Covariates: [][]float64{{0, 0, 0, 5}}}
	if twins, distinct := twinsOf(at); !slices.Equal(twins, []int{0, 1, 0, 3}) || distinct != 3 {
		t.Errorf("got %v and %d", twins, distinct)
	}
}

func TestEveryPointIsListedOnce(t *testing.T) {
	got := (&search{cube: acquire.Cube{{Cells: 2}, {Cells: 1}, {Cells: 2}}}).everyPoint(4)
	if want := []float64{0.25, 0.5, 0.25, 0.25, 0.5, 0.75, 0.75, 0.5, 0.25, 0.75, 0.5, 0.75}; !slices.Equal(slices.Concat(got...), want) {
		t.Errorf("got %v", got)
	}
}

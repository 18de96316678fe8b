package experiment

import (
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/inference/acquire"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
)

func TestShortlistKeepsTheBestAndSomeOfTheRest(t *testing.T) {
	if got := shortlist([]float64{5, 9, 1, 7, 3, 8, 2, 6}, 4); !slices.Equal(got, []int{1, 3, 4, 5}) {
		t.Errorf("got %v, want the places of 9, 8, 7 and 3", got)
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

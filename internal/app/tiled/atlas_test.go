package tiled

import (
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// cube is an even sample of so many rows in the unit cube. With no pools, charting it needs no model.
func cube(dims, rows int) (evenSample, solver.Common) {
	const count = 3000
	rng, s := rand.New(rand.NewPCG(1, 1)), evenSample{sites: new(kernel.Sites), share: count / float64(rows)}
	s.keys = drawn(count, func(i int) float64 { return s.share * float64(i+1) / (count + 1) })
	c := solver.Common{Metric: arrays.Zeros(dims, dims)}
	for d := range dims {
		s.sites.X, c.Metric[d][d] = append(s.sites.X, drawn(count, func(int) float64 { return rng.Float64() })), 1
	}
	return s, c
}

func TestHalosAreThinnedInManyDimensions(t *testing.T) {
	const rows, tileRows = 10_000_000, 200_000
	chart := func(dims int) (*atlas, float64, error) {
		s, c := cube(dims, rows)
		return new(head).chart(t.Context(), s, c, rows, tileRows)
	}
	if a, wanted, err := chart(2); err != nil || a.Dense != wanted || a.Tiles.Cells() != rows/tileRows {
		t.Errorf("a map's halo was cut, or %v", err)
	}
	if a, wanted, err := chart(7); err != nil || a.Dense >= wanted {
		t.Errorf("seven dimensions kept their halo, or %v", err)
	}
	if _, _, err := chart(20); err == nil || notice.Of(err).Code != message.PastLimit {
		t.Errorf("twenty dimensions gave %v", err)
	}
}

func TestAStretchedMetricCallsForNewCuts(t *testing.T) {
	s, c := cube(2, 100_000)
	a, wanted, err := new(head).chart(t.Context(), s, c, 100_000, 10_000)
	if err != nil {
		t.Fatal(err)
	}
	for stretch, want := range map[float64]bool{1.3: false, 5: true} {
		c.Metric = [][]float64{{7 * stretch, 0}, {0, 7}}
		if got := must(new(head).outgrown(t.Context(), s, c, a, wanted)); got != want {
			t.Errorf("a stretch of %g gave %v", stretch, got)
		}
	}
}

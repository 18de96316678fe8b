package choose

import (
	"math"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/model"
)

func TestARicherKernelNeedsClearEvidenceOnFewWeakRows(t *testing.T) {
	for _, c := range []struct {
		rows, further int
		evidence      float64
		wins          bool
	}{{100, 1, 5, false}, {100, 1, 7, true}, {100, 0, 1, true}, {400, 1, 3, true}, {400, 1, 0.5, false}} {
		all := arrays.Sequence[int](c.rows)
		d := &data{rows: c.rows, groups: 1, outputs: [][]float64{make([]float64, c.rows)}, parts: []part{{plan: holdout.Plan{Learn: all, Near: all}}}}
		scored := func(loss, evidence float64, parameters int) *result {
			each := slices.Repeat([]float64{loss}, c.rows)
			return &result{lacksCRPS: true, parameters: parameters, evidence: evidence, learned: make([]*model.Learned, 1),
				near: [][]losses{{{nll: each, square: each, block: all}}}}
		}
		if merit := d.merit(scored(1, 0, 3), scored(0.9, c.evidence, 3+c.further)); math.IsNaN(merit) || merit > 0 != c.wins {
			t.Errorf("%+v: the merit is %g", c, merit)
		}
	}
}

package vecchia

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

func TestCohortsLeaveEachRowOutNearlyExactlyWithFewFactors(t *testing.T) {
	const n, noise = 1500, 0.01
	p := newProblem(t, "matern32(length=0.5)", uniformSites(rand.New(rand.NewPCG(6, 1)), n, 6), 1, noise)
	c := p.condition(t, Method, solver.Options{Inducing: -1}).(*conditional)
	if groups := must(must(c.newPredictor(t.Context(), nil, nil)).groupsToLeaveOut(t.Context(), arrays.Sequence[int32](n))); len(groups) > n/50 {
		t.Errorf("%d neighbourhoods", len(groups))
	}
	got := must(c.LeaveOneOut(t.Context(), p.data.Columns(), nil))
	exact := must(p.condition(t, dense.Method, solver.Options{}).LeaveOneOut(t.Context(), p.data.Columns(), nil))
	squares := 0.0
	for i, a := range exact.A {
		// Fewer rows can only leave more variance.
		if ratio := got.A[i] / a; ratio > 1+1e-9 || ratio < 0.8 {
			t.Fatalf("row %d has %.3f of the exact precision", i, ratio)
		}
		miss := got.Solved[0][i]/got.A[i] - exact.Solved[0][i]/a
		squares += miss * miss / (1/a - noise) / n
	}
	if squares > 0.15*0.15 {
		t.Errorf("the means are off by %.3f sd", math.Sqrt(squares))
	}
}

package vecchia

import (
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
	"github.com/gpfit/gpfit/internal/solver"
)

// A query for forms takes the general route, whose kernel comes from the model's own blocks.
func TestStripsAnswerAsBlocksDo(t *testing.T) {
	for text, dims := range map[string]int{
		"matern32(length~0.2, rotate=true)":                                   2,
		"matern52(length=0.3) + matern12(length=0.05, variance=0.1)":          3,
		"rq(length=0.2, on=[x1]) * matern32(length=0.1, on=[x0], variance=2)": 2,
	} {
		rng := rand.New(rand.NewPCG(1, 1))
		p := newProblem(t, text, uniformSites(rng, 700, dims), 1, 0.01)
		p.noise.Blocks = nil
		for i := range p.data.Y {
			p.noise.Blocks = append(p.noise.Blocks, 0.01+0.1*rng.Float64())
			if i == 5 {
				p.noise.Blocks[i] = 0 // which leaves its tiles to the general route
			}
		}
		at := uniformSites(rng, 61, dims)
		at.X[0][0] = 1e6
		c := p.condition(t, Method, solver.Options{Inducing: -1, Neighbors: 10}).(*conditional)
		c.layout.Rule.Near = 50
		simdtest.EachPath(t, func(t *testing.T) {
			query := solver.Query{Sites: at, Summand: solver.All}
			plain := must(c.newPredictor(t.Context(), nil, nil))
			j, groups := must(plain.newJob(t.Context(), at.Len(), true)), must(plain.groupSites(t.Context(), at))
			if all, left := len(groups), len(must(j.answerInStrips(t.Context(), groups, at))); !j.suitsStrips(query) || left == 0 || left == all {
				t.Fatalf("%s: strips leave %d of %d groups", text, left, all)
			}
			got, want := predict(t, c, at), predict(t, c, at, p.noise)
			agree(t, text+": V", got.V, want.V, 1e-12)
			for k, means := range must(plain.Predict(t.Context(), query)).Means {
				agree(t, text+": means", got.Means[k], want.Means[k], 1e-11)
				agree(t, text+": means alone", means, got.Means[k], 1e-11)
			}
		})
	}
}

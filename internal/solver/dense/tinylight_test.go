package dense

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

func TestALightConditionalAnswersAsTheGeneralOne(t *testing.T) {
	x := []float64{0, 0.7, 1.1, 2.5, 4}
	d := &solver.Data{Sites: &kernel.Sites{X: [][]float64{x}}, Q: 1, Y: []float64{0.3, -1, 0.2, 2, 0.5}, H: [][]float64{{1, 1, 1, 1, 1}, x}}
	e, _ := kernel.Parse("matern32(variance=2, length=1.5) + linear(variance=0.1, length=1)")
	m, err := kernel.Bind(e, kernel.Setting{Space: kernel.Space{Inputs: []kernel.Input{{Name: "x"}}}, Outputs: []string{"y"}, Unit: 1, Variance: []float64{1}, Sites: d.Sites})
	if err != nil {
		t.Fatal(err)
	}
	s, ridge := &exact{data: d}, &solver.Noise{Q: 1, Blocks: []float64{0.1, 0.2, 0.01, 0.3, 0.1}}
	general, err := s.Condition(t.Context(), m, ridge)
	if err != nil {
		t.Fatal(err)
	}
	answers := func(c solver.Conditional) []float64 {
		gram, logDet, _ := c.Gram(t.Context())
		all := append(mat.DenseCopyOf(gram).RawMatrix().Data, logDet)
		p, _ := c.Predictor(t.Context(), nil, nil)
		for _, sites := range []int{3, manySites} {
			for _, summand := range []int{solver.All, 1} {
				at := &kernel.Sites{X: [][]float64{floats.Span(make([]float64, sites), -1, 5)}}
				moments, err := p.Predict(t.Context(), solver.Query{Sites: at, Summand: summand, Variance: true})
				if err != nil {
					t.Fatal(err)
				}
				for _, column := range append(moments.Means, moments.V) {
					all = append(all, column...)
				}
			}
		}
		return all
	}
	if got, want := answers(s.ConditionLightly(s.ConditionLightly(nil, m, solver.Identity(1, 3)), m, ridge)), answers(general); !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	x[1] = 1e-7
	if (&exact{data: d}).ConditionLightly(nil, m, solver.Identity(1, 0)) != nil {
		t.Error("rows that are all but singular are taken lightly")
	}
}

package kernel

import (
	"slices"
	"testing"
)

func TestAStencilAgreesWithTheGeneralWays(t *testing.T) {
	sites := &Sites{X: [][]float64{{0, 1, 2.5, 4}, {3, 0.5, 1, 2}}}
	setting := Setting{Space: Space{Inputs: []Input{{Name: "u"}, {Name: "v"}}}, Outputs: []string{"y"}, Unit: 4, Variance: []float64{1}, Sites: sites}
	bound := func(text string) *Model {
		e, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		m, err := Bind(e, setting)
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	values := func(m *Model) []float64 {
		k := make([]float64, 16)
		m.Active().Block(k, 4, Cells{Sites: sites}, Cells{Sites: sites}, new(Workspace))
		return k
	}
	for _, text := range []string{"matern52", "rbf(length~2)", "matern12(variance=3)"} {
		free := bound(text)
		theta := free.Theta()
		for i := range theta {
			theta[i] += 0.37 * float64(i+1)
		}
		want, fixed := free.With(theta).String(), bound(free.String())
		numbers := NewStencil(free, free.String()).AppendNumbers(nil, free.With(theta))
		if got := Respelled(free.String(), numbers); got != want {
			t.Errorf("%s is written as %s", want, got)
		}
		s := NewStencil(fixed, fixed.String())
		if got := s.Parse(want); !slices.Equal(got, numbers) {
			t.Errorf("%s is read as %v", want, got)
		}
		if m := s.Model(numbers); m.String() != want || len(m.Params()) > 0 || !slices.Equal(values(m), values(bound(want))) {
			t.Errorf("%s is made as %v", want, m)
		}
		if !slices.Equal(values(s.Passing(numbers)), values(bound(want))) || !slices.Equal(values(fixed), values(free)) {
			t.Errorf("%s has other values in passing, or changes the stencil's own model", want)
		}
		for _, other := range []string{"", want + " + rbf", "rq" + want, "matern52(variance=-1, length=[1,1])", "rbf(variance=1, length=NaN)"} {
			if s.Parse(other) != nil {
				t.Errorf("the stencil of %s reads %q", text, other)
			}
		}
	}
	for _, text := range []string{"rq", "rbf + rbf", "rbf(on=[u])", "rbf(rotate=true)", "rbf(length~2[1:3])", "linear", "constant"} {
		if m := bound(text); NewStencil(m, m.String()) != nil {
			t.Errorf("%s has a stencil", text)
		}
	}
}

package kernel

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestShortPairsAgreeWithBlocks(t *testing.T) {
	sites := &Sites{X: [][]float64{{0, 1, 2.5}, {3, 0.5, 1}}}
	setting := Setting{Space: Space{Inputs: []Input{{Name: "u"}, {Name: "v"}}}, Outputs: []string{"y"}, Unit: 1, Variance: []float64{1}, Sites: sites}
	w, cells := []float64{0.3, -1, 2, 0.5, 0.1, -0.7, 1.5, 0.2, -0.4}, Cells{Sites: sites}
	var s ShortPairs
	s.Set(sites, sites, []int32{0, 0, 0, 1, 1, 1, 2, 2, 2}, []int32{0, 1, 2, 0, 1, 2, 0, 1, 2})
	for _, text := range []string{"matern52", "rq(rotate=true) + linear + constant", "periodic(on=[u]) * rbf + matern12(length=2)", "rbf(variance=0, length=1)"} {
		e, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		m, err := Bind(e, setting)
		if err != nil {
			t.Fatal(err)
		}
		sum, size := m.Active(), len(w)+len(m.Params())
		got, want, byB := make([]float64, size), make([]float64, size), make([]float64, len(sum))
		floats.AddConst(7, got[:len(w)])
		s.Values(got[:len(w)], sum, true)
		s.AddGradient(got[len(w):], w)
		sum.Block(want, 3, cells, cells, new(Workspace))
		sum.AddGradient(want[len(w):], byB, w, cells, cells, new(Workspace))
		if sum.AddBGradients(want[len(w):], byB); !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

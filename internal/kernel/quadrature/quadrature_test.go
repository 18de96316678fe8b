package quadrature

import (
	"math"
	"testing"
)

// meanOverItself averages k over an interval against the same interval.
func meanOverItself(s Smoothness, width float64, edges []float64, k func(r float64) float64) (mean float64) {
	g, p, around := Regularity{Decays: []Decay{{Smoothness: s, Length: 1, Reach: 1}}}, make(Placement, PlacementSize), Surroundings{Edges: edges}
	g.Place(p, 3, width, 3, width)
	around.Add(&g, p)
	for _, n := range g.Rule(nil, p, &around) {
		mean += n.Weight * k(math.Abs(n.A-n.B))
	}
	return mean
}

func TestRulesMatchClosedForms(t *testing.T) {
	for _, w := range []float64{0.1, 1.3, 7, 300} {
		got := meanOverItself(Smoothness{Roughness: 1, Width: 1.5, Growth: 0.3, Support: 50}, w, nil, func(r float64) float64 { return math.Exp(-r) })
		if want := 2 * (w + math.Expm1(-w)) / (w * w); math.Abs(got-want) > 1e-11 {
			t.Errorf("exponential over %g: got %g, want %g", w, got, want)
		}
		got = meanOverItself(Smoothness{Roughness: 1, Width: 1, Support: 1}, w, []float64{-1, 1}, func(r float64) float64 { return max(0, 1-r) })
		want := 1 - w/3
		if w > 1 {
			want = (w - 1.0/3) / (w * w)
		}
		if math.Abs(got-want) > 1e-13 {
			t.Errorf("triangle over %g: got %g, want %g", w, got, want)
		}
	}
}

// The trapezoid is the law of a sum of two uniform numbers, whose characteristic functions multiply.
func TestTrapezoidRules(t *testing.T) {
	var rules Trapezoids
	for _, top := range []float64{0, 0.4, 0.99} {
		var got float64
		for _, n := range rules.Rule(top, 10) {
			got += n.Weight * math.Cos(2*n.A)
		}
		if want := math.Sin(1+top) * math.Sin(1-top) / (1 - top*top); math.Abs(got-want) > 1e-13 {
			t.Errorf("top %g: got %g, want %g", top, got, want)
		}
	}
}

func TestMemoKeepsItsNumbersAsItGrows(t *testing.T) {
	var m Memo
	m.Reset(2, 1)
	for i := range 5000 {
		m.Add([]float64{float64(i), 1})[0] = float64(2 * i)
	}
	for i := range 5000 {
		if got := m.Find([]float64{float64(i), 1}); len(got) != 1 || got[0] != float64(2*i) || m.Find([]float64{float64(i), 2}) != nil {
			t.Fatalf("key %d gives %v", i, got)
		}
	}
}

package nearby

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestATreeWithLaterPointsSearchesAsOneOfAll(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	p := Points{Dims: 2, X: make([]float64, 2*700)}
	for i := range p.X {
		p.X[i] = float64(rng.IntN(40)) // with ties
	}
	whole, grown := NewTree(p), NewTree(p.Prefix(555)).With(p)
	var s Searcher
	for i := int32(20); i < 700; i += 7 {
		q := Query{Point: []float64{p.At(i)[0] + 0.25, p.At(i)[1]}, K: 20, Below: i, Sorted: true}
		want, r2 := s.Nearest(nil, whole, q)
		if got, _ := s.Nearest(nil, grown, q); !slices.Equal(got, want) {
			t.Fatalf("below %d: found %v, want %v", i, got, want)
		}
		for k := 15; k < 40; k++ {
			if s.Crowded(grown, q.Point, r2, k) != s.Crowded(whole, q.Point, r2, k) {
				t.Fatalf("point %d: the trees disagree on a crowd of %d", i, k)
			}
		}
	}
}

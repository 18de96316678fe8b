package nearby

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

// cloud returns random points, on a grid with ties and repeats if steps is positive.
func cloud(n, dims, steps int) Points {
	rng := rand.New(rand.NewPCG(uint64(n), uint64(dims)))
	p := Points{dims, make([]float64, n*dims)}
	for i := range p.X {
		if p.X[i] = rng.Float64(); steps > 0 {
			p.X[i] = math.Floor(p.X[i] * float64(steps))
		}
	}
	return p
}

func squared(a, b []float64) (r2 float64) {
	for d := range a {
		r2 += float64((a[d] - b[d]) * (a[d] - b[d]))
	}
	return r2
}

var clouds = []Points{cloud(1, 2, 0), cloud(33, 1, 0), cloud(700, 2, 0), cloud(700, 2, 20), cloud(500, 12, 0), cloud(100, 3, 1)}

func TestSearchesMatchSorting(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		for c, p := range clouds {
			tree, s := NewTree(p), new(Searcher)
			for below := p.Len(); below > 0; below -= 23 {
				point, k := p.At(int32(below-1)), min(below, 1+below%40)
				all := make([]item, p.Len())
				for i := range all {
					all[i] = item{squared(point, p.At(int32(i))), int32(i)}
				}
				slices.SortFunc(all[:below], compareItems)
				got, r2 := s.Nearest(nil, tree, Query{Point: point, K: k, Below: int32(below), Guess: float64(below%3) / 100})
				if r2 != all[k-1].key || len(got) != k {
					t.Fatalf("cloud %d: %d points within %v, want %d within %v", c, len(got), r2, k, all[k-1].key)
				}
				for _, want := range all[:k] {
					if r2 > 0 && !slices.Contains(got, want.id) {
						t.Fatalf("cloud %d: missed point %d", c, want.id)
					}
				}
				inside := len(slices.DeleteFunc(all, func(it item) bool { return it.key > r2 }))
				if s.Crowded(tree, point, r2, inside) || !s.Crowded(tree, point, r2, inside-1) {
					t.Fatalf("cloud %d: did not count %d points", c, inside)
				}
			}
		}
	})
}

func TestSearchesAroundABoxTakeEarlierTurns(t *testing.T) {
	simdtest.EachPath(t, func(t *testing.T) {
		const k, below = 40, 9000
		p := cloud(20001, 3, 0) // large enough to be divided by several goroutines
		tree, turn := NewTree(p), make([]int32, p.Len())
		for i := range turn {
			turn[i] = int32(i * 7 % p.Len())
		}
		box := p.Box(Box{}, slices.Collect(tree.Leaves())[200])
		var all []item
		for i := range int32(p.Len()) {
			closest := slices.Clone(p.At(i))
			for d, x := range closest {
				closest[d] = min(max(x, box.Centre[d]-box.Half[d]), box.Centre[d]+box.Half[d])
			}
			if turn[i] < below {
				all = append(all, item{squared(closest, p.At(i)), i})
			}
		}
		slices.SortFunc(all, compareItems)
		var s Searcher
		got, _ := s.Nearest(nil, tree.InTurns(turn), Query{Point: box.Centre, Half: box.Half, K: k, Below: below})
		for _, want := range all[:k] {
			if len(got) != k || !slices.Contains(got, want.id) {
				t.Fatalf("missed point %d", want.id)
			}
		}
		if !s.CrowdedBox(tree, box, 1e-20, leafSize-1) || s.CrowdedBox(tree, box, 1e-20, leafSize) {
			t.Error("the box of a leaf does not hold just its points")
		}
	})
}

func TestMaxMinThatStopsEarlyBeginsAlike(t *testing.T) {
	const enough = 100
	tree := NewTree(cloud(700, 2, 0))
	whole, _ := MaxMin(t.Context(), tree, tree.Len(), 1)
	begun, _ := MaxMin(t.Context(), tree, enough, 1)
	if !slices.Equal(begun[:enough], whole[:enough]) || slices.Equal(begun, whole) || !slices.Equal(slices.Sorted(slices.Values(begun)), slices.Sorted(slices.Values(whole))) {
		t.Error("the orders must begin alike, end otherwise, and have the same points")
	}
}

func TestMaxMinIsTheSameOnEachPath(t *testing.T) {
	for c, p := range clouds {
		want, _ := MaxMin(t.Context(), NewTree(p), p.Len(), 1)
		simdtest.EachPath(t, func(t *testing.T) {
			if got, _ := MaxMin(t.Context(), NewTree(p), p.Len(), 1); !slices.Equal(got, want) {
				t.Errorf("cloud %d has another order", c)
			}
		})
	}
}

func TestMaxMinPicksFarPoints(t *testing.T) {
	for c, p := range clouds {
		order, err := MaxMin(t.Context(), NewTree(p), p.Len(), 1)
		if err != nil || len(order) != p.Len() || len(slices.Compact(slices.Sorted(slices.Values(order)))) != p.Len() {
			t.Fatalf("cloud %d: no permutation (%v)", c, err)
		}
		gaps := slices.Repeat([]float64{math.Inf(1)}, p.Len())
		for rank, i := range order {
			if widest := slices.Max(gaps); gaps[i] < levelRatio*widest {
				t.Fatalf("cloud %d, rank %d: gap %v while %v remains", c, rank, gaps[i], widest)
			}
			for j := range gaps {
				gaps[j] = min(gaps[j], squared(p.At(i), p.At(int32(j))))
			}
		}
	}
}

func TestImpatientSearchStaysClose(t *testing.T) {
	const n, k = 40000, 30
	p := cloud(n, 30, 0)
	tree, s := NewTree(p), new(Searcher)
	for i := range int32(10) {
		all := make([]float64, n)
		for j := range all {
			all[j] = squared(p.At(i), p.At(int32(j)))
		}
		slices.Sort(all)
		if _, r2 := s.Nearest(nil, tree, Query{Point: p.At(i), K: k, Below: n}); r2 > 1.2*all[k-1] {
			t.Errorf("squared distance %v, where the exact one is %v", r2, all[k-1])
		}
	}
}

func BenchmarkOrderAndSearch(b *testing.B) {
	for _, size := range [][2]int{{1e5, 2}, {1e6, 2}, {4e4, 8}, {4e4, 30}} {
		p := cloud(size[0], size[1], 0)
		tree, name := NewTree(p), fmt.Sprintf("n=%d,d=%d", size[0], size[1])
		b.Run("tree/"+name, func(b *testing.B) {
			for b.Loop() {
				NewTree(p)
			}
		})
		b.Run("order/"+name, func(b *testing.B) {
			for b.Loop() {
				if _, err := MaxMin(b.Context(), tree, tree.Len(), 0); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run("search/"+name, func(b *testing.B) {
			var s Searcher
			var found []int32
			for i, r2 := 0, 0.0; b.Loop(); i++ {
				found, r2 = s.Nearest(found[:0], tree, Query{Point: p.At(tree.Walk()[i%p.Len()]), K: 31, Below: int32(p.Len()), Guess: 1.4 * r2})
			}
		})
	}
}

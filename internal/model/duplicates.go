package model

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Duplicates marks the model's rows, and the given ones, that measure the same as one of the others.
// Both are nil if none can. Rows at one site still differ if their tags do.
func (f *Fitted) Duplicates(more Places, oldTag, newTag func(row int) string) (inOld, inNew []bool, err error) {
	old := f.data.Sites
	sites, err := f.spec.Space.Embed(more.Sites)
	if err != nil || sites.Len() == 0 || slices.Min(sites.X[0]) > f.extent[0][1] {
		return nil, nil, err
	}
	inOld, inNew = make([]bool, old.Len()), make([]bool, sites.Len())
	byKey, firsts := map[[2]string][]int{}, map[float64]bool{}
	for i := range sites.Len() {
		atom, _ := sites.Atoms(i)
		key := [2]string{siteKey(sites, i), newTag(i)}
		byKey[key], firsts[sites.X[0][atom]] = append(byKey[key], i), true
	}
	for i := range old.Len() {
		if atom, _ := old.Atoms(i); firsts[old.X[0][atom]] {
			for _, j := range byKey[[2]string{siteKey(old, i), oldTag(i)}] {
				inOld[i], inNew[j] = true, true
			}
		}
	}
	return inOld, inNew, nil
}

// conflictingRows finds two rows at one site whose outputs differ by far more than their noise.
func (f *Fitted) conflictingRows() (a, b int, found bool) {
	first, q := map[string]int{}, f.data.Q
	for i := range f.data.Rows() {
		key := siteKey(f.data.Sites, i)
		j, seen := first[key]
		if !seen {
			first[key] = i
			continue
		}
		for o := range q {
			gap := f.data.Y[i*q+o] - f.data.Y[j*q+o]
			if variance := f.post.Noise.Row(i)[o*q+o] + f.post.Noise.Row(j)[o*q+o]; gap*gap > conflictSquare*variance {
				return j, i, true
			}
		}
	}
	return 0, 0, false
}

// siteKey is equal for sites that are the same functional, however they are stored.
func siteKey(s *kernel.Sites, i int) string {
	var key []byte
	add := func(v float64) { key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) } // −0 + 0 is 0
	for a, end := s.Atoms(i); a < end; a++ {
		for d := range s.X {
			add(s.X[d][a])
			add(s.Upper(d)[a])
		}
		along, weight := -1.0, 1.0
		if s.Along != nil {
			along = float64(s.Along[a])
		}
		if s.Weight != nil {
			weight = s.Weight[a]
		}
		add(along)
		add(weight)
	}
	return string(key)
}

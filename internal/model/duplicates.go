package model

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Duplicates lists the model's rows, in order, and marks the given ones, that measure the same as one of the others.
// Both are nil if none can. Rows at one site still differ if their tags do.
func (f *Fitted) Duplicates(more Places, oldTag, newTag func(row int) string) (old []int, inNew []bool, err error) {
	sites, err := f.spec.Space.Embed(more.Sites)
	if err != nil || sites.Len() == 0 {
		return nil, nil, err
	}
	for d, x := range sites.X {
		if slices.Min(x) > f.extent[d][1] {
			return nil, nil, nil
		}
	}
	inNew = make([]bool, sites.Len())
	byKey := map[[2]string][]int{}
	for i := range sites.Len() {
		key := [2]string{siteKey(sites, i), newTag(i)}
		byKey[key] = append(byKey[key], i)
	}
	for _, i := range f.history.sharing(f.data.Sites, sites) {
		same := byKey[[2]string{siteKey(f.data.Sites, i), oldTag(i)}]
		for _, j := range same {
			inNew[j] = true
		}
		if same != nil {
			old = append(old, i)
		}
	}
	slices.Sort(old)
	return old, inNew, nil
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

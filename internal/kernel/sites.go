package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Sites are linear functionals L_i of f, held in columns. Each is a weighted sum of atoms, and an
// atom is a value, a first derivative, or a mean over a box. Sites are never changed once built.
type Sites struct {
	// X[d][a] is coordinate d of atom a, or the lower end of its box.
	X [][]float64
	// To[d][a] is the upper end of the box. To, or To[d], is nil where no atom has a width.
	To [][]float64
	// Along[a] is the coordinate along which atom a is a derivative, or -1. It is nil if none is.
	Along []int32
	// Site i is Σ Weight[a]·atom a, for First[i] ≤ a < First[i+1]. Both are nil where site i is atom i.
	First  []int32
	Weight []float64
}

// Len is the number of sites.
func (s *Sites) Len() int {
	if s.First != nil {
		return len(s.First) - 1
	}
	return len(s.X[0])
}

// Plain reports whether every site is the value at a point.
func (s *Sites) Plain() bool { return s.To == nil && s.Along == nil && s.First == nil }

// Atoms returns the range of atoms that make up site i.
func (s *Sites) Atoms(i int) (lo, hi int) {
	if s.First == nil {
		return i, i + 1
	}
	return int(s.First[i]), int(s.First[i+1])
}

// Slice returns sites lo to hi, sharing their columns.
func (s *Sites) Slice(lo, hi int) *Sites {
	var first []int32
	if s.First != nil {
		first = slices.Clone(s.First[lo : hi+1])
		lo, hi = int(first[0]), int(first[len(first)-1])
		for i := range first {
			first[i] -= int32(lo)
		}
	}
	out := s.mapColumns(func(column []float64) []float64 { return column[lo:hi:hi] })
	out.First = first
	if s.Along != nil {
		out.Along = s.Along[lo:hi:hi]
	}
	return out
}

// Select returns a copy of the given sites, in that order.
func (s *Sites) Select(sites []int32) *Sites {
	atoms, first := sites, []int32(nil)
	if s.First != nil {
		atoms, first = nil, []int32{0}
		for _, i := range sites {
			for a := s.First[i]; a < s.First[i+1]; a++ {
				atoms = append(atoms, a)
			}
			first = append(first, int32(len(atoms)))
		}
	}
	return s.gather(atoms, first)
}

// gather returns a copy of some atoms, which make up sites as first says.
func (s *Sites) gather(atoms, first []int32) *Sites {
	out := s.mapColumns(func(column []float64) []float64 { return arrays.Gather(column, atoms) })
	out.First, out.Along = first, arrays.GatherRows(s.Along, atoms, 1)
	return out
}

// Concat returns a copy of s followed by t.
func (s *Sites) Concat(t *Sites) *Sites {
	out := &Sites{X: make([][]float64, len(s.X))}
	for d := range s.X {
		out.X[d] = slices.Concat(s.X[d], t.X[d])
		if s.hasWidth(d) || t.hasWidth(d) {
			if out.To == nil {
				out.To = make([][]float64, len(s.X))
			}
			out.To[d] = slices.Concat(s.Upper(d), t.Upper(d))
		}
	}
	if s.Along != nil || t.Along != nil {
		out.Along = slices.Concat(orFilled(s.Along, len(s.X[0]), -1), orFilled(t.Along, len(t.X[0]), -1))
	}
	if s.First != nil || t.First != nil {
		out.Weight = slices.Concat(orFilled(s.Weight, len(s.X[0]), 1), orFilled(t.Weight, len(t.X[0]), 1))
		out.First = []int32{0}
		for _, part := range []*Sites{s, t} {
			before := out.First[len(out.First)-1]
			for i := range part.Len() {
				_, hi := part.Atoms(i)
				out.First = append(out.First, before+int32(hi))
			}
		}
	}
	return out
}

// Upper returns the upper end of every atom along coordinate d.
func (s *Sites) Upper(d int) []float64 {
	if s.hasWidth(d) {
		return s.To[d]
	}
	return s.X[d]
}

func (s *Sites) hasWidth(d int) bool { return s.To != nil && s.To[d] != nil }

// mapColumns applies f to every real-valued column that is present.
func (s *Sites) mapColumns(f func([]float64) []float64) *Sites {
	each := func(columns [][]float64) [][]float64 {
		out := slices.Clone(columns)
		for d, column := range columns {
			if column != nil {
				out[d] = f(column)
			}
		}
		return out
	}
	out := &Sites{X: each(s.X), To: each(s.To)}
	if s.Weight != nil {
		out.Weight = f(s.Weight)
	}
	return out
}

func orFilled[T any](column []T, n int, value T) []T {
	if column != nil {
		return column
	}
	return slices.Repeat([]T{value}, n)
}

// AtomWeight is the weight of an atom in its site.
func (s *Sites) AtomWeight(atom int) float64 {
	if s.Weight == nil {
		return 1
	}
	return s.Weight[atom]
}

// along is the coordinate along which an atom is a derivative, or -1.
func (s *Sites) along(atom int) int {
	if s.Along == nil {
		return -1
	}
	return int(s.Along[atom])
}

// width is the extent of an atom along coordinate d.
func (s *Sites) width(d, atom int) float64 { return s.Upper(d)[atom] - s.X[d][atom] }

// widest is the largest width along coordinate d.
func (s *Sites) widest(d int) (most float64) {
	for a := 0; s.hasWidth(d) && a < len(s.X[d]); a++ {
		most = max(most, s.width(d, a))
	}
	return most
}

// isPoint reports whether an atom is the value at a point.
func (s *Sites) isPoint(atom int) bool {
	for d, to := range s.To {
		if to != nil && to[atom] != s.X[d][atom] {
			return false
		}
	}
	return s.along(atom) < 0
}

// repeatAtoms returns a copy of s, with weights, that has each atom as many times as copies says.
// from gives the original of each new atom.
func (s *Sites) repeatAtoms(copies func(atom int) int) (out *Sites, from []int32) {
	first := []int32{0}
	for i := range s.Len() {
		lo, hi := s.Atoms(i)
		for a := lo; a < hi; a++ {
			for range copies(a) {
				from = append(from, int32(a))
			}
		}
		first = append(first, int32(len(from)))
	}
	out = s.gather(from, first)
	out.Weight = orFilled(out.Weight, len(from), 1)
	return out, from
}

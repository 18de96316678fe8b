package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/message"
)

// Atom is one term of a site, as a user gives it.
type Atom = struct {
	Weight     float64
	X, To      []float64
	Derivative bool
	Along      int
}

// SitesOf checks sites that are given as sums of atoms, and returns them in columns. It leaves out
// the columns that say nothing, so values at points give plain sites.
func SitesOf[Site ~[]A, A ~Atom](sites []Site, inputs int) (*Sites, error) {
	s := &Sites{X: make([][]float64, inputs), To: make([][]float64, inputs), First: []int32{0}}
	for i, site := range sites {
		if len(site) == 0 {
			return nil, message.Errorf(message.BadData, "operator %d has no terms", i)
		}
		for _, atom := range site {
			if err := checkAtom(Atom(atom), inputs); err != nil {
				return nil, message.Errorf(message.BadData, "operator %d: %w", i, err)
			}
			s.appendAtom(Atom(atom))
		}
		s.First = append(s.First, int32(len(s.Weight)))
	}
	s.dropUnused()
	return s, nil
}

func checkAtom(a Atom, inputs int) error {
	notFinite := func(v float64) bool { return !arith.Finite(v) }
	switch {
	case len(a.X) != inputs:
		return fmt.Errorf("it has %d coordinates for %d inputs", len(a.X), inputs)
	case a.To != nil && len(a.To) != inputs:
		return fmt.Errorf("its upper corner has %d coordinates for %d inputs", len(a.To), inputs)
	case notFinite(a.Weight) || slices.ContainsFunc(a.X, notFinite) || slices.ContainsFunc(a.To, notFinite):
		return errors.New("its weights and coordinates must be finite")
	case a.Derivative && (a.Along < 0 || a.Along >= inputs):
		return fmt.Errorf("it is a derivative along input %d, and the inputs are 0 to %d", a.Along, inputs-1)
	}
	for d, to := range a.To {
		if to < a.X[d] {
			return fmt.Errorf("along input %d its interval ends at %g, before its start at %g", d, to, a.X[d])
		}
	}
	return nil
}

func (s *Sites) appendAtom(a Atom) {
	if a.To == nil {
		a.To = a.X
	}
	if !a.Derivative {
		a.Along = -1
	}
	for d := range s.X {
		s.X[d], s.To[d] = append(s.X[d], a.X[d]), append(s.To[d], a.To[d])
	}
	s.Along, s.Weight = append(s.Along, int32(a.Along)), append(s.Weight, a.Weight)
}

// dropUnused sets to nil the columns that say nothing.
func (s *Sites) dropUnused() {
	for d := range s.To {
		if slices.Equal(s.X[d], s.To[d]) {
			s.To[d] = nil
		}
	}
	if !slices.ContainsFunc(s.To, func(to []float64) bool { return to != nil }) {
		s.To = nil
	}
	if !slices.ContainsFunc(s.Along, func(d int32) bool { return d >= 0 }) {
		s.Along = nil
	}
	if len(s.X[0]) == s.Len() && !slices.ContainsFunc(s.Weight, func(w float64) bool { return w != 1 }) {
		s.First, s.Weight = nil, nil
	}
}

package model

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/radix"
	"github.com/gpfit/gpfit/internal/kernel"
)

// history is what a model hands down to its extensions. Its zero value is that of a model that was conditioned whole.
type history struct {
	// appended counts the rows that came since then.
	appended int
	// index covers the first rows, or is nil. scanned counts the rows that were searched without it since it was made.
	index   atomic.Pointer[siteIndex]
	scanned atomic.Int64
}

// follow makes h the history of an extension by so many rows.
func (h *history) follow(earlier *history, rows int) {
	h.appended = earlier.appended + rows
	h.index.Store(earlier.index.Load())
	h.scanned.Store(earlier.scanned.Load())
}

// A siteIndex has rows in the order of their fingerprints.
type siteIndex struct {
	prints []float64
	rows   []int32
}

// scansPerSort is about how many scans of the rows take as long as sorting them. An index is made once the scans
// have cost that much, so a single update never pays for one, and a stream pays at most double.
const scansPerSort = 12

// sharing lists the rows of sites whose fingerprint is that of one of some others.
func (h *history) sharing(sites, others *kernel.Sites) (rows []int) {
	prints := fingerprints(others)
	slices.Sort(prints)
	prints = slices.Compact(prints)
	n, index := sites.Len(), h.index.Load()
	if h.scanned.Load() > scansPerSort*int64(n) {
		index = new(siteIndex)
		index.prints, index.rows = radix.Sort(fingerprints(sites), 0)
		h.index.Store(index)
		h.scanned.Store(0)
	}
	first := 0
	if index != nil {
		first = len(index.rows)
		for _, p := range prints {
			for at, _ := slices.BinarySearch(index.prints, p); at < first && index.prints[at] == p; at++ {
				rows = append(rows, int(index.rows[at]))
			}
		}
	}
	h.scanned.Add(int64(n - first))
	lo, hi := arrays.Range(others.X[0])
	for i, x := first, sites.X[0]; i < n; i++ {
		// Two comparisons would make a branch that scattered rows take at random.
		if atom, _ := sites.Atoms(i); (x[atom]-lo)*(hi-x[atom]) < 0 {
			continue
		}
		if _, found := slices.BinarySearch(prints, fingerprint(sites, i)); found {
			rows = append(rows, i)
		}
	}
	return rows
}

func fingerprints(s *kernel.Sites) []float64 {
	prints := make([]float64, s.Len())
	for i := range prints {
		prints[i] = fingerprint(s, i)
	}
	return prints
}

// fingerprint is a hash of where a site's first atom starts, as a whole number that a float holds.
func fingerprint(s *kernel.Sites, i int) float64 {
	atom, _ := s.Atoms(i)
	var hash uint64
	for _, x := range s.X {
		bits := hash ^ math.Float64bits(x[atom]+0) // −0 + 0 is 0
		hash = (bits ^ bits>>32) * 0x9e3779b97f4a7c15
	}
	return float64(int64(hash >> 11))
}

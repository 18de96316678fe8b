package model

import (
	"math"
	"slices"
	"sync/atomic"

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

// sharing lists the rows of sites whose fingerprint is one of some, which are sorted and distinct.
func (h *history) sharing(sites *kernel.Sites, prints []float64) (rows []int) {
	n, index := sites.Len(), h.index.Load()
	if h.scanned.Load() > scansPerSort*int64(n) {
		all := make([]float64, n)
		for i := range all {
			all[i] = fingerprint(sites, i)
		}
		index = new(siteIndex)
		index.prints, index.rows = radix.Sort(all, 0)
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
	for i, lo, hi := first, prints[0], prints[len(prints)-1]; i < n; i++ {
		if p := fingerprint(sites, i); lo <= p && p <= hi {
			if _, found := slices.BinarySearch(prints, p); found {
				rows = append(rows, i)
			}
		}
	}
	return rows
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

package nearby

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
)

// item is a point with a coordinate or a squared distance.
type item struct {
	key float64
	id  int32
}

func compareItems(a, b item) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.id, b.id)) }

func (a item) before(b item) bool { return a.key < b.key || a.key == b.key && a.id < b.id }

// selectNth puts item n where sorting would, with the smaller ones before it.
func selectNth(items []item, n int) {
	for tries := 4 * bits.Len(uint(len(items))); len(items) > 1; tries-- {
		if tries == 0 {
			slices.SortFunc(items, compareItems)
			return
		}
		switch at := partition(items); {
		case n < at:
			items = items[:at]
		case n > at:
			items, n = items[at+1:], n-at-1
		default:
			return
		}
	}
}

// partition splits the items about a median of three and returns its place. Its loop has no
// branch, as one would be mispredicted half of the time.
func partition(items []item) int {
	last := len(items) - 1
	a, b, c := last/4, last/2, last-last/4
	if items[b].before(items[a]) {
		a, b = b, a
	}
	if items[c].before(items[b]) {
		if b = c; items[c].before(items[a]) {
			b = a
		}
	}
	pivot := items[b]
	items[b] = items[last]
	at := 0
	for i, it := range items[:last] {
		items[i] = items[at]
		items[at] = it
		at += arith.Bit(it.key < pivot.key) | arith.Bit(it.key == pivot.key)&arith.Bit(it.id < pivot.id)
	}
	items[last] = items[at]
	items[at] = pivot
	return at
}

// Package radix sorts many numbers quickly, and says where each came from.
package radix

import (
	"context"
	"math"
	"math/bits"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
)

// Sort returns finite values in order, and their rows, which count from first. Equal values keep their order.
//
// It is a radix sort from the leading digit. The first pass deals the values out to buckets that fit in cache,
// and each of those is then sorted on its own.
func Sort(values []float64, first int32) (sorted []float64, rows []int32) {
	sorted, rows = memory.Floats(len(values)), memory.Zeros[int32](len(values))
	ctx, size := context.Background(), max(taskRows, arith.CeilDiv(len(values), mostTasks))
	d := newDigit(values, arith.CeilDiv(len(values), cachedBucket), 0)
	next := make([][]int32, arith.CeilDiv(len(values), size)) // where each task puts its next value of each bucket
	_ = parallel.Chunks(ctx, len(values), size, func(_, lo, hi int) error {
		next[lo/size] = d.count(make([]int32, d.buckets), values[lo:hi])
		return nil
	})
	starts := make([]int32, d.buckets+1)
	for b := range d.buckets {
		starts[b+1] = starts[b]
		for _, own := range next {
			own[b], starts[b+1] = starts[b+1], starts[b+1]+own[b]
		}
	}
	_ = parallel.Chunks(ctx, len(values), size, func(_, lo, hi int) error {
		own := next[lo/size]
		for i, t := range values[lo:hi] {
			at := &own[d.of(t)]
			sorted[*at], rows[*at] = t, first+int32(lo+i)
			*at++
		}
		return nil
	})
	sorters := make([]sorter, parallel.Workers(d.buckets))
	_ = parallel.For(ctx, d.buckets, func(worker, b int) error {
		sorters[worker].sort(sorted[starts[b]:starts[b+1]], rows[starts[b]:starts[b+1]], 1)
		return nil
	})
	return sorted, rows
}

// A digit cuts a range of values into buckets. They are equally wide, which suits most data. Values that stay
// crowded are cut by their bits, which bounds the passes.
type digit struct {
	buckets      int
	least, scale float64
	shift        int // used where scale is zero
}

// newDigit has one bucket only if one was asked for, or if all the values are equal.
func newDigit(values []float64, buckets, depth int) digit {
	least, most := arrays.Range(values)
	if buckets = min(buckets, mostBuckets); buckets <= 1 || !(least < most) {
		return digit{buckets: 1, shift: 64}
	}
	if scale := (float64(buckets) - 0.5) / (most - least); depth < evenPasses && scale > 0 && arith.Finite(scale) {
		return digit{buckets: buckets, least: least, scale: scale}
	}
	width := rank(most) - rank(least)
	shift := max(bits.Len64(width)-bits.Len(uint(buckets)), 0)
	return digit{buckets: int(width>>shift) + 1, least: least, shift: shift}
}

// rank orders floats as integers. Both zeros have the same.
func rank(t float64) uint64 {
	if t < 0 {
		return ^math.Float64bits(t)
	}
	return math.Float64bits(t) | 1<<63
}

func (d *digit) of(t float64) int {
	if d.scale > 0 {
		return int((t - d.least) * d.scale)
	}
	return int((rank(t) - rank(d.least)) >> d.shift)
}

func (d *digit) count(counts []int32, values []float64) []int32 {
	for _, t := range values {
		counts[d.of(t)]++
	}
	return counts
}

// A sorter is one goroutine's scratch.
type sorter struct {
	values []float64
	rows   []int32
	ends   [][]int32 // by depth
}

// sort deals values out to about a bucket each, sorts the few crowded buckets, and leaves the rest to insertion.
func (s *sorter) sort(values []float64, rows []int32, depth int) {
	if len(values) > insertionRows {
		d := newDigit(values, len(values), depth)
		if d.buckets == 1 {
			return
		}
		start := int32(0)
		for _, end := range s.deal(d, values, rows, depth) {
			if end-start > insertionRows {
				s.sort(values[start:end], rows[start:end], depth+1)
			}
			start = end
		}
	}
	for i := 1; i < len(values); i++ {
		t, row, j := values[i], rows[i], i
		for ; j > 0 && values[j-1] > t; j-- {
			values[j], rows[j] = values[j-1], rows[j-1]
		}
		values[j], rows[j] = t, row
	}
}

// deal orders values by their digit, and returns the end of each bucket.
func (s *sorter) deal(d digit, values []float64, rows []int32, depth int) []int32 {
	for len(s.ends) <= depth {
		s.ends = append(s.ends, nil)
	}
	next, total := d.count(arrays.Zeroed(s.ends[depth], d.buckets), values), int32(0)
	for b, count := range next {
		next[b], total = total, total+count
	}
	s.values, s.rows, s.ends[depth] = append(s.values[:0], values...), append(s.rows[:0], rows...), next
	for i, t := range s.values {
		at := &next[d.of(t)]
		values[*at], rows[*at] = t, s.rows[i]
		*at++
	}
	return next
}

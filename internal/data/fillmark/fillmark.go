// Package fillmark finds the numbers that files use in place of a missing value, such as −9999.
//
// It only suspects. Zeros, ties and rounded values lie among their neighbours, and a mark does not.
package fillmark

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/table"
)

const (
	sampleSize = 1024 // values that show the bulk of a column; only those beyond it are counted one by one
	maxMarks   = 3    // on each side, as a file may have −999 for one cause and −9999 for another

	// How far beyond the other values a mark lies, in their range, and in their own widest step near that end.
	usualGap  = 0.25 // for one of a usual shape: 99 among 0 to 70
	usualStep = 4    // so that the levels 0, 33, 66, 99 have none
	otherGap  = 10   // for any other: two equal values so far out hardly come from a heavy tail

	fewestOthers = 10 // distinct values, below which they may be the levels of a design
	fewestCopies = 5  // of a mark among the other values, or with no others
)

// Mark is a suspected value.
type Mark struct {
	Value float64
	Count int
	Row   int // the first
}

// Find returns the suspects in a column of numbers.
func Find(c table.Column) []Mark {
	switch {
	case c.Labels != nil || c.Tick > 0:
		return nil
	case c.Ints != nil:
		return find(c.Ints, func(v int64) bool { return v == table.Null })
	}
	return find(c.Floats, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func find[T int64 | float64](values []T, missing func(T) bool) (marks []Mark) {
	counts := sample(values, missing)
	sampled := maps.Clone(counts)
	if len(values) > sampleSize {
		countTails(values, missing, counts)
	}
	distinct := slices.Sorted(maps.Keys(counts))
	suspects := append(outlying(distinct, counts), spikes(distinct, sampled)...)
	slices.Sort(suspects)
	for _, v := range slices.Compact(suspects) {
		m := Mark{Value: v, Row: slices.IndexFunc(values, func(u T) bool { return float64(u) == v })}
		for _, u := range values[m.Row:] {
			if float64(u) == v {
				m.Count++
			}
		}
		if m.Count > 1 { // a sample may take one row twice
			marks = append(marks, m)
		}
	}
	return marks
}

// sample counts all of a few values, or of many those at steps of the golden ratio, which follow no period.
func sample[T int64 | float64](values []T, missing func(T) bool) map[float64]int {
	counts := map[float64]int{}
	for k := range min(len(values), sampleSize) {
		if len(values) > sampleSize {
			k = int(math.Mod(float64(k)*math.Phi, 1) * float64(len(values)))
		}
		if !missing(values[k]) {
			counts[float64(values[k])]++
		}
	}
	return counts
}

// countTails adds the most extreme values of each end, with their exact counts, in one pass that
// costs two comparisons for nearly every value.
func countTails[T int64 | float64](values []T, missing func(T) bool, counts map[float64]int) {
	distinct := slices.Sorted(maps.Keys(counts))
	var low, high T
	if len(distinct) > 0 {
		inset := min(maxMarks, (len(distinct)-1)/2)
		low, high = T(distinct[inset]), T(distinct[len(distinct)-1-inset])
	}
	var below, above tail[T] // the latter negated
	for rest := values; ; rest = rest[1:] {
		if rest = skipWithin(rest, low, high); len(rest) == 0 {
			break
		}
		switch v := rest[0]; {
		case missing(v):
		case v < low:
			low = below.add(v, low)
		default:
			high = -above.add(-v, -high)
		}
	}
	for i, v := range below.values {
		counts[float64(v)] = below.counts[i]
	}
	for i, v := range above.values {
		counts[float64(-v)] = above.counts[i]
	}
}

// skipWithin is a loop of its own so that its bounds stay in registers.
//
//go:noinline
func skipWithin[T int64 | float64](values []T, low, high T) []T {
	for i, v := range values {
		if v < low || v > high {
			return values[i:]
		}
	}
	return nil
}

// tail is the least few distinct values, in order.
type tail[T int64 | float64] struct {
	values []T
	counts []int
}

// add takes a value below the bound, and returns the bound for the next.
func (t *tail[T]) add(v, bound T) T {
	i, found := slices.BinarySearch(t.values, v)
	if !found {
		t.values, t.counts = slices.Insert(t.values, i, v), slices.Insert(t.counts, i, 0)
	}
	t.counts[i]++
	if keep := maxMarks + fewestOthers; len(t.values) > keep {
		bound, t.values, t.counts = t.values[keep], t.values[:keep], t.counts[:keep]
	}
	return bound
}

// outlying returns the repeated values at either end that stand apart from the rest.
func outlying(distinct []float64, counts map[float64]int) (suspects []float64) {
	if len(distinct) == 1 && usual(distinct[0]) && counts[distinct[0]] >= fewestCopies {
		return distinct
	}
	// The most values are tried first, since each mark widens the range that the others are held against.
	for total := min(2*maxMarks, len(distinct)-1); total > 0; total-- {
		for below := max(0, total-maxMarks); below <= min(total, maxMarks); below++ {
			end := len(distinct) - (total - below)
			suspects = slices.Concat(distinct[:below], distinct[end:])
			repeated := slices.DeleteFunc(slices.Clone(suspects), func(v float64) bool { return counts[v] < 2 })
			if len(repeated) > 0 && !slices.ContainsFunc(suspects, func(v float64) bool { return !apart(v, distinct[below:end]) }) {
				return repeated
			}
		}
	}
	return nil
}

// apart reports whether v is too far from the sorted values of the rest to be one of them.
func apart(v float64, rest []float64) bool {
	first, last := rest[0], rest[len(rest)-1]
	gap, near := v-last, rest[max(0, len(rest)-fewestOthers):]
	if v < first {
		gap, near = first-v, rest[:min(len(rest), fewestOthers)]
	}
	step := 0.0
	for i := range near[1:] {
		step = max(step, near[i+1]-near[i])
	}
	switch spread := last - first; {
	case v == 0:
		return false
	case !usual(v):
		return len(rest) >= fewestOthers && gap > otherGap*spread && step < spread/2
	case len(rest) == 1:
		return gap > usualStep*math.Abs(first)
	case v < 0 && first >= 0 && len(rest) >= fewestOthers:
		return true
	default:
		return gap > usualGap*spread && gap > usualStep*step
	}
}

// spikes returns the values of a usual shape that lie among the others, but are far commoner than any.
// Those at an end are left to outlying: they may be where an instrument saturates.
func spikes(distinct []float64, counts map[float64]int) (suspects []float64) {
	commonest := 1
	for v, n := range counts {
		if v != 0 && !usual(v) {
			commonest = max(commonest, n)
		}
	}
	for i, v := range distinct {
		if i > 0 && i < len(distinct)-1 && len(counts) >= fewestOthers && counts[v] >= fewestCopies*commonest && math.Abs(v) >= 99 && usual(v) {
			suspects = append(suspects, v)
		}
	}
	return suspects
}

// Nines, long runs of one digit, the well logs' 999.25, and the ends of 16-bit and 32-bit integers.
var usualDigits = regexp.MustCompile(`^(99+|999+8|7777+|888+|99925|3276[78]|65535|2147484|4294967)$`)

// usual reports whether v has a shape that files often use for a mark.
func usual(v float64) bool {
	size := math.Abs(v)
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(size, 'e', 6, 64), "e") // which undoes rounding to 32 bits
	digits := strings.TrimRight(strings.Replace(mantissa, ".", "", 1), "0")
	if size >= 1e20 || v == -9 || size > 1e6 && strings.Trim(strconv.FormatFloat(size, 'f', -1, 64), "9.") == "" {
		return true
	}
	// 0.99 may be a share and 990 a round number, but −0.99 is neither.
	return usualDigits.MatchString(digits) && (v < 0 || size > 9) && (len(digits) > 2 || size < 100)
}

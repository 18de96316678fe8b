package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// series does a block of means along one coordinate, where the intervals have a few widths, as
// months do. Intervals that lie apart meet no kink, so all pairs of the same two widths can share
// a few rules. Each pair goes to the bucket of the rule that its gap needs, and a bucket is
// evaluated one node at a time, in vectors.
type series struct {
	*job
	wide           *direction
	stride         int
	widthA, widthB float64
	// Level n holds the gaps from 2^n times nearest. orders has its bucket, or 0 if not yet known.
	nearest float64
	orders  [64]int8
}

// A bucket's number is the order of its Gauss rule, or one of these.
const (
	nearOrder      = 0 // the pair needs a rule of its own
	vanishedOrder  = 1 // k is zero
	compositeOrder = quadrature.HighestTrapezoidOrder + 1
)

// seriesBlock does the block and reports true, if it is such a series.
func (j *job) seriesBlock(stride int) bool {
	s := series{job: j, wide: j.onlyWide(), stride: stride}
	if s.wide == nil {
		return false
	}
	d := s.wide.coord
	columns := groupByWidth(j.b, d, mostWidths)
	if columns == nil {
		return false
	}
	for _, rows := range groupByWidth(j.a, d, j.a.Len()) {
		for _, cols := range columns {
			s.cross(rows, cols)
		}
	}
	return true
}

// onlyWide returns the one coordinate along which sites have widths, if they are plain in
// every other way and k is stationary, with no edge.
func (j *job) onlyWide() (wide *direction) {
	if !j.simple() || j.a.Along != nil || j.b.Along != nil || len(j.compact) > 0 {
		return nil
	}
	for c, g := range j.dirs {
		hasWidth := j.a.hasWidth(g.coord) || j.b.hasWidth(g.coord)
		if g.Nonstationary || hasWidth && wide != nil {
			return nil
		}
		if hasWidth {
			wide = &j.dirs[c]
		}
	}
	return wide
}

// groupByWidth lists the atoms of each width, or returns nil if there are too many widths.
func groupByWidth(s *Sites, d, most int) (groups [][]int) {
	var widths []float64
	for a := range s.X[d] {
		n := slices.Index(widths, s.width(d, a))
		if n < 0 {
			if n = len(widths); n == most {
				return nil
			}
			widths, groups = append(widths, s.width(d, a)), append(groups, make([]int, 0, min(len(s.X[d]), 64)))
		}
		groups[n] = append(groups[n], a)
	}
	return groups
}

// cross does the rows of one width against the columns of one width.
func (s *series) cross(rows, cols []int) {
	defer s.ws.release(s.ws.used)
	d := s.wide.coord
	s.widthA, s.widthB = s.a.width(d, rows[0]), s.b.width(d, cols[0])
	s.nearest, s.orders = (s.widthA+s.widthB)/4, [len(s.orders)]int8{}
	starts, offsets := s.ws.take(len(cols)), s.ws.take(len(cols))
	for n, col := range cols {
		starts[n] = s.b.X[d][col]
	}
	buckets := s.ws.bucketsFor(len(s.a.X))
	for _, row := range rows {
		loops.ScaledOffset(offsets, starts, s.a.X[d][row], -1)
		loops.ScaledOffset(offsets, offsets, (s.widthB-s.widthA)/2, 1)
		for lo, hi := 0, 0; lo < len(cols); lo = hi {
			order, least, most := s.classify(offsets[lo])
			end := min(len(cols), lo+batchSize-buckets[order].count)
			for hi = lo + 1; hi < end && least < offsets[hi] && offsets[hi] < most; {
				hi++
			}
			s.add(order, run{row, cols[lo:hi]}, offsets[lo:hi])
		}
	}
	for order := range buckets {
		s.empty(order)
	}
}

// classify returns the bucket for an offset, and a range of offsets that share it.
func (s *series) classify(offset float64) (order int, least, most float64) {
	half := 2 * s.nearest
	gap := math.Abs(offset) - half
	switch {
	case half == 0: // two points
		order, least, most = vanishedOrder+1, 0, math.Inf(1)
	case gap < s.nearest:
		return nearOrder, 0, 0
	default:
		level := min(int(math.Float64bits(gap/s.nearest)>>52)-1023, len(s.orders)-1)
		if s.orders[level] == nearOrder {
			s.orders[level] = int8(s.wide.TrapezoidOrder(math.Ldexp(s.nearest, level), s.widthA+s.widthB))
		}
		from := s.nearest * float64(uint64(1)<<level)
		order, least, most = int(s.orders[level]), half+from, half+2*from
		// Longer runs are cheaper.
		for n := level + 1; n < len(s.orders) && s.orders[n] == s.orders[level]; n++ {
			most += most - half
		}
		for n := level - 1; n >= 0 && s.orders[n] == s.orders[level]; n-- {
			least -= (least - half) / 2
		}
	}
	if offset < 0 {
		return order, -most, -least
	}
	return order, least, most
}

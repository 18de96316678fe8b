package vecchia

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/radix"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// An ordering ranks the rows from coarse to fine. Its points and trees are numbered by rank.
type ordering struct {
	*frame
	rows      []int32 // by rank
	points    nearby.Points
	trees     []lazy.Value[*nearby.Tree] // by level
	dimension lazy.Value[float64]
	box       lazy.Value[nearby.Box]
	// borrow, unless it is nil, makes the trees from those of the ordering that these ranks were appended to.
	borrow func(level int) *nearby.Tree
	// spare is set while the rows and points are this one's own, and nothing has been added behind them or those of its views.
	spare atomic.Bool

	mu    sync.Mutex
	seen  []*ordering // the same ranks in the latest frames of summands
	moved *ordering   // and in that of the latest fit, if finalOrder kept them
	// The latest plan of the most rows serves whatever comes next in this frame: the fit, or the same sites with other values.
	planned struct {
		plan
		at     stageSize
		others views
	}
}

func (f *frame) canonicalRows(d *solver.Data) []int32 {
	rows, _ := f.canonical.Get(func() ([]int32, error) { return f.sortRows(d), nil })
	return rows
}

func newOrdering(f *frame, rows []int32, points nearby.Points) *ordering {
	return &ordering{frame: f, rows: rows, points: points, trees: make([]lazy.Value[*nearby.Tree], bits.Len(uint(len(rows))))}
}

func maxMinOrdering(ctx context.Context, f *frame, d *solver.Data, enough int, seed uint64) (*ordering, error) {
	canonical := f.canonicalRows(d)
	points := f.place(d.Sites, canonical)
	rows, err := nearby.MaxMin(ctx, nearby.NewTree(points), enough, seed)
	if err != nil {
		return nil, err
	}
	return roomyOrdering(f, canonical, points, rows), nil
}

// roomyOrdering ranks some rows, which have these points, by their places in the list. It has room for appended ones.
func roomyOrdering(f *frame, rows []int32, points nearby.Points, places []int32) *ordering {
	points = points.SelectInto(arrays.Roomy[float64](len(points.X)), places)
	o := newOrdering(f, arrays.GatherRowsInto(arrays.Roomy[int32](len(places)), rows, places, 1), points)
	o.spare.Store(true)
	return o
}

// sortRows sorts by place, then by what was observed there.
func (g *lattice) sortRows(d *solver.Data) []int32 {
	type key struct {
		first, second float64
		row           int32
	}
	places := make([][]float64, len(g.axes))
	for c := range places {
		places[c] = centres(d.Sites, c)
	}
	keys, second, columns := memory.Zeros[key](d.Rows()), min(1, len(places)-1), d.Columns()
	first, rows := arrays.Map(places[0], g.axes[0].unit), arrays.Sequence[int32](d.Rows())
	if !g.forDraws {
		first, rows = radix.Sort(first, 0)
	}
	for i, row := range rows {
		keys[i] = key{first[i], g.axes[second].unit(places[second][row]), row}
	}
	compare := func(a, b key) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		order := cmp.Compare(a.second, b.second)
		for c := 2; c < len(places) && order == 0; c++ {
			order = cmp.Compare(g.axes[c].unit(places[c][a.row]), g.axes[c].unit(places[c][b.row]))
		}
		for j := 0; j < len(columns) && order == 0; j++ {
			order = slices.Compare(columns[j][int(a.row)*d.Q:][:d.Q], columns[j][int(b.row)*d.Q:][:d.Q])
		}
		return order
	}
	for lo, hi := 0, 1; lo < len(keys); lo, hi = hi, hi+1 {
		for hi < len(keys) && (g.forDraws || first[hi] == first[lo]) {
			hi++
		}
		slices.SortFunc(keys[lo:hi], compare)
	}
	for i, k := range keys {
		rows[i] = k.row
	}
	return rows
}

func (o *ordering) rowsAt(ranks []int32) []int32 { return arrays.Gather(o.rows, ranks) }

// bounds is the least box around the points.
func (o *ordering) bounds() nearby.Box {
	box, _ := o.box.Get(func() (nearby.Box, error) {
		return o.points.Box(nearby.Box{}, arrays.Sequence[int32](len(o.rows))), nil
	})
	return box
}

// tree holds the first n/2^level ranks.
func (o *ordering) tree(level int) *nearby.Tree {
	t, _ := o.trees[level].Get(func() (*nearby.Tree, error) {
		if o.borrow != nil {
			return o.borrow(level), nil
		}
		return nearby.NewTree(o.points.Prefix(len(o.rows) >> level)), nil
	})
	return t
}

// levelOf returns the level of the smallest tree that holds all ranks below this positive one.
func (o *ordering) levelOf(rank int32) int { return bits.Len(uint(len(o.rows)/int(rank))) - 1 }

// intrinsicDimension is the power of the radius with which the count of rows around a row grows.
// It ignores inputs that the metric shrinks away or that follow from others.
func (o *ordering) intrinsicDimension() float64 {
	const few, many = dimensionFew, dimensionMany
	dimension, _ := o.dimension.Get(func() (float64, error) {
		n, dims := len(o.rows), float64(o.points.Dims)
		if n <= many || dims <= 3 {
			return dims, nil
		}
		var s nearby.Searcher
		growth := make([]float64, dimensionProbes)
		for i := range growth {
			q := nearby.Query{Point: o.points.At(int32(i * n / dimensionProbes)), K: few, Below: int32(n)}
			_, inner := s.Nearest(nil, o.tree(0), q)
			q.K = many
			_, outer := s.Nearest(nil, o.tree(0), q)
			growth[i] = math.Log((outer+1e-300)/(inner+1e-300)) / 2
		}
		slices.Sort(growth)
		return min(dims, math.Log(many/few)/growth[dimensionProbes/2]), nil
	})
	return dimension
}

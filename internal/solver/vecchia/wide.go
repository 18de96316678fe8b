package vecchia

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
)

// A mean over a large box, or a sum over places far apart, is wide: the rows nearest to its centre
// say little about it. Such a query gets rows of its own, from everywhere that it looks.

// A box is the image in a frame of a box of inputs: the centre, plus or minus any share of each half-edge.
type box struct {
	centre    []float64
	halfEdges [][]float64
}

func (p box) radius() (r float64) {
	for _, halfEdge := range p.halfEdges {
		r += floats.Norm(halfEdge, 2)
	}
	return r
}

// ends returns the two boxes at share times half-edge i from the centre, with what is left of that half-edge.
func (p box) ends(i int, share float64) []box {
	halfEdges := slices.Clone(p.halfEdges)
	halfEdges[i] = floats.ScaleTo(make([]float64, len(p.centre)), 1-share, halfEdges[i])
	at := func(side float64) box {
		return box{floats.AddScaledTo(make([]float64, len(p.centre)), p.centre, side*share, p.halfEdges[i]), halfEdges}
	}
	return []box{at(-1), at(1)}
}

// boxes returns the places that the one site looks at.
func (f *frame) boxes(site *kernel.Sites) (all []box) {
	atoms := &kernel.Sites{X: site.X, To: site.To}
	centres := f.place(atoms, arrays.Sequence[int32](atoms.Len()))
	for atom := range int32(atoms.Len()) {
		p, along := box{centre: centres.At(atom)}, -1
		for c, a := range f.axes {
			width := atoms.Upper(c)[atom] - atoms.X[c][atom]
			if width == 0 || a.extent == 0 {
				continue
			}
			halfEdge := make([]float64, len(f.t))
			for d, row := range f.t {
				halfEdge[d] = row[c] * min(width/a.extent, farthest) / 2
			}
			if p.halfEdges = append(p.halfEdges, halfEdge); site.Along != nil && int(site.Along[atom]) == c {
				along = len(p.halfEdges) - 1
			}
		}
		if along < 0 {
			all = append(all, p)
		} else {
			all = append(all, p.ends(along, 1)...) // the mean of a slope depends on the ends alone
		}
	}
	return all
}

// setApartWide returns a group for each wide site, and the numbers of the others.
func (a *tiling) setApartWide(sites *kernel.Sites, centres nearby.Points) (wide []group, narrow []int32) {
	narrow = arrays.Sequence[int32](sites.Len())
	if a.takesAllRows() || sites.To == nil && sites.First == nil {
		return nil, narrow
	}
	var s nearby.Searcher
	narrow = slices.DeleteFunc(narrow, func(i int32) bool {
		boxes, radius := a.boxes(sites.Slice(int(i), int(i)+1)), 0.0
		for _, p := range boxes {
			radius = max(radius, floats.Distance(p.centre, centres.At(i), 2)+p.radius())
		}
		isWide := radius > 0 && s.Crowded(a.levels[0], centres.At(i), a.rule.WideMargin*a.rule.WideMargin*radius*radius, a.near)
		if isWide {
			wide = append(wide, group{members: []int32{i}, boxes: boxes})
		}
		return isWide
	})
	return wide, narrow
}

// cover returns the ranks in and around the boxes. Where those are more than a local system holds, it
// takes the finest level of the order that fits, which thins them evenly.
func (a *tiling) cover(s *nearby.Searcher, boxes []box) []int32 {
	near := min(a.near, max(a.most/len(boxes), a.rule.WideNear))
	if near == a.near {
		if ranks := a.coverWith(s, boxes, a.levels[0], near, func(at []float64) []int32 { return a.around(s, at, 0) }); ranks != nil {
			return ranks
		}
	}
	for level := 0; ; level++ {
		t := a.tree(level)
		ranks := a.coverWith(s, boxes, t, near, func(at []float64) []int32 {
			found, _ := nearest(s, nil, t, at, near)
			return found
		})
		if ranks != nil {
			return ranks
		}
	}
}

// coverWith halves the boxes until each is small beside the ball of its near rows in t, and unites
// the ranks around them all. It returns nil if those are too many.
func (a *tiling) coverWith(s *nearby.Searcher, boxes []box, t *nearby.Tree, near int, around func([]float64) []int32) []int32 {
	taken, queue := map[int32]bool{}, slices.Clone(boxes)
	for i := 0; i < len(queue) && len(taken) <= a.most; i++ {
		p := queue[i]
		if r := a.rule.TileMargin * p.radius(); r > 0 && len(queue) < len(boxes)+a.rule.WideBoxes && s.Crowded(t, p.centre, r*r, near) {
			queue = append(queue, p.ends(p.longestEdge(), 0.5)...)
			continue
		}
		for _, rank := range around(p.centre) {
			taken[rank] = true
		}
	}
	if len(taken) > a.most {
		return nil
	}
	return slices.Collect(maps.Keys(taken))
}

func (p box) longestEdge() (longest int) {
	for i, halfEdge := range p.halfEdges {
		if floats.Norm(halfEdge, 2) > floats.Norm(p.halfEdges[longest], 2) {
			longest = i
		}
	}
	return longest
}

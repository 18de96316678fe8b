package dense

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// axis says which cell each row, or column, of a matrix stands for. Cells keep their order, so that
// new rows come last and a site's outputs are neighbours.
type axis struct {
	sites *kernel.Sites
	q     int
	size  int
	// The site and the output of each place, where q > 1. With one output, place i is site i.
	site, output []int32
}

// newAxis lists the cells in which y, if given, is not NaN.
func newAxis(sites *kernel.Sites, q int, y []float64) axis {
	a := axis{sites: sites, q: q, size: sites.Len()}
	if q == 1 {
		return a
	}
	a.site, a.output = make([]int32, 0, a.size*q), make([]int32, 0, a.size*q)
	for i := range a.size {
		for o := range q {
			if y == nil || !math.IsNaN(y[i*q+o]) {
				a.site, a.output = append(a.site, int32(i)), append(a.output, int32(o))
			}
		}
	}
	a.size = len(a.site)
	return a
}

func allCells(sites *kernel.Sites, q int) axis { return newAxis(sites, q, nil) }

// at returns the site and the output of a place.
func (a axis) at(place int) (site, output int) {
	if a.q == 1 {
		return place, 0
	}
	return int(a.site[place]), int(a.output[place])
}

// span returns the range of sites behind count places from first.
func (a axis) span(first, count int) (lo, hi int) {
	lo, _ = a.at(first)
	hi, _ = a.at(first + count - 1)
	return lo, hi + 1
}

// firstPlace returns the first place of a site, or size for the one after the last.
func (a axis) firstPlace(site int) int {
	if a.q == 1 {
		return site
	}
	place, _ := slices.BinarySearch(a.site, int32(site))
	return place
}

// layout ties the problem's cells to the matrix that is factored. Where outputs share that matrix, its
// axis has one output, and each column of the problem is several right-hand sides.
type layout struct {
	axis
	copies int // the problem has copies·q outputs, and one of the two is 1
}

func (l layout) outputs() int { return l.copies * l.q }

// cell returns the problem's cell at a place of one copy.
func (l layout) cell(place, instance int) int {
	site, output := l.at(place)
	return site*l.outputs() + output + instance
}

// gather sets vectors, one for each copy of each column, to the columns' observed cells.
func (l layout) gather(vectors, columns [][]float64) {
	for v, vector := range vectors {
		column := columns[v/l.copies]
		if l.outputs() == 1 {
			copy(vector, column)
			continue
		}
		for place := range vector {
			vector[place] = column[l.cell(place, v%l.copies)]
		}
	}
}

// scatter writes the vector of one copy to its cells in a column.
func (l layout) scatter(column, vector []float64, instance int) {
	for place, v := range vector {
		column[l.cell(place, instance)] = v
	}
}

// addToBlock adds v to element (o, p) of the matrix's part in a site's block, for every copy.
func (l layout) addToBlock(blocks []float64, site, o, p int, v float64) {
	q := l.outputs()
	for instance := range l.copies {
		blocks[(site*q+o+instance)*q+p+instance] += v
	}
}

// sharesMatrix reports whether K + Λ is one n×n matrix repeated for each of several outputs.
func sharesMatrix(d *solver.Data, m *kernel.Model, noise *solver.Noise) bool {
	alike := solver.Shape{Diagonal: true, Equal: true}
	differs := func(c kernel.Summand) bool { return (&solver.Noise{Q: d.Q, Blocks: c.B}).Shape() != alike }
	return d.Q > 1 && m.Decoupled() && !floats.HasNaN(d.Y) && !slices.ContainsFunc(m.Summands(), differs) && noise.Shape() == alike
}

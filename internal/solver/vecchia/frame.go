package vecchia

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/lazy"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/base/radix"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver"
)

// A lattice rounds each coordinate to fine steps over its range. On regular data many distances
// tie, and without it the rounding errors of a shifted or rescaled column would pick other rows.
// It serves only to choose rows: covariances use the coordinates as given.
type lattice struct {
	axes []axis
	// canonical lists the rows in an order that depends on their contents alone.
	canonical lazy.Value[[]int32]
	// forDraws keeps the order of tied rows that the model format fixes, by a slower sort.
	forDraws bool
}

type axis struct {
	origin, extent float64
	steps          float64 // across the extent
}

func newLattice(ctx context.Context, d *solver.Data) (*lattice, error) {
	g := &lattice{axes: make([]axis, len(d.Sites.X))}
	return g, parallel.For(ctx, len(g.axes), func(_, c int) error {
		g.axes[c] = newAxis(centres(d.Sites, c))
		return nil
	})
}

// newAxis takes steps well below the typical gap.
func newAxis(x []float64) axis {
	x, _ = radix.Sort(x, 0)
	a := axis{origin: x[0], extent: x[len(x)-1] - x[0]}
	var byExponent [mostLatticeBits + 1]int
	gaps := 0
	for i := 1; i < len(x); i++ {
		if gap := x[i] - x[i-1]; gap > 0 {
			_, exponent := math.Frexp(math.Phi * a.extent / gap)
			byExponent[min(exponent+2, len(byExponent)-1)]++
			gaps++
		}
	}
	exponent := 0
	for left := gaps / 2; left > 0; left -= byExponent[exponent] {
		exponent++
	}
	// An irrational count keeps regular data away from the boundaries between steps.
	a.steps = math.Ldexp(math.Phi, max(exponent, fewestLatticeBits))
	return a
}

// unit maps the range to [0, 1].
func (a axis) unit(x float64) float64 {
	if a.extent == 0 {
		return 0
	}
	return math.RoundToEven(min(max((x-a.origin)/a.extent, -farthest), farthest)*a.steps) / a.steps
}

// centres returns coordinate c of the middle of each site. The caller must not change it.
func centres(s *kernel.Sites, c int) []float64 {
	if s.First == nil && s.To == nil {
		return s.X[c]
	}
	out, lower, upper := make([]float64, s.Len()), s.X[c], s.Upper(c)
	for i := range out {
		lo, hi := s.Atoms(i)
		var offset, total float64
		for a := lo; a < hi; a++ {
			weight := math.Abs(s.AtomWeight(a))
			offset += weight * (lower[a] - lower[lo] + (upper[a]-lower[a])/2)
			total += weight
		}
		if total > 0 {
			out[i] = lower[lo] + offset/total
		}
	}
	return out
}

// A frame places sites in a space where Euclidean distance follows a kernel's metric.
type frame struct {
	*lattice
	t [][]float64 // maps unit coordinates; its largest entry is about one
}

func (g *lattice) frame(metric [][]float64, rule solver.Rule) *frame {
	f, largest := &frame{lattice: g}, 0.0
	for _, row := range metric {
		scaled := make([]float64, len(row))
		for c, v := range row {
			scaled[c] = v * g.axes[c].extent
		}
		if size := floats.Norm(scaled, math.Inf(1)); size > 0 {
			f.t, largest = append(f.t, scaled), max(largest, size)
		}
	}
	for _, row := range f.t {
		for c, v := range row {
			fraction, exponent := math.Frexp(v / largest)
			row[c] = math.Ldexp(math.Round(fraction*metricSteps)/metricSteps, exponent)
		}
	}
	if f.t == nil {
		f.t = arrays.Zeros(1, len(g.axes))
	} else if rule.RoundMetric && len(f.t) <= fewCoordinates {
		if rounded := f.rounded(); similarFrame(f, rounded) {
			return rounded
		}
	}
	return f
}

// leading is the place of a row's first entry that is not zero, or -1.
func leading(row []float64) int { return slices.IndexFunc(row, func(v float64) bool { return v != 0 }) }

// rounded scales each row to bring its leading entry onto a ladder of ratios, and rounds the rest to steps that shear little.
func (f *frame) rounded() *frame {
	out, largest := &frame{lattice: f.lattice, t: arrays.Zeros(len(f.t), len(f.axes))}, 0.0
	for _, row := range f.t {
		largest = max(largest, math.Abs(row[leading(row)]))
	}
	step := 1.0 // the least leading entry of the later rows
	for i, row := range slices.Backward(f.t) {
		first := leading(row)
		rung := int(math.Round(float64(len(ladder)) * math.Log2(largest/math.Abs(row[first]))))
		lead := math.Ldexp(ladder[rung%len(ladder)], -rung/len(ladder))
		step = min(step, lead)
		for c, v := range row {
			out.t[i][c] = math.Round(v/row[first]*lead/step*shearSteps) * step / shearSteps
		}
		out.t[i][first] = lead
	}
	return out
}

// place returns the given sites, by their centres.
func (f *frame) place(s *kernel.Sites, which []int32) nearby.Points {
	p := nearby.Points{Dims: len(f.t), X: memory.Floats(len(which) * len(f.t))}
	for c, a := range f.axes {
		x := centres(s, c)
		_ = parallel.Chunks(uncancelled, len(which), placedSites, func(_, lo, hi int) error {
			// Gathering first lets its misses of the cache overlap.
			unit, points := arrays.Gather(x, which[lo:hi]), p.X[lo*p.Dims:]
			for i, v := range unit {
				unit[i] = a.unit(v)
			}
			for d, row := range f.t {
				for i := 0; row[c] != 0 && i < len(unit); i++ {
					points[i*p.Dims+d] += row[c] * unit[i]
				}
			}
			return nil
		})
	}
	return p
}

// placedSites are placed in one task.
const placedSites = 1 << 13

func sameFrame(a, b *frame) bool { return slices.EqualFunc(a.t, b.t, slices.Equal) }

// similarFrame reports whether going from a to b stretches no direction much more than another.
func similarFrame(a, b *frame) bool { return stretchesWithin(a, b, reorderStretch) }

// roughlyFrame is similarFrame for an early stage. In few coordinates its lengths are too unsure to be worth an order each.
func (e *engine) roughlyFrame(a, b *frame) bool {
	switch {
	case len(b.t) > fewCoordinates:
		return similarFrame(a, b)
	case e.data.Rows() > dearOrderRows:
		return stretchesWithin(a, b, dearOrderStretch)
	}
	return stretchesWithin(a, b, earlyStretch)
}

// lastFrame is similarFrame for the last stage. It starts from unsure lengths, so a dear order is kept for longer, unless
// there are summands, whose own metrics are compared with the order's.
func (e *engine) lastFrame(m *kernel.Model) func(a, b *frame) bool {
	return func(a, b *frame) bool {
		if len(b.t) <= fewCoordinates && e.data.Rows() > dearOrderRows && len(wholePrior(m).terms) == 1 {
			return stretchesWithin(a, b, earlyStretch)
		}
		return similarFrame(a, b)
	}
}

func stretchesWithin(a, b *frame, stretch float64) bool {
	var cholesky mat.Cholesky
	var ratio mat.Dense
	var eigen mat.Eigen
	if !cholesky.Factorize(a.quadraticForm()) || cholesky.SolveTo(&ratio, b.quadraticForm()) != nil || !eigen.Factorize(&ratio, mat.EigenNone) {
		return false
	}
	least, most := math.Inf(1), 0.0
	for _, v := range eigen.Values(nil) {
		least, most = min(least, real(v)), max(most, real(v))
	}
	return most <= stretch*stretch*least
}

// quadraticForm is TᵀT, with a floor for directions too short to matter.
func (f *frame) quadraticForm() *mat.SymDense {
	form := mat.NewSymDense(len(f.axes), nil)
	for c := range f.axes {
		form.SetSym(c, c, negligibleDirection)
	}
	for _, row := range f.t {
		form.SymRankOne(form, 1, mat.NewVecDense(len(row), row))
	}
	return form
}

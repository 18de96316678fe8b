package vecchia

import (
	"context"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

const strip = simd.Strip

// A stripSystem is a localSystem for the usual map: values of one output, with noise, under kernels of distances. Its
// covariances are made in the microkernel's strips and never leave them, and it allocates next to nothing.
type stripSystem struct {
	*job
	searcher nearby.Searcher
	ws       kernel.Workspace
	// x has, by coordinate, a group's queries and then its rows, each in whole strips.
	x        [][]float64
	firstRow int
	scaled   [][][]float64 // T·x for each factor of each term

	l               packed.Lower
	k               packed.Matrix
	solved          [][]float64 // −L⁻¹R for each column R, or −A_N·R if no variances are wanted
	noise, ones     []float64
	factor, summand []float64
}

var stripSystems = sync.Pool{New: func() any { return new(stripSystem) }}

// suitsStrips leaves out a model of format 1, since strips round otherwise than its release did.
func (j *job) suitsStrips(query solver.Query) bool {
	tooWide := func(f kernel.Radial) bool { return len(f.Coords) > loops.CoordinateGroup }
	return j.layout.Rule.RoundMetric && j.data.Q == 1 && j.global == nil && len(j.metrics) == 0 && len(j.columns) <= strip &&
		query.Summand == solver.All && query.Sites.Plain() && j.data.Sites.Plain() && len(j.prior.terms) > 0 &&
		!slices.ContainsFunc(j.prior.terms, func(t term) bool { return len(t.radials) == 0 || slices.ContainsFunc(t.radials, tooWide) }) &&
		j.ridge.Row(0)[0] >= leastStripNoise*j.prior.height()
}

// height is the variance of one output, where all terms are kernels of distances.
func (k *prior) height() (sum float64) {
	for _, t := range k.terms {
		sum += t.B[0]
	}
	return sum
}

// answerInStrips returns the groups that it leaves, since some of their rows have too little noise.
func (j *job) answerInStrips(ctx context.Context, groups []group, sites *kernel.Sites) ([]group, error) {
	err := parallel.For(ctx, len(groups), func(_, i int) error {
		s := stripSystems.Get().(*stripSystem)
		defer stripSystems.Put(s)
		s.job = j
		if rows := j.tiling.unsortedNeighbourhood(&s.searcher, groups[i]); s.condition(rows, sites, groups[i].members) {
			s.answer(groups[i].members, len(rows))
			groups[i].members = nil
		}
		s.job = nil
		return nil
	})
	return slices.DeleteFunc(groups, func(g group) bool { return g.members == nil }), err
}

// condition factors the rows' system, and solves it for the columns.
func (s *stripSystem) condition(rows []int32, sites *kernel.Sites, members []int32) bool {
	n := len(rows)
	s.noise = arrays.Zeroed(s.noise, packedRows(float64(n)))
	for i, row := range rows {
		s.noise[i] = s.ridge.Row(int(row))[0]
	}
	if least, _ := arrays.Range(s.noise[:n]); least < leastStripNoise*s.prior.height() {
		return false
	}
	s.place(rows, sites, members)
	s.l.Reset(n)
	s.l.FillStrips(func(first int, k []float64) {
		s.covariances(k, s.firstRow+first)
		for i, noise := range s.noise[first:][:strip] {
			k[(first+i)*strip+i] += noise
		}
	})
	if s.l.Factor(uncancelled, solver.PivotFloor(n)) != nil {
		return false
	}
	s.k.Reset(strip, n)
	columns := s.k.Strips()[0]
	clear(columns)
	for c, column := range s.columns {
		for i, row := range rows {
			columns[i*strip+c] = -column[row]
		}
	}
	if _ = s.l.Forward(uncancelled, &s.k, 0); s.out.V == nil {
		_ = s.l.Backward(uncancelled, &s.k)
	}
	s.solved = arrays.ZeroedColumns(s.solved, len(s.columns), n)
	for c, solved := range s.solved {
		for i := range solved {
			solved[i] = columns[i*strip+c]
		}
	}
	return true
}

// place sets x and scaled. The last of the queries, and of the rows, fills its strip.
func (s *stripSystem) place(rows []int32, sites *kernel.Sites, members []int32) {
	gather := func(dst, from []float64, places []int32) {
		gatherLanes(dst, from, places)
		for i := len(places); i < len(dst); i++ {
			dst[i] = dst[i-1]
		}
	}
	s.firstRow, s.x = packedRows(float64(len(members))), arrays.Resized(s.x, len(sites.X))
	for d := range s.x {
		s.x[d] = arrays.Resized(s.x[d], s.firstRow+len(s.noise))
		gather(s.x[d][:s.firstRow], sites.X[d], members)
		gather(s.x[d][s.firstRow:], s.data.Sites.X[d], rows)
	}
	s.scaled = s.scaled[:0]
	for _, t := range s.prior.terms {
		for f := range t.radials {
			last := len(s.scaled)
			s.scaled = slices.Grow(s.scaled, 1)[:last+1]
			s.scaled[last] = scaledOffsets(s.scaled[last], &t.radials[f], s.x)
		}
	}
}

// covariances sets k to those of the strip of x from first with as many rows as it has room for.
func (s *stripSystem) covariances(k []float64, first int) {
	s.summand, s.factor = arrays.Resized(s.summand, len(k)), arrays.Resized(s.factor, len(k))
	scaled := s.scaled
	evaluate := func(dst []float64, f *kernel.Radial) {
		loops.StripSquares(dst, scaled[0], first, s.firstRow)
		f.Profile(dst, nil, dst, &s.ws)
		scaled = scaled[1:]
	}
	for c := range s.prior.terms {
		t, product := &s.prior.terms[c], k
		if c > 0 {
			product = s.summand
		}
		evaluate(product, &t.radials[0])
		for f := 1; f < len(t.radials); f++ {
			evaluate(s.factor, &t.radials[f])
			loops.FlushedProduct(product, product, s.factor)
		}
		if c > 0 {
			simd.Axpy(k, t.B[0], product)
		} else {
			simd.Scale(k, t.B[0], k)
		}
	}
}

// answer takes as many queries at once as the microkernel holds, so that their covariances stay in the nearest cache.
func (s *stripSystem) answer(members []int32, rows int) {
	for len(s.ones) < rows {
		s.ones = append(s.ones, 1)
	}
	for first := 0; first < len(members); first += simd.Group {
		some := members[first:min(first+simd.Group, len(members))]
		s.k.Reset(len(some), rows)
		strips := s.k.Strips()
		for i, k := range strips {
			s.covariances(k[:rows*strip], first+i*strip)
			clear(k[rows*strip:])
		}
		if s.out.V != nil {
			_ = s.l.Forward(uncancelled, &s.k, 0)
		}
		for c, solved := range s.solved {
			var means [simd.Group]float64
			simd.StripsSubVec(means[:], strips, 0, solved)
			scatterRows(s.out.Means[c], means[:], some, 1)
		}
		if s.out.V == nil {
			continue
		}
		for _, v := range strips {
			simd.Mul(v, v, v)
		}
		var variances [simd.Group]float64
		for i, height := 0, s.prior.height(); i < len(some); i++ {
			variances[i] = height
		}
		simd.StripsSubVec(variances[:], strips, 0, s.ones[:rows])
		scatterRows(s.out.V, variances[:], some, 1)
	}
}

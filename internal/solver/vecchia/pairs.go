package vecchia

import (
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/numeric/lanes"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const width = lanes.Width

// pairs evaluates one scalar kernel between all members of eight neighbourhoods.
type pairs interface {
	// load takes the sites of a chunk's rows.
	load(t term, sites *kernel.Sites)
	// values returns the triangle of k. members has an entry of places in the sites for each row.
	values(members []int32, withGradient bool) []float64
	// addGradient adds scale·Σ w·∂k/∂θ over the triangle last returned.
	addGradient(grad []float64, scale float64, w []float64)
}

func newPairs(t term, plain bool, ws *kernel.Workspace) pairs {
	if plain && len(t.radials) > 0 {
		return &radialPairs{factors: make([]radialFactor, len(t.radials)), ws: ws}
	}
	return &generalPairs{ws: ws}
}

// gatherLanes sets dst[i] = from[places[i]].
func gatherLanes(dst, from []float64, places []int32) {
	dst = dst[:len(places)]
	for i, at := range places {
		dst[i] = from[at]
	}
}

// radialPairs serves a product of profiles of distances, wholly in lanes.
type radialPairs struct {
	factors         []radialFactor
	size            int
	product, others []float64
	ws              *kernel.Workspace
}

type radialFactor struct {
	kernel.Radial
	scaled       [][]float64 // T·x for the chunk's rows, by coordinate
	x            []float64   // those of the members, in lanes
	r2, k, slope []float64
	moments      []float64
}

func (p *radialPairs) load(t term, sites *kernel.Sites) {
	for i := range p.factors {
		f := &p.factors[i]
		f.Radial = t.radials[i]
		f.scaled = scaledOffsets(f.scaled, &f.Radial, sites.X)
	}
}

// scaledOffsets returns T times each point's offset from the last, by coordinate, in the memory of reuse.
func scaledOffsets(reuse [][]float64, f *kernel.Radial, x [][]float64) [][]float64 {
	dims := len(f.Coords)
	scaled := arrays.ZeroedColumns(reuse, dims, len(x[0]))
	for d, column := range scaled {
		if f.Full == nil {
			own := x[f.Coords[d]]
			loops.ScaledOffset(column, own, own[len(own)-1], f.Scale[d])
			continue
		}
		for c, coord := range f.Coords {
			addOffsets(column, f.Full[d*dims+c], x[coord])
		}
	}
	return scaled
}

// addOffsets subtracts a nearby origin before it scales, so that large coordinates lose no digits.
func addOffsets(dst []float64, scale float64, x []float64) {
	origin := x[len(x)-1]
	for i, v := range x {
		dst[i] += scale * (v - origin)
	}
}

func (p *radialPairs) values(members []int32, withGradient bool) []float64 {
	p.size = len(members) / width
	length := lanes.Row(p.size)
	for i := range p.factors {
		f := &p.factors[i]
		f.x, f.k = lanes.Grow(f.x, len(f.scaled)*len(members)), lanes.Grow(f.k, length)
		for d, column := range f.scaled {
			gatherLanes(f.x[d*len(members):], column, members)
		}
		r2, slope := f.k, []float64(nil)
		if withGradient {
			f.slope = lanes.Grow(f.slope, length)
			if slope = f.slope; f.HasShape() {
				f.r2 = lanes.Grow(f.r2, length)
				r2 = f.r2
			}
		}
		lanes.Distances(r2, f.x, p.size)
		f.Profile(f.k, slope, r2, p.ws)
	}
	product := p.factors[0].k
	for i := 1; i < len(p.factors); i++ {
		p.product = lanes.Grow(p.product, length)
		simd.Mul(p.product, product, p.factors[i].k)
		product = p.product
	}
	return product
}

func (p *radialPairs) addGradient(grad []float64, scale float64, w []float64) {
	for i := range p.factors {
		f, weight := &p.factors[i], w
		for j := range p.factors {
			if j != i {
				p.others = lanes.Grow(p.others, len(w))
				simd.Mul(p.others, weight, p.factors[j].k)
				weight = p.others
			}
		}
		f.findMoments(weight, p.size)
		simd.Scale(f.moments, scale, f.moments)
		f.AddMetricGradient(grad, f.moments)
		if f.HasShape() {
			p.others = lanes.Grow(p.others, len(w))
			simd.Scale(p.others, scale, weight)
			f.AddShapeGradient(grad, p.others, f.r2, p.ws)
		}
	}
}

// findMoments computes Σ w·slope·uuᵀ, or its diagonal, two coordinates at a time.
func (f *radialFactor) findMoments(w []float64, size int) {
	dims := len(f.scaled)
	of := func(a, b int) (aa, ab, bb float64) {
		return lanes.Moments(w, f.slope, f.x[a*size*width:], f.x[b*size*width:], size)
	}
	if f.Full == nil || dims == 1 {
		f.moments = arrays.Resized(f.moments, dims)
		for a := 0; a < dims; a += 2 {
			b := min(a+1, dims-1)
			f.moments[a], _, f.moments[b] = of(a, b)
		}
		return
	}
	f.moments = arrays.Resized(f.moments, dims*dims)
	for a := range dims {
		for b := range a {
			f.moments[a*dims+a], f.moments[a*dims+b], f.moments[b*dims+b] = of(a, b)
			f.moments[b*dims+a] = f.moments[a*dims+b]
		}
	}
}

// generalPairs serves any kernel and any sites, with a block for each lane.
type generalPairs struct {
	term
	sites     *kernel.Sites
	byLane    []*kernel.Sites
	places    []int32
	k, square []float64
	ws        *kernel.Workspace
}

func (p *generalPairs) load(t term, sites *kernel.Sites) { p.term, p.sites = t, sites }

func (p *generalPairs) values(members []int32, _ bool) []float64 {
	size := len(members) / width
	p.k, p.square, p.places = lanes.Grow(p.k, lanes.Row(size)), arrays.Resized(p.square, size*size), arrays.Resized(p.places, size)
	p.byLane = p.byLane[:0]
	for lane := range width {
		// Spare lanes repeat the one before them, and have no weight in the gradient.
		if lane == 0 || members[(size-1)*width+lane] != p.places[size-1] {
			for i := range p.places {
				p.places[i] = members[i*width+lane]
			}
			sites := p.sites.Select(p.places)
			p.byLane = append(p.byLane, sites)
			p.Block(p.square, size, sites, sites, p.ws)
		}
		for i := range size {
			row := p.k[lanes.Row(i)+lane:]
			for j, v := range p.square[i*size:][:i+1] {
				row[j*width] = v
			}
		}
	}
	return p.k
}

func (p *generalPairs) addGradient(grad []float64, scale float64, w []float64) {
	size := len(p.places)
	clear(p.square)
	for lane, sites := range p.byLane {
		for i := range size {
			row := w[lanes.Row(i)+lane:]
			for j := range i + 1 {
				p.square[i*size+j] = scale * row[j*width]
			}
		}
		p.BlockGradient(grad, p.square, nil, size, sites, sites, p.ws)
	}
}

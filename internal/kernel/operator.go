package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
)

// request asks for weight·k between atom i of a and atom j of b, as part of entry out.
type request struct {
	i, j, out int
	weight    float64
}

// job is one call on sites that are not plain. Its slices are those of BlockGradient or pairs.
type job struct {
	*integrator
	grad, w, k []float64
	a, b       *Sites
	sum        float64 // Σ w·k
}

// simple reports whether every site is one atom, so that points can go the fast way.
func (j *job) simple() bool { return j.a.First == nil && j.b.First == nil }

func (j *job) block(stride int) float64 {
	if !j.seriesBlock(stride) {
		j.rowByRow(stride)
	}
	j.serve()
	return j.sum
}

func (j *job) rowByRow(stride int) {
	a, b := j.a, j.b
	somePoints := false
	for col := 0; j.simple() && col < b.Len() && !somePoints; col++ {
		somePoints = j.b.isPoint(col)
	}
	for row := range a.Len() {
		fast := somePoints && j.a.isPoint(row)
		for lo := 0; lo < b.Len(); lo += batchSize {
			p := batch{a: a.X, b: b.X, i: row, j: lo, rows: 1, cols: min(batchSize, b.Len()-lo)}
			j.run(p, row*stride+lo, fast)
		}
	}
}

// run does a one-row batch of sites, whose entries begin at out. If fast is set it evaluates all
// as if they were points, and asks again for those that are not.
func (j *job) run(p batch, out int, fast bool) {
	defer j.ws.release(j.ws.used)
	var weights, values []float64
	if values = j.ws.zeros(p.cols); j.w != nil {
		weights = j.ws.zeros(p.cols)
	}
	sites := func(n int) (int, int) { return p.i + n*arith.Bit(p.paired), p.j + n }
	points := func(n int) bool {
		i, col := sites(n)
		return fast && j.a.isPoint(i) && j.b.isPoint(col)
	}
	if fast {
		for n := range weights {
			weights[n] = j.w[out+n] * indicator(points(n))
		}
		j.evaluate(j.grad, weights, values, p, j.ws)
	}
	for n, v := range values {
		done := points(n)
		if j.k != nil {
			j.k[out+n] = v * indicator(done)
		}
		if !done {
			i, col := sites(n)
			j.ask(i, col, out+n)
		} else if j.w != nil {
			j.sum += weights[n] * v
		}
	}
}

// ask requests every pair of atoms of two sites.
func (j *job) ask(siteA, siteB, out int) {
	if j.k == nil && j.w[out] == 0 {
		return
	}
	loA, hiA := j.a.Atoms(siteA)
	loB, hiB := j.b.Atoms(siteB)
	for a := loA; a < hiA; a++ {
		for b := loB; b < hiB; b++ {
			if j.requests = append(j.requests, request{a, b, out, j.a.AtomWeight(a) * j.b.AtomWeight(b)}); len(j.requests) == batchSize {
				j.serve()
			}
		}
	}
}

// serve answers the waiting requests.
func (j *job) serve() {
	defer j.ws.release(j.ws.used)
	size := j.geometrySize()
	values, geometries := j.ws.zeros(len(j.requests)), j.ws.take(size*len(j.requests))
	var room [batchSize]int16
	fresh := room[:0] // the requests whose answers the memo lacks
	for n, r := range j.requests {
		geometry := geometries[n*size:][:size]
		switch wide := j.measure(geometry, j.a, j.b, r.i, r.j); {
		case !wide && j.w != nil:
			values[n] = j.atPoints(j.grad, r.weight*j.w[r.out], j.a, j.b, r.i, r.j)
		case !wide:
			values[n] = j.atPoints(nil, 0, j.a, j.b, r.i, r.j)
		case j.w != nil:
			values[n] = j.withGradient(j.grad, r.weight*j.w[r.out], geometry)
		default:
			if known := j.memo.Find(geometry); known != nil {
				values[n] = known[0]
			} else {
				fresh = append(fresh, int16(n))
				j.integrate(&values[n], nil, geometry)
			}
		}
	}
	j.flush(nil)
	for _, n := range fresh {
		j.memo.Add(geometries[int(n)*size:][:size])[0] = values[n]
	}
	for n, r := range j.requests {
		if j.k != nil {
			j.k[r.out] += r.weight * values[n]
		}
		if j.w != nil {
			j.sum += j.w[r.out] * r.weight * values[n]
		}
	}
	j.requests = j.requests[:0]
}

// simplified returns sites that give the same results under this summand, with the closed forms
// taken, and without the columns that say nothing.
func (t *term) simplified(s *Sites, ws *Workspace) *Sites {
	if s.Plain() {
		return s
	}
	in := ws.integrator(t, len(s.X))
	out := *in.differenced(s)
	out.X, out.To = slices.Clone(out.X), slices.Clone(out.To)
	for d, to := range out.To {
		if g := in.along(d); to == nil || g != nil && !g.Affine() {
			continue
		}
		centres := make([]float64, len(to))
		for a, from := range out.X[d] {
			centres[a] = from + (to[a]-from)/2
		}
		out.X[d], out.To[d] = centres, nil
	}
	out.dropUnused()
	return &out
}

// differenced rewrites the mean of a derivative along its own interval as (f(to) − f(from))/width.
// It leaves to quadrature the short intervals of a smooth kernel, where that would cancel.
func (in *integrator) differenced(s *Sites) *Sites {
	if s.To == nil || s.Along == nil {
		return s
	}
	rewrite := func(a int) bool {
		g := in.along(int(s.Along[a]))
		return g != nil && s.width(g.coord, a) > 0 && (g.Rough() || s.width(g.coord, a) > shortInterval*g.Scale())
	}
	if !slices.ContainsFunc(arrays.Sequence[int](len(s.Along)), rewrite) {
		return s
	}
	out, from := s.repeatAtoms(func(a int) int { return 1 + arith.Bit(rewrite(a)) })
	for n := 0; n < len(from); n++ {
		if a := int(from[n]); rewrite(a) {
			d := int(s.Along[a])
			out.To[d][n], out.X[d][n+1] = s.X[d][a], s.To[d][a]
			out.Weight[n], out.Weight[n+1] = -s.AtomWeight(a)/s.width(d, a), s.AtomWeight(a)/s.width(d, a)
			out.Along[n], out.Along[n+1] = -1, -1
			n++
		}
	}
	return out
}

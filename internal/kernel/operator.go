package kernel

import (
	"math"
	"slices"
)

// request asks for weight·k between atom i of a and atom j of b, as part of entry out.
type request struct {
	i, j, out int
	weight    float64
}

// job is one call on sites that are not plain. Its slices are those of block or pairs.
type job struct {
	*integrator
	grad, w, k []float64
	a, b       *Sites
	sum        float64 // Σ w·k
}

func (t *term) newJob(grad, w, k []float64, a, b *Sites, ws *Workspace) job {
	in := ws.integrator(t, len(a.X))
	return job{integrator: in, grad: grad, w: w, k: k, a: in.differenced(a), b: in.differenced(b)}
}

// simple reports whether every site is one atom, so that points can go the fast way.
func (j *job) simple() bool { return j.a.First == nil && j.b.First == nil }

func (t *term) operatorBlock(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) float64 {
	j := t.newJob(grad, w, k, a, b, ws)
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
	j.serve()
	return j.sum
}

func (t *term) operatorPairs(grad, w, k []float64, a, b *Sites, ws *Workspace) {
	j := t.newJob(grad, w, k, a, b, ws)
	for lo := 0; lo < a.Len(); lo += batchSize {
		j.run(batch{a: a.X, b: b.X, i: lo, j: lo, rows: 1, cols: min(batchSize, a.Len()-lo), paired: true}, lo, j.simple())
	}
	j.serve()
}

// run does a one-row batch of sites, whose entries begin at out. If fast is set it evaluates all
// as if they were points, and asks again for those that are not.
func (j *job) run(p batch, out int, fast bool) {
	defer j.ws.release(j.ws.used)
	var weights, values []float64
	if values = j.ws.zeros(p.cols); j.w != nil {
		weights = j.ws.zeros(p.cols)
	}
	sites := func(n int) (int, int) { return p.i + n*int(indicator(p.paired)), p.j + n }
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
			if j.requests = append(j.requests, request{a, b, out, j.a.weight(a) * j.b.weight(b)}); len(j.requests) == batchSize {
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
		wide := j.measure(geometry, j.a, j.b, r.i, r.j)
		if j.w != nil && j.learned {
			j.withGradient(&values[n], j.grad, r.weight*j.w[r.out], geometry, wide)
			continue
		}
		if wide {
			if known := j.memo.find(geometry); known != nil {
				values[n] = known[0]
				continue
			}
			fresh = append(fresh, int16(n))
		}
		j.integrate(&values[n], nil, 0, geometry)
	}
	j.flush(nil, 0)
	for _, n := range fresh {
		j.memo.add(geometries[int(n)*size:][:size])[0] = values[n]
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

// differenced rewrites the mean of a derivative along its own interval as (f(to) − f(from))/width.
// It leaves to quadrature the short intervals of a smooth kernel, where that would cancel.
func (in *integrator) differenced(s *Sites) *Sites {
	if s.To == nil || s.Along == nil {
		return s
	}
	rewrite := func(a int) bool {
		return s.Along[a] >= 0 && s.width(int(s.Along[a]), a) > in.shortInterval(int(s.Along[a]))
	}
	some := false
	for a := range s.Along {
		some = some || rewrite(a)
	}
	if !some {
		return s
	}
	out, from := s.repeatAtoms(func(a int) int { return 1 + int(indicator(rewrite(a))) })
	for n := 0; n < len(from); n++ {
		if a := int(from[n]); rewrite(a) {
			d := int(s.Along[a])
			out.To[d][n], out.X[d][n+1] = s.X[d][a], s.To[d][a]
			out.Weight[n], out.Weight[n+1] = -s.weight(a)/s.width(d, a), s.weight(a)/s.width(d, a)
			out.Along[n], out.Along[n+1] = -1, -1
			n++
		}
	}
	return out
}

// shortInterval is the width along d up to which a derivative is better integrated than
// differenced. It is zero if k has no derivative.
func (in *integrator) shortInterval(d int) float64 {
	c := slices.IndexFunc(in.grains, func(g grain) bool { return g.coord == d })
	if c < 0 {
		return math.Inf(1)
	}
	inverse := in.grains[c].frequency
	for _, r := range in.grains[c].radials {
		if r.roughness <= 2 {
			return 0
		}
		inverse += 1 / (r.length * r.width)
	}
	return 0.1 / inverse
}

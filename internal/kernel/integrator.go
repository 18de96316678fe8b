package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"

	"github.com/gpfit/gpfit/internal/base/arrays"

	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// integrator applies pairs of atoms to one summand at one θ, for one workspace.
//
// A pair is reduced to its geometry: a placement for each coordinate that k reads, then the two
// coordinates of differentiation. The result is a function of the geometry alone, to the bit, so
// the memo cannot make it depend on what a worker did before.
type integrator struct {
	*term
	ws     *Workspace
	dirs   []direction
	params []int           // the elements of θ that k depends on
	memo   quadrature.Memo // k, then its derivatives by params

	compact []*Radial // the factors that are cut off at their support

	around   quadrature.Surroundings
	rules    [][]quadrature.Abscissa // by direction
	at       pair
	scratch  []float64 // laid out as θ
	requests []request

	// Nodes of values wait here, to be evaluated a batch at a time.
	queueA, queueB [][]float64
	weights        []float64
	totals         []*float64
}

// direction is a coordinate that a summand reads, with its regularity along it.
type direction struct {
	quadrature.Regularity
	coord int
}

func (t *term) directions() (all []direction) {
	for f, l := range t.leaves {
		for c, d := range l.coords {
			i := slices.IndexFunc(all, func(g direction) bool { return g.coord == d })
			if i < 0 {
				i, all = len(all), append(all, direction{coord: d})
			}
			all[i].Multiply(f, t.factors[f].regularity(c))
		}
	}
	return all
}

// along returns nil for a coordinate that k does not read.
func (in *integrator) along(d int) *direction {
	if c := slices.IndexFunc(in.dirs, func(g direction) bool { return g.coord == d }); c >= 0 {
		return &in.dirs[c]
	}
	return nil
}

// integrator returns the workspace's integrator for t, on sites of this many coordinates.
func (ws *Workspace) integrator(t *term, dimensions int) *integrator {
	for len(ws.integrators) <= t.number {
		ws.integrators = append(ws.integrators, &integrator{})
	}
	in := ws.integrators[t.number]
	if in.ws = ws; in.term == t {
		return in
	}
	in.term, in.dirs, in.params, in.scratch = t, t.directions(), in.params[:0], make([]float64, len(t.theta))
	for _, l := range t.leaves {
		for i := l.endScale; i < l.endParam; i++ {
			in.params = append(in.params, i)
		}
	}
	in.compact = in.compact[:0]
	for _, f := range t.factors {
		if r, ok := f.(*Radial); ok && r.profile.Compact {
			in.compact = append(in.compact, r)
		}
	}
	in.memo.Reset(in.geometrySize(), 1+len(in.params))
	if len(in.queueA) != dimensions {
		in.rules, in.at = make([][]quadrature.Abscissa, dimensions), pair{a: make([]float64, dimensions), b: make([]float64, dimensions)}
		in.queueA, in.queueB = arrays.Zeros(dimensions, batchSize), arrays.Zeros(dimensions, batchSize)
	}
	return in
}

func (in *integrator) geometrySize() int { return quadrature.PlacementSize*len(in.dirs) + 2 }

// measure fills in the geometry of atom i of a against atom j of b, and reports whether either
// has a width that k can see.
func (in *integrator) measure(geometry []float64, a, b *Sites, i, j int) (wide bool) {
	for c := range in.dirs {
		d := in.dirs[c].coord
		wide = in.dirs[c].Place(geometry[quadrature.PlacementSize*c:], a.X[d][i], a.width(d, i), b.X[d][j], b.width(d, j)) || wide
	}
	n := len(geometry)
	geometry[n-2], geometry[n-1] = float64(a.along(i)), float64(b.along(j))
	return wide
}

// atPoints returns the result for two atoms without width and, unless grad is nil, adds weight
// times its gradient.
func (in *integrator) atPoints(grad []float64, weight float64, a, b *Sites, i, j int) float64 {
	for c := range in.dirs {
		d := in.dirs[c].coord
		in.at.a[d], in.at.b[d] = a.X[d][i], b.X[d][j]
	}
	in.at.alongA, in.at.alongB = a.along(i), b.along(j)
	return in.derivative(grad, weight, &in.at, in.ws)
}

// integrate adds the result for a geometry to *total and, unless grad is nil, its gradient to
// grad. Neither is complete until flush, which must get the same grad.
func (in *integrator) integrate(total *float64, grad []float64, geometry []float64) {
	n := len(geometry)
	in.at.alongA, in.at.alongB = int(geometry[n-2]), int(geometry[n-1])
	in.around = quadrature.Surroundings{Edges: in.around.Edges}
	for _, d := range [...]int{in.at.alongA, in.at.alongB} {
		if d >= 0 && !in.reads(d) {
			return
		}
		in.around.Derivatives += arith.Bit(d >= 0)
	}
	for c := range in.dirs {
		in.around.Add(&in.dirs[c].Regularity, geometry[quadrature.PlacementSize*c:])
	}
	for c := 0; c < len(in.dirs) && len(in.compact) == 0; c++ {
		in.rules[c] = in.dirs[c].Rule(in.rules[c][:0], geometry[quadrature.PlacementSize*c:], &in.around)
	}
	in.visit(total, grad, geometry, 0, 1)
}

// visit runs over the product of the rules from direction c on.
func (in *integrator) visit(total *float64, grad, geometry []float64, c int, mass float64) {
	if c == len(in.dirs) {
		in.take(total, grad, mass)
		return
	}
	if len(in.compact) > 0 {
		in.cutAtEdges(geometry, c)
	}
	d := in.dirs[c].coord
	for _, n := range in.rules[c] {
		in.at.a[d], in.at.b[d] = n.A, n.B
		in.visit(total, grad, geometry, c+1, mass*n.Weight)
	}
}

// cutAtEdges makes the rule of direction c with cuts where compact factors end. That depends on
// the present node in the earlier directions; the later ones are taken at their centres.
func (in *integrator) cutAtEdges(geometry []float64, c int) {
	for e := c + 1; e < len(in.dirs); e++ {
		d := in.dirs[e].coord
		in.at.a[d], in.at.b[d] = quadrature.Placement(geometry[quadrature.PlacementSize*e:]).Offset(), 0
	}
	in.around.Edges = in.around.Edges[:0]
	for _, r := range in.compact {
		in.around.Edges = r.crossings(in.around.Edges, r.profile.Support, in.dirs[c].coord, &in.at)
	}
	in.rules[c] = in.dirs[c].Rule(in.rules[c][:0], geometry[quadrature.PlacementSize*c:], &in.around)
}

// take evaluates the present node if it is a derivative, and otherwise queues it.
func (in *integrator) take(total *float64, grad []float64, mass float64) {
	if in.at.alongA >= 0 || in.at.alongB >= 0 {
		*total += mass * in.derivative(grad, mass, &in.at, in.ws)
		return
	}
	n := len(in.weights)
	for c := range in.dirs {
		d := in.dirs[c].coord
		in.queueA[d][n], in.queueB[d][n] = in.at.a[d], in.at.b[d]
	}
	if in.weights, in.totals = append(in.weights, mass), append(in.totals, total); n+1 == batchSize {
		in.flush(grad)
	}
}

// flush evaluates the queue.
func (in *integrator) flush(grad []float64) {
	n := len(in.weights)
	if n == 0 {
		return
	}
	defer in.ws.release(in.ws.used)
	var w []float64
	if grad != nil {
		w = in.weights
	}
	k := in.ws.take(n)
	in.evaluate(grad, w, k, batch{a: in.queueA, b: in.queueB, rows: 1, cols: n, paired: true}, in.ws)
	for i, total := range in.totals {
		*total += in.weights[i] * k[i]
	}
	in.weights, in.totals = in.weights[:0], in.totals[:0]
}

// withGradient returns the result for a geometry, and adds weight times its gradient to grad.
func (in *integrator) withGradient(grad []float64, weight float64, geometry []float64) float64 {
	known := in.memo.Add(geometry)
	if math.IsNaN(known[len(known)-1]) {
		known[0] = 0
		in.integrate(&known[0], in.scratch, geometry)
		in.flush(in.scratch)
		for n, i := range in.params {
			known[1+n], in.scratch[i] = in.scratch[i], 0
		}
	}
	for n, i := range in.params {
		grad[i] += weight * known[1+n]
	}
	return known[0]
}

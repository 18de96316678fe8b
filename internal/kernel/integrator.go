package kernel

import "math"

// integrator applies pairs of atoms to one summand at one θ, for one workspace.
//
// A pair is reduced to its geometry: a placement for each coordinate that k reads, then the two
// coordinates of differentiation. The result is a function of the geometry alone, to the bit, so
// the memo cannot make it depend on what a worker did before.
type integrator struct {
	*term
	ws     *Workspace
	grains []grain
	params []int // the elements of θ that k depends on
	memo   memo  // k, then its derivatives by params

	rules    [][]abscissa // by grain
	at       pair
	scratch  []float64 // laid out as θ
	requests []request

	// Nodes of values wait here, to be evaluated a batch at a time.
	queueA, queueB [][]float64
	weights        []float64
	totals         []*float64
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
	in.term, in.grains, in.params, in.scratch = t, t.grains(), in.params[:0], make([]float64, len(t.theta))
	for _, l := range t.leaves {
		for i := l.endScale; i < l.endParam; i++ {
			in.params = append(in.params, i)
		}
	}
	in.memo.reset(in.geometrySize(), 1+len(in.params))
	if len(in.queueA) != dimensions {
		in.rules, in.at = make([][]abscissa, dimensions), pair{a: make([]float64, dimensions), b: make([]float64, dimensions)}
		in.queueA, in.queueB = newColumns(dimensions, batchSize), newColumns(dimensions, batchSize)
	}
	return in
}

func (in *integrator) geometrySize() int { return placementSize*len(in.grains) + 2 }

// measure fills in the geometry of atom i of a against atom j of b, and reports whether either
// has a width that k can see.
func (in *integrator) measure(geometry []float64, a, b *Sites, i, j int) (wide bool) {
	for c := range in.grains {
		d := in.grains[c].coord
		wide = in.grains[c].place(geometry[placementSize*c:], a.X[d][i], a.width(d, i), b.X[d][j], b.width(d, j)) || wide
	}
	n := len(geometry)
	geometry[n-2], geometry[n-1] = float64(a.along(i)), float64(b.along(j))
	return wide
}

// atPoints returns the result for two atoms without width and, unless grad is nil, adds weight
// times its gradient.
func (in *integrator) atPoints(grad []float64, weight float64, a, b *Sites, i, j int) float64 {
	for c := range in.grains {
		d := in.grains[c].coord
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
	var around surroundings
	for _, d := range [...]int{in.at.alongA, in.at.alongB} {
		if d >= 0 && !in.reads(d) {
			return
		}
		around.derivatives += int(indicator(d >= 0))
	}
	for c := range in.grains {
		p := placement(geometry[placementSize*c:])
		gap := math.Abs(p.offset()) - p.halfRange()
		for i := range in.grains[c].radials {
			r := &in.grains[c].radials[i]
			around.nearest[r.factor] = max(around.nearest[r.factor], gap/r.reach)
			around.dimensions[r.factor] += int(indicator(p.halfRange() > 0))
		}
	}
	for c := range in.grains {
		in.rules[c] = in.grains[c].rule(in.rules[c][:0], geometry[placementSize*c:], &around)
	}
	in.visit(total, grad, 0, 1)
}

// visit runs over the product of the rules from grain c on.
func (in *integrator) visit(total *float64, grad []float64, c int, mass float64) {
	if c == len(in.grains) {
		in.take(total, grad, mass)
		return
	}
	d := in.grains[c].coord
	for _, n := range in.rules[c] {
		in.at.a[d], in.at.b[d] = n.a, n.b
		in.visit(total, grad, c+1, mass*n.weight)
	}
}

// take evaluates the present node if it is a derivative, and otherwise queues it.
func (in *integrator) take(total *float64, grad []float64, mass float64) {
	if in.at.alongA >= 0 || in.at.alongB >= 0 {
		*total += mass * in.derivative(grad, mass, &in.at, in.ws)
		return
	}
	n := len(in.weights)
	for c := range in.grains {
		d := in.grains[c].coord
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
	known := in.memo.add(geometry)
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

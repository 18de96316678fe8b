package kernel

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
		if j.isSeries() && j.a.width(j.grains[0].coord, row) > 0 {
			j.seriesRow(row, row*stride)
			continue
		}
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

// isSeries reports whether every site is a value or a mean, under a kernel of one coordinate.
func (j *job) isSeries() bool {
	return j.simple() && len(j.grains) == 1 && j.a.Along == nil && j.b.Along == nil
}

// seriesRow does a row of a series, whose entries begin at out. Most of them are in the memo, and
// this is the short way there.
func (j *job) seriesRow(row, out int) {
	g := &j.grains[0]
	from, width, upper := j.a.X[g.coord][row], j.a.width(g.coord, row), j.b.Upper(g.coord)
	geometry := [placementSize + 2]float64{placementSize: -1, -1}
	for col, x := range j.b.X[g.coord] {
		g.place(geometry[:], from, width, x, upper[col]-x)
		var k float64
		if j.w != nil {
			k = j.withGradient(j.grad, j.w[out+col], geometry[:])
			j.sum += j.w[out+col] * k
		} else if known := j.memo.find(geometry[:]); known != nil {
			k = known[0]
		} else {
			j.k[out+col] = 0
			j.ask(row, col, out+col)
			continue
		}
		if j.k != nil {
			j.k[out+col] = k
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
		switch wide := j.measure(geometry, j.a, j.b, r.i, r.j); {
		case !wide && j.w != nil:
			values[n] = j.atPoints(j.grad, r.weight*j.w[r.out], j.a, j.b, r.i, r.j)
		case !wide:
			values[n] = j.atPoints(nil, 0, j.a, j.b, r.i, r.j)
		case j.w != nil:
			values[n] = j.withGradient(j.grad, r.weight*j.w[r.out], geometry)
		default:
			if known := j.memo.find(geometry); known != nil {
				values[n] = known[0]
			} else {
				fresh = append(fresh, int16(n))
				j.integrate(&values[n], nil, geometry)
			}
		}
	}
	j.flush(nil)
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

package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel/syntax"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// The keys of a length that varies.
var (
	variesKey      = &key{Key: syntax.Key{Name: "varies", NeverLearned: true, Columns: true, Later: true}}
	stretchKey     = &key{Key: syntax.Key{Name: "stretch", Rank: 1, Min: -20, Max: 20, Needs: variesKey.Name, Later: true}}
	fromKey, toKey = rangeKey("from"), rangeKey("to")
)

func rangeKey(name string) *key {
	k := derivedKey(name, 1, -syntax.Largest)
	k.Later = true
	k.Needs = variesKey.Name
	return k
}

// varies reports whether a kernel's length does. A registered kernel may have a parameter of that name.
func varies(n *syntax.Node) bool { return kindOf(n).profile != nil && n.Arg(variesKey.Name) != nil }

// stretch is g(x), the log of the factor on a length: Σ_j c_j Π_d cos(degree_jd·angle_d). Each angle runs
// from 0 to π over the data's range and a margin, and stops there. So g is bounded, and has a slope everywhere.
type stretch struct {
	coords       []int
	middle, rate []float64 // angle = π/2 + rate·(x − middle)
	degrees      [][]int   // by coefficient, then by coordinate
	highest      int
	coefficients coefficients
}

func (b *leafBinder) bindStretch() stretch {
	a := b.node.Arg(variesKey.Name)
	b.showAsGiven(a, nil)
	axes := splitGlobe(b.axesOf(b.named(a)))
	g := stretch{coords: coordsOf(axes)}
	if b.refuseLongitudeAlone(g.coords, variesKey); len(axes) > mostStretched {
		b.Fail(a.Pos, "a length varies along at most %d coordinates, and this has %d (the globe counts as three)", mostStretched, len(axes))
	}
	if b.Err != nil {
		return stretch{}
	}
	var totals []int
	g.degrees, totals = cosineDegrees(len(axes))
	g.highest, g.coefficients = slices.Max(totals), b.bindCoefficients(totals)
	end := func(k *key, extreme func([]float64) float64) []float64 {
		return b.derived(k, axes, func(a axis) float64 {
			if x := b.Sites.X[a.coords[0]]; len(x) > 0 {
				return extreme(x) + b.space.origin(a.coords[0])
			}
			return 0
		})
	}
	from, to := end(fromKey, slices.Min), end(toKey, slices.Max)
	for c, d := range g.coords {
		rate := math.Pi / (1 + 2*stretchMargin) / (to[c] - from[c])
		if to[c] < from[c] {
			b.Fail(a.Pos, "from must not be above to")
		} else if math.IsInf(rate, 0) { // one value, along which nothing can vary
			rate = 0
		}
		g.middle, g.rate = append(g.middle, (from[c]-b.space.origin(d))+(to[c]-from[c])/2), append(g.rate, rate)
	}
	return g
}

// cosineDegrees lists the products of cosines by their total degree, and in each the earlier coordinates first.
func cosineDegrees(coords int) (all [][]int, totals []int) {
	var extend func(head []int, left int)
	extend = func(head []int, left int) {
		if len(head) == coords-1 {
			all = append(all, append(slices.Clone(head), left))
			return
		}
		for degree := left; degree >= 0; degree-- {
			if coords < len(stretchDegrees) || degree == left || degree == 0 {
				extend(append(head, degree), left-degree)
			}
		}
	}
	for total := 1; total <= stretchDegrees[min(coords, len(stretchDegrees)-1)]; total++ {
		extend(nil, total)
		totals = append(totals, slices.Repeat([]int{total}, len(all)-len(totals))...)
	}
	return all, totals
}

// angle is that of coordinate c.
func (g *stretch) angle(c int, x float64) float64 {
	return math.Pi/2 + min(max(g.rate[c]*(x-g.middle[c]), -math.Pi/2), math.Pi/2)
}

// size is how many numbers evaluate gives for each point.
func (g *stretch) size() int { return 1 + len(g.degrees) }

// evaluate sets dst to e^g at n points of x from first, and then to each basis function at them.
func (g *stretch) evaluate(dst []float64, x [][]float64, first, n int, ws *Workspace) {
	defer ws.release(ws.used)
	factors, basis := dst[:n], dst[n:g.size()*n]
	fill(basis, 1)
	cosines := ws.take((g.highest + 1) * n)
	cos := func(degree int) []float64 { return cosines[degree*n:][:n] }
	for c, d := range g.coords {
		for i, v := range x[d][first:][:n] {
			factors[i] = g.angle(c, v)
		}
		simd.SinCos(cos(0), cos(1), factors)
		fill(cos(0), 1)
		simd.Scale(factors, 2, cos(1))
		for degree := 2; degree <= g.highest; degree++ { // Chebyshev's recurrence
			simd.Mul(cos(degree), factors, cos(degree-1))
			simd.Axpy(cos(degree), -1, cos(degree-2))
		}
		for j, degree := range g.degrees {
			if degree[c] > 0 {
				simd.Mul(basis[j*n:][:n], basis[j*n:][:n], cos(degree[c]))
			}
		}
	}
	clear(factors)
	for j, c := range g.coefficients.values {
		simd.Axpy(factors, c, basis[j*n:][:n])
	}
	simd.Exp(factors, factors)
}

// stretched remembers the stretch of some points, since a block meets the same columns in row after row.
type stretched struct {
	of        *stretch
	x, values []float64
}

// recall is evaluate, into memory that lasts until the next call.
func (g *stretch) recall(x [][]float64, first, n int, ws *Workspace) []float64 {
	known := &ws.stretched
	same := known.of == g && len(known.x) == n*len(g.coords)
	for c, d := range g.coords {
		same = same && slices.Equal(known.x[c*n:][:n], x[d][first:][:n])
	}
	if !same {
		known.of, known.x, known.values = g, known.x[:0], arrays.Resized(known.values, g.size()*n)
		for _, d := range g.coords {
			known.x = append(known.x, x[d][first:][:n]...)
		}
		g.evaluate(known.values, x, first, n, ws)
	}
	return known.values
}

// addGradient adds Σ w·∂g/∂θ over the points whose values evaluate gave.
func (g *stretch) addGradient(grad, w, values []float64) {
	g.coefficients.addGradient(grad, func(j int) float64 { return simd.Dot(w, values[(1+j)*len(w):][:len(w)]) })
}

// basisJet is basis function j at a point, which step moves along one coordinate.
func (g *stretch) basisJet(j int, x []float64, along int, step jet) jet {
	product := jet{v: 1}
	for c, degree := range g.degrees[j] {
		angle := jet{v: g.angle(c, x[g.coords[c]])}
		if g.coords[c] == along && 0 < angle.v && angle.v < math.Pi {
			angle = angle.add(step.scale(g.rate[c]))
		}
		if degree > 0 {
			_, cos := angle.scale(float64(degree)).sinCos()
			product = product.mul(cos)
		}
	}
	return product
}

package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// varying is a kernel of r whose lengths are all multiplied by a(x) = e^g(x), by Paciorek's construction. In D
// coordinates, with a and b the factors at the two points,
//
//	k = P·φ(h·r²),  h = 2/(a² + b²),  P = (a·b·h)^(D/2).
//
// It is a covariance for any g if φ is one in every dimension, and k(x,x) = 1.
type varying struct {
	radial *Radial
	g      stretch
}

func bindVarying(b *leafBinder, makeRadial maker) maker {
	if most := b.kind.mostCoordinates; most > 0 {
		b.Fail(b.node.Arg(variesKey.Name).Pos, "the length of %s cannot vary: that needs a kernel that is a covariance in any number of coordinates, "+
			"and it is one in at most %d", b.kind, most)
	}
	g := b.bindStretch()
	b.coords = slices.Clip(b.coords) // the metric keeps its own
	for _, d := range g.coords {
		if !slices.Contains(b.coords, d) {
			b.coords = append(b.coords, d)
		}
	}
	return func(theta []float64) factor {
		f := &varying{makeRadial(theta).(*Radial), g}
		f.g.coefficients = g.coefficients.at(theta)
		return f
	}
}

// radialOf returns a factor that is a kernel of r, at its typical length if that varies, or else nil.
func radialOf(f factor) *Radial {
	if v, ok := f.(*varying); ok {
		return v.radial
	}
	r, _ := f.(*Radial)
	return r
}

// closeness is zero along a coordinate that only the stretch reads.
func (f *varying) closeness(c int) float64 {
	if c >= len(f.radial.Coords) {
		return 0
	}
	return f.radial.closeness(c)
}

// regularity only says whether there is a derivative, since Check refuses means.
func (f *varying) regularity(c int) quadrature.Regularity {
	g := f.radial.regularity(min(c, len(f.radial.Coords)-1))
	g.Nonstationary = true
	return g
}

// sides returns the stretch's values at a batch's rows and at its columns.
func (f *varying) sides(p batch, ws *Workspace) (rows, cols []float64) {
	count := p.rows
	if p.paired {
		count = p.cols
	}
	rows = ws.take(f.g.size() * count)
	f.g.evaluate(rows, p.a, p.i, count, ws)
	return rows, f.g.recall(p.b, p.j, p.cols, ws)
}

// forward keeps a²·h, h, P and φ′(h·r²), and then the distances.
func (f *varying) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept := f.radial.distances(4, p, ws)
	defer ws.release(ws.used)
	share, h, P, slope, s := kept[:n], kept[n:2*n], kept[2*n:3*n], kept[3*n:4*n], kept[4*n:5*n]
	rows, cols := f.sides(p, ws)
	a, b, ratio := rows[:min(n, len(rows))], cols[:p.cols], ws.take(n)
	if !p.paired {
		a, b = ws.take(n), ws.take(n)
		for r := range p.rows {
			fill(p.row(a, r), rows[r])
			copy(p.row(b, r), cols)
		}
	}
	simd.Mul(share, a, a)
	simd.Mul(h, b, b)
	for i, square := range share {
		h[i] = 2 / (square + h[i])
	}
	simd.Mul(share, share, h)
	simd.Mul(ratio, a, b)
	simd.Mul(ratio, ratio, h)
	halfPower(P, ratio, len(f.radial.Coords))
	if simd.Mul(k, s, h); !keep {
		slope = nil
	}
	f.radial.profile.evaluate(k, slope, k, ws)
	loops.FlushedProduct(k, k, P)
	return kept
}

// halfPower sets dst = x^(halves/2).
func halfPower(dst, x []float64, halves int) {
	if halves%2 == 1 {
		simd.Sqrt(dst, x)
	} else {
		copy(dst, x)
	}
	for range (halves - 1) / 2 {
		loops.FlushedProduct(dst, dst, x)
	}
}

// backward uses ∂k/∂log a = D/2·k − a²h·t and ∂k/∂log b = D/2·k − (2 − a²h)·t, where t = D/2·k + P·φ′·h·r².
func (f *varying) backward(grad, w, k, kept []float64, p batch, ws *Workspace) {
	n := len(w)
	share, h, P, slope, s := kept[:n], kept[n:2*n], kept[2*n:3*n], kept[3*n:4*n], kept[4*n:5*n]
	weighted, t := ws.take(n), ws.take(n)
	simd.Mul(weighted, w, P)
	simd.Mul(t, s, h)
	f.radial.AddShapeGradient(grad, weighted, t, ws)
	if f.g.coefficients.learned() {
		byA, byB := ws.take(n), ws.take(n)
		simd.Mul(byB, w, k)
		simd.Scale(byB, float64(len(f.radial.Coords))/2, byB)
		simd.Mul(t, t, slope)
		simd.Mul(t, t, weighted)
		simd.Axpy(t, 1, byB)
		simd.Mul(share, share, t)
		loops.ScaledDifference(byA, byB, share, 1)
		simd.Axpy(byB, 1, share)
		simd.Axpy(byB, -2, t)
		f.addStretchGradient(grad, byA, byB, p, ws)
	}
	simd.Mul(slope, slope, h)
	f.radial.metricBackward(grad, weighted, kept[3*n:], p, ws)
}

// addStretchGradient takes each pair's derivatives by g at its two points, and overwrites them.
func (f *varying) addStretchGradient(grad, byA, byB []float64, p batch, ws *Workspace) {
	if !p.paired {
		for r := range p.rows {
			if byA[r] = simd.Sum(p.row(byA, r)); r > 0 {
				simd.Axpy(p.row(byB, 0), 1, p.row(byB, r))
			}
		}
		byA, byB = byA[:p.rows], byB[:p.cols]
	}
	rows, cols := f.sides(p, ws)
	f.g.addGradient(grad, byA, rows)
	f.g.addGradient(grad, byB, cols)
}

// jet works in δ = log(a/b), for which a·b·h = sech δ and a²h = 1 + tanh δ.
func (f *varying) jet(grad []float64, w jet, p *pair, ws *Workspace) jet {
	var sum, delta jet
	var bases [2 * mostStretched][2]jet
	for j, c := range f.g.coefficients.values {
		atA, atB := f.g.basisJet(j, p.a, p.alongA, jet{a: 1}), f.g.basisJet(j, p.b, p.alongB, jet{b: 1})
		bases[j] = [2]jet{atA.add(atB), atA.add(atB.scale(-1))}
		sum, delta = sum.add(bases[j][0].scale(c)), delta.add(bases[j][1].scale(c))
	}
	exp := func(x jet) jet {
		e := math.Exp(x.v)
		return x.apply(e, e, e)
	}
	half, t := float64(len(f.radial.Coords))/2, math.Tanh(delta.v)
	logSech, tanh := delta.apply(-math.Log(math.Cosh(delta.v)), -t, t*t-1), delta.apply(t, 1-t*t, 2*t*(t*t-1))
	P := exp(logSech.scale(half))
	w = w.mul(P)
	phi, byScale := f.radial.scaledJet(grad, w, exp(logSech.add(sum.scale(-1))), p, ws)
	if grad != nil {
		bySum, byDelta := w.mul(byScale), w.mul(tanh).mul(byScale.add(phi.scale(half)))
		f.g.coefficients.addGradient(grad, func(j int) float64 { return -bySum.mixed(bases[j][0]) - byDelta.mixed(bases[j][1]) })
	}
	return P.mul(phi)
}

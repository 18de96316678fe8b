package statespace

import (
	"math"

	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// An update is the Kalman filter's work on one row, as far as it does not depend on y.
//
// The filter carries D, the part of the state's prior covariance that earlier rows explain, in
// place of the part that they leave. So it needs neither process noise nor a factor of B.
type update struct {
	*tracer
	A, U, V, ridge matrix
	y              matrix // NaN in missing cells
	before, D      matrix // D after the previous row, and moved on to this one
	p              matrix // V − DUᵀ, the covariance of the state with the innovation
	// The innovation's covariance is S = Up + Λ, and S⁻¹ = Wᵀ·δ·W with W unit triangular and δ
	// diagonal. δ is the inverse of the pivots, and zero in a missing cell.
	W, δ   matrix
	pivots []value
	gain   matrix // pWᵀδ
	after  matrix
}

func (u *update) ifObserved(o int, v value) value {
	if u.complete {
		return v
	}
	return u.Gate(v, u.y.At(0, o), u.Constant(math.Inf(-1)))
}

// update traces the row in the input frame.
func (t *tracer) update(l *layout, before matrix) *update {
	u := &update{tracer: t, before: before, ridge: t.load(l.noise[0])}
	u.y = lanes.Build(1, t.form.q, func(_, o int) value { return t.Load(lanes.Input, l.observed(o)) })
	for i, metric := range l.noise[1:] {
		for k, m := range t.load(metric).Values {
			t.tangents[i].Seed(u.ridge.Values[k], m)
		}
	}
	u.A = t.transition(t.Add(t.Load(lanes.Input, l.time), -t.Load(lanes.Input, l.before)))
	u.U, u.V = t.loadings(t.point(l.time, l.slope, l.slopes), solver.All)
	u.D = t.Times(t.Times(u.A, before), u.A.T()).Mirror()
	u.p = t.Plus(u.V, u.D.Neg(), u.U.T())
	u.factor(t.Plus(u.ridge, u.U, u.p).Mirror())
	pW := t.Times(u.p, u.W.T())
	u.gain = t.Times(pW, u.δ)
	u.after = t.Plus(u.D, u.gain, pW.T()).Mirror()
	return u
}

// factor eliminates the outputs in turn.
func (u *update) factor(S matrix) {
	q := S.Rows
	u.W, u.δ = lanes.Identity(q), lanes.Zeros(q, q)
	for o := range q {
		u.pivots = append(u.pivots, S.At(o, o))
		u.δ.Set(o, o, u.ifObserved(o, u.Reciprocal(S.At(o, o))))
		for i := o + 1; i < q; i++ {
			multiplier := -u.Mul(S.At(i, o), u.δ.At(o, o))
			for j := range o + 1 {
				u.W.Set(i, j, u.MulAdd(multiplier, u.W.At(o, j), u.W.At(i, j)))
			}
			for j := o + 1; j <= i; j++ {
				S.Set(i, j, u.MulAdd(multiplier, S.At(j, o), S.At(i, j)))
			}
		}
	}
}

// trustedPivots have the product |S|. One that is not above floor times its entry of K + Λ is zero.
func (u *update) trustedPivots(floor value) (pivots []value) {
	prior := u.Plus(u.ridge, u.U, u.V)
	for o, pivot := range u.pivots {
		pivots = append(pivots, u.Gate(pivot, pivot, u.Mul(floor, prior.At(o, o))))
	}
	return pivots
}

// An innovation is the filter's work on some columns.
type innovation struct {
	before, a, after matrix // the state's mean, at the same three moments as D
	e, f             matrix // W(y − Ua), and δ times that
}

func (u *update) innovate(before, y matrix) innovation {
	v := innovation{before: before, a: u.Times(u.A, before)}
	y = lanes.Build(y.Rows, y.Cols, func(o, j int) value { return u.ifObserved(o, y.At(o, j)) })
	v.e = u.Times(u.W, u.Plus(y, u.U.Neg(), v.a))
	v.f, v.after = u.Times(u.δ, v.e), u.Plus(v.a, u.gain, v.e)
	return v
}

// A smoothStep is the smoother's work on one row, in the form of Bryson and Frazier. Given this row and
// the later ones, the evidence has gradient r and curvature −N in the state's predicted mean.
type smoothStep struct {
	K         matrix // the gain on the innovation itself
	z, Aii    matrix // this row's part of A·y and of A
	r, N      matrix
	byP       matrix // the evidence's derivative by p, at fixed S
	NA        matrix
	rOut, out matrix // r and N, moved back to the previous row
}

func (u *update) smoothStep(v innovation, r, N matrix) smoothStep {
	b := smoothStep{K: u.Times(u.gain, u.W)}
	NK := u.Times(N, b.K)
	b.z = u.Plus(u.Times(u.W.T(), v.f), b.K.T().Neg(), r)
	b.Aii = u.Plus(u.Times(u.W.T(), u.Times(u.δ, u.W)), b.K.T(), NK).Mirror()
	b.byP = u.Plus(NK, r, b.z.T())
	b.r = u.Plus(r, u.U.T(), b.z)
	b.N = u.Plus(N, u.Plus(NK.Neg(), u.U.T(), b.Aii), u.U, u.U.T(), NK.T().Neg()).Mirror()
	b.NA = u.Times(b.N, u.A)
	b.rOut, b.out = u.Times(u.A.T(), b.r), u.Times(u.A.T(), b.NA).Mirror()
	return b
}

// differential returns this row's share of the evidence's derivative by its noise block, and of
// the evidence's differential through A, U and V.
func (u *update) differential(v innovation, b smoothStep) (byNoise matrix, terms []product) {
	byNoise = u.Scale(u.Constant(0.5), u.Plus(b.Aii.Neg(), b.z, b.z.T())).Mirror()
	byV := u.Plus(b.byP, u.U.T(), byNoise)
	byU := u.Plus(u.Times(b.z, v.a.T()), byNoise, u.p.T(), byV.T().Neg(), u.D)
	for k := range u.V.Values {
		terms = append(terms, product{A: byV.Values[k], B: u.V.Values[k]}, product{A: byU.Values[k], B: u.U.Values[k]})
	}
	// By A it is r·wᵀ + NA·D, which is wanted only on A's blocks.
	w := u.Plus(v.before, u.before.Neg(), b.rOut)
	for at, entry := range u.A.Values {
		if i, j := at/u.A.Cols, at%u.A.Cols; entry != lanes.Zero {
			var sum []product
			for column := range w.Cols {
				sum = append(sum, product{A: b.r.At(i, column), B: w.At(j, column)})
			}
			for k := range u.A.Cols {
				sum = append(sum, product{A: b.NA.At(i, k), B: u.before.At(k, j)})
			}
			terms = append(terms, product{A: u.Sum(lanes.Zero, sum...), B: entry})
		}
	}
	return byNoise, terms
}

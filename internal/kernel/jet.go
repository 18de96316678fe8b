package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// jet is a function of two points with its derivatives: v + a·ε_a + b·ε_b + ab·ε_a·ε_b, where
// ε_a moves the first point along one coordinate, ε_b moves the second, and ε_a² = ε_b² = 0.
// A kernel's formula, worked in jets, gives its derivatives on either or both arguments.
//
// Each part has a number for every pair of a batch, or is nil for zeros. Jets share parts, so none is changed once made.
type jet struct{ v, a, b, ab []float64 }

// jets does the arithmetic of one batch's jets, in a workspace's memory.
type jets struct {
	batch
	ws     *Workspace
	sides  [2]side
	stored []jet // for a factor that needs one for each coordinate
}

// side is the points of a batch's rows, or of its columns.
type side struct {
	x            [][]float64
	first, count int
	along        []int32 // by point from first, or nil if none moves
	ofRows       bool
}

func (s side) coordinate(d int) []float64 { return s.x[d][s.first:][:s.count] }

func indicator(holds bool) float64 { return float64(arith.Bit(holds)) }

// jetsOf returns the arithmetic for a batch, which lasts until the next call, or nil if no point moves.
func (ws *Workspace) jetsOf(p *batch) *jets {
	sideOf := func(x [][]float64, along []int32, first, count int, ofRows bool) side {
		s := side{x: x, first: first, count: count, ofRows: ofRows}
		if along != nil && slices.Max(along[first:][:count]) >= 0 {
			s.along = along[first:][:count]
		}
		return s
	}
	rows := p.rows
	if p.paired {
		rows = p.cols
	}
	a, b := sideOf(p.a, p.alongA, p.i, rows, !p.paired), sideOf(p.b, p.alongB, p.j, p.cols, false)
	if a.along == nil && b.along == nil {
		return nil
	}
	ws.jets = jets{*p, ws, [2]side{a, b}, ws.jets.stored}
	return &ws.jets
}

// moves reports whether some point does, along coordinate d.
func (p *jets) moves(d int) bool {
	return slices.Contains(p.sides[0].along, int32(d)) || slices.Contains(p.sides[1].along, int32(d))
}

func (p *jets) part() []float64 { return p.ws.take(p.len()) }

var noOffsets [batchSize]float64

// spread gives each pair the value of its point on one side.
func (p *jets) spread(s side, values []float64) []float64 {
	if len(values) == p.len() {
		return values
	}
	out := p.part()
	for r := range p.rows {
		if s.ofRows {
			loops.ScaledOffset(p.row(out, r), noOffsets[:], -values[r], 1)
		} else {
			copy(p.row(out, r), values)
		}
	}
	return out
}

// marks returns one value for the pairs whose point on a side moves along d, and another for the rest.
func (p *jets) marks(s side, d int, marked, rest float64) []float64 {
	values, count, choice := p.ws.take(s.count), 0, [2]float64{rest, marked}
	if s.along == nil {
		count = s.count * arith.Bit(d < 0)
		fill(values, choice[arith.Bit(d < 0)])
	}
	for i, along := range s.along {
		is := arith.Bit(int(along) == d)
		values[i], count = choice[is], count+is
	}
	if count == 0 && rest == 0 || count == s.count && marked == 0 {
		return nil
	}
	return p.spread(s, values)
}

// delta is scale·(a − b) along coordinate d.
func (p *jets) delta(d int, scale float64) jet {
	x := jet{v: p.part(), a: p.marks(p.sides[0], d, scale, 0), b: p.marks(p.sides[1], d, -scale, 0)}
	p.differences(x.v, d, scale)
	return x
}

// ofPoint is a function of the point on one side, from its value and slope at each pair.
func ofPoint(side int, value, slope []float64) jet {
	if side == 0 {
		return jet{v: value, a: slope}
	}
	return jet{v: value, b: slope}
}

// products adds up those of the first and second parts, the third and fourth, and so on.
func (p *jets) products(parts ...[]float64) (sum []float64) {
	for ; len(parts) > 0; parts = parts[2:] {
		switch x, y := parts[0], parts[1]; {
		case x == nil || y == nil:
		case sum == nil:
			sum = p.part()
			simd.Mul(sum, x, y)
		default:
			simd.MulAdd(sum, x, y)
		}
	}
	return sum
}

func (p *jets) scaled(x []float64, c float64) []float64 {
	if x == nil {
		return nil
	}
	out := p.part()
	loops.ScaledOffset(out, x, 0, c)
	return out
}

func (p *jets) sum(x, y []float64) []float64 {
	switch {
	case x == nil:
		return y
	case y == nil:
		return x
	}
	out := p.part()
	copy(out, x)
	simd.Axpy(out, 1, y)
	return out
}

func (p *jets) add(x, y jet) jet {
	return jet{p.sum(x.v, y.v), p.sum(x.a, y.a), p.sum(x.b, y.b), p.sum(x.ab, y.ab)}
}

func (p *jets) scale(x jet, c float64) jet {
	return jet{p.scaled(x.v, c), p.scaled(x.a, c), p.scaled(x.b, c), p.scaled(x.ab, c)}
}

func (p *jets) mul(x, y jet) jet {
	return jet{p.products(x.v, y.v), p.products(x.v, y.a, x.a, y.v), p.products(x.v, y.b, x.b, y.v), p.mixed(x, y)}
}

// mixed is the part of x·y in ε_a·ε_b.
func (p *jets) mixed(x, y jet) []float64 {
	return p.products(x.v, y.ab, x.a, y.b, x.b, y.a, x.ab, y.v)
}

// total is the sum of that over the pairs.
func (p *jets) total(x, y jet) float64 {
	defer p.ws.release(p.ws.used)
	return simd.Sum(p.mixed(x, y))
}

// apply returns f(x), given f and its first two derivatives at x.v.
func (p *jets) apply(x jet, f, first, second []float64) jet {
	return jet{f, p.products(first, x.a), p.products(first, x.b), p.products(first, x.ab, p.products(second, x.a), x.b)}
}

// applyEach is apply for a function that has no vector loop.
func (p *jets) applyEach(x jet, of func(float64) (f, first, second float64)) jet {
	f, first, second := p.part(), p.part(), p.part()
	for i, v := range x.v {
		f[i], first[i], second[i] = of(v)
	}
	return p.apply(x, f, first, second)
}

// exp is zero where it would be negligible.
func (p *jets) exp(x jet) jet {
	e := p.part()
	loops.Decay(e, x.v, -1)
	return p.apply(x, e, e, e)
}

func (p *jets) sinCos(x jet) (sin, cos jet) {
	s, c := p.part(), p.part()
	simd.SinCos(s, c, x.v)
	negated := p.scaled(s, -1)
	return p.apply(x, s, c, negated), p.apply(x, c, negated, p.scaled(c, -1))
}

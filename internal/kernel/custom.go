package kernel

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel/loops"
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// Definition is a user's own kernel. Package covariance documents its functions.
type Definition struct {
	Parameters []Parameter
	Stationary bool
	Block      func(k []float64, a, b, values [][]float64)
	Gradient   func(grad [][]float64, w []float64, a, b, values [][]float64)
}

// Parameter is a positive parameter of a Definition. Its role is Length, Period or Shape, and only
// a Shape has a start and bounds of its own.
type Parameter struct {
	Name                string
	Role                Role
	Start, Lower, Upper float64
}

var identifier = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// Register adds a kernel to the language. Its errors are a programmer's mistakes.
func Register(name string, def Definition) error {
	if !identifier.MatchString(name) || name == "auto" {
		return errors.New("a name is a lower-case letter, then letters, digits or _, and not auto")
	}
	if def.Block == nil || def.Gradient == nil && len(def.Parameters) > 0 {
		return errors.New("it needs a Block, and a Gradient if it has parameters")
	}
	k := &kind{name: name, valuesOnly: "is a registered kernel", bind: def.bind}
	for _, p := range def.Parameters {
		taken := slices.ContainsFunc(k.Keys(), func(other *syntax.Key) bool { return other.Name == p.Name })
		switch {
		case !identifier.MatchString(p.Name) || taken || p.Name == rotateKey.Name:
			return fmt.Errorf("the name of parameter %q is malformed or taken", p.Name)
		case p.Role == Length:
			k.keys = append(k.keys, distanceKey(p.Name, Length, lengthGuess))
		case p.Role != Shape:
			k.keys = append(k.keys, distanceKey(p.Name, p.Role, periodGuess))
		case syntax.Smallest <= p.Lower && p.Lower <= p.Start && p.Start <= p.Upper && p.Lower < p.Upper && p.Upper <= syntax.Largest:
			k.keys = append(k.keys, shapeKey(p.Name, syntax.Smallest, syntax.Largest, guess{start: p.Start, lower: p.Lower, upper: p.Upper}))
		default:
			return fmt.Errorf("parameter %q needs positive, finite bounds around its start", p.Name)
		}
	}
	kindsLock.Lock()
	defer kindsLock.Unlock()
	if i := slices.IndexFunc(kinds, func(other syntax.Kernel) bool { return other.Named(name) }); i >= 0 {
		if !kinds[i].(*kind).later {
			return errors.New("the name is taken")
		}
		kinds[i].(*kind).shadowed.Store(true)
	}
	kinds = append(kinds, k)
	return nil
}

// custom is a registered kernel.
type custom struct {
	*Definition
	coords  []int
	origins []float64   // to add to the coordinates
	scalars [][]scalar  // by parameter
	values  [][]float64 // their values
}

func (def *Definition) bind(b *leafBinder) maker {
	f := custom{Definition: def, coords: b.distanceCoords()}
	f.origins = arrays.Map(f.coords, func(d int) float64 { return b.space.origin(d) * indicator(!def.Stationary) })
	f.scalars = arrays.Map(b.kind.keys, b.parameter)
	return func(theta []float64) factor {
		out := f
		out.values = make([][]float64, len(f.scalars))
		for p, scalars := range f.scalars {
			out.values[p] = arrays.Map(scalars, func(s scalar) float64 { return s.at(theta).value })
		}
		return &out
	}
}

// closeness takes the first length or period as the scale, and otherwise the inputs' own units.
func (f *custom) closeness(c int) float64 {
	if p := slices.IndexFunc(f.Parameters, func(p Parameter) bool { return p.Role != Shape }); p >= 0 {
		return 1 / f.values[p][c]
	}
	return 1
}

func (f *custom) regularity(int) quadrature.Regularity {
	return quadrature.Regularity{Nonstationary: !f.Stationary}
}

// blocks calls do on the blocks that make up a batch, with the range of the batch that each is.
// The user's functions get copies of the coordinates.
func (f *custom) blocks(p batch, ws *Workspace, do func(lo, hi int, a, b [][]float64)) {
	defer ws.release(ws.used)
	rows, cols, count := p.rows, p.cols, 1
	if p.paired {
		cols, count = 1, p.cols
	}
	a, b := make([][]float64, len(f.coords)), make([][]float64, len(f.coords))
	for c := range f.coords {
		a[c], b[c] = ws.take(rows), ws.take(cols)
	}
	for n := range count {
		for c, d := range f.coords {
			loops.ScaledOffset(a[c], p.a[d][p.i+n:][:rows], -f.origins[c], 1)
			loops.ScaledOffset(b[c], p.b[d][p.j+n:][:cols], -f.origins[c], 1)
		}
		do(n*rows*cols, (n+1)*rows*cols, a, b)
	}
}

func (f *custom) forward(k []float64, p batch, _ bool, ws *Workspace) []float64 {
	f.blocks(p, ws, func(lo, hi int, a, b [][]float64) { f.Block(k[lo:hi:hi], a, b, f.values) })
	for i, v := range k {
		k[i] = loops.Flushed(v)
	}
	return nil
}

func (f *custom) backward(grad, w, _, _ []float64, p batch, ws *Workspace) {
	byValue := make([][]float64, len(f.values))
	for i, values := range f.values {
		byValue[i] = ws.zeros(len(values))
	}
	f.blocks(p, ws, func(lo, hi int, a, b [][]float64) { f.Gradient(byValue, w[lo:hi:hi], a, b, f.values) })
	for i, scalars := range f.scalars {
		for c, s := range scalars {
			s.addGradient(grad, byValue[i][c]*f.values[i][c])
		}
	}
}

// jet is constant, since Check allows derivatives only along coordinates that f does not read.
func (f *custom) jet(grad []float64, w jet, p *pair, ws *Workspace) jet {
	defer ws.release(ws.used)
	one := batch{a: slices.Collect(slices.Chunk(p.a, 1)), b: slices.Collect(slices.Chunk(p.b, 1)), rows: 1, cols: 1}
	k := ws.take(1)
	if f.forward(k, one, false, ws); grad != nil {
		f.backward(grad, []float64{w.ab}, k, nil, one, ws)
	}
	return jet{v: k[0]}
}

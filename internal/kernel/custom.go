package kernel

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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

// Register adds a kernel to the language.
func Register(name string, def Definition) error {
	if !identifier.MatchString(name) || name == "auto" {
		return errors.New("a name is a lower-case letter, then letters, digits or _, and not auto")
	}
	if def.Block == nil || def.Gradient == nil && len(def.Parameters) > 0 {
		return errors.New("it needs a Block, and a Gradient if it has parameters")
	}
	k := &kind{name: name}
	for _, p := range def.Parameters {
		if !identifier.MatchString(p.Name) || k.key(p.Name) != nil || p.Name == "rotate" {
			return fmt.Errorf("the name of parameter %q is malformed or taken", p.Name)
		}
		own := &key{name: p.Name, role: p.Role, min: smallest, max: largest, start: p.Start, lower: p.Lower, upper: p.Upper}
		if p.Role != Shape {
			own.rank, own.dimensional = 1, true
		} else if !(smallest <= p.Lower && p.Lower <= p.Start && p.Start <= p.Upper && p.Lower < p.Upper && p.Upper <= largest) {
			return fmt.Errorf("parameter %q needs positive, finite bounds around its start", p.Name)
		}
		k.keys = append(k.keys, own)
	}
	k.bind = func(b *leafBinder) maker { return bindCustom(b, &def) }

	kinds.Lock()
	defer kinds.Unlock()
	if slices.ContainsFunc(kinds.all, func(other *kind) bool { return other.name == name }) {
		return errors.New("the name is taken")
	}
	kinds.all = append(kinds.all, k)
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

func bindCustom(b *leafBinder, def *Definition) maker {
	axes := b.distanceAxes()
	f := custom{Definition: def, coords: coordsOf(axes)}
	for _, d := range f.coords {
		f.origins = append(f.origins, b.space.origin(d)*indicator(!def.Stationary))
	}
	for _, k := range b.node.kind.keys {
		switch k.role {
		case Length:
			f.scalars = append(f.scalars, b.perAxis(k, axes, b.lengthGuess(len(axes))))
		case Period:
			f.scalars = append(f.scalars, b.perAxis(k, axes, b.periodGuess))
		default:
			f.scalars = append(f.scalars, []scalar{b.unitless(k)})
		}
	}
	return func(theta []float64) factor {
		out := f
		out.values = make([][]float64, len(f.scalars))
		for p, scalars := range f.scalars {
			for _, s := range scalars {
				out.values[p] = append(out.values[p], s.at(theta).value)
			}
		}
		return &out
	}
}

func (f *custom) coordinates() []int { return f.coords }

// closeness takes the first length or period as the scale, and otherwise the inputs' own units.
func (f *custom) closeness() []float64 {
	p := slices.IndexFunc(f.Parameters, func(p Parameter) bool { return p.Role != Shape })
	return diagonalMatrix(len(f.coords), func(c int) float64 {
		if p < 0 {
			return 1
		}
		return 1 / f.values[p][c]
	})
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
			scaledOffset(a[c], p.a[d][p.i+n:][:rows], -f.origins[c], 1)
			scaledOffset(b[c], p.b[d][p.j+n:][:cols], -f.origins[c], 1)
		}
		do(n*rows*cols, (n+1)*rows*cols, a, b)
	}
}

func (f *custom) forward(k []float64, p batch, _ bool, ws *Workspace) []float64 {
	f.blocks(p, ws, func(lo, hi int, a, b [][]float64) { f.Block(k[lo:hi:hi], a, b, f.values) })
	for i, v := range k {
		k[i] = flushed(v)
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

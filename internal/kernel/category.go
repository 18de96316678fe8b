package kernel

import "slices"

// parameterless is the part of a factor that has nothing to learn.
type parameterless struct{}

func (parameterless) backward(_, _, _, _ []float64, _ batch, _ *Workspace) {}

// constant is 1.
type constant struct{ parameterless }

func bindConstant(b *leafBinder) maker {
	b.inputs(func(Input) bool { return false }) // only to check the names
	return func([]float64) factor { return constant{} }
}

func (constant) coordinates() []int { return nil }

func (constant) closeness() []float64 { return nil }

func (constant) forward(k []float64, _ batch, _ bool, _ *Workspace) []float64 {
	fill(k, 1)
	return nil
}

func (constant) jet([]float64, jet, *pair, *Workspace) jet { return jet{v: 1} }

// category is 1 where all its coordinates are equal, and 0 elsewhere.
type category struct {
	parameterless
	coords []int
}

// bindCategory reads the label inputs by default, or all inputs if there are none.
func bindCategory(b *leafBinder) maker {
	labelled := slices.ContainsFunc(b.space.Inputs, func(in Input) bool { return in.Label })
	f := &category{coords: b.inputs(func(in Input) bool { return in.Label == labelled })}
	return func([]float64) factor { return f }
}

func (f *category) coordinates() []int { return f.coords }

// closeness puts labels one length apart, and no further, since another summand may span them.
func (f *category) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(int) float64 { return 1 })
}

func (f *category) forward(k []float64, p batch, _ bool, ws *Workspace) []float64 {
	delta := ws.take(len(k))
	fill(k, 1)
	for _, d := range f.coords {
		p.differences(delta, d, 1)
		for i, v := range delta {
			if v != 0 {
				k[i] = 0
			}
		}
	}
	return nil
}

func (f *category) jet(_ []float64, _ jet, p *pair, _ *Workspace) jet {
	for _, d := range f.coords {
		if p.a[d] != p.b[d] {
			return jet{}
		}
	}
	return jet{v: 1}
}

package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// categoryKind reads the label inputs by default, or all inputs if there are none.
var categoryKind = &kind{
	name: "category", labels: true, valuesOnly: "compares labels",
	bind: func(b *leafBinder) maker {
		coords := b.inputs(slices.ContainsFunc(b.space.Inputs, func(in Input) bool { return in.Label }))
		b.coords = coords
		return func([]float64) factor { return category{coords} }
	},
}

// category is 1 where all its coordinates are equal, and 0 elsewhere.
type category struct{ coords []int }

// closeness puts labels one length apart, and no further, since another summand may span them.
func (category) closeness(int) float64 { return 1 }

func (category) regularity(int) quadrature.Regularity { return quadrature.Regularity{} }

func (category) backward(_, _, _, _ []float64, _ batch, _ *Workspace) {}

func (f category) forward(k []float64, p batch, _ bool, ws *Workspace) []float64 {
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

func (f category) jet(_ []float64, _ jet, p *pair, _ *Workspace) jet {
	for _, d := range f.coords {
		if p.a[d] != p.b[d] {
			return jet{}
		}
	}
	return jet{v: 1}
}

package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/quadrature"
	"github.com/gpfit/gpfit/internal/kernel/syntax"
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
		for j, code := range p.b[d][p.j : p.j+p.cols] {
			for r := 0; code == NoLabel && r < p.rows; r++ {
				k[r*p.cols+j] = 0
			}
		}
	}
	return nil
}

func (f category) jet(_ []float64, _ jet, p *pair, _ *Workspace) jet {
	for _, d := range f.coords {
		if p.a[d] != p.b[d] || p.a[d] == NoLabel {
			return jet{}
		}
	}
	return jet{v: 1}
}

// LabelInputs reports, for each input, whether category alone reads it. together says that a category
// takes all the inputs since none is a label: were only some made labels, it would lose the others.
func LabelInputs(text string, inputs []Input) (only []bool, together bool) {
	only = make([]bool, len(inputs))
	e, err := Parse(text)
	if err != nil { // it is reported where the kernel is used
		return only, false
	}
	b, numeric := &binder{plan: &plan{space: Space{Inputs: inputs}}, Faults: syntax.Faults{Text: text}}, map[int]bool{}
	anyLabel := slices.ContainsFunc(inputs, func(in Input) bool { return in.Label })
	for _, n := range e.Kernels {
		k := kindOf(n)
		together = together || k.labels && !anyLabel && n.Arg("on") == nil
		lb := &leafBinder{binder: b, node: n}
		read := lb.inputs(k.labels && anyLabel)
		if varies(n) {
			read = append(read, lb.named(n.Arg(variesKey.Name))...)
		}
		for _, d := range read {
			numeric[d] = numeric[d] || !k.labels && k != constantKind
			only[d] = (only[d] || k.labels) && !numeric[d]
		}
	}
	if b.Err != nil {
		clear(only)
	}
	return only, together
}

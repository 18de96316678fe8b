package kernel

import (
	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// leaf is one kernel of the expression, tied to data.
type leaf struct {
	kind   *kind
	coords []int // the embedded coordinates that it reads
	number int   // its place in plan.leaves
	name   string
	// Its variance is an amplitude if it begins a summand, and otherwise a weight.
	amplitude *amplitude
	weight    scalar
	make      maker
	// writers give its arguments and values at any θ, in the order in which they are shown.
	writers []writer
	// θ[firstParam:endParam] is its own, and θ[firstParam:endScale] sets its variance.
	firstParam, endScale, endParam int
}

func (l *leaf) scaleLearned() bool { return l.endScale > l.firstParam }

// leafBinder lays out the parameters of one leaf.
type leafBinder struct {
	*binder
	*leaf
	node   *syntax.Node
	axes   []axis
	scaled bool // a learned variance multiplies the leaf
}

func (b *binder) bindLeaf(n *syntax.Node, at place) *leaf {
	l := &leaf{kind: kindOf(n), number: len(b.leaves), name: b.names[len(b.leaves)], weight: fixedScalar(1), firstParam: len(b.theta)}
	lb := &leafBinder{binder: b, leaf: l, node: n}
	if on := n.Arg("on"); on != nil {
		l.showAsGiven(on, nil)
	}
	if at.leading {
		lb.bindAmplitude()
		b.bound++
	} else {
		lb.bindWeight(at.weighted)
	}
	l.endScale = len(b.theta)
	lb.scaled = at.scaled || l.scaleLearned()
	if l.kind.profile != nil {
		l.make = bindRadial(lb)
	} else {
		l.make = l.kind.bind(lb)
	}
	l.endParam, b.leaves = len(b.theta), append(b.leaves, l)
	return l
}

func (b *leafBinder) bindWeight(learned bool) {
	if cov := b.node.Arg("cov"); cov != nil {
		b.Fail(cov.Pos, "in a product only the first factor takes cov")
	}
	if a := b.node.Arg("variance"); a != nil && a.Rank > 0 {
		b.Fail(a.Pos, "in a product only the first factor takes a variance per output")
	} else if a != nil || learned {
		b.weight = b.parameter(weightKey)[0]
	}
}

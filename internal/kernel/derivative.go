package kernel

import (
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

// smooth is a factor that may have derivatives. Check allows none along a coordinate that any other reads.
type smooth interface {
	// jet returns k with its derivatives and, unless grad is nil, adds to it the mixed part of Σ w·∂k/∂θ.
	jet(grad []float64, w jet, p *jets) jet
}

// derivatives is evaluate for a batch in which some points are derivatives.
func (t *term) derivatives(grad, w, k []float64, p *jets) {
	// Multiplying by the ε that are not asked for moves the wanted part into the mixed one.
	var picks [2]jet
	for n, s := range p.sides {
		picks[n] = ofPoint(n, p.marks(s, -1, 0, 1), p.marks(s, -1, 1, 0))
	}
	pick, weighted := p.mul(picks[0], picks[1]), jet{}
	if w == nil || !t.learned {
		grad = nil
	} else {
		weighted = p.mul(pick, jet{v: w})
	}
	if len(t.factors) == 1 {
		set(k, p.mixed(pick, t.jet(0, grad, weighted, p)))
		return
	}
	var values [syntax.MaxFactors]jet
	for f := range t.factors {
		values[f] = t.jet(f, nil, jet{}, p)
		pick = p.mul(pick, values[f])
	}
	set(k, pick.ab)
	for f := range t.factors {
		if grad == nil || !t.leaves[f].shapeLearned() {
			continue
		}
		mark, own := p.ws.used, weighted
		for g := range t.factors {
			if g != f {
				own = p.mul(own, values[g])
			}
		}
		t.jet(f, grad, own, p)
		p.ws.release(mark)
	}
}

// jet is that of one factor, which is its plain value unless a point moves along a coordinate that it reads.
func (t *term) jet(f int, grad []float64, w jet, p *jets) jet {
	if s, ok := t.factors[f].(smooth); ok && slices.ContainsFunc(t.leaves[f].coords, p.moves) {
		return s.jet(grad, w, p)
	}
	k, keep := p.part(), grad != nil && w.ab != nil
	if kept := t.factors[f].forward(k, p.batch, keep, p.ws); keep {
		t.factors[f].backward(grad, w.ab, k, kept, p.batch, p.ws)
	}
	return jet{v: k}
}

// set copies a part of a jet.
func set(dst, part []float64) { clear(dst[copy(dst, part):]) }

// expansion has φ and its first three derivatives at some s, and the derivatives by θ of the first three of those.
// They are in the workspace, or nil for zeros.
type expansion struct {
	phi     [4][]float64
	byShape [3][]float64
}

// newExpansion has room for so many of each.
func newExpansion(n, phis, byShapes int, ws *Workspace) (e expansion) {
	for j := range phis {
		e.phi[j] = ws.take(n)
	}
	for j := range byShapes {
		e.byShape[j] = ws.take(n)
	}
	return e
}

// oneByOne makes a profile's derivatives from a formula that has no vector loop.
func oneByOne(at func(s float64) ([4]float64, [3]float64)) func([]float64, *Workspace) expansion {
	return func(s []float64, ws *Workspace) expansion {
		e := newExpansion(len(s), 4, 3, ws)
		for i, v := range s {
			phi, byShape := at(v)
			for j := range phi {
				e.phi[j][i] = phi[j]
			}
			for j := range byShape {
				e.byShape[j][i] = byShape[j]
			}
		}
		return e
	}
}

// expand stops at φ′ for a rough profile.
func (p *profile) expand(s []float64, ws *Workspace) expansion {
	if p.derivatives != nil {
		return p.derivatives(s, ws)
	}
	e := newExpansion(len(s), 2, 0, ws)
	p.evaluate(e.phi[0], e.phi[1], s, ws)
	return e
}

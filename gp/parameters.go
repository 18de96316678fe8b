package gp

import (
	"cmp"
	"slices"
)

// Parameters says how learned parameters are taken. The empty value means Averaged.
type Parameters string

// The ways to take them.
const (
	Averaged Parameters = "averaged" // as uncertain, where that would change an sd by about 1% or more
	Best     Parameters = "best"     // as known
)

// WithParameters returns the model under another choice. Best holds at once. Averaged cannot bring back what
// was never learned, and holds from the next update that relearns.
func (p *Posterior) WithParameters(how Parameters) *Posterior {
	out := &Posterior{opts: p.opts, set: p.set, screening: p.screening, schema: p.schema, fitted: p.fitted}
	if out.opts.Parameters = cmp.Or(how, Averaged); how == Best {
		out.fitted = p.fitted.AtBest()
	}
	return out
}

// WithParameters is that of each group's model, and holds for new groups too.
func (g *Groups) WithParameters(how Parameters) *Groups {
	out, form := *g, newPacker(len(g.members), true)
	out.opts.Parameters, out.members, out.first = cmp.Or(how, Averaged), slices.Clone(g.members), g.first.WithParameters(how)
	visit(len(g.members), func(k int) {
		if group := g.members[k].Group(); group.Model != nil {
			form.keep(&out.members[k], group.Model.WithParameters(how), false)
		} else {
			out.members[k] = Entry{Key: group.Key, Err: group.Err, Update: group.Update}
		}
	})
	return &out
}

// loadedParameters is Best if some models were learned so, and none has members.
func loadedParameters(groups ...Group) Parameters {
	how := Averaged
	for _, g := range groups {
		if g.Model != nil && g.Model.fitted.Learned.Uncertainty.Members != nil {
			return Averaged
		} else if g.Model != nil && g.Model.fitted.TakenAsKnown() {
			how = Best
		}
	}
	return how
}

package syntax

import (
	"slices"
	"unicode"
)

// PriorName is the one family of priors.
const PriorName = "lognormal"

// HasPrior reports whether the argument's numbers are the medians of priors.
func (a *Argument) HasPrior() bool { return len(a.Numbers) > 0 && a.Numbers[0].Factor != 0 }

// HasPrior reports whether any argument has one.
func (e *Expr) HasPrior() bool {
	return slices.ContainsFunc(e.Kernels, func(n *Node) bool { return slices.ContainsFunc(n.Args, (*Argument).HasPrior) })
}

// factors writes one factor if all are equal.
func (a *Argument) factors() string {
	var all []Number
	for _, n := range a.Numbers {
		all = append(all, Number{Value: n.Factor})
	}
	if slices.ContainsFunc(all, func(n Number) bool { return n != all[0] }) {
		return "[" + join(all, ",") + "]"
	}
	return all[0].String()
}

func (n Number) role() string {
	if n.Factor != 0 {
		return "median"
	}
	return "start"
}

// seesCall reports whether a name comes next that is the prior's, or is followed by a parenthesis.
func (p *parser) seesCall() bool {
	ahead := p.scanner
	name := ahead.bare().Text
	return name == PriorName || name != "" && unicode.IsLetter(rune(name[0])) && ahead.sees('(')
}

// prior reads lognormal(MEDIAN, FACTOR). Either may be a list.
func (p *parser) prior(a *Argument, k *Key) {
	const form = "a prior in the form " + PriorName + "(MEDIAN, FACTOR), such as " + PriorName + "(3, 2)"
	switch name := p.bare(); {
	case name.Text != PriorName:
		p.Fail(name.Pos, "expected a number, or %s", form)
	case !a.Started:
		p.Fail(name.Pos, `a fixed parameter has no prior; write "~" in place of "="`)
	case k.Rank == 2:
		p.Fail(name.Pos, "%s is a matrix, and takes no prior; give one to variance, or to length with rotate=true", k)
	case k.Min <= 0:
		p.Fail(name.Pos, "%s is not a positive number, and so takes no %s prior; bound it, as in %[1]s~[%[3]g:%[4]g]", k, PriorName, k.Min, k.Max)
	}
	p.expect('(', form)
	a.Rank, a.Numbers = p.numberOrList()
	p.expect(',', form)
	rank, factors := p.numberOrList()
	p.expect(')', form)
	if rank > 0 && len(factors) != len(a.Numbers) {
		p.Fail(factors[0].Pos, "there are %d factors for %d median(s)", len(factors), len(a.Numbers))
	}
	for i := range a.Numbers {
		median, factor := &a.Numbers[i], factors[i%len(factors)]
		switch median.Factor = factor.Value; {
		case median.Value <= 0:
			p.Fail(median.Pos, "the median of a %s prior must be positive", PriorName)
		case factor.Unit != "":
			p.Fail(factor.Pos, "the factor of a %s prior has no unit", PriorName)
		case factor.Value <= 1:
			p.Fail(factor.Pos, "the factor of a %s prior must be above 1: two times in three, the value is within that factor of the median", PriorName)
		}
	}
}

func (p *parser) numberOrList() (rank int, numbers []Number) {
	if p.accept('[') {
		return 1, list(&p.scanner, p.number)
	}
	return 0, []Number{p.number()}
}

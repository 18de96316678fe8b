package kernel

import "github.com/gpfit/gpfit/internal/base/arrays"

// Outline has the numbers of one factor of a summand, for a package that works from a kernel's formula and not from its values.
type Outline struct {
	// Kind is the kernel's name in the language, and Registered says that it is a user's own.
	Kind       string
	Registered bool
	Coords     []int

	// A kernel of r has the entries of T in r = |T·Δ|, and the parameter of its profile, if there is one.
	Metric func(i, j int) float64
	Shape  float64
	// Stretch, unless it is nil, gives the log of the factor on its lengths at a point, and the slope of that along a coordinate.
	Stretch func(x []float64, along int) (value, slope float64)
	// Rates and Weights give powerlaw as Σ weight·exp(−rate·r).
	Rates, Weights []float64

	// By coordinate: the periods of cosine and periodic, the weights of periodic's harmonics, and the lengths and centre of linear.
	Periods, Lengths, Centre []float64
	Harmonics                [][]float64
}

// Outlines describes each factor of k.
func (c Summand) Outlines() []Outline {
	outlines := make([]Outline, len(c.factors))
	for i, f := range c.factors {
		outlines[i] = outlineOf(f, c.leaves[i])
	}
	return outlines
}

func outlineOf(f factor, l *leaf) Outline {
	o, value := Outline{Kind: l.kind.name, Coords: l.coords}, func(s scalar) float64 { return s.value }
	if r := radialOf(f); r != nil {
		o.Coords, o.Metric, o.Shape = r.Coords, r.Entry, r.shape.value
		if l.kind == powerLawKind {
			for _, mode := range r.profile.modes(fixedScalar(1)) {
				o.Rates, o.Weights = append(o.Rates, mode.Rate.Value), append(o.Weights, mode.Weight.Value)
			}
		}
	}
	switch f := f.(type) {
	case *Radial, category, constant:
	case *varying:
		o.Stretch = f.g.at
	case *cosine:
		o.Periods = arrays.Map(f.period, value)
	case *periodic:
		o.Periods, o.Harmonics = arrays.Map(f.period, value), make([][]float64, len(f.coords))
		for c := range f.coords {
			for _, weight := range f.harmonics(c) {
				o.Harmonics[c] = append(o.Harmonics[c], weight.Value)
			}
		}
	case *linear:
		o.Lengths, o.Centre = arrays.Map(f.length, value), f.centre
	default:
		o.Registered = true
	}
	return o
}

func (g *stretch) at(x []float64, along int) (value, slope float64) {
	for j, c := range g.coefficients.values {
		basis := g.basisJet(j, x, along, jet{a: 1})
		value, slope = value+c*basis.v, slope+c*basis.a
	}
	return value, slope
}

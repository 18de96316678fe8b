// Package trend builds the columns H of a trend, with each row's operator applied to them.
package trend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
)

// Term is one basis function: a product of factors in distinct inputs, perhaps times a covariate,
// and perhaps for one label alone. With none of those, it is the constant.
type Term struct {
	Name string
	// Per is the unit by which the coefficient is divided, such as "day", or empty.
	Per       string
	Factors   []Factor
	Covariate *Covariate
	Level     *Level
}

// Shape is the form of a Factor, in u = (x − Centre)/Scale.
type Shape int

// The shapes.
const (
	Linear    Shape = iota // u
	Quadratic              // u²
	Step                   // 1 from u = 0 on
	Cosine                 // cos 2πu
	Sine                   // sin 2πu
)

// Factor is a function of one input.
type Factor struct {
	Shape         Shape
	Input         int
	Centre, Scale float64
}

// Covariate is a value that comes with each row: (v − Centre)/Scale.
type Covariate struct {
	Column        int
	Centre, Scale float64
}

// Level picks the rows that have one code in a column of the covariates.
type Level struct {
	Column int
	Code   float64
}

// Scale is the divisor that turns the column's coefficient into one per unit of the inputs.
func (t Term) Scale() float64 {
	scale := 1.0
	for _, f := range t.Factors {
		switch f.Shape {
		case Linear:
			scale *= f.Scale
		case Quadratic:
			scale *= f.Scale * f.Scale
		}
	}
	if t.Covariate != nil {
		scale *= t.Covariate.Scale
	}
	return scale
}

// Values returns L_i h for every site. A covariate is constant about its row, so its slope is zero.
func (t Term) Values(sites *kernel.Sites, covariates [][]float64) []float64 {
	values := arrays.Roomy[float64](len(sites.X[0]))
	floats.AddConst(1, values)
	for _, f := range t.Factors {
		from, to := sites.X[f.Input], sites.Upper(f.Input)
		for a := range values {
			values[a] *= f.apply(from[a], to[a], sites.Along != nil && int(sites.Along[a]) == f.Input)
		}
	}
	for a, along := range sites.Along {
		if along >= 0 && !slices.ContainsFunc(t.Factors, func(f Factor) bool { return f.Input == int(along) }) {
			values[a] = 0
		}
	}
	if sites.First != nil {
		values = combine(sites, values)
	}
	if c := t.Covariate; c != nil {
		for i, v := range covariates[c.Column] {
			values[i] *= (v - c.Centre) / c.Scale
		}
	}
	if l := t.Level; l != nil {
		for i, code := range covariates[l.Column] {
			if code != l.Code {
				values[i] = 0
			}
		}
	}
	return values
}

func combine(sites *kernel.Sites, atoms []float64) []float64 {
	sums := make([]float64, sites.Len())
	for i := range sums {
		for a := sites.First[i]; a < sites.First[i+1]; a++ {
			sums[i] += sites.Weight[a] * atoms[a]
		}
	}
	return sums
}

// apply returns the mean over [from, to] of the factor, or of its derivative.
func (f Factor) apply(from, to float64, derivative bool) float64 {
	offset := from - f.Centre
	half := (to - from) / (2 * f.Scale)
	u := offset/f.Scale + half
	var mean, slope float64
	switch f.Shape {
	case Linear:
		mean, slope = u, 1
	case Quadratic:
		mean, slope = u*u+half*half/3, 2*u
	case Step:
		mean, slope = stepMeans(offset/f.Scale, 2*half)
	case Cosine, Sine:
		sin, cos := math.Sincos(2 * math.Pi * (u - math.Round(u)))
		if f.Shape == Sine {
			sin, cos = -cos, sin
		}
		damping := 1.0
		if half != 0 {
			damping = math.Sin(2*math.Pi*half) / (2 * math.Pi * half)
		}
		mean, slope = flushToZero(damping*cos), -2*math.Pi*flushToZero(damping*sin)
	}
	if derivative {
		return slope / f.Scale
	}
	return mean
}

// stepMeans returns the means of a unit step at zero, and of its slope, over [from, from+width].
func stepMeans(from, width float64) (mean, slope float64) {
	switch {
	case from >= 0:
		return 1, 0
	case from+width < 0:
		return 0, 0
	}
	return (from + width) / width, 1 / width
}

func flushToZero(v float64) float64 {
	if math.Abs(v) < zeroSine {
		return 0
	}
	return v
}

// Values returns each term's value at each site.
func Values(terms []Term, sites *kernel.Sites, covariates [][]float64) [][]float64 {
	values := make([][]float64, len(terms))
	for j, term := range terms {
		values[j] = term.Values(sites, covariates)
	}
	averageLevels(values, terms, sites, covariates)
	return values
}

// InputCentre returns the mean of an input, and a scale for it.
func InputCentre(sites *kernel.Sites, d int) (centre, scale float64) {
	from, scale := CentreAndScale(sites.X[d])
	to, _ := CentreAndScale(sites.Upper(d))
	return from + (to-from)/2, scale
}

// CentreAndScale returns the mean and the range, or 1 if that is zero.
func CentreAndScale(values []float64) (centre, scale float64) {
	if len(values) == 0 {
		return 0, 1
	}
	lowest, highest := floats.Min(values), floats.Max(values)
	if lowest == highest {
		return lowest, 1
	}
	for _, v := range values {
		centre += v - lowest
	}
	return lowest + centre/float64(len(values)), highest - lowest
}

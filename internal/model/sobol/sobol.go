// Package sobol divides the variance of an uncertain function on the unit cube among its factors.
//
// With two independent points a and b, and c equal to a but for b's factor i, the variance that i gives alone is
// E f(b)·(f(c) − f(a)), by Saltelli's formula, and all that it has a part in is E (f(c) − f(a))²/2, by Jansen's.
// Each draw of the function has indices of its own, whose spread gives the limits.
package sobol

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/lattice"
)

// A Function takes a column for each factor. It returns a column for each of its draws, with each point's outputs side by side.
type Function func(points [][]float64) ([][]float64, error)

// Problem is a function, of which much is known cheaply.
type Problem struct {
	Factors, Outputs int
	// Centre has one draw, about which those of Draws lie.
	Draws, Centre Function
}

// Index is a share of the variance, as a median with its limits. It is NaN for an output whose centre does not vary.
type Index struct{ Value, Lower, Upper float64 }

// Indices are those of one factor.
type Indices struct{ First, Total Index }

// HeldValues is the number that Estimate holds for each draw and output.
const HeldValues = 3 * drawPoints

// Estimate returns the indices by output and then by factor.
func Estimate(p Problem, level float64, seed uint64) ([][]Indices, error) {
	rng := rand.New(rand.NewPCG(seed, 0x50b01))
	points := lattice.New(drawPoints>>arith.Bit(p.Factors > fewFactors), 2*p.Factors).Folded(rng)
	draws, err := p.divide(p.Draws, points)
	if err != nil {
		return nil, err
	}
	coarse, err := p.divide(p.Centre, points)
	if err != nil {
		return nil, err
	}
	fine, errs, err := p.refine(rng)
	if err != nil {
		return nil, err
	}
	all := make([][]Indices, p.Outputs)
	for o := range all {
		shares := arrays.Zeros(2*p.Factors, len(draws))
		for k, draw := range draws {
			// The points' error is much the same for a draw as for the centre, whose parts are known better.
			floats.Sub(draw[o], coarse[0][o])
			if floats.Add(draw[o], fine[o]); fine[o].whole() == 0 {
				clear(draw[o])
			}
			for j := range shares {
				shares[j][k] = draw[o].share(j) + errs[o][j]*rng.NormFloat64()
			}
		}
		for i := range p.Factors {
			first, total := summarise(shares[2*i], level), summarise(shares[2*i+1], level)
			first = Index{min(first.Value, total.Value), min(first.Lower, total.Lower), min(first.Upper, total.Upper)}
			all[o] = append(all[o], Indices{first, total})
		}
	}
	return all, nil
}

// parts of one output's variance: the first and the total of each factor in turn, and then the whole.
type parts []float64

func (v parts) whole() float64 { return v[len(v)-1] }

func (v parts) share(j int) float64 { return v[j] / v.whole() }

// divide returns the parts by draw and then by output. points has the columns of a and b by turns.
func (p Problem) divide(f Function, points [][]float64) ([][]parts, error) {
	a, b := make([][]float64, p.Factors), make([][]float64, p.Factors)
	for i := range a {
		a[i], b[i] = points[2*i], points[2*i+1]
	}
	atA, err := f(a)
	if err != nil {
		return nil, err
	}
	atB, err := f(b)
	if err != nil {
		return nil, err
	}
	n, q := float64(len(a[0])), p.Outputs
	all, means := make([][]parts, len(atA)), arrays.Zeros(len(atA), q)
	for k := range all {
		for o := range q {
			var values []float64
			for cell := o; cell < len(atA[k]); cell += q {
				values = append(values, atA[k][cell], atB[k][cell])
			}
			v := make(parts, 2*p.Factors+1)
			if means[k][o], v[2*p.Factors] = stat.PopMeanVariance(values, nil); math.Sqrt(v.whole()) <= flatSpread*math.Abs(means[k][o]) {
				v[2*p.Factors] = 0
			}
			all[k] = append(all[k], v)
		}
	}
	for i := range p.Factors {
		c := slices.Clone(a)
		c[i] = b[i]
		atC, err := f(c)
		if err != nil {
			return nil, err
		}
		for k, values := range atC {
			for cell, value := range values {
				v, change := all[k][cell%q], value-atA[k][cell]
				v[2*i] += (atB[k][cell] - means[k][cell%q]) * change / n
				v[2*i+1] += change * change / (2 * n)
			}
		}
	}
	return all, nil
}

// refine returns the centre's parts by output, and the standard error of each share.
func (p Problem) refine(rng *rand.Rand) (mean []parts, errs [][]float64, err error) {
	l := lattice.New(centrePoints, 2*p.Factors)
	var shifts [][]parts
	for worst := math.Inf(1); len(shifts) < leastShifts || len(shifts) < mostShifts && worst > aimedError; {
		one, err := p.divide(p.Centre, l.Folded(rng))
		if err != nil {
			return nil, nil, err
		}
		shifts, mean, errs, worst = append(shifts, one[0]), nil, arrays.Zeros(p.Outputs, 2*p.Factors), 0
		count := float64(len(shifts))
		for o := range p.Outputs {
			mean = append(mean, make(parts, 2*p.Factors+1))
			for _, shift := range shifts {
				floats.AddScaled(mean[o], 1/count, shift[o])
			}
			for j := 0; j < len(errs[o]) && mean[o].whole() > 0; j++ {
				errs[o][j] = stat.StdDev(arrays.Map(shifts, func(shift []parts) float64 { return shift[o].share(j) }), nil) / math.Sqrt(count)
				worst = max(worst, errs[o][j])
			}
		}
	}
	return mean, errs, nil
}

// summarise sorts the draws of a share.
func summarise(shares []float64, level float64) Index {
	mean, sd := stat.MeanStdDev(shares, nil)
	if math.IsNaN(mean + sd) {
		return Index{math.NaN(), math.NaN(), math.NaN()}
	}
	slices.Sort(shares)
	n, tail := float64(len(shares)), (1-level)/2
	// The k-th of n draws has, on average, the chance k/(n + 1) below it.
	quantile := func(chance float64) float64 {
		return stat.Quantile(min(chance*(n+1)/n, 1), stat.LinInterp, shares, nil)
	}
	x := Index{quantile(0.5), quantile(tail), quantile(1 - tail)}
	if tail*n < tailDraws {
		half := -distuv.StudentsT{Sigma: sd * math.Sqrt(1+1/n), Nu: n - 1}.Quantile(tail)
		x.Lower, x.Upper = min(x.Lower, mean-half), max(x.Upper, mean+half)
	}
	clipped := func(v float64) float64 { return min(max(v, 0), 1) }
	return Index{clipped(x.Value), clipped(x.Lower), clipped(x.Upper)}
}

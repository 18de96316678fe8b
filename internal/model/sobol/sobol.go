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
	Factors, Outputs, Count int
	// Draws has Count draws, and Centre has one, about which those lie.
	Draws, Centre Function
}

// Index is a share of the variance, as a median with its limits. It is NaN for an output whose centre does not vary.
type Index struct{ Value, Lower, Upper float64 }

// Indices are those of one factor.
type Indices struct{ First, Total Index }

// Shares are those of one output.
type Shares struct {
	Factors []Indices
	// Unknown is the share of a typical draw's variance that the centre lacks.
	Unknown float64
}

// HeldValues is the number that Estimate holds for each draw and output.
const HeldValues = 3 * drawPoints

// Estimate returns the shares of each output.
func Estimate(p Problem, level float64, seed uint64) ([]Shares, error) {
	rng := rand.New(rand.NewPCG(seed, 0x50b01))
	points := lattice.New(drawPoints>>arith.Bit(p.Factors > fewFactors), 2*p.Factors).Folded(rng)
	draws, err := p.divide(p.Draws, p.Count, points, 1)
	if err != nil {
		return nil, err
	}
	coarse, err := p.divide(p.Centre, 1, points, 1)
	if err != nil {
		return nil, err
	}
	fine, errs, err := p.refine(rng)
	if err != nil {
		return nil, err
	}
	all := make([]Shares, p.Outputs)
	for o := range all {
		shares, unknown := arrays.Zeros(2*p.Factors, len(draws)), make([]float64, len(draws))
		for k, draw := range draws {
			// The points' error is much the same for a draw as for the centre, whose parts are known better.
			floats.Sub(draw[o], coarse[0][o])
			if floats.Add(draw[o], fine[o]); fine[o].whole() == 0 {
				clear(draw[o])
			}
			unknown[k] = 1 - fine[o].whole()/draw[o].whole()
			for j := range shares {
				shares[j][k] = draw[o].share(j) + errs[o][j]*rng.NormFloat64()
			}
		}
		all[o].Unknown = summarise(unknown, level).Value
		for i := range p.Factors {
			first, total := summarise(shares[2*i], level), summarise(shares[2*i+1], level)
			first = Index{min(first.Value, total.Value), min(first.Lower, total.Lower), min(first.Upper, total.Upper)}
			all[o].Factors = append(all[o].Factors, Indices{first, total})
		}
	}
	return all, nil
}

// parts of one output's variance: the first and the total of each factor in turn, and then the whole.
type parts []float64

func (v parts) whole() float64 { return v[len(v)-1] }

func (v parts) share(j int) float64 { return v[j] / v.whole() }

// eachSet visits f at a, at b, and then at each c. points has the columns of a and b by turns. It asks for as many sets at once
// as fit, since a call to f may cost much whatever its size.
func (p Problem) eachSet(f Function, draws int, points [][]float64, visit func(set int, values [][]float64)) error {
	n := len(points[0])
	for sets := range slices.Chunk(arrays.Sequence[int](p.Factors+2), max(valuesAtOnce/(n*(p.Factors+draws*p.Outputs)), 1)) {
		columns := make([][]float64, p.Factors)
		for i := range columns {
			for _, set := range sets {
				columns[i] = append(columns[i], points[2*i+arith.Bit(set == 1 || set == 2+i)]...)
			}
		}
		values, err := f(columns)
		if err != nil {
			return err
		}
		for k, set := range sets {
			visit(set, arrays.Map(values, func(draw []float64) []float64 { return draw[k*n*p.Outputs:][:n*p.Outputs] }))
		}
	}
	return nil
}

// divide returns the parts by draw and then by output. The points are so many rules one after another, and a draw has its parts by each.
func (p Problem) divide(f Function, draws int, points [][]float64, rules int) ([][]parts, error) {
	n, q := len(points[0])/rules, p.Outputs
	var atA, atB [][]float64
	all, means := make([][]parts, draws*rules), arrays.Zeros(draws*rules, q)
	return all, p.eachSet(f, draws, points, func(set int, values [][]float64) {
		values = slices.Concat(arrays.Map(values, func(draw []float64) [][]float64 { return slices.Collect(slices.Chunk(draw, n*q)) })...)
		switch set {
		case 0:
			atA = values
		case 1:
			atB = values
			for k := range all {
				for o := range q {
					v := make(parts, 2*p.Factors+1)
					means[k][o], v[2*p.Factors] = moments(atA[k][o:], atB[k][o:], q)
					all[k] = append(all[k], v)
				}
			}
		default:
			for k, atC := range values {
				for o, v := range all[k] {
					for cell := o; cell < len(atC); cell += q {
						change := atC[cell] - atA[k][cell]
						v[2*(set-2)] += (atB[k][cell] - means[k][o]) * change / float64(n)
						v[2*(set-2)+1] += change * change / float64(2*n)
					}
				}
			}
		}
	})
}

// moments are those of two columns together, whose values are a stride apart. A variance that is rounding is zero.
func moments(a, b []float64, stride int) (mean, variance float64) {
	values := make([]float64, 0, 2*arith.CeilDiv(len(a), stride))
	for i := 0; i < len(a); i += stride {
		values = append(values, a[i], b[i])
	}
	if mean, variance = stat.PopMeanVariance(values, nil); math.Sqrt(variance) <= flatSpread*math.Abs(mean) {
		return mean, 0
	}
	return mean, variance
}

// refine returns the centre's parts by output, and the standard error of each share.
func (p Problem) refine(rng *rand.Rand) (mean []parts, errs [][]float64, err error) {
	l := lattice.New(centrePoints, 2*p.Factors)
	var shifts [][]parts
	for worst := math.Inf(1); len(shifts) < mostShifts && worst > aimedError; {
		points, more := make([][]float64, 2*p.Factors), max(len(shifts), leastShifts)
		for range more {
			points = arrays.AppendEach(points, l.Folded(rng), true)
		}
		own, err := p.divide(p.Centre, 1, points, more)
		if err != nil {
			return nil, nil, err
		}
		shifts, mean, errs, worst = append(shifts, own...), nil, arrays.Zeros(p.Outputs, 2*p.Factors), 0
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

package model

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/randvec"
)

// problem is rows as the solvers take them: pseudo-observations less their least-squares trend, in the
// model's units.
type problem struct {
	spec Spec
	gate memory.Gate // of the call that makes the model
	// frugal marks one of many models that share their memory. It keeps no member between queries.
	frugal           bool
	columns, dropped []trend.Column
	// unit is the value of y = 1. It is a power of two, so that scaling rounds nothing.
	unit float64
	// variance is each output's variance about the trend, and flat lists those that have none.
	variance []float64
	flat     []string

	data    *solver.Data
	rows    *noise.Rows
	vectors []randvec.Vector
	// cells counts the observed ones, and logJacobian is the likelihood's over them.
	cells       int
	logJacobian float64

	// measured is nil unless some cells need stand-ins. Those are moving until the problem is conditioned, and then kept.
	measured *measurements
	moving   *standins
	kept     []ep.Standin
	notes    standinNotes
}

// newProblem takes unit zero to choose one.
func newProblem(spec Spec, rows Rows, unit float64) (*problem, error) {
	p, q := &problem{spec: spec, unit: unit, vectors: rows.Vectors}, len(spec.Outputs)
	if len(rows.Y) == 0 {
		return nil, message.Errorf(message.BadData, "no row has all its inputs and at least one output, so there is nothing to fit")
	}
	if err := spec.Monotone.checkInput(spec.Space); err != nil {
		return nil, err
	}
	if o := slices.Index(largestByOutput(rows.Y, q), -1); o >= 0 {
		return nil, message.Errorf(message.BadData, "column %q has no values to fit", message.Column(spec.Outputs[o]))
	}
	if err := memory.Checkf(8*float64(len(rows.Y))*float64(len(spec.Terms)*q), spec.MaxMemory, "a trend of %d terms on %d rows", len(spec.Terms), len(rows.Y)/q); err != nil {
		return nil, err
	}
	values := p.observe(rows)
	var err error
	if p.measured, err = p.measure(rows); err != nil {
		return nil, err
	}
	p.columns, p.dropped = trend.Identify(values, rows.Y, q)
	size := largestByOutput(rows.Y, q)
	trend.Subtract(rows.Y, q, p.columns, values)
	if p.measured != nil {
		floats.Sub(p.measured.offset, rows.Y)
	}
	if err := p.measureSpread(rows, size); err != nil {
		return nil, err
	}
	if p.data, p.rows, err = p.inModelUnits(rows, values); err == nil && rows.Between != nil {
		p.rows.Full, p.rows.Own = p.fullNoise(rows.Between), nil
	}
	return p, err
}

// observe turns rows into pseudo-observations and counts them in. It returns each term's values at them.
func (p *problem) observe(rows Rows) [][]float64 {
	p.logJacobian -= censoredJacobian(p.spec.Likelihood, rows)
	p.logJacobian += p.spec.Likelihood.Observe(rows.Y, rows.Own, len(p.spec.Outputs))
	for _, v := range rows.Y {
		if arrays.Observed(v) {
			p.cells++
		}
	}
	return trend.Values(p.spec.Terms, rows.Sites, rows.Covariates)
}

// largestByOutput returns each output's largest magnitude, or -1 if it has no value.
func largestByOutput(y []float64, q int) []float64 {
	largest := slices.Repeat([]float64{-1}, q)
	for row := range slices.Chunk(y, q) {
		for o, v := range row {
			if math.Abs(v) > largest[o] {
				largest[o] = math.Abs(v)
			}
		}
	}
	return largest
}

// measureSpread sets the unit and variances from the residuals. size is that of y itself.
func (p *problem) measureSpread(residuals Rows, size []float64) error {
	names := p.spec.Outputs
	sd, meanLog := make([]float64, len(names)), 0.0
	for o, name := range names {
		if sd[o] = max(p.spread(residuals, o, size[o]), p.measured.leastSpread(o)); sd[o] <= flatSpread*size[o] {
			p.flat, sd[o] = append(p.flat, name), cmp.Or(size[o], 1)
		}
		if !(sd[o] < maxScale && sd[o] > 1/maxScale) {
			return message.Errorf(message.PastLimit, "column %q varies by %.3g, outside the range %g to %g; give it in other units",
				message.Column(name), sd[o], 1/maxScale, maxScale)
		}
		meanLog += math.Log2(sd[o]) / float64(len(names))
	}
	if lowest, highest := slices.Min(sd), slices.Max(sd); highest > maxScaleRatio*lowest {
		return message.Errorf(message.PastLimit, "columns %q and %q differ in scale by more than %g times; give one in other units",
			message.Column(names[slices.Index(sd, lowest)]), message.Column(names[slices.Index(sd, highest)]), maxScaleRatio)
	}
	p.unit = cmp.Or(p.unit, math.Exp2(math.Round(meanLog)))
	for _, s := range sd {
		p.variance = append(p.variance, (s/p.unit)*(s/p.unit))
	}
	return nil
}

// spread returns the root mean square of an output's residuals. Slopes have other units, so they
// count only where values are too few, as the change that they make over a quarter of the input.
func (p *problem) spread(residuals Rows, o int, size float64) float64 {
	if size == 0 {
		return 0
	}
	q, along := len(p.spec.Outputs), directions(residuals.Sites)
	var sums, counts [2]float64
	var lengths []float64
	for d := 0; along != nil && d < len(residuals.Sites.X); d++ {
		_, length := trend.CentreAndScale(residuals.Sites.X[d])
		lengths = append(lengths, length)
	}
	for i := range len(residuals.Y) / q {
		v, kind := residuals.Y[i*q+o]/size, 0
		if along != nil && along[i] >= 0 {
			v, kind = v*lengths[along[i]]/4, 1
		}
		if arrays.Observed(v) {
			sums[kind] += v * v
			counts[kind]++
		}
	}
	if counts[0] < fewValues {
		sums[0], counts[0] = sums[0]+sums[1], counts[0]+counts[1]
	}
	return size * math.Sqrt(sums[0]/counts[0])
}

// inModelUnits scales rows that are already less the starting trend, whose terms have the given values.
func (p *problem) inModelUnits(residuals Rows, values [][]float64) (*solver.Data, *noise.Rows, error) {
	q := len(p.spec.Outputs)
	for cell := range residuals.Y {
		residuals.Y[cell] /= p.unit
	}
	noise.Rescale(residuals.Own, q, func(int) float64 { return p.unit })
	sites, err := p.spec.Space.Embed(residuals.Sites)
	return &solver.Data{Sites: sites, Q: q, Y: residuals.Y, H: trend.Expand(q, p.columns, values)}, p.noiseRowsOf(residuals), err
}

// noiseRowsOf takes training rows.
func (p *problem) noiseRowsOf(rows Rows) *noise.Rows {
	out := rows.noiseRows()
	for o := 0; likelihood.HasFamilies(p.spec.Likelihood) && o < len(p.spec.Outputs); o++ {
		out.Silent = append(out.Silent, p.Family(o) != nil)
	}
	return out
}

// fullNoise joins the rows' own covariances with those between rows.
func (p *problem) fullNoise(between *mat.SymDense) *mat.SymDense {
	var full mat.SymDense
	full.ScaleSym(1/p.unit/p.unit, between)
	q := p.data.Q
	for cell := range p.data.Y {
		for o := range q {
			full.SetSym(cell, cell-cell%q+o, p.rows.Own[cell*q+o])
		}
	}
	return &full
}

func (p *problem) setting() kernel.Setting { return p.spec.setting(p.data.Sites, p.unit, p.variance) }

// bytes is the memory that the rows themselves hold.
func (p *problem) bytes() float64 {
	return 8 * float64(p.data.Rows()*p.spec.Columns+len(p.data.Y)*(1+len(p.data.H))+2*len(p.rows.Own)+standinWords*len(p.rows.Standin))
}

// forSolvers is all that the choice of a solver depends on, besides the parameters.
func (p *problem) forSolvers() auto.Problem {
	outputs := make([]int, len(p.columns))
	for j, c := range p.columns {
		outputs[j] = c.Output
	}
	// A σ² that is learned has no stated value for a solver to depart from.
	options := p.spec.Tuning
	options.Regular = p.spec.NoiseVar != nil || p.spec.Lambda > 0
	return auto.Problem{
		Data: p.data, Inputs: len(p.spec.Space.Inputs), Output: outputs, Correlated: p.rows.Full != nil, Ridged: p.spec.Lambda > 0,
		Alike: p.spec.Coupling == kernel.Shared && p.cells == len(p.data.Y),
		Name:  p.spec.Solver, Options: options, Held: p.bytes(), MaxMemory: p.spec.MaxMemory, Gate: p.gate,
	}
}

func (p *problem) forInference(m *kernel.Model, n *solver.Noise) inference.Problem {
	return inference.Problem{
		Problem: p.forSolvers(), Kernel: m, Noise: n, Lambda: p.spec.Lambda / p.unit / p.unit, Cells: p.cells,
		EvidenceShift: p.evidenceShift(),
	}
}

func (p *problem) evidenceShift() float64 { return p.logJacobian - float64(p.cells)*math.Log(p.unit) }

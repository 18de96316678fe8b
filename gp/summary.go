package gp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/solver"
)

// Summary describes a fit, in the data's units.
type Summary struct {
	Rows         int // used
	SkippedRows  int
	MissingCells int
	Solver       Solver
	Exact        bool
	// SolverNote says why the solver was chosen, and how it was set.
	SolverNote  string
	LogEvidence float64
	// Kernel has every parameter fixed at its value.
	Kernel covariance.Kernel
	// NoiseVar and ErrorScale are by output.
	NoiseVar, ErrorScale []float64
	// Jitter is the most that was added to the diagonal of N and Λ.
	Jitter      float64
	Evaluations int
	Parameters  []Parameter
	Trend       []Coefficient
	// TrendCov is the covariance of Trend's estimates.
	TrendCov [][]float64
	Seasons  []Harmonic
	// Discounted lists the rows to which a robust fit gave less than a quarter of their weight.
	Discounted []Discount
	Warnings   []Warning
}

// Parameter is a parameter of the kernel or noise.
type Parameter struct {
	Name  string
	Value float64
	// SD is the standard error from the evidence's curvature, or zero if it is not known.
	SD    float64
	Unit  string
	Fixed bool
}

// Coefficient is one term of one output's trend.
type Coefficient struct {
	Output, Term string
	Estimate, SD float64
	Unit         string
}

// Harmonic is one sine and cosine pair of a season, as Amplitude·cos(2πx/Period − Phase).
// Time is counted from 1970-01-01, and Phase is in radians.
type Harmonic struct {
	Output                 string
	Period                 float64
	Amplitude, AmplitudeSD float64
	Phase, PhaseSD         float64
}

// Discount is a row that a robust fit took for an outlier.
type Discount struct {
	Row    int // in the table that was fitted, from 0
	Weight float64
}

// discountedWeight is the robust weight below which a row is reported.
const discountedWeight = 0.25

// Summary describes the fit. It makes a pass over the rows.
func (p *Posterior) Summary() Summary {
	s := Summary{
		Rows: p.data.Rows(), SkippedRows: p.skipped.Incomplete + p.skipped.Unsound, MissingCells: len(p.data.Y) - p.cells,
		Solver: p.solved.Solver, Exact: p.solved.Solver.method().Exact, SolverNote: p.solverNote(), LogEvidence: p.solved.LogEvidence,
		Kernel: covariance.MustParse(p.found.Kernel), NoiseVar: p.found.Noise.Variances(), ErrorScale: p.found.Noise.ErrorScales(),
		Jitter: p.largestJitter(), Evaluations: p.found.Evaluations, Parameters: slices.Clone(p.found.Parameters),
		Warnings: p.fitWarnings(),
	}
	for o := range s.NoiseVar {
		s.NoiseVar[o] *= p.unit * p.unit
	}
	s.Trend, s.TrendCov = p.trendCoefficients()
	s.Seasons = p.harmonics(s.Trend, s.TrendCov)
	for i, weight := range p.set.weight {
		if weight < discountedWeight {
			s.Discounted = append(s.Discounted, Discount{Row: p.sourceRow(i), Weight: weight})
		}
	}
	return s
}

func (p *Posterior) sourceRow(i int) int {
	if p.source == nil {
		return i
	}
	return p.source[i]
}

func (p *Posterior) largestJitter() float64 {
	return slices.Max(append([]float64{0}, p.solved.Jitter...)) * p.unit * p.unit
}

func (p *Posterior) solverNote() string {
	note := "as asked"
	if p.opts.Solver == Auto {
		note = map[Solver]string{
			Dense: "the rows are few enough", StateSpace: "one input, in time proportional to the rows",
			Vecchia: "too large for an exact solver",
		}[p.solved.Solver]
	}
	if p.found.LearnedWith != "" && p.found.LearnedWith != p.solved.Solver {
		note += "; parameters learned with " + string(p.found.LearnedWith)
	}
	if layout := p.layout(); layout != nil {
		if len(layout.Parts) > 0 {
			layout = layout.Parts[0]
		}
		note += fmt.Sprintf("; %d neighbours, %d inducing points", layout.Neighbors, len(layout.Inducing))
	}
	return note
}

// layout returns the choices behind an approximate solver, or nil for an exact one.
func (p *Posterior) layout() *solver.Layout {
	if refiner, ok := p.system.Conditional.(solver.Refiner); ok && p.solved.Layout == nil {
		return refiner.Layout()
	}
	return p.solved.Layout
}

// trendCov returns Cov β. With no context it cannot fail: it repeats a solve that the fit made.
func (p *Posterior) trendCov() []float64 {
	cov, err := p.system.TrendCov(context.Background())
	if err != nil {
		return slices.Repeat([]float64{math.NaN()}, len(p.columns)*len(p.columns))
	}
	return cov
}

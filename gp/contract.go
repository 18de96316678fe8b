// Package gp fits Gaussian processes to noisy measurements, and answers questions about them.
package gp

import (
	"context"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/randvec"
	"github.com/gpfit/gpfit/table"
)

// Posterior is a fitted model. It is immutable and safe for concurrent use.
type Posterior struct{}

// Fit learns the free parameters and conditions on the observations. A bad cell is a
// *table.CellError whose row counts in obs.Table; wrong usage is an *OptionError.
func Fit(ctx context.Context, obs Observations, opts Options) (*Posterior, error) {
	panic("unimplemented")
}

// Warning is something that a user should know about a result. Code is stable; Text is for people.
type Warning struct {
	Code string
	Text string
}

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

// Summary describes the fit.
func (p *Posterior) Summary() Summary { panic("unimplemented") }

// Observations returns the rows that were used.
func (p *Posterior) Observations() Observations { panic("unimplemented") }

// Options returns the options of the fit, with defaults filled in.
func (p *Posterior) Options() Options { panic("unimplemented") }

// Time returns the coordinate of an instant on a time input, for At and for operators.
func (p *Posterior) Time(t time.Time) float64 { panic("unimplemented") }

// At returns f(x) given the data.
func (p *Posterior) At(x ...float64) (randvec.Vector, error) { panic("unimplemented") }

// Band is a set of the three variances.
type Band uint8

// The variances. NoBands asks for the mean alone.
const (
	Latent Band = 1 << iota
	Predictive
	Propagated
	NoBands
)

// BandOptions say what Predict computes. The zero value gives 95% latent and predictive bands.
type BandOptions struct {
	Bands Band
	Level float64
	// Simultaneous makes the limits hold at all the rows of this one call at once, per output.
	Simultaneous bool
	// Derivative names an input x, to predict ∂f/∂x in place of f.
	Derivative string
	// Exceed has a threshold for all outputs, or for each.
	Exceed []float64
	// Components adds the mean and sd of the trend and of each summand.
	Components bool
	Seed       uint64
}

// Bands are predictions at the rows of a query. A row with a missing input has NaN throughout.
type Bands struct {
	Level   float64
	Outputs []OutputBands
	// Warnings about this query. Those of the same Code, from chunks of one query, say the same thing.
	Warnings []Warning
}

// OutputBands are the predictions of one output, with an entry per row. What was not asked for is nil.
type OutputBands struct {
	Name string
	Mean []float64
	// Median is there for a model of logarithms.
	Median                         []float64
	Latent, Predictive, Propagated *Spread
	// Exceed and PredictiveExceed are the chances that f, or a new measurement, is above the threshold.
	Exceed, PredictiveExceed []float64
	Components               []Component
}

// Spread is one of the three variances.
type Spread struct {
	SD, Lower, Upper []float64
	// Cov has the covariance with each output, and nil for this output itself.
	Cov [][]float64
}

// Component is the trend, or one summand of the kernel.
type Component struct {
	Name     string
	Mean, SD []float64
}

// Table returns the bands under the column names that the command writes.
func (b *Bands) Table() table.Table { panic("unimplemented") }

// Predict returns bands at each row of the query, whose columns are matched by name.
// Call it chunk by chunk to stream. An empty query checks the columns and options.
func (p *Posterior) Predict(ctx context.Context, at table.Table, opts BandOptions) (*Bands, error) {
	panic("unimplemented")
}

// CheckQuery returns the error that Predict would give for this query after a fit of obs, as far
// as that can be told without fitting.
func CheckQuery(obs Observations, opts Options, at table.Table, bands BandOptions) error {
	panic("unimplemented")
}

// SampleOptions say what Sample draws.
type SampleOptions struct {
	Draws int
	Seed  uint64
	// Noise adds measurement noise to each draw of f.
	Noise bool
	// Derivative names an input x, to draw ∂f/∂x in place of f.
	Derivative string
}

// Sample returns joint draws of f at the rows of the query. Each is a table with a column per output.
func (p *Posterior) Sample(ctx context.Context, at table.Table, opts SampleOptions) ([]table.Table, error) {
	panic("unimplemented")
}

// CheckOptions say which rows are held out. The zero value leaves out each row in turn.
// Parameters are never learned again.
type CheckOptions struct {
	// HeldOut has new rows, with their outputs.
	HeldOut table.Table
	// Last holds out the rows within this distance of the first input's end.
	Last Span
	// Folds has a label for each of the model's rows, and each label is held out in turn.
	Folds *table.Column
	Level float64
	Bands Band
}

// Span is a distance along the first input: in its own units, or a Duration if it is a time.
type Span struct {
	Length   float64
	Duration time.Duration
}

// Report says how well held-out rows were predicted.
type Report struct {
	Method string
	// Rows are the rows that were predicted, and Bands has their predictions.
	Rows    table.Table
	Bands   *Bands
	Outputs []Scores
}

// Scores judge one output's predictive bands.
type Scores struct {
	Name                 string
	Count                int
	MAE, RMSE, NLL, CRPS float64
	// Coverage is the share of rows inside the band at the level asked for.
	Coverage float64
	// Levels has the coverage at several levels, and Along that in stretches of each input.
	Levels []LevelCoverage
	Along  []StretchCoverage
	// Z has each row's error over its predictive sd, or NaN.
	Z []float64
	// Surprising indexes the Report's rows with the largest |Z|, largest first.
	Surprising []int
	// Verdict says in a sentence whether the bands are too narrow, too wide, or right.
	Verdict string
}

// LevelCoverage is the share of rows inside the band of one level.
type LevelCoverage struct{ Level, Coverage float64 }

// StretchCoverage is the share of rows inside the band, among those in one stretch of an input.
type StretchCoverage struct {
	Input, From, To string
	Count           int
	Coverage        float64
}

// Table returns the band columns and each output's z.
func (r *Report) Table() table.Table { panic("unimplemented") }

// Check predicts held-out rows and scores the predictions.
func (p *Posterior) Check(ctx context.Context, opts CheckOptions) (*Report, error) {
	panic("unimplemented")
}

// OnDuplicate says what becomes of a new row whose inputs the model already has.
// The empty value means RefuseDuplicate.
type OnDuplicate string

// The ways to treat a duplicate.
const (
	RefuseDuplicate  OnDuplicate = "error"
	ReplaceDuplicate OnDuplicate = "replace"
	KeepDuplicate    OnDuplicate = "keep"
)

// UpdateOptions say how Update takes new rows.
type UpdateOptions struct {
	// Relearn learns the parameters again, starting from the present ones.
	Relearn bool
	// Keep, if not zero, drops rows further than this from the first input's end.
	Keep        Span
	OnDuplicate OnDuplicate
	SkipBadRows bool
	Resources
}

// Update returns the model with more rows. Their Columns are ignored: the model's own apply.
func (p *Posterior) Update(ctx context.Context, obs Observations, opts UpdateOptions) (*Posterior, error) {
	panic("unimplemented")
}

// Coefficients returns z̄: the inputs of each row, then z_<y> for each output, NaN in missing cells.
// residual is that of the iterative solution, and zero for an exact solver.
func (p *Posterior) Coefficients(ctx context.Context) (z table.Table, residual float64, err error) {
	panic("unimplemented")
}

// Z returns the coefficients z as a random vector, row by row, with zeros for missing cells.
// Its covariance C_z is formed only when asked for; Z is refused where that would not fit in memory.
func (p *Posterior) Z(ctx context.Context) (randvec.Vector, error) { panic("unimplemented") }

// Snapshot returns everything that fixes the model: columns of one length, and a description that
// only Restore reads. Package modelfile stores them.
func (p *Posterior) Snapshot() (rows table.Table, spec []byte, err error) { panic("unimplemented") }

// Restore rebuilds a model from its Snapshot.
func Restore(ctx context.Context, rows table.Table, spec []byte, r Resources) (*Posterior, error) {
	panic("unimplemented")
}

// Package noise builds the block-diagonal noise covariance N from a few learned parameters.
package noise

import (
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Rows is what each row, of training data or of a query, brings to its noise. All is in the
// model's units. Every slice is nil where no row has such a thing.
type Rows struct {
	N int
	// Own has each row's q×q covariance Σ_i, with zeros for missing cells.
	Own []float64
	// Full is a covariance over all cells, in place of Own.
	Full *mat.SymDense
	// Label is each row's index into Spec.Labels.
	Label []int32
	// Along is the input along which each row is a derivative, or -1. Each direction has its own σ².
	Along []int32
	// Varies has a column for each input of the smooth log σ².
	Varies [][]float64
	// Weight divides a training row's covariance, for heavy tails.
	Weight []float64
}

// Spec says which parts of the noise are fixed, and which are learned.
type Spec struct {
	Outputs []string
	Inputs  []string // names, for Rows.Along
	Labels  []string
	// Unit is the value of y = 1 in the data's units, for reports.
	Unit float64
	// Variance is each output's variance about its trend, and sets starts and bounds.
	Variance []float64
	// Fixed is σ² by output, or nil to learn it.
	Fixed []float64
	// ErrorScale multiplies the rows' own sds, by output. Nil means 1, unless LearnErrorScale.
	ErrorScale      []float64
	LearnErrorScale bool
}

// Model is the noise at one value of its parameters. It is immutable, holds nothing per row, and
// survives encoding/json exactly.
type Model struct{}

// New returns the noise model at a plain start. y is the column of observations.
func New(spec Spec, rows *Rows, y []float64) (*Model, error) { panic("unimplemented") }

// For returns N for these rows, training or query, as one shared block where it can. A direction
// that training did not have gets no white noise.
func (m *Model) For(rows *Rows) *solver.Noise { panic("unimplemented") }

// Variances returns the σ² of value rows by output: the mean over the training rows, if it varies.
func (m *Model) Variances() []float64 { panic("unimplemented") }

// ErrorScales returns the factor on the rows' own sds, by output.
func (m *Model) ErrorScales() []float64 { panic("unimplemented") }

// Values lists the parameters that a user would read, in the data's units.
func (m *Model) Values() []kernel.Value { panic("unimplemented") }

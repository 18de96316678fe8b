package learn

import (
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// NoiseFamily is the set of matrices N(θ), over the rows of one Data, that learning chooses from.
// It is for one goroutine at a time, together with the families derived from it.
type NoiseFamily interface {
	// Params describes θ.
	Params() []NoiseParam
	// Theta returns a copy of θ at the start, and ThetaFor a start at which this share of the
	// data's variance is noise.
	Theta() []float64
	ThetaFor(share float64) []float64
	// Model returns the member at θ.
	Model(theta []float64) NoiseModel

	// Blocks returns N at θ, with jitter on its diagonal by output. It is valid until the next call.
	// Unless only is nil, the blocks of other rows are out of date.
	Blocks(theta, jitter []float64, only []int32) *solver.Noise
	// Chain sets grad to the gradient by θ, given that by the blocks which Blocks returned for the
	// same arguments. It returns the gradient by the jitter.
	Chain(grad, theta, byBlock []float64, only []int32) (byJitter []float64)
	// Penalty returns weight times what θ costs the log evidence beyond N, and adds its gradient to grad.
	Penalty(grad, theta []float64, weight float64) float64
	// WhiteEvidence returns the log evidence of y as noise alone, or -Inf if that is no fair rival.
	WhiteEvidence(theta, y []float64) float64

	// StartedAt returns the family started near a member of a like family, perhaps on other rows.
	StartedAt(old NoiseModel) NoiseFamily
	// Independent reports whether N is block-diagonal, which Weighted and Select need.
	Independent() bool
	// StatesErrors reports whether rows bring errors that no parameter scales, be they all zero so far.
	StatesErrors() bool
	// Weighted returns the family with each row's block divided by its weight.
	Weighted(weight []float64) NoiseFamily
	// Select returns the family on some of the rows, whose observations are y.
	Select(rows []int32, y []float64) NoiseFamily
}

// NoiseParam describes one element of a NoiseFamily's θ.
type NoiseParam struct {
	Output       int
	Lower, Upper float64
	// Log marks the log of a positive quantity, along which the evidence may level off.
	Log bool
	// Level marks the log of a variance. Prior is a weak one for the average over θ, or zero where Penalty
	// has one, and Held marks an element that the average keeps at its best value.
	Level, Held bool
	Prior       kernel.Prior
	// AtLower and AtUpper tell the user what ending at that bound means. They are empty if it is no news.
	AtLower, AtUpper string
}

// NoiseModel is one member of a NoiseFamily.
type NoiseModel interface {
	// Values lists the parameters that a user would read, in the data's units.
	Values() []kernel.Value
	// Variances returns the typical white noise σ² by output.
	Variances() []float64
	// Absorb returns the model with jitter, by output, as a part of σ², or false if σ² is not learned.
	Absorb(jitter []float64) (NoiseModel, bool)
}

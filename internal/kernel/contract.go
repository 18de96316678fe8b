// Package kernel evaluates prior covariances K(x,x′) = Σ_c B_c·k_c(x,x′) and their gradients.
// Package covariance is its public face.
package kernel

import "time"

// Expr is a parsed kernel expression, not yet tied to data.
type Expr struct{}

// Parse reads the kernel language. Its errors point at the place.
func Parse(text string) (*Expr, error) { panic("unimplemented") }

// String returns text that Parse takes back.
func (e *Expr) String() string { panic("unimplemented") }

// Input describes one input of f.
type Input struct {
	Name string
	// Unit is the length of one unit of a time input, and zero otherwise.
	Unit time.Duration
	// Origin has been subtracted from the coordinates. Only positions in the text form need it.
	Origin float64
	// Label marks codes of text, which only the category kernel reads.
	Label bool
}

// Space is the domain of f.
type Space struct {
	Inputs []Input
	// LonLat is nil, or the indices of the two inputs that are degrees on the globe.
	LonLat []int
}

// Embed turns sites with one coordinate per input into the sites that kernels and solvers take.
// On the globe it appends three Cartesian coordinates in km; otherwise it returns s.
func (sp Space) Embed(s *Sites) (*Sites, error) { panic("unimplemented") }

// Coupling says how outputs share the kernel.
type Coupling int

// The couplings: a learned B per summand, a kernel per output, and B = v·I.
const (
	Correlated Coupling = iota
	Independent
	Shared
)

// Setting is what an expression needs to know of the data.
type Setting struct {
	Space    Space
	Outputs  []string
	Coupling Coupling
	// Unit is the value, in the data's units, of y = 1 in the model. The text form is in the data's
	// units, so each B in the model is the text's divided by Unit².
	Unit float64
	// Variance is each output's variance about its trend, in the model's units. It is positive.
	Variance []float64
	// Sites are the embedded training sites. They set starts, bounds and linear's centre.
	Sites *Sites
}

// Role says what a parameter means, so that a search can choose its starts.
type Role int

// The roles, each with the scale on which θ holds it.
const (
	Variance    Role = iota // log of a variance
	Correlation             // a free number, zero for uncorrelated outputs
	Length                  // log of a length in the input's units
	Period                  // log of a period in the input's units
	Shape                   // any other unitless number, such as log alpha or periodic's log length
	Rotation                // a free unitless number, zero for a metric along the inputs
)

// Param describes one learned element of θ. Shifting or rescaling a column of the data at most
// shifts θ, Lower and Upper together.
type Param struct {
	Name    string // unique and readable, such as "matern52.length[x1]"
	Role    Role
	Summand int
	Factor  int // within the summand; -1 for a parameter of B
	Input   int // -1 if shared, or of no input
	Output  int // -1 if of no single output
	// Lower and Upper bound θ: the user's bounds, or wide ones from the data.
	Lower, Upper float64
	// Started is true where the user gave the start.
	Started bool
	// Spacing and Span are the typical gap and the extent of the data, for a Length or Period.
	Spacing, Span float64
}

// Value is a parameter in the data's units, for reports.
type Value struct {
	Name  string
	Value float64
	Unit  string
	Fixed bool
}

// Model is a kernel tied to data, at one θ. It is immutable and safe for concurrent use.
type Model struct{}

// Bind ties an expression to data. θ is the user's start, or a plain one from the data.
// An expression with every parameter fixed costs O(1) in the number of sites.
func Bind(e *Expr, s Setting) (*Model, error) { panic("unimplemented") }

// Q is the number of outputs.
func (m *Model) Q() int { panic("unimplemented") }

// Params describes θ.
func (m *Model) Params() []Param { panic("unimplemented") }

// Theta returns a copy of θ.
func (m *Model) Theta() []float64 { panic("unimplemented") }

// With returns the model at another θ. It is cheap.
func (m *Model) With(theta []float64) *Model { panic("unimplemented") }

// String is the text with every parameter fixed at its value, to full precision.
func (m *Model) String() string { panic("unimplemented") }

// StartText is the text with fixed parameters fixed, and learned ones started at their values
// within the user's bounds.
func (m *Model) StartText() string { panic("unimplemented") }

// Values lists every parameter, fixed or learned, in an order that does not depend on θ.
func (m *Model) Values() []Value { panic("unimplemented") }

// Summands returns the terms B_c·k_c, with products of sums multiplied out. Independent outputs
// have summands of their own, whose B has one non-zero entry.
func (m *Model) Summands() []Summand { panic("unimplemented") }

// Decoupled reports whether every B is diagonal at every θ.
func (m *Model) Decoupled() bool { panic("unimplemented") }

// Output returns the one-output model of output o of a decoupled model. It keeps the layout of θ
// and the numbering of summands; those of other outputs have B = 0, and Idle is true of them.
func (m *Model) Output(o int) *Model { panic("unimplemented") }

// Check says why the model cannot be applied to these sites, such as a derivative of matern12.
func (m *Model) Check(s *Sites) error { panic("unimplemented") }

// Metric returns rows T such that |T·Δ| is a distance in which near sites are the most strongly
// correlated, over all summands together. Δ has one entry per embedded coordinate.
func (m *Model) Metric() [][]float64 { panic("unimplemented") }

// Reach returns, for each input, the longest distance over which data informs f: the longest
// length, or +Inf under a kernel that does not decay.
func (m *Model) Reach() []float64 { panic("unimplemented") }

// Workspace is scratch memory for one goroutine. Its zero value is ready.
type Workspace struct{}

// Summand is one term B·k. Blocks are row-major with the given stride, a row for each site of a.
// Gradient methods add to grad, which is laid out as θ.
type Summand struct {
	B    []float64 // q×q
	Name string    // such as "periodic*rbf", unique among the summands that act on an output
}

// Idle reports whether B is zero at every θ, so that the summand can be skipped.
func (c Summand) Idle() bool { panic("unimplemented") }

// Block sets dst[i·stride+j] = L_i L_j k for sites i of a and j of b. It runs on one thread.
func (c Summand) Block(dst []float64, stride int, a, b *Sites, ws *Workspace) {
	panic("unimplemented")
}

// BlockGradient adds Σ W_ij ∂k_ij/∂θ to grad. If k is not nil, it also gets the block itself, with
// the same stride as w. The result is Σ W_ij k_ij.
func (c Summand) BlockGradient(grad, w, k []float64, stride int, a, b *Sites, ws *Workspace) float64 {
	panic("unimplemented")
}

// Pairs sets dst[i] = L_i L′_i k for site i of a and site i of b.
func (c Summand) Pairs(dst []float64, a, b *Sites, ws *Workspace) { panic("unimplemented") }

// PairsGradient adds Σ w_i ∂k_i/∂θ to grad.
func (c Summand) PairsGradient(grad, w []float64, a, b *Sites, ws *Workspace) {
	panic("unimplemented")
}

// AddBGradient adds Σ dB_op ∂B_op/∂θ to grad, over all q² entries.
func (c Summand) AddBGradient(grad, dB []float64) { panic("unimplemented") }

// Radials returns k as a product of profiles of a scaled distance, if it is one.
func (c Summand) Radials() ([]Radial, bool) { panic("unimplemented") }

// Radial is a factor φ(r²) with r² = |T·Δ|², for callers that compute distances themselves.
type Radial struct {
	Coords []int     // the embedded coordinates that make up Δ
	Scale  []float64 // the diagonal of T, where Full is nil
	Full   []float64 // T, row-major and square, for a rotated metric
}

// Profile sets k[i] = φ(r2[i]) and, unless slope is nil, slope[i] = dφ/dr². The slope is finite:
// where φ has a kink it is zero at r² = 0. k may be r2.
func (r Radial) Profile(k, slope, r2 []float64, ws *Workspace) { panic("unimplemented") }

// AddMetricGradient adds the gradient of Σ w·φ through T, given s = Σ w·(dφ/dr²)·uuᵀ with u = T·Δ.
// s is the diagonal alone where Full is nil, and otherwise the whole square.
func (r Radial) AddMetricGradient(grad, s []float64) { panic("unimplemented") }

// HasShape reports whether φ itself has a learned parameter.
func (r Radial) HasShape() bool { panic("unimplemented") }

// AddShapeGradient adds Σ w_i ∂φ(r2_i)/∂θ at fixed r².
func (r Radial) AddShapeGradient(grad, w, r2 []float64, ws *Workspace) { panic("unimplemented") }

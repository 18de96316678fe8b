package representer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/table"
)

// Options describe the problem. The zero value is ridge regression, or logistic regression if the
// output is text, with an rbf kernel whose length and λ are chosen by cross-validation.
type Options struct {
	// Kernel or Features gives the space of f. With neither it is rbf, or Polynomial(1) under an ℓ1 penalty.
	// A kernel's parameters are in the data's units. A variance that is left out is 1, and a length
	// that is left out is chosen by cross-validation.
	Kernel   covariance.Kernel
	Features Features

	Loss Loss
	// LossFunc, in place of Loss, returns the loss of one row with outputs y and prediction f, and
	// sets grad to its gradient in f. The gradient must be continuous. It is called concurrently.
	LossFunc func(y, f, grad []float64) float64
	// Activation makes the squared loss ‖y − σ(f)‖², the paper's (6).
	Activation Activation

	Penalty Penalty
	// Lambda multiplies the penalty. Zero chooses it by cross-validation.
	Lambda float64
	// Layers are the hidden widths of a deep kernel network, the paper's (7).
	Layers []int

	// NoIntercept leaves out b, which is otherwise fitted for each output and not penalised.
	NoIntercept bool
	// NoStandardize puts the penalty on the weights w_j themselves, not on w_j times the standard
	// deviation of feature j. It also makes the lengths that a kernel leaves out equal, rather than
	// proportional to the standard deviations of the inputs.
	NoStandardize bool
	// TimeUnit is the unit of time inputs, which count from the first row. Zero means a day.
	TimeUnit time.Duration

	// Tolerance bounds Summary.Residual. Zero means 1e-6, or 1e-4 for a network.
	Tolerance float64
	// MaxIterations bounds the solver's outer steps. Zero means 500.
	MaxIterations int
	// Path also computes the weights of explicit features along a range of λ.
	Path bool
	// Seed sets the folds, and a network's first guess.
	Seed uint64

	Resources
}

// Resources bound and watch a long call.
type Resources struct {
	// MaxMemory is a limit in bytes. Zero means a share of what the machine or its cgroup has.
	MaxMemory int64
	// Progress, if not nil, is told the present stage, and the fraction of it that is done.
	Progress func(stage string, fraction float64)
}

// Loss is the loss of one row. The empty value means Logistic if the output is text, and otherwise Squared.
type Loss string

// The losses.
const (
	// Squared is ‖y − f‖². For text labels it is ‖e − softmax f‖², where e is the one-hot code.
	Squared Loss = "squared"
	// Hinge is max(0, 1 − y·f) with y = ±1, summed over a machine for each pair of classes.
	Hinge Loss = "hinge"
	// Logistic is −log of the probability of the row's class, under the softmax of f.
	Logistic Loss = "logistic"
)

// Penalty is Ω. The empty value means L2.
type Penalty string

// The penalties.
const (
	L2        Penalty = "l2"         // ‖f‖²
	L1        Penalty = "l1"         // ‖w‖₁
	L1Squared Penalty = "l1-squared" // ‖w‖₁², with the norm taken over all outputs together
)

// Activation is a function σ that is applied to each output. The empty value means none.
type Activation string

// The activations.
const (
	Sigmoid Activation = "sigmoid"
	Tanh    Activation = "tanh"
)

var penalties = map[Penalty]convex.Penalty{L2: convex.L2, L1: convex.L1, L1Squared: convex.L1Squared}

var activations = map[Activation]func(float64) (value, slope float64){
	Sigmoid: func(v float64) (float64, float64) { return convex.Sigmoid(v), convex.Sigmoid(v) * convex.Sigmoid(-v) },
	Tanh:    func(v float64) (float64, float64) { return math.Tanh(v), 1 / (math.Cosh(v) * math.Cosh(v)) },
}

// OptionError is a fault in the options or column names themselves, whatever the data.
type OptionError struct {
	Reason string
	cause  error
}

func (e *OptionError) Error() string { return e.Reason }

func (e *OptionError) Unwrap() error { return e.cause }

// optionError takes a format as package message does.
func optionError(format string, args ...any) error {
	cause := message.Errorf(message.BadOption, format, args...)
	return &OptionError{cause.Error(), cause}
}

// refuse is optionError if there is a fault, and otherwise nil.
func refuse(fault bool, format string, args ...any) error {
	if !fault {
		return nil
	}
	return optionError(format, args...)
}

// Validate returns an *OptionError for options that no data could make right.
func (o Options) Validate() error {
	sparse := o.Penalty == L1 || o.Penalty == L1Squared
	hasKernel, plainLoss := o.Kernel != covariance.Kernel{}, o.LossFunc == nil && cmp.Or(o.Loss, Squared) == Squared
	_, knownPenalty := penalties[cmp.Or(o.Penalty, L2)]
	return cmp.Or(
		refuse(!slices.Contains([]Loss{"", Squared, Hinge, Logistic}, o.Loss), "unknown loss %q; {Options.Loss} is squared, hinge or logistic", o.Loss),
		refuse(!knownPenalty, "unknown penalty %q; {Options.Penalty} is l2, l1 or l1-squared", o.Penalty),
		refuse(o.Activation != "" && activations[o.Activation] == nil, "unknown activation %q; {Options.Activation} is sigmoid or tanh", o.Activation),
		refuse(!(o.Lambda >= 0) || math.IsInf(o.Lambda, 0), "{Options.Lambda} must be positive and finite"),
		refuse(!(o.Tolerance >= 0 && o.Tolerance < 1), "{Options.Tolerance} must lie between 0 and 1"),
		refuse(o.MaxIterations < 0 || o.TimeUnit < 0 || o.MaxMemory < 0, "{Options.MaxIterations}, {Options.TimeUnit} and {MaxMemory} must not be negative"),
		refuse(slices.ContainsFunc(o.Layers, func(w int) bool { return w < 1 || w > maxWidth }), "each width in {Options.Layers} must lie between 1 and %d", maxWidth),
		refuse(o.Features.kind == polynomial && (o.Features.degree < 1 || o.Features.degree > maxDegree), "the degree of a polynomial in {Options.Features} must lie between 1 and %d", maxDegree),
		refuse(o.Features.kind == custom && (o.Features.phi == nil || len(o.Features.names) == 0), "a basis in {Options.Features} needs a function, and a name for each feature"),
		refuse(o.Kernel == covariance.Auto(), "{Options.Kernel=auto} needs the evidence of a Gaussian process; name a kernel"),
		refuse(hasKernel && o.Features.kind != none, "give {Options.Kernel} or {Options.Features}, not both"),
		refuse(o.LossFunc != nil && o.Loss != "", "give {Options.Loss} or {Options.LossFunc}, not both"),
		refuse(o.Activation != "" && !plainLoss, "{Options.Activation} goes only with {Options.Loss=squared}"),
		refuse(sparse && hasKernel, "the %s penalty needs explicit features, and a kernel has none; use {Options.Features}, or {Options.Penalty=l2}", o.Penalty),
		refuse(sparse && o.Loss == Hinge, "the hinge loss does not go with the %s penalty; use {Options.Loss=logistic}, or {Options.Penalty=l2}", o.Penalty),
		refuse(len(o.Layers) > 0 && sparse, "a network does not go with the %s penalty; use {Options.Penalty=l2}", o.Penalty),
		refuse(len(o.Layers) > 0 && o.Loss == Hinge, "a network does not go with the hinge loss, which is not smooth; use {Options.Loss=logistic} or squared"),
		refuse(o.Features.kind == integers && (!plainLoss || o.Activation != "" || len(o.Layers) > 0), "the integers go only with {Options.Loss=squared}, with no {Options.Activation} or {Options.Layers}"),
		refuse(o.Features.shared && (len(o.Layers) > 0 || o.Loss == Hinge), "a shared basis does not go with {Options.Layers} or with {Options.Loss=hinge}"),
		refuse(o.Path && (len(o.Layers) > 0 || !sparse && o.Features.kind == none), "only explicit {Options.Features} without {Options.Layers} have a path of weights"),
	)
}

// withDefaults fills in all but the loss, which depends on the data.
func (o Options) withDefaults() Options {
	o.Penalty = cmp.Or(o.Penalty, L2)
	if o.Features.kind == none && o.Penalty != L2 {
		o.Features = Polynomial(1)
	}
	if o.Features.kind == none {
		o.Kernel = cmp.Or(o.Kernel, covariance.RBF())
	}
	o.NoIntercept = o.NoIntercept || o.Features.kind == integers
	if len(o.Layers) > 0 {
		o.Tolerance = cmp.Or(o.Tolerance, networkTolerance)
	}
	o.Tolerance, o.MaxIterations = cmp.Or(o.Tolerance, defaultTolerance), cmp.Or(o.MaxIterations, defaultIterations)
	o.TimeUnit = cmp.Or(o.TimeUnit, table.Day)
	if o.Progress == nil {
		o.Progress = func(string, float64) {}
	}
	return o
}

// stage reports the start of a stage, and returns the function that reports its progress.
func (r Resources) stage(name string) func(fraction float64) {
	r.Progress(name, 0)
	return func(fraction float64) { r.Progress(name, fraction) }
}

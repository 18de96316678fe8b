package representer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/table"
)

// Model is a learned function. It is immutable and safe for concurrent use; the slices that its
// methods return are shared, and must not be changed.
type Model struct {
	data    Data
	inputs  inputs
	summary Summary
	// The first layer lies in the space of kernel or of basis. With neither, it is on the integers.
	kernel *kernel.Model
	basis  *basis
	layers []network.Layer
	// slopes turn the margin of each machine into log odds.
	slopes []float64
	path   Path
	// zonesUnknown says that the model comes from a file that records no zones.
	zonesUnknown bool
}

// Summary describes a model and how it was found.
type Summary struct {
	Rows         int // used
	SkippedRows  int
	MissingCells int

	// Loss is "custom" for a LossFunc.
	Loss       Loss
	Activation Activation
	Penalty    Penalty
	Lambda     float64
	// Kernel has every parameter fixed at its value. Features is the text form of the features.
	Kernel   covariance.Kernel
	Features string
	Layers   []int
	TimeUnit time.Duration
	// Standardized says that the penalty is on each weight times the standard deviation of its feature.
	Standardized bool
	// Classes are in the order of their probabilities.
	Classes []string
	// Outputs names the components of f: the output columns; or the classes, of which two share one,
	// the log odds of the second; or for the hinge loss each pair, "b vs a", where b is positive.
	Outputs []string
	// Intercept is b for each of Outputs, in the data's units.
	Intercept []float64

	// Objective is LossSum + Lambda·PenaltyValue.
	Objective, LossSum, PenaltyValue float64
	// Accuracy is the share of the training rows that Predict puts in their class.
	Accuracy float64
	// CrossValidated says that λ or a length was chosen, at a mean loss per held-out row of HeldOutLoss.
	CrossValidated bool
	HeldOutLoss    float64

	// Subspace is the penalty's map, "S_R" or "S_proj". The solver worked on Dimension coefficients,
	// of which NonZero are not zero.
	Subspace           string
	Dimension, NonZero int
	Solver             string
	Iterations         int
	// Residual is the largest violation of the optimality conditions, relative to the size of their
	// terms. For a network it is the share of the objective that a further step promises to gain.
	Residual float64
	// Consensus is the largest difference between a network's hidden values and the layers that give them.
	Consensus float64
	// Converged says that Residual and Consensus are within the tolerance.
	Converged bool

	Warnings []Warning
}

// Warning is something that a user should know about a result. Code is stable; Text is for people.
type Warning struct {
	Code string
	Text string
	// Notice is the same as data, with the columns, rows and options that it names.
	Notice notice.Notice `json:"-"`
}

// Weight is the coefficient of one feature, in the data's units.
type Weight struct {
	// Output is one of Summary.Outputs, or empty for a SharedBasis.
	Output, Term string
	Value        float64
}

// Path has the weights along a range of λ.
type Path struct {
	// Lambdas descend.
	Lambdas []float64
	// Weights[i] has those at Lambdas[i], in the order of Model.Weights. They are the ones on which
	// the penalty acts, and so comparable between features if those are standardised.
	Weights [][]float64
}

// Summary describes the model.
func (m *Model) Summary() Summary { return m.summary }

// Data returns the rows and columns that were used.
func (m *Model) Data() Data { return m.data }

// Path returns the path that Options.Path asked for. It is not saved with the model.
func (m *Model) Path() Path { return m.path }

// Weights returns the weights of explicit features, output by output. Those that an ℓ1 penalty drops
// are exactly zero. On the integers the terms are the observed points. Kernels and networks have none.
func (m *Model) Weights() []Weight {
	if m.kernel != nil || len(m.layers) > 1 {
		return nil
	}
	f := m.layers[0].F
	var terms []string
	if m.basis != nil {
		terms = m.basis.terms(m.inputs)
	}
	for _, point := range f.Points {
		terms = append(terms, strconv.FormatInt(point+m.inputs[0].Offset, 10))
	}
	weights := make([]Weight, len(f.C))
	for k, w := range f.C {
		j := k % len(terms)
		weights[k] = Weight{m.summary.Outputs[k/len(terms)], terms[j], w}
		if m.basis != nil {
			weights[k].Value /= m.basis.Scale[j]
			if m.basis.shared {
				weights[k].Output = ""
			}
		}
	}
	return weights
}

// Coefficients returns z of f = Σ L_i* z_i, for a single layer in a kernel's space: the inputs of each
// row, and then z_<output> for each of Summary.Outputs. For other models it returns nil.
func (m *Model) Coefficients() table.Table {
	if m.kernel == nil || len(m.layers) > 1 {
		return nil
	}
	inputs, _ := m.data.parts()
	out := slices.Clone(inputs)
	for o, name := range m.summary.Outputs {
		out = append(out, table.Column{Name: "z_" + name, Floats: space.Part(m.layers[0].F.C, o, m.summary.Rows)})
	}
	return out
}

// trainingSites returns the functionals of the training rows.
func (m *Model) trainingSites() (*kernel.Sites, error) {
	if m.data.Operators != nil {
		return kernel.SitesOf(m.data.Operators, len(m.inputs))
	}
	inputs, _ := m.data.parts()
	if m.data.Derivative == "" {
		return m.inputs.sites(inputs, nil)
	}
	return m.inputs.sites(inputs, &m.data.Table[len(m.data.Table)-1])
}

// operator returns the sites as an operator on the first layer's space, for q outputs.
func (m *Model) operator(ctx context.Context, sites *kernel.Sites, q int) (space.Operator, error) {
	switch {
	case m.kernel != nil:
		return &space.Kernel{Model: m.kernel, Sites: sites, Q: q}, m.kernel.Check(sites)
	case m.basis != nil:
		return m.basis.operator(ctx, sites, q, nil)
	}
	points, err := wholeNumbers(sites, m.inputs[0].Name)
	return &space.Integers{X: points, Q: q}, err
}

// outputNames names the components of f.
func outputNames(y, classes []string, loss convex.Loss) []string {
	if hinge, ok := loss.(convex.Hinge); ok {
		names := make([]string, len(hinge.Pairs))
		for i, pair := range hinge.Pairs {
			names[i] = fmt.Sprintf("%s vs %s", classes[pair[1]], classes[pair[0]])
		}
		return names
	}
	switch len(classes) {
	case 0:
		return y
	case 2:
		return classes[1:]
	}
	return classes
}

// lossOf returns the loss that the options ask for, and its name.
func lossOf(o Options, classes []string) (convex.Loss, Loss) {
	switch {
	case o.LossFunc != nil:
		return convex.Func(o.LossFunc), "custom"
	case o.Activation != "":
		return convex.Activated{Sigma: activations[o.Activation]}, Squared
	case classes == nil:
		return convex.Squared{}, Squared
	}
	name := cmp.Or(o.Loss, Logistic)
	return map[Loss]convex.Loss{Squared: convex.Brier{}, Hinge: convex.NewHinge(len(classes)), Logistic: convex.Logistic{}}[name], name
}

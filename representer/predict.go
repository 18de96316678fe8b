package representer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/table"
)

// PredictOptions say what Predict computes. The zero value gives f.
type PredictOptions struct {
	// Derivative names an input x, to predict ∂f/∂x in place of f.
	Derivative string
}

// Predict returns a row for each row of the query, whose columns are matched by name: <y>_mean for
// each output or, for classes, the likeliest as <y>_class and then each probability as <y>_p_<label>.
// A row with a missing input gets missing values. A network is evaluated by a forward pass.
func (m *Model) Predict(ctx context.Context, at table.Table, opts PredictOptions) (table.Table, error) {
	numeric := func(x input) bool { return x.Name == opts.Derivative && x.Labels == nil }
	if opts.Derivative != "" && !slices.ContainsFunc(m.inputs, numeric) {
		return nil, optionError("{PredictOptions.Derivative} names %q, which is not a numeric input", message.Column(opts.Derivative))
	}
	at, err := m.data.derived(at, m.data.X)
	if err != nil {
		return nil, err
	}
	inputs, err := columns(at, m.data.X...)
	if err != nil {
		return nil, err
	}
	whole, err := schema.Complete(inputs, at.Rows())
	if err != nil {
		return nil, err
	}
	out, rows := m.blankPrediction(at.Rows()), arrays.Where(at.Rows(), whole)
	if opts.Derivative != "" {
		inputs = append(inputs, table.Column{Ints: make([]int64, at.Rows()), Labels: []string{opts.Derivative}})
	} else if derivative, err := at.Column(m.data.Derivative); err == nil && m.data.Derivative != "" {
		inputs = append(inputs, derivative)
	}
	for chunk := range slices.Chunk(rows, m.chunkRows()) {
		part, derivative := inputs.Select(chunk), (*table.Column)(nil)
		if len(part) > len(m.inputs) {
			derivative = &part[len(m.inputs)]
		}
		sites, err := m.inputs.sites(part, derivative)
		if err != nil {
			return nil, schema.InSourceRows(err, chunk)
		}
		if !sites.Plain() && (m.summary.Classes != nil || m.summary.Activation != "") {
			return nil, optionError("only values can be predicted for classes, or through an activation")
		}
		F, err := m.forward(ctx, sites)
		if err != nil {
			return nil, schema.InSourceRows(err, chunk)
		}
		m.fill(out, chunk, F)
	}
	return out, nil
}

// Apply returns L(f + b) for each operator, with an entry for each of Summary.Outputs. That is before
// any activation: for classes it is the margin or the log odds. A network takes only values.
// A text input counts as one coordinate for each of its labels, in sorted order.
func (m *Model) Apply(ctx context.Context, ops ...covariance.Operator) ([][]float64, error) {
	coordinates, _ := m.inputs.coordinates()
	var out [][]float64
	for chunk := range slices.Chunk(ops, m.chunkRows()) {
		sites, err := kernel.SitesOf(chunk, len(coordinates))
		if err != nil {
			return nil, err
		}
		F, err := m.forward(ctx, sites)
		if err != nil {
			return nil, err
		}
		for i := range chunk {
			out = append(out, space.Gather(F, len(chunk), []int{i}))
		}
	}
	return out, nil
}

func (m *Model) chunkRows() int {
	width := len(m.summary.Outputs)
	for _, x := range m.inputs {
		width += 1 + len(x.Labels)
	}
	if m.basis != nil {
		width += len(m.basis.Scale)
	}
	return min(maxChunkRows, 1+chunkCells/width)
}

func (m *Model) forward(ctx context.Context, sites *kernel.Sites) ([]float64, error) {
	if len(m.layers) > 1 && !sites.Plain() {
		return nil, optionError("a network is not linear, so only its values can be taken")
	}
	l, err := m.operator(ctx, sites, len(m.layers[0].Intercept))
	if err != nil {
		return nil, err
	}
	return network.Forward(ctx, convex.Problem{L: l, H: constantResponse(sites)}, m.layers)
}

func (m *Model) blankPrediction(rows int) (out table.Table) {
	if m.summary.Classes == nil {
		for _, y := range m.data.Y {
			out = append(out, table.Column{Name: y + "_mean", Floats: arrays.NaNs(rows)})
		}
		return out
	}
	y := m.data.Y[0]
	out = table.Table{{Name: y + "_class", Ints: slices.Repeat([]int64{table.Null}, rows), Labels: m.summary.Classes}}
	for _, class := range m.summary.Classes {
		out = append(out, table.Column{Name: y + "_p_" + class, Floats: arrays.NaNs(rows)})
	}
	return out
}

// fill writes what the outputs F predict into the given rows.
func (m *Model) fill(out table.Table, rows []int, F []float64) {
	f, p := make([]float64, len(m.summary.Outputs)), make([]float64, len(m.summary.Classes))
	sigma, pairs := activations[m.summary.Activation], convex.NewHinge(len(p)).Pairs
	for k, i := range rows {
		for o := range f {
			if f[o] = F[o*len(rows)+k]; sigma != nil {
				f[o], _ = sigma(f[o])
			}
		}
		switch {
		case m.summary.Classes == nil:
			for o, v := range f {
				out[o].Floats[i] = v
			}
			continue
		case m.summary.Loss == Hinge:
			couple(p, pairs, m.slopes, f)
		default:
			convex.Probabilities(p, f)
		}
		out[0].Ints[i] = int64(floats.MaxIdx(p))
		for class, v := range p {
			out[1+class].Floats[i] = v
		}
	}
}

// couple turns the margins f of the pairs into probabilities: p_a ∝ 1/(1 + Σ_b odds of b against a),
// which is exact if the odds agree with each other.
func couple(p []float64, pairs [][2]int, slopes, f []float64) {
	clear(p)
	for m, pair := range pairs {
		odds := math.Exp(min(maxLogOdds, max(-maxLogOdds, slopes[m]*f[m])))
		p[pair[0]] += odds
		p[pair[1]] += 1 / odds
	}
	for class, against := range p {
		p[class] = 1 / (1 + against)
	}
	floats.Scale(1/floats.Sum(p), p)
}

// calibrate returns for each machine the slope s at which 1/(1 + exp(−s·f)) best predicts held-out
// rows. It is Platt's scaling, with his softened targets but no offset, so that the margin's sign
// still decides.
func calibrate(hinge convex.Hinge, Y, F [][]float64) []float64 {
	slopes := make([]float64, len(hinge.Pairs))
	for m := range slopes {
		var margins []float64
		for i, y := range Y {
			if sign := hinge.Sign(y, m); sign != 0 {
				margins = append(margins, sign*F[i][m])
			}
		}
		target := float64(len(margins)+2) / float64(len(margins)+4)
		lo, hi := leastSlope, mostSlope
		for range slopeHalvings {
			slopes[m] = math.Sqrt(lo * hi)
			derivative := 0.0
			for _, margin := range margins {
				derivative += (convex.Sigmoid(slopes[m]*margin) - target) * margin
			}
			if derivative < 0 {
				lo = slopes[m]
			} else {
				hi = slopes[m]
			}
		}
	}
	return slopes
}

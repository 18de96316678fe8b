package representer

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// bindKernel ties a kernel to the sites. It is bound for one output, which then serves them all,
// unless it tells the named outputs apart.
func bindKernel(k covariance.Kernel, in inputs, sites *kernel.Sites, outputs []string) (*kernel.Model, error) {
	expr, err := kernel.Parse(k.String())
	if err != nil {
		return nil, optionError("%w", err)
	}
	if expr.HasPrior() {
		return nil, optionError("{Options.Kernel} takes no prior here, since lengths are chosen by cross-validation; give a start, as in length~2")
	}
	coordinates, _ := in.coordinates()
	bind := func(outputs ...string) (*kernel.Model, error) {
		return kernel.Bind(expr, kernel.Setting{Space: kernel.Space{Inputs: coordinates}, Outputs: outputs,
			Coupling: kernel.Shared, Unit: 1, Variance: slices.Repeat([]float64{1}, len(outputs)), Sites: sites})
	}
	model, err := bind("")
	if err != nil && len(outputs) > 0 {
		model, err = bind(outputs...)
	}
	if err == nil {
		err = model.Check(sites)
	}
	if err != nil {
		return nil, optionError("%w", err)
	}
	return model, nil
}

// family is a kernel whose free lengths are all multiplied by one stretch.
type family struct {
	model   *kernel.Model
	theta   []float64
	lengths []int // indices into theta
}

// newFamily settles what the kernel leaves out. At a stretch of 1, typical rows are about one length apart.
func newFamily(model *kernel.Model, sites *kernel.Sites, standardize bool) (*family, error) {
	spread := make([]float64, len(sites.X))
	for d, x := range sites.X {
		spread[d] = stat.PopStdDev(x, nil)
	}
	f := &family{model: model, theta: model.Theta()}
	for k, p := range model.Params() {
		length := p.Role == kernel.Length || p.Role == kernel.Shape && strings.Contains(p.Name, ".length")
		if length {
			f.lengths = append(f.lengths, k)
		}
		switch {
		case p.Started:
		case p.Role == kernel.Period:
			return nil, optionError("%s must be given in {Options.Kernel}: only lengths and lambda are chosen by cross-validation", p.Name)
		case p.Role == kernel.Length:
			scale := floats.Norm(spread, 2)
			if standardize && p.Input >= 0 && spread[p.Input] > 0 {
				scale = spread[p.Input] * math.Sqrt(float64(len(spread)))
			}
			if scale > 0 {
				f.theta[k] = math.Log(scale)
			}
		case length || p.Factor < 0:
			f.theta[k] = 0
		}
	}
	return f, nil
}

func (f *family) at(stretch float64) *kernel.Model {
	theta := slices.Clone(f.theta)
	for _, k := range f.lengths {
		theta[k] += math.Log(stretch)
	}
	for k, p := range f.model.Params() {
		theta[k] = min(p.Upper, max(p.Lower, theta[k]))
	}
	return f.model.With(theta)
}

// stretches descends from nearly straight functions to about the spacing of the rows.
func (f *family) stretches(sites *kernel.Sites) []float64 {
	if f.lengths == nil {
		return []float64{1}
	}
	var out []float64
	least := math.Pow(float64(min(sites.Len(), spacingRows)), -1/float64(len(sites.X))) / finestPerSpacing
	for stretch := longestStretch; stretch > least; stretch /= 2 {
		out = append(out, stretch)
	}
	return out
}

// isolated reports whether most rows are as good as unrelated to every other under the kernel.
func isolated(ctx context.Context, l *space.Kernel) (bool, error) {
	n := l.Sites.Len()
	if n < isolatedLeastRows || !l.Separable() || !l.Sites.Plain() {
		return false, nil
	}
	sample := make([]int, min(n, isolatedSample))
	for i := range sample {
		sample[i] = i * n / len(sample)
	}
	all := l.WithOutputs(1)
	some := all.Select(sample).(space.Spanner)
	sums, err := some.Apply(ctx, all.Adjoint(constantResponse(l.Sites)))
	if err != nil {
		return false, err
	}
	gram, err := some.Span(ctx)
	if err != nil {
		return false, err
	}
	alone := 0
	for i, sum := range sums {
		if own := gram[0].K.At(i, i); math.Abs(sum-own) < isolatedShare*own {
			alone++
		}
	}
	return 2*alone > len(sample), nil
}

// Package network trains the deep kernel network (7) by multiple shooting.
//
// The first layer lies in the space of the problem's operator. Each later one lies in the space of
// the kernel exp(−|Δ|²/2), and reads the hyperbolic tangents of the layer before.
package network

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/convex"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// Layer is f + b, before its activation. It has an intercept, if only zero, for each output.
type Layer struct {
	F         space.Function
	Intercept []float64
}

// Forward passes the rows of first through the layers, and returns the output of the last.
func Forward(ctx context.Context, first convex.Problem, layers []Layer) ([]float64, error) {
	rows, _ := first.L.Dims()
	var a []float64
	for l, layer := range layers {
		reader := first
		if l > 0 {
			reader = hiddenRows(a, rows, len(layer.Intercept), true)
		}
		var err error
		if a, err = reader.Predict(ctx, layer.F, layer.Intercept); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// hiddenRows returns evaluation at tanh(a), for a layer of that many outputs.
func hiddenRows(a []float64, rows, outputs int, intercept bool) convex.Problem {
	width := len(a) / rows
	sites := &kernel.Sites{X: make([][]float64, width)}
	inputs := make([]kernel.Input, width)
	for d := range width {
		inputs[d].Name, sites.X[d] = fmt.Sprint("h", d), arrays.Map(space.Part(a, d, rows), math.Tanh)
	}
	model, err := kernel.Bind(hiddenKernel, kernel.Setting{Space: kernel.Space{Inputs: inputs},
		Outputs: []string{"h"}, Unit: 1, Variance: []float64{1}, Sites: sites})
	if err != nil {
		panic(err)
	}
	p := convex.Problem{L: &space.Kernel{Model: model, Sites: sites, Q: outputs}}
	if intercept {
		p.H = slices.Repeat([]float64{1}, rows)
	}
	return p
}

// The text is constant, and the tests of this package parse it.
var hiddenKernel, _ = kernel.Parse("rbf(variance=1, length=1)")

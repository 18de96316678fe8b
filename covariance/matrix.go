package covariance

import (
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
)

// Matrix returns the prior covariance of a[i] and b[j] at row i and column j. For the kernel's
// values at points, pass operators made by Value.
//
// The kernel must be of one output, with every parameter fixed. inputs names the coordinates of
// the operators; they are plain numbers, so the kernel cannot hold durations.
func (k Kernel) Matrix(inputs []string, a, b []Operator) (*mat.Dense, error) {
	if len(inputs) == 0 || len(a) == 0 || len(b) == 0 {
		return nil, message.Errorf(message.BadOption, "covariance: Matrix needs an input, and an operator on each side")
	}
	m, err := k.bindFixed(inputs)
	if err != nil {
		return nil, err
	}
	var sites [2]*kernel.Sites
	for i, ops := range [...][]Operator{a, b} {
		if sites[i], err = kernel.SitesOf(ops, len(inputs)); err == nil {
			err = m.Check(sites[i])
		}
		if err != nil {
			return nil, err
		}
	}
	out := mat.NewDense(len(a), len(b), nil)
	m.Active().Block(out.RawMatrix().Data, len(b), kernel.Cells{Sites: sites[0]}, kernel.Cells{Sites: sites[1]}, &kernel.Workspace{})
	return out, nil
}

// bindFixed binds a kernel that needs nothing from data.
func (k Kernel) bindFixed(inputs []string) (*kernel.Model, error) {
	e, err := kernel.Parse(k.text)
	if err != nil {
		return nil, err
	}
	setting := kernel.Setting{Outputs: []string{"y"}, Unit: 1, Variance: []float64{1}}
	setting.Sites = &kernel.Sites{X: make([][]float64, len(inputs))}
	setting.Space.Inputs = arrays.Map(inputs, func(name string) kernel.Input { return kernel.Input{Name: name} })
	m, err := kernel.Bind(e, setting)
	if err != nil {
		return nil, err
	}
	if open := m.Unfixed(); len(open) > 0 {
		return nil, message.Errorf(message.BadOption, "covariance: Matrix needs every parameter fixed, and these are not: %s", strings.Join(open, ", "))
	}
	return m, nil
}

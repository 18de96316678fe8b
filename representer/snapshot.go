package representer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/table"
)

func init() { format.LearnerCodec.Snapshot, format.LearnerCodec.Restore = (*Model).snapshot, restore }

// spec is format.Learner in live types. What has an entry for each training row is in columns: the
// data, and then for each layer in a kernel's space its hidden centres, if any, and its z.
type spec struct {
	Version    int
	X, Y       []string
	Derivative string
	Operators  []covariance.Operator
	Inputs     inputs
	Summary    Summary
	Basis      *basis
	// Points and Weights are a first layer that has no kernel.
	Points     []int64
	Weights    []float64
	Intercepts [][]float64
	Slopes     []float64
}

// snapshot returns everything that fixes the model: columns of one length, and a description of
// the rest. Package modelfile stores them.
func (m *Model) snapshot() (rows table.Table, stored *format.Learner, err error) {
	if m.basis != nil && m.basis.kind == custom {
		return nil, nil, message.Errorf("cannot-save", "a model with a basis of your own cannot be saved; keep its Weights")
	}
	s := spec{Version: 1, X: m.data.X, Y: m.data.Y, Derivative: m.data.Derivative, Operators: m.data.Operators,
		Inputs: m.inputs, Summary: m.summary, Basis: m.basis, Slopes: m.slopes}
	rows = slices.Clone(m.data.Table)
	prefix := "layer_"
	for slices.ContainsFunc(rows, func(c table.Column) bool { return strings.HasPrefix(c.Name, prefix) }) {
		prefix += "_"
	}
	for l, layer := range m.layers {
		s.Intercepts = append(s.Intercepts, layer.Intercept)
		if layer.F.Centres == nil {
			s.Points, s.Weights = layer.F.Points, layer.F.C
			continue
		}
		name := prefix + strconv.Itoa(l+1)
		for d := 0; l > 0 && d < len(layer.F.Centres.X); d++ {
			rows = append(rows, table.Column{Name: fmt.Sprint(name, "_x", d+1), Floats: layer.F.Centres.X[d]})
		}
		for o := range layer.Intercept {
			rows = append(rows, table.Column{Name: fmt.Sprint(name, "_z", o+1), Floats: space.Part(layer.F.C, o, m.summary.Rows)})
		}
	}
	stored = new(format.Learner)
	return rows, stored, format.Copy(stored, &s)
}

var errDamaged = format.Damaged("the model's description does not match its columns")

// restore rebuilds a model from its snapshot.
func restore(rows table.Table, stored *format.Learner) (*Model, error) {
	var s spec
	if err := format.Copy(&s, stored); err != nil {
		return nil, message.Errorf("unregistered-kernel", "the model cannot be rebuilt: %s", err.Error())
	}
	data, err := Data{rows, s.X, s.Y, s.Derivative, s.Operators}.used()
	if err != nil || data.validate() != nil || len(rows) < len(data.Table) || !s.consistent(rows.Rows()) {
		return nil, errDamaged
	}
	m := &Model{data: data, inputs: s.Inputs, summary: s.Summary, basis: s.Basis, slopes: s.Slopes}
	first := space.Function{Points: s.Points, C: s.Weights}
	if m.basis != nil {
		m.basis.kind = polynomial
	}
	if s.Summary.Features == "" {
		if first.Centres, err = m.trainingSites(); err != nil {
			return nil, err
		}
		if m.kernel, err = bindKernel(s.Summary.Kernel, m.inputs, first.Centres, m.kernelOutputs()); err != nil {
			return nil, err
		}
	}
	if m.layers, err = restoreLayers(first, s.Intercepts, rows[len(data.Table):], rows.Rows()); err != nil {
		return nil, err
	}
	return m, nil
}

// consistent reports whether the sizes of the parts agree, so that predictions stay within them.
func (s spec) consistent(rows int) bool {
	outputs, classes := len(s.Summary.Outputs), len(s.Summary.Classes)
	if rows == 0 || rows != s.Summary.Rows || len(s.Inputs) != len(s.X) || len(s.Intercepts) != len(s.Summary.Layers)+1 ||
		slices.ContainsFunc(s.Intercepts, func(b []float64) bool { return len(b) == 0 }) || len(s.Intercepts[len(s.Intercepts)-1]) != outputs {
		return false
	}
	loss, _ := lossOf(Options{Loss: s.Summary.Loss}, s.Summary.Classes)
	if len(outputNames(s.Y, s.Summary.Classes, loss)) != outputs || classes == 1 || s.Summary.Loss == Hinge && len(s.Slopes) != outputs {
		return false
	}
	features := len(s.Points)
	if b := s.Basis; b != nil {
		coordinates, _ := s.Inputs.coordinates()
		factors := append(slices.Concat(b.Monomials...), 0)
		if features = len(b.Monomials); len(b.Centre) != features || len(b.Scale) != features ||
			slices.Min(factors) < 0 || slices.Max(factors) >= len(coordinates) {
			return false
		}
	}
	return len(s.Weights) == features*len(s.Intercepts[0]) && (features == 0) == (s.Summary.Features == "")
}

func restoreLayers(first space.Function, intercepts [][]float64, rest table.Table, rows int) ([]network.Layer, error) {
	damaged := false
	take := func(count int) (columns [][]float64) {
		for ; count > 0 && len(rest) > 0 && len(rest[0].Floats) == rows; count-- {
			columns, rest = append(columns, rest[0].Floats), rest[1:]
		}
		damaged = damaged || count > 0
		return columns
	}
	layers := make([]network.Layer, len(intercepts))
	for l, b := range intercepts {
		f := first
		if l > 0 {
			f = space.Function{Centres: &kernel.Sites{X: take(len(intercepts[l-1]))}}
		}
		if f.Centres != nil {
			f.C = slices.Concat(take(len(b))...)
		}
		layers[l] = network.Layer{F: f, Intercept: b}
	}
	if damaged || len(rest) > 0 {
		return nil, errDamaged
	}
	return layers, nil
}

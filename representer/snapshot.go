package representer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/network"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/table"
)

func init() {
	format.LearnerCodec.Snapshot, format.LearnerCodec.Restore = (*Model).snapshot, restore
	format.LearnerCodec.ZonesUnknown = func(model any) bool {
		m, ok := model.(*Model)
		return ok && m.zonesUnknown
	}
}

// spec is all of a model that is not a column: format.Learner in live types.
type spec struct {
	Version     int
	X, Y        []string
	Derivative  string
	Operators   []covariance.Operator
	Expressions []table.Expression
	TimeZone    string
	Inputs      inputs
	Summary     Summary
	Basis       *basis
	// Points and Weights are a first layer that has no kernel.
	Points      []int64
	Weights     []float64
	Intercepts  [][]float64
	Slopes      []float64
	LabelRules2 bool
}

// snapshot returns everything that fixes the model: columns of one length, and a description of
// the rest. Package modelfile stores them.
func (m *Model) snapshot() (rows table.Table, stored *format.Learner, err error) {
	if m.basis != nil && m.basis.kind == custom {
		return nil, nil, message.Errorf("cannot-save", "a model with a basis of your own cannot be saved; keep its Weights")
	}
	s := spec{Version: 1, X: m.data.X, Y: m.data.Y, Derivative: m.data.Derivative, Operators: m.data.Operators, Expressions: m.data.Expressions, TimeZone: m.data.TimeZone,
		Inputs: m.inputs, Summary: m.summary, Basis: m.basis, Slopes: m.slopes,
		LabelRules2: slices.ContainsFunc(m.inputs, input.MatchesNumbers)}
	for _, layer := range m.layers {
		s.Intercepts = append(s.Intercepts, layer.Intercept)
	}
	if first := m.layers[0].F; first.Centres == nil {
		s.Points, s.Weights = first.Points, first.C
	}
	stored = new(format.Learner)
	return m.storedColumns(), stored, format.Copy(stored, &s)
}

// storedColumns returns the data, and then for each layer in a kernel's space its hidden centres, if any, and its z.
func (m *Model) storedColumns() table.Table {
	rows, prefix := slices.Clone(m.data.Table), "layer_"
	for slices.ContainsFunc(rows, func(c table.Column) bool { return strings.HasPrefix(c.Name, prefix) }) {
		prefix += "_"
	}
	for l, layer := range m.layers {
		for d := 0; l > 0 && d < len(layer.F.Centres.X); d++ {
			rows = append(rows, table.Column{Name: fmt.Sprint(prefix, l+1, "_x", d+1), Floats: layer.F.Centres.X[d]})
		}
		for o := 0; layer.F.Centres != nil && o < len(layer.Intercept); o++ {
			rows = append(rows, table.Column{Name: fmt.Sprint(prefix, l+1, "_z", o+1), Floats: space.Part(layer.F.C, o, m.summary.Rows)})
		}
	}
	return rows
}

var errDamaged = format.Damaged("the model's description does not match its columns")

// restore rebuilds a model from its snapshot.
func restore(rows table.Table, stored *format.Learner) (*Model, error) {
	var s spec
	if err := format.Copy(&s, stored); err != nil {
		return nil, message.Errorf("unregistered-kernel", "the model cannot be rebuilt: %s", err.Error())
	}
	data, err := Data{rows, s.X, s.Y, s.Derivative, s.Operators, s.Expressions, s.TimeZone}.used()
	if err != nil || data.validate() != nil || expr.Set(s.Expressions).Validate() != nil || len(rows) < len(data.Table) || !s.consistent(rows.Rows()) {
		return nil, errDamaged
	}
	m := &Model{data: data, inputs: s.Inputs, summary: s.Summary, basis: s.Basis, slopes: s.Slopes, zonesUnknown: stored.ZonesUnknown}
	for k, x := range m.inputs {
		m.inputs[k].Axis = x.Under(label.Stored(s.LabelRules2))
	}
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
	whole := m.restoreLayers(first, s.Intercepts, rows[len(data.Table):])
	if !whole || !slices.Equal(rows.Names(), m.storedColumns().Names()) {
		return nil, errDamaged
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

// restoreLayers reports whether the columns after the data were enough.
func (m *Model) restoreLayers(first space.Function, intercepts [][]float64, rest table.Table) bool {
	whole := true
	take := func(count int) (columns [][]float64) {
		for ; count > 0 && len(rest) > 0 && len(rest[0].Floats) == m.summary.Rows; count-- {
			columns, rest = append(columns, rest[0].Floats), rest[1:]
		}
		whole = whole && count == 0
		return columns
	}
	for l, b := range intercepts {
		f := first
		if l > 0 {
			f = space.Function{Centres: &kernel.Sites{X: take(len(intercepts[l-1]))}}
		}
		if f.Centres != nil {
			f.C = slices.Concat(take(len(b))...)
		}
		m.layers = append(m.layers, network.Layer{F: f, Intercept: b})
	}
	return whole
}

package noise

import (
	"github.com/gpfit/gpfit/internal/solver"
)

// Levels are the parts of a Model that learning sets.
type Levels struct {
	White, Scale, Floor []float64
	// Coefficients and Average are nil unless the model has a Curve.
	Coefficients [][]float64
	Average      []float64
}

// Levels shares the model's slices.
func (m *Model) Levels() Levels {
	l := Levels{White: m.White, Scale: m.Scale, Floor: m.Floor, Average: m.Average}
	if m.Curve != nil {
		l.Coefficients = m.Curve.Coefficients
	}
	return l
}

// At returns the model at other levels of the same family.
func (m *Model) At(l Levels) *Model {
	return new(m.at(l))
}

// ForLevels is For of the model At other levels.
func (m *Model) ForLevels(l Levels, rows *Rows) *solver.Noise {
	other := m.at(l)
	return other.For(rows)
}

func (m *Model) at(l Levels) Model {
	out := *m
	// A fixed σ² may have been given to a new kind of row since.
	if out.Scale, out.Floor, out.Average = l.Scale, l.Floor, l.Average; m.Spec.Fixed == nil {
		out.White = l.White
	}
	if m.Curve != nil {
		out.Curve = &Curve{Knots: m.Curve.Knots, Coefficients: l.Coefficients}
	}
	return out
}

// StatesErrors reports whether the rows bring errors whose scale is not learned.
func (m *Model) StatesErrors(rows *Rows) bool {
	return rows.Full != nil || rows.Standin != nil || rows.Own != nil && !m.Spec.LearnErrorScale
}

package kernel

// Radial is a factor φ(r²) with r² = |T·Δ|², for callers that compute distances themselves.
type Radial struct {
	Coords []int     // the embedded coordinates that make up Δ
	Scale  []float64 // the diagonal of T, where Full is nil
	Full   []float64 // T, row-major, square and upper triangular, for a rotated metric
	factor *radial
}

// Radials returns k as a product of profiles of a scaled distance, if it is one.
func (c Summand) Radials() ([]Radial, bool) {
	radials := make([]Radial, len(c.factors))
	for i, f := range c.factors {
		r, ok := f.(*radial)
		if !ok {
			return nil, false
		}
		radials[i] = Radial{r.coords, r.scale, r.full, r}
	}
	return radials, true
}

// Profile sets k[i] = φ(r2[i]) and, unless slope is nil, slope[i] = dφ/dr². The slope is finite:
// where φ has a kink it is zero at r² = 0. k may be r2.
func (r Radial) Profile(k, slope, r2 []float64, ws *Workspace) {
	if slope != nil {
		slope = slope[:len(r2)]
	}
	r.factor.profile.evaluate(k[:len(r2)], slope, r2, ws)
}

// AddMetricGradient adds the gradient of Σ w·φ through T, given s = Σ w·(dφ/dr²)·uuᵀ with u = T·Δ.
// s is the diagonal alone where Full is nil, and otherwise the whole square.
func (r Radial) AddMetricGradient(grad, s []float64) {
	var room [16]float64
	r.factor.addGradient(grad, append(room[:0], s...))
}

// HasShape reports whether φ itself has a learned parameter.
func (r Radial) HasShape() bool { return r.factor.profile.shape().learned() }

// AddShapeGradient adds Σ w_i ∂φ(r2_i)/∂θ at fixed r².
func (r Radial) AddShapeGradient(grad, w, r2 []float64, ws *Workspace) {
	if p := r.factor.profile; r.HasShape() {
		p.shape().addGradient(grad, p.shapeGradient(w[:len(r2)], r2, ws))
	}
}

package noise

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/solver"
)

// Role says what an element of θ means.
type Role int

// The roles, in the order in which θ holds them.
const (
	White      Role = iota // log σ²
	ErrorScale             // log S_oo², so that it acts as a log variance
	Shape                  // a coefficient γ of the curve
	Stiffness              // log λ, the weight on the curve's roughness
)

// Param describes one learned element of θ.
type Param struct {
	Name         string
	Role         Role
	Output       int
	Lower, Upper float64
	// Size is the log of the variance of the cells that a White parameter acts on.
	Size float64
}

// The bounds of σ² as shares of the data's variance, and of the error scale.
const (
	leastWhite, mostWhite = 1e-12, 1e3
	leastScale, mostScale = 1e-4, 1e4
)

// Family is the set of models that learning chooses from, for one set of training rows. It reuses
// its blocks from call to call, so it is for one goroutine at a time.
type Family struct {
	start     *Model
	rows      *Rows
	params    []Param
	theta     []float64
	free      []int // the entries of White that are learned
	smoothing *smoothing
	blocks    *solver.Noise
}

// Family returns the models that differ from m in what is learned. A curve starts flat.
func (m *Model) Family(rows *Rows) *Family {
	f := &Family{start: m, rows: rows}
	add := func(p Param, start float64) {
		f.params, f.theta = append(f.params, p), append(f.theta, min(max(start, p.Lower), p.Upper))
	}
	for k, cells := range m.Cells {
		if cells > 0 && m.Spec.Fixed == nil {
			size := math.Log(m.Size[k])
			f.free = append(f.free, k)
			add(Param{m.whiteName(k), White, k % m.q(), size + math.Log(leastWhite), size + math.Log(mostWhite), size}, math.Log(m.mean(k)))
		}
	}
	if m.Spec.LearnErrorScale {
		for o, scale := range m.Scale {
			add(Param{m.name("error_scale", o, ""), ErrorScale, o, 2 * math.Log(leastScale), 2 * math.Log(mostScale), 0}, 2*math.Log(scale))
		}
	}
	if m.Curve != nil {
		f.smoothing = newSmoothing(m.Curve, rows)
		for o := range m.q() {
			for range m.Curve.size() {
				add(Param{m.name("noise_shape", o, ""), Shape, o, -30, 30, 0}, 0)
			}
			add(Param{m.name("noise_stiffness", o, ""), Stiffness, o, -4, 8 + math.Log(float64(rows.N)), 0}, 0)
		}
	}
	return f
}

// Params describes θ.
func (f *Family) Params() []Param { return f.params }

// Theta returns a copy of θ at the start.
func (f *Family) Theta() []float64 { return slices.Clone(f.theta) }

// ThetaNear returns θ with the levels of an earlier model, which may know fewer labels.
func (f *Family) ThetaNear(old *Model) []float64 {
	theta, m := f.Theta(), f.start
	known := map[string]float64{}
	for k, cells := range old.Cells {
		if cells > 0 {
			known[old.whiteName(k)] = old.mean(k) + old.Floor[k%m.q()]
		}
	}
	pooled, units := old.Variances(), old.Spec.Unit/m.Spec.Unit
	for j, p := range f.params {
		variance, ok := known[p.Name]
		switch {
		case p.Role == ErrorScale:
			theta[j] = 2 * math.Log(old.Scale[p.Output])
		case p.Role == White && ok:
			theta[j] = math.Log(variance * units * units)
		case p.Role == White && f.free[j]/m.q() < m.labels():
			theta[j] = math.Log(pooled[p.Output] * units * units)
		}
		theta[j] = min(max(theta[j], p.Lower), p.Upper)
	}
	return theta
}

// Reweight makes weight the rows' weights from now on.
func (f *Family) Reweight(weight []float64) {
	rows := *f.rows
	rows.Weight = weight
	if f.rows.Weight == nil || weight == nil {
		f.blocks = nil
	}
	f.rows = &rows
}

// Model returns the model at θ.
func (f *Family) Model(theta []float64) *Model {
	m := f.at(theta)
	if m.Curve == nil {
		return m
	}
	q, sums, counts := m.q(), make([]float64, len(m.White)), make([]float64, len(m.White))
	w := m.newWalker(f.rows)
	for i := range f.rows.N {
		w.visit(i)
		for o, white := range w.white {
			sums[w.class*q+o] += white
			counts[w.class*q+o]++
		}
	}
	m.Average = slices.Clone(m.Average)
	for _, k := range f.free {
		m.Average[k] = sums[k] / counts[k] / m.White[k]
	}
	return m
}

// at returns the model at θ, but for Average, which takes a pass over the rows.
func (f *Family) at(theta []float64) *Model {
	m := *f.start
	m.White, m.Floor = slices.Clone(m.White), make([]float64, m.q())
	for j, k := range f.free {
		m.White[k] = math.Exp(theta[j])
	}
	if m.Spec.LearnErrorScale {
		m.Scale = make([]float64, m.q())
		for o := range m.Scale {
			m.Scale[o] = math.Exp(theta[len(f.free)+o] / 2)
		}
	}
	if m.Curve != nil {
		m.Curve = &Curve{Knots: m.Curve.Knots}
		for o := range m.q() {
			m.Curve.Coefficients = append(m.Curve.Coefficients, f.smoothing.coefficients(f.curvePart(theta, o)))
		}
	}
	return &m
}

// curvePart returns the γ and log λ of one output, from a vector laid out as θ.
func (f *Family) curvePart(theta []float64, o int) []float64 {
	size := len(f.smoothing.e) + 1
	return theta[len(theta)-(f.start.q()-o)*size:][:size]
}

// Blocks returns N at θ, with jitter on its diagonal by output. It is valid until the next call.
// Unless only is nil, the blocks of other rows are out of date.
func (f *Family) Blocks(theta, jitter []float64, only []int32) *solver.Noise {
	m := f.at(theta)
	copy(m.Floor, jitter)
	if f.blocks == nil {
		f.blocks = m.allocate(f.rows)
	}
	m.fill(f.blocks, f.rows, only)
	return f.blocks
}

// Chain sets grad to the gradient by θ, given that by the blocks which Blocks returned for the
// same arguments. It returns the gradient by the jitter.
func (f *Family) Chain(grad, theta, byBlock []float64, only []int32) (byJitter []float64) {
	m := f.at(theta)
	q, w := m.q(), m.newWalker(f.rows)
	byWhite, byScale, byJitter := make([]float64, len(m.White)), make([]float64, q), make([]float64, q)
	var byBeta [][]float64
	if m.Curve != nil {
		for range q {
			byBeta = append(byBeta, make([]float64, m.Curve.size()))
		}
	}
	for j := range visited(f.blocks, only) {
		i := rowAt(f.blocks, only, j)
		w.visit(i)
		for o, white := range w.white {
			line := byBlock[(i*q+o)*q:][:q]
			byLog := line[o] * white * w.inflation
			byJitter[o] += line[o]
			byWhite[w.class*q+o] += byLog
			for _, t := range w.terms {
				byBeta[o][t.index] += byLog * t.value
			}
			if m.Spec.LearnErrorScale {
				for p, own := range f.rows.Own[(i*q+o)*q:][:q] {
					half := line[p] * own * m.Scale[o] * m.Scale[p] * w.inflation / 2
					byScale[o] += half
					byScale[p] += half
				}
			}
		}
	}
	for j, k := range f.free {
		grad[j] = byWhite[k]
	}
	if m.Spec.LearnErrorScale {
		copy(grad[len(f.free):], byScale)
	}
	for o, g := range byBeta {
		f.smoothing.chain(f.curvePart(grad, o), f.curvePart(theta, o), g)
	}
	return byJitter
}

// Penalty returns weight times what the curve's roughness and freedom cost the log evidence, and
// adds the gradient of that to grad.
func (f *Family) Penalty(grad, theta []float64, weight float64) float64 {
	if f.smoothing == nil {
		return 0
	}
	sum := 0.0
	for o := range f.start.q() {
		sum += f.smoothing.penalty(f.curvePart(grad, o), f.curvePart(theta, o), weight)
	}
	return sum
}

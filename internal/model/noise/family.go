package noise

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// family is the set of models that learning chooses from, for one set of training rows. Its θ has each
// learned log σ², then each log S_oo², which acts as a log variance, then each output's curve.
type family struct {
	start     *Model
	rows      *Rows
	params    []learn.NoiseParam
	theta     []float64
	free      []int // the entries of White that are learned
	smoothing *smoothing
	blocks    *solver.Noise
	latest    *passing
}

// passing is the model of the latest Blocks, which the next overwrites.
type passing struct {
	Model
	theta, byJitter []float64
}

// Family returns the models that differ from m in what is learned. Each is a *Model. A curve starts flat.
func (m *Model) Family(rows *Rows) learn.NoiseFamily {
	f := &family{start: m, rows: rows, latest: new(passing)}
	add := func(p learn.NoiseParam, start float64) {
		f.params, f.theta = append(f.params, p), append(f.theta, start)
	}
	for k, cells := range m.Cells {
		if cells > 0 && m.Spec.Fixed == nil {
			size := math.Log(m.Size[k])
			p := level(m.whiteName(k), k%m.q(), size+math.Log(leastWhite), size+math.Log(mostWhite))
			p.Prior = kernel.Prior{Centre: size + math.Log(typicalWhite), Precision: 1 / (whiteSD * whiteSD)}
			if k < len(rows.Least) && m.Curve == nil {
				p.Lower = min(max(p.Lower, math.Log(rows.Least[k])), p.Upper-1)
			}
			f.free = append(f.free, k)
			add(p, math.Log(m.mean(k)))
		}
	}
	if m.Spec.LearnErrorScale {
		for o, scale := range m.Scale {
			p := level(m.name("error_scale", o, ""), o, 2*math.Log(leastScale), 2*math.Log(mostScale))
			p.AtLower = m.name("error_scale", o, "") + " is at its lower bound, so the rows' own errors are ignored"
			p.Prior.Precision = 1 / (scaleSD * scaleSD)
			add(p, 2*math.Log(scale))
		}
	}
	if m.Curve != nil {
		f.smoothing = newSmoothing(m.Curve, rows)
		for o := range m.q() {
			for range m.Curve.size() {
				add(learn.NoiseParam{Output: o, Lower: -maxCoefficient, Upper: maxCoefficient}, 0)
			}
			add(learn.NoiseParam{Output: o, Lower: leastStiffness, Upper: mostStiffness + math.Log(float64(rows.N)), Log: true, Held: true}, 0)
		}
	}
	return f
}

// level describes the log of a parameter that a user reads. Its lower bound is no news: data may have no noise.
func level(name string, output int, lower, upper float64) learn.NoiseParam {
	return learn.NoiseParam{Output: output, Lower: lower, Upper: upper, Log: true, Level: true, AtUpper: name + " is at its upper bound"}
}

func (f *family) Params() []learn.NoiseParam { return f.params }
func (f *family) Independent() bool          { return f.rows.Full == nil }
func (f *family) StatesErrors() bool         { return f.start.StatesErrors(f.rows) }

func (f *family) Theta() []float64 {
	theta := slices.Clone(f.theta)
	for j, p := range f.params {
		theta[j] = min(max(theta[j], p.Lower), p.Upper)
	}
	return theta
}

func (f *family) ThetaFor(share float64) []float64 {
	theta := f.Theta()
	for j, k := range f.free {
		theta[j] = math.Log(f.start.Size[k]) + math.Log(share)
	}
	return theta
}

// StartedAt takes the levels of a *Model, which may know fewer labels.
func (f *family) StartedAt(earlier learn.NoiseModel) learn.NoiseFamily {
	out, m, old := *f, f.start, earlier.(*Model)
	out.theta = f.Theta()
	known := map[string]float64{}
	for k, cells := range old.Cells {
		if cells > 0 {
			known[old.whiteName(k)] = old.mean(k) + old.Floor[k%m.q()]
		}
	}
	pooled, units := old.Variances(), old.Spec.Unit/m.Spec.Unit
	for j, k := range f.free {
		if variance, ok := known[m.whiteName(k)]; ok {
			out.theta[j] = math.Log(variance * units * units)
		} else if k/m.q() < m.labels() {
			out.theta[j] = math.Log(pooled[k%m.q()] * units * units)
		}
	}
	if m.Spec.LearnErrorScale {
		for o, scale := range old.Scale {
			out.theta[len(f.free)+o] = 2 * math.Log(scale)
		}
	}
	return &out
}

func (f *family) Weighted(weight []float64) learn.NoiseFamily {
	out, rows := *f, *f.rows
	rows.Weight, out.rows = weight, &rows
	if f.rows.Weight == nil || weight == nil {
		out.blocks = nil // rows may have shared a block
	}
	return &out
}

func (f *family) Select(index []int32, y []float64) learn.NoiseFamily {
	rows := f.rows.Select(index)
	return plainStart(f.start.Spec, rows, y).Family(rows)
}

func (f *family) Model(theta []float64) learn.NoiseModel {
	m := f.at(new(Model), theta)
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

// at sets m, which is zero or an earlier result, to the model at θ, but for Average, which takes a pass over the rows.
func (f *family) at(m *Model, theta []float64) *Model {
	if m.White == nil {
		*m = *f.start
		room := make(arrays.Slab, len(m.White)+m.q())
		m.White, m.Floor = append(room.Take(len(m.White))[:0], m.White...), room
	}
	clear(m.Floor)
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
		// A curve can fall below any bound on its level, so the least σ² is added to it.
		for k, least := range f.rows.Least {
			if o := k % m.q(); k == o || least < m.Floor[o] {
				m.Floor[o] = least
			}
		}
		m.Curve = &Curve{Knots: m.Curve.Knots}
		for o := range m.q() {
			m.Curve.Coefficients = append(m.Curve.Coefficients, f.smoothing.coefficients(f.curvePart(theta, o)))
		}
	}
	return m
}

// curvePart returns the γ and log λ of one output, from a vector laid out as θ.
func (f *family) curvePart(theta []float64, o int) []float64 {
	size := len(f.smoothing.e) + 1
	return theta[len(theta)-(f.start.q()-o)*size:][:size]
}

func (f *family) latestAt(theta []float64) *Model {
	f.latest.theta = append(f.latest.theta[:0], theta...)
	return f.at(&f.latest.Model, theta)
}

func (f *family) Blocks(theta, jitter []float64, only []int32) *solver.Noise {
	m := f.latestAt(theta)
	for o, v := range jitter {
		m.Floor[o] += v
	}
	if f.blocks == nil {
		f.blocks = m.allocate(f.rows)
	}
	m.fill(f.blocks, f.rows, only)
	return f.blocks
}

func (f *family) Chain(grad, theta, byBlock []float64, only []int32) (byJitter []float64) {
	m := &f.latest.Model
	if !slices.Equal(f.latest.theta, theta) {
		f.latestAt(theta)
	}
	if m.plain(f.rows) && len(f.blocks.Blocks) == 1 {
		if len(f.free) > 0 {
			grad[0] = byBlock[0] * m.White[0]
		}
		f.latest.byJitter = append(f.latest.byJitter[:0], byBlock[0])
		return f.latest.byJitter
	}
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

// Penalty is the cost of the curve's roughness and freedom.
func (f *family) Penalty(grad, theta []float64, weight float64) float64 {
	if f.smoothing == nil {
		return 0
	}
	sum := 0.0
	for o := range f.start.q() {
		sum += f.smoothing.penalty(f.curvePart(grad, o), f.curvePart(theta, o), weight)
	}
	return sum
}

// WhiteEvidence takes independent cells, each with its own error and the white noise that makes up
// the output's variance. Noise with more structure than that is no fair rival.
func (f *family) WhiteEvidence(theta, y []float64) float64 {
	m, rows := f.latestAt(theta), f.rows
	if rows.Along != nil || rows.Full != nil || rows.Standin != nil || m.Spec.Fixed != nil {
		return math.Inf(-1)
	}
	q, evidence := m.q(), 0.0
	for o, scale := range m.Scale {
		var cells, squares, owns float64
		for c := o; c < len(y); c += q {
			if !math.IsNaN(y[c]) {
				cells, squares = cells+1, squares+y[c]*y[c]
				if rows.Own != nil {
					owns += rows.Own[c*q+o] * scale * scale
				}
			}
		}
		white := max((squares-owns)/cells, leastWhite*m.Spec.Variance[o])
		if rows.Own == nil {
			evidence -= (squares/white + cells*math.Log(2*math.Pi*white)) / 2
			continue
		}
		for c := o; c < len(y); c += q {
			if variance := white + rows.Own[c*q+o]*scale*scale; !math.IsNaN(y[c]) {
				evidence -= (y[c]*y[c]/variance + math.Log(2*math.Pi*variance)) / 2
			}
		}
	}
	return evidence
}

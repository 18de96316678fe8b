package kernel

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/kernel/sde"
)

// Expansion is a summand's k as Σ Weight·f(x)·f(x′), over few features f.
type Expansion struct {
	Summand
	Features []Feature
	// Partial says that the sum is k only if one of the two sites lies among those that it was made for: at
	// a label that they have, and within their extent.
	Partial bool
	// Smooth says that it has an rbf factor.
	Smooth bool
}

// Feature is one term of an Expansion.
type Feature struct {
	Function
	Weight float64
	// logSlopes are the derivatives of the weight's log, and periods those of each curve.
	logSlopes []sde.Quantity
	periods   [mostCurves]scalar
	// share is about the part of k that would be lost with it.
	share float64
}

// Function is a product of curves. Equal functions have equal values, under any θ.
type Function struct {
	curves [mostCurves]curve
	count  int
}

// A curve is a function of u = (x − centre)/scale, for one coordinate x.
type curve struct {
	form          curveForm
	coord, index  int
	centre, scale float64
	halfSpan      float64 // of the sites, in u, to which a bump is suited
}

type curveForm uint8

const (
	cosineCurve curveForm = iota // cos 2π·index·u
	sineCurve
	rampCurve  // u
	labelCurve // 1 at the centre, and elsewhere 0
	bumpCurve  // a Hermite function of order index; see bumpDecay
)

// These shape a saved model's predictions.
const (
	// mostCurves in a product, and mostLabels of a category, are beyond what is ever cheap.
	mostCurves, mostLabels = 4, 64
	// longestHalfSpan bounds the lengths of an rbf that the sites may cover. It takes about ten bumps for each.
	longestHalfSpan = 80
	// bumpSharePower weighs bumps above their variance at the sites, since far from those they are not small.
	bumpSharePower = 2. / 3
)

// Survey knows what an Expansion needs of some sites. It is for one goroutine.
type Survey struct {
	sites   *Sites
	labels  map[int][]float64
	extents map[int][2]float64
}

// NewSurvey passes over a coordinate only when that is first needed.
func NewSurvey(s *Sites) *Survey { return &Survey{s, map[int][]float64{}, map[int][2]float64{}} }

// labelsOf returns a coordinate's values in order, and stops once there are too many.
func (s *Survey) labelsOf(d int) []float64 {
	labels, known := s.labels[d]
	for a := 0; !known && a < len(s.sites.X[d]) && len(labels) <= mostLabels; a++ {
		if at, found := slices.BinarySearch(labels, s.sites.X[d][a]); !found {
			labels = slices.Insert(labels, at, s.sites.X[d][a])
		}
	}
	s.labels[d] = labels
	return labels
}

func (s *Survey) extentOf(d int) (lo, hi float64) {
	if _, known := s.extents[d]; !known {
		s.extents[d] = [2]float64{slices.Min(s.sites.X[d]), slices.Max(s.sites.Upper(d))}
	}
	return s.extents[d][0], s.extents[d][1]
}

// Covers reports whether the expansions made so far would hold as well with these sites among those surveyed.
func (s *Survey) Covers(more *Sites) bool {
	for d, labels := range s.labels {
		if len(labels) <= mostLabels && slices.ContainsFunc(more.X[d], func(x float64) bool { return !slices.Contains(labels, x) }) {
			return false
		}
	}
	for d, extent := range s.extents {
		if more.Len() > 0 && (slices.Min(more.X[d]) < extent[0] || slices.Max(more.Upper(d)) > extent[1]) {
			return false
		}
	}
	return true
}

// Expand returns the summand's features for the surveyed sites, less those with a share of k below tolerance.
// It returns nil if the summand has no such form, or needs more than most features.
func (c Summand) Expand(over *Survey, tolerance float64, most int) *Expansion {
	e := &Expansion{Summand: c, Features: []Feature{{Weight: 1, share: 1}}}
	for f, factor := range c.factors {
		sums, ok := e.sumsOf(factor, c.leaves[f], over)
		if !ok {
			return nil
		}
		for _, sum := range sums {
			if !e.multiply(sum, tolerance, most) {
				return nil
			}
		}
	}
	return e
}

// sumsOf returns a factor as a product of sums of features, each of one curve at most.
func (e *Expansion) sumsOf(f factor, l *leaf, over *Survey) (sums [][]Feature, ok bool) {
	switch f := f.(type) {
	case constant:
	case *periodic:
		for c, d := range f.coords {
			sums = append(sums, waves(d, f.period[c], f.harmonics(c)))
		}
	case *cosine:
		for c, d := range f.coords {
			sums = append(sums, waves(d, f.period[c], []sde.Quantity{{}, sde.One}))
		}
	case *linear:
		sums = make([][]Feature, 1)
		for c, d := range f.coords {
			weight := 1 / (f.length[c].value * f.length[c].value)
			ramp := featureOf(curve{form: rampCurve, coord: d, centre: f.centre[c], scale: 1}, 1)
			sums[0] = append(sums[0], ramp.weighted(f.length[c].quantity(weight, -2*weight)))
		}
	case category:
		for _, d := range f.coords {
			var sum []Feature
			for _, label := range over.labelsOf(d) {
				sum = append(sum, featureOf(curve{form: labelCurve, coord: d, centre: label, scale: 1}, 1))
			}
			if sums, e.Partial = append(sums, sum), true; len(sum) > mostLabels {
				return nil, false
			}
		}
	case *Radial:
		if l.kind != rbfKind || l.shapeLearned() || f.Full != nil {
			return nil, false
		}
		for c, d := range f.Coords {
			lo, hi := over.extentOf(d)
			bump := curve{form: bumpCurve, coord: d, centre: lo/2 + hi/2, scale: 1 / f.Scale[c], halfSpan: (hi/2 - lo/2) * f.Scale[c]}
			if !(bump.halfSpan <= longestHalfSpan) {
				return nil, false
			}
			sums, e.Partial, e.Smooth = append(sums, bumps(bump)), true, true
		}
	default:
		return nil, false
	}
	return sums, true
}

func featureOf(c curve, share float64) Feature {
	return Feature{Function: Function{[mostCurves]curve{c}, 1}, Weight: 1, share: share, periods: [mostCurves]scalar{fixedScalar(0)}}
}

func (f Feature) weighted(w sde.Quantity) Feature {
	if f.Weight = w.Value; w.Learned {
		w.Slope /= w.Value
		f.logSlopes = []sde.Quantity{w}
	}
	return f
}

// waves returns the features of Σ weights[j]·cos(2πjΔ/period).
func waves(d int, period scalar, weights []sde.Quantity) []Feature {
	sum := []Feature{Feature{share: weights[0].Value}.weighted(weights[0])}
	for j := 1; j < len(weights); j++ {
		for _, form := range []curveForm{cosineCurve, sineCurve} {
			wave := featureOf(curve{form: form, coord: d, index: j, scale: period.value}, weights[j].Value).weighted(weights[j])
			wave.periods[0] = period
			sum = append(sum, wave)
		}
	}
	return sum
}

// bumpDecay returns the ρ of Mehler's formula that needs the fewest terms over the half span. For any ρ,
// exp(−(u − v)²/2) = Σ f_k(u)·f_k(v), where
//
//	f_0 = (1 − ρ²)^¼·exp(−(1 − ρ)u²/2)    √k·f_k = √(1 − ρ²)·u·f_{k−1} − ρ√(k − 1)·f_{k−2}
func (c curve) bumpDecay() float64 {
	return math.Exp(-math.Asinh(8 / c.halfSpan * (1 + 1/c.halfSpan)))
}

// bumps returns the features of an rbf along one coordinate. Each one's share is that of all from it on.
func bumps(c curve) []Feature {
	const probes = 32
	u := make([]float64, probes)
	for i := range u {
		u[i] = c.halfSpan * float64(i+1) / probes
	}
	at, standard := newCurveTable([][]float64{u}), curve{form: bumpCurve, scale: 1, halfSpan: c.halfSpan}
	sum, tail := make([]Feature, 48+int(12*c.halfSpan)), 0.0
	for k := range slices.Backward(sum) {
		c.index, standard.index = k, k
		values := at.values(standard)
		peak := max(slices.Max(values), -slices.Min(values))
		tail += peak * peak
		sum[k] = featureOf(c, math.Pow(min(tail, 1), bumpSharePower))
	}
	return sum
}

// multiply reports whether the products are few and short enough.
func (e *Expansion) multiply(sum []Feature, tolerance float64, most int) bool {
	// Features are large, so a product that has too many is not begun.
	count := 0
	for i := range e.Features {
		for j := range sum {
			if e.Features[i].share*sum[j].share >= tolerance {
				count++
			}
		}
	}
	if count > most {
		return false
	}
	products := make([]Feature, 0, count)
	for _, left := range e.Features {
		for _, right := range sum {
			f := left
			if f.share *= right.share; !(f.share >= tolerance) {
				continue
			}
			if f.count+right.count > mostCurves {
				return false
			}
			if right.count > 0 {
				f.curves[f.count], f.periods[f.count] = right.curves[0], right.periods[0]
				f.count++
			}
			f.Weight, f.logSlopes = f.Weight*right.Weight, slices.Concat(f.logSlopes, right.logSlopes)
			products = append(products, f)
		}
	}
	e.Features = products
	return true
}

// AddWeightGradient adds to grad a derivative by the log of the feature's weight.
func (f *Feature) AddWeightGradient(grad []float64, byLogWeight float64) {
	for _, slope := range f.logSlopes {
		slope.AddGradient(grad, byLogWeight)
	}
}

// Moves reports whether the feature's values depend on θ, through a learned period.
func (f *Feature) Moves() bool { return slices.ContainsFunc(f.periods[:f.count], scalar.learned) }

// Package spectral draws whole functions from a kernel's prior, as sums of waves with Gaussian weights.
//
// By Bochner's theorem a stationary k(Δ) is E cos(ω·Δ), and the frequency ω of a product is the sum of its factors'.
// Frequencies taken from the spectrum as it stands would starve a posterior, whose variance near the data lies far out
// in the spectrum's tail. So most are taken from the tails, and weighted back.
//
// A linear factor multiplies the waves by a ramp. A category is an rbf on a hash of the labels. A length that varies
// scales each wave by the root of the local spectrum, which gives Paciorek's kernel exactly.
package spectral

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver"
)

// Prior is a model's kernel, ready to be drawn from. It is immutable.
type Prior struct {
	q         int
	processes []*process
}

// process is one summand.
type process struct {
	// outputs are those on which it acts, and root is L in B = LLᵀ over those.
	outputs []int
	root    []float64

	// The waves run along coords, measured from centre, and then along two hashes of the labels, if there are any.
	coords, labels []int
	centre         []float64
	sources        []source
	stretches      []stretch
	// A wave takes one number from each law, and tilts say which tails get waves of their own.
	laws  []*law
	tilts []tilt
	// parts are independent sums of waves, each times some ramps.
	parts [][]ramp
}

// ramp is slope·(x − centre) along a coordinate.
type ramp struct {
	coord         int
	centre, slope float64
}

// stretch is that of one factor, whose waves are for the shortest of its lengths among the data.
type stretch struct {
	at         func(x []float64, along int) (value, slope float64)
	least      float64
	dimensions float64
}

// New suits the waves to the extent of some sites. They hold beyond it too.
func New(m *kernel.Model, sites *kernel.Sites) (*Prior, error) {
	prior := &Prior{q: m.Q()}
	for _, c := range m.Active() {
		p := &process{parts: [][]ramp{nil}}
		p.setOutputs(c.B, prior.q)
		for _, o := range c.Outlines() {
			if err := p.multiply(o, sites); err != nil {
				return nil, err
			}
		}
		if len(p.outputs) > 0 {
			prior.processes = append(prior.processes, p)
		}
	}
	return prior, nil
}

func (p *process) setOutputs(b []float64, q int) {
	p.outputs = arrays.Where(q, func(o int) bool { return b[o*q+o] > 0 })
	var block []float64
	for _, o := range p.outputs {
		block = append(block, arrays.Gather(b[o*q:], p.outputs)...)
	}
	p.root = make([]float64, len(block))
	solver.BlockRoot(p.root, block, len(p.outputs))
}

func (p *process) multiply(o kernel.Outline, sites *kernel.Sites) error {
	switch {
	case o.Registered:
	case o.Kind == "constant":
		return nil
	case o.Kind == "category":
		p.labels = append(p.labels, o.Coords...)
		return nil
	case o.Kind == "linear":
		return p.multiplyRamps(o)
	case o.Periods != nil:
		for c, place := range p.places(o.Coords, sites) {
			p.addCycle(o, c, place)
		}
		return nil
	default:
		if s, known := spectrumOf(o); known {
			p.addRadial(o, s, sites)
			return nil
		}
	}
	return message.Errorf(message.BadData, "the spectrum of kernel %s is not known, so it has no draws as functions", o.Kind)
}

func (p *process) multiplyRamps(o kernel.Outline) error {
	if len(p.parts)*len(o.Coords) > mostParts {
		return message.Errorf(message.PastLimit, "a product of linear kernels has more than %d terms, which is past the limit of draws as functions", mostParts)
	}
	var parts [][]ramp
	for _, part := range p.parts {
		for c, d := range o.Coords {
			parts = append(parts, append(slices.Clip(part), ramp{d, o.Centre[c], 1 / o.Lengths[c]}))
		}
	}
	p.parts = parts
	return nil
}

// places returns where some coordinates stand among the waves', to which it adds those that are new.
func (p *process) places(coords []int, sites *kernel.Sites) []int {
	return arrays.Map(coords, func(d int) int {
		if !slices.Contains(p.coords, d) {
			p.coords, p.centre = append(p.coords, d), append(p.centre, slices.Min(sites.X[d])/2+slices.Max(sites.Upper(d))/2)
		}
		return slices.Index(p.coords, d)
	})
}

// columns counts a point's numbers: the waves' coordinates, then the hashes, then two for each stretch.
func (p *process) columns() int { return p.stretchColumn(len(p.stretches)) }

func (p *process) stretchColumn(k int) int { return len(p.coords) + 2*min(len(p.labels), 1) + 2*k }

// waves counts those of each part.
func (p *process) waves() int {
	if p.columns() == 0 {
		return simd.Strip // all are constant
	}
	return max(summandWaves/len(p.parts)/slabWaves, 1) * slabWaves
}

// Bytes is the memory that so many draws hold.
func (prior *Prior) Bytes(draws int) (bytes float64) {
	blocks := math.Ceil(float64(draws) / blockDraws)
	for _, p := range prior.processes {
		weights := 2 * tall.Padded(min(draws, blockDraws)*len(p.outputs))
		bytes += 8 * blocks * float64(len(p.parts)*p.waves()*(weights+3*tall.Padded(p.columns())))
	}
	return bytes
}

package spectral

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
)

// wave is one frequency, with its share of the variance.
type wave struct {
	weight float64
	// frequency has an entry for each of the process's coordinates, and radii the Gaussian radius of each stretched factor.
	frequency, radii []float64
}

// A source adds one factor's frequency to a wave, given the mass above the wave in each of the process's laws.
type source func(w *wave, masses []float64, rng *rand.Rand)

// tilt is one tail of a law, in which waves are spread evenly in the log of the mass beyond them, down to −depth.
type tilt struct {
	law          int
	low          bool
	share, depth float64
}

// density is that of its waves, where the law's own is 1.
func (t tilt) density(masses []float64) float64 {
	beyond := masses[t.law]
	if t.low {
		beyond = 1 - beyond
	}
	if beyond < math.Exp(-t.depth) {
		return 0
	}
	return 1 / (t.depth * beyond)
}

// addLaw gives its high tail waves, up to a ceiling. It returns its number.
func (p *process) addLaw(l *law, share, ceiling float64) int {
	p.tilts = append(p.tilts, tilt{law: len(p.laws), share: share, depth: min(max(l.depthAt(ceiling), 1), highDepth)})
	p.laws = append(p.laws, l)
	return len(p.laws) - 1
}

// addCycle adds coordinate c of a periodic or a cosine.
func (p *process) addCycle(o kernel.Outline, c, place int) {
	harmonic := func([]float64) float64 { return 1 }
	if o.Harmonics != nil {
		l := lawOf(o.Harmonics[c], math.Floor)
		k := p.addLaw(l, 1/float64(len(o.Coords)), math.Inf(1))
		harmonic = func(masses []float64) float64 { return l.quantile(masses[k]) }
	}
	p.sources = append(p.sources, func(w *wave, masses []float64, rng *rand.Rand) {
		w.frequency[place] += float64(2*rng.IntN(2)-1) * 2 * math.Pi * harmonic(masses) / o.Periods[c]
	})
}

func (p *process) addRadial(o kernel.Outline, s spectrum, sites *kernel.Sites) {
	places, ceiling, quickening := p.places(o.Coords, sites), ceilingOf(o, sites), 1.0
	radius, scale := p.addLaw(s.radius, s.radiusShare, ceiling), -1
	low := tilt{law: radius, low: true, share: lowShare, depth: lowDepth}
	if s.scale != nil {
		scale = p.addLaw(s.scale, 1, ceiling)
	}
	if o.Stretch != nil {
		least := leastStretch(o, sites)
		p.stretches = append(p.stretches, stretch{o.Stretch, least, float64(len(o.Coords))})
		low.share, quickening = 1, math.Exp(-least)
	}
	p.tilts = append(p.tilts, low)
	p.sources = append(p.sources, func(w *wave, masses []float64, rng *rand.Rand) {
		size := s.radius.quantile(masses[radius])
		if o.Stretch != nil {
			w.radii = append(w.radii, size)
		}
		if s.scale != nil {
			size *= s.scale.quantile(masses[scale])
		}
		if size > ceiling {
			size = ceiling * (1 + rng.Float64())
		}
		direction := normals(s.dimensions, rng)
		floats.Scale(quickening*size/floats.Norm(direction, 2), direction)
		for j, place := range places { // ω = Tᵀ·direction
			for i := range j + 1 {
				w.frequency[place] += o.Metric(i, j) * direction[i]
			}
		}
	})
}

// ceilingOf is the highest frequency of a kernel of r, per length.
func ceilingOf(o kernel.Outline, sites *kernel.Sites) float64 {
	var lengths float64
	for c, d := range o.Coords {
		lengths += math.Abs(o.Metric(c, c)) * (slices.Max(sites.Upper(d)) - slices.Min(sites.X[d]))
	}
	if lengths == 0 {
		return widestPhase
	}
	return max(widestPhase/lengths, lowestCeiling)
}

// leastStretch looks at an even sample of the atoms.
func leastStretch(o kernel.Outline, sites *kernel.Sites) float64 {
	const sample = 1024
	least, atoms, x := math.Inf(1), len(sites.X[0]), make([]float64, len(sites.X))
	for a := 0; a < atoms; a += 1 + atoms/sample {
		value, _ := o.Stretch(pointOf(x, sites, a), -1)
		least = min(least, value)
	}
	return least
}

// pointOf sets x to the middle of an atom.
func pointOf(x []float64, sites *kernel.Sites, atom int) []float64 {
	for d, column := range sites.X {
		x[d] = column[atom] + (sites.Upper(d)[atom]-column[atom])/2
	}
	return x
}

func normals(n int, rng *rand.Rand) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// drawWaves returns those of one part. Each tilt's are a Latin hypercube, and so are the rest. A wave's weight is
// the spectrum's density over that of all these together, and the weights sum to one.
func (p *process) drawWaves(rng *rand.Rand) []wave {
	var shares, total float64
	for _, t := range p.tilts {
		shares += t.share
	}
	plain := p.waves()
	counts := arrays.Map(p.tilts, func(t tilt) int {
		count := int(float64(p.waves()) * (1 - plainShare) * t.share / shares)
		plain -= count
		return count
	})
	all := hypercube(plain, len(p.laws), rng)
	for k, t := range p.tilts {
		for _, masses := range hypercube(counts[k], len(p.laws), rng) {
			if masses[t.law] = math.Exp(-t.depth * masses[t.law]); t.low {
				masses[t.law] = 1 - masses[t.law]
			}
			all = append(all, masses)
		}
	}
	waves := arrays.Map(all, func(masses []float64) wave {
		density := float64(plain)
		for k, t := range p.tilts {
			density += float64(counts[k]) * t.density(masses)
		}
		total += 1 / density
		w := wave{weight: 1 / density, frequency: make([]float64, p.stretchColumn(0))}
		copy(w.frequency[len(p.coords):], normals(len(w.frequency)-len(p.coords), rng))
		for _, add := range p.sources {
			add(&w, masses, rng)
		}
		return w
	})
	for j := range waves {
		waves[j].weight /= total
	}
	return waves
}

// hypercube returns points of the unit cube, of which one lies in each of as many slices along any side.
func hypercube(points, sides int, rng *rand.Rand) [][]float64 {
	cube := arrays.Zeros(points, sides)
	for side := range sides {
		for i, slice := range rng.Perm(points) {
			cube[i][side] = (float64(slice+1) - rng.Float64()) / float64(points)
		}
	}
	return cube
}

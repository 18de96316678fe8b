package spectral

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/numeric/tall"
)

const strip = simd.Strip

// Add adds each path at the sites to its column of dst, which has an entry for each cell.
func (paths *Paths) Add(ctx context.Context, dst [][]float64, at *kernel.Sites) error {
	batches := make([]batch, parallel.Workers(arith.CeilDiv(at.Len(), taskSites)))
	return parallel.Chunks(ctx, at.Len(), taskSites, func(worker, lo, hi int) error {
		b := &batches[worker]
		b.sites, b.atoms = at, b.atoms[:0]
		for site := lo; site < hi; site++ {
			for a, end := at.Atoms(site); a < end; a++ {
				if b.atoms = append(b.atoms, atomOf(at, site, a)); len(b.atoms) == batchAtoms {
					paths.addBatch(ctx, dst, b)
				}
			}
		}
		paths.addBatch(ctx, dst, b)
		return ctx.Err()
	})
}

// batch is some atoms, with the room to work on them. Its matrices are in strips, with a row for each atom.
type batch struct {
	sites *kernel.Sites
	atoms []atom
	// columns has the numbers of each point, and scales its weight, which is zero without a label.
	columns [][]float64
	scales  []float64

	waves, amplitudes, sums [][]float64
}

// addBatch empties the batch.
func (paths *Paths) addBatch(ctx context.Context, dst [][]float64, b *batch) {
	for k, p := range paths.processes {
		b.load(p)
		for _, block := range paths.blocks {
			for part := 0; part < len(p.parts) && ctx.Err() == nil; part++ {
				b.sums = b.zeros(b.sums, block.count*len(p.outputs))
				for _, s := range block.slabs[k][part] {
					b.addSlab(p, p.parts[part], s)
				}
				b.scatter(dst[block.first:][:block.count], paths.q, p.outputs, p.parts[part])
			}
		}
	}
	b.atoms = b.atoms[:0]
}

func (b *batch) zeros(strips [][]float64, columns int) [][]float64 {
	return arrays.ZeroedColumns(strips, arith.CeilDiv(len(b.atoms), strip), tall.Padded(columns)*strip)
}

func (b *batch) load(p *process) {
	b.columns, b.scales = b.zeros(b.columns, p.columns()), arrays.Resized(b.scales, len(b.atoms))
	x := make([]float64, len(b.sites.X))
	for i := range b.atoms {
		a := &b.atoms[i]
		set := func(column int, v float64) { b.columns[i/strip][column*strip+i%strip] = v }
		pointOf(x, b.sites, a.index)
		for c, d := range p.coords {
			set(c, x[d]-p.centre[c])
		}
		b.scales[i] = b.sites.AtomWeight(a.index)
		if p.labels != nil {
			var hash uint64
			for _, d := range p.labels {
				if hash = mixed(hash ^ math.Float64bits(x[d]+0)); x[d] == kernel.NoLabel { // adding 0 turns −0 into 0
					b.scales[i] = 0
				}
			}
			set(len(p.coords), float64(hash>>(64-labelBits)))
			set(len(p.coords)+1, float64(hash%(1<<labelBits)))
		}
		a.stretches = a.stretches[:0]
		for k, s := range p.stretches {
			value, slope := s.at(x, a.along)
			excess := math.Expm1(2 * (value - s.least))
			set(p.stretchColumn(k), value-s.least)
			set(p.stretchColumn(k)+1, excess)
			a.stretches = append(a.stretches, localStretch{1 + excess, slope})
		}
	}
}

func (b *batch) addSlab(p *process, ramps []ramp, s slab) {
	n := len(s.waves) * strip
	b.waves = b.zeros(b.waves, 2*len(s.waves))
	s.phases.AddToStrips(b.waves, b.columns)
	for _, w := range b.waves {
		simd.SinCos(w[n:], w[:n], w[:n])
	}
	if s.amplitudes != nil {
		b.amplitudes = b.zeros(b.amplitudes, len(s.waves))
		s.amplitudes.AddToStrips(b.amplitudes, b.columns)
		for k, amplitudes := range b.amplitudes {
			simd.Exp(amplitudes, amplitudes)
			simd.Mul(b.waves[k][:n], b.waves[k][:n], amplitudes)
			simd.Mul(b.waves[k][n:], b.waves[k][n:], amplitudes)
		}
	}
	for i, a := range b.atoms {
		for _, d := range a.operated {
			a.operate(b.waves[i/strip][i%strip:], b.sites, d, p, ramps, s.waves)
		}
	}
	s.weights.AddToStrips(b.sums, b.waves)
}

// scatter adds the sums to dst, times the ramps that operate has not taken in.
func (b *batch) scatter(dst [][]float64, q int, outputs []int, ramps []ramp) {
	for i, a := range b.atoms {
		scale, sums := b.scales[i], b.sums[i/strip][i%strip:]
		for _, r := range ramps {
			if !slices.Contains(a.operated, r.coord) {
				scale *= r.slope * (b.sites.X[r.coord][a.index] - r.centre)
			}
		}
		for draw, column := range dst {
			for k, o := range outputs {
				column[a.site*q+o] += scale * sums[(draw*len(outputs)+k)*strip]
			}
		}
	}
}

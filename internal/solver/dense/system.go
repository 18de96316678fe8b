package dense

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// system is K + Λ = L·Lᵀ for one Data, with the data's columns R whitened by it.
type system struct {
	layout
	data     *solver.Data
	columns  [][]float64 // R
	model    *kernel.Model
	summands kernel.Sum
	factor   *packed.Lower
	whitened [][]float64  // L⁻¹R, a vector for each copy of each column
	gram     mat.SymDense // RᵀAR
	logDet   float64
}

// reset readies the system for factorise, keeping what memory it can.
func (s *system) reset(d *solver.Data, m *kernel.Model, noise *solver.Noise) {
	copies := 1
	if sharesMatrix(d, m, noise) {
		copies = d.Q
	}
	if s.data != d || s.copies != copies {
		s.setData(d, copies)
	}
	s.model, s.summands = m, m.Active()
	if s.factor == nil {
		s.factor = new(packed.Lower)
	}
	s.factor.Reset(s.size)
}

func (s *system) setData(d *solver.Data, copies int) {
	s.data, s.columns = d, d.Columns()
	s.layout = layout{newAxis(d.Sites, d.Q/copies, d.Y), copies}
	s.gram = *mat.NewSymDense(len(s.columns), nil)
}

// factorise fills and factors the rows that the factor lacks.
func (s *system) factorise(ctx context.Context, noise *solver.Noise) error {
	err := solver.Factor(ctx, s.factor, solver.PivotFloor(s.size), func(_ int, b packed.Block) {
		covariance(b, s.summands, s.axis, s.axis)
		s.addNoise(b, noise)
	})
	if err != nil {
		return err
	}
	s.logDet = float64(s.copies) * s.factor.LogDet()
	return s.whiten(ctx)
}

// addNoise adds to the part of a block that is not past the diagonal.
func (s *system) addNoise(b packed.Block, noise *solver.Noise) {
	for r := range b.Rows {
		row, place := b.Row(r), b.I+r
		site, o := s.at(place)
		end := min(place+1, b.J+b.Cols)
		for other := max(b.J, place-o); other < end; other++ {
			if otherSite, p := s.at(other); otherSite == site {
				row[other-b.J] += noise.Row(site)[o*noise.Q+p]
			}
		}
		if noise.Full != nil {
			for other := b.J; other < end; other++ {
				row[other-b.J] += noise.Full.At(s.cell(other, 0), s.cell(place, 0))
			}
		}
	}
}

func (s *system) whiten(ctx context.Context) error {
	s.whitened = arrays.ZeroedColumns(s.whitened, len(s.columns)*s.copies, s.size)
	s.gather(s.whitened, s.columns)
	if err := s.factor.Solve(ctx, packed.ForwardStep, s.whitened); err != nil {
		return err
	}
	for i := range s.columns {
		for j := range i + 1 {
			var sum float64
			for instance := range s.copies {
				sum += simd.Dot(s.whitened[i*s.copies+instance], s.whitened[j*s.copies+instance])
			}
			s.gram.SetSym(i, j, sum)
		}
	}
	return nil
}

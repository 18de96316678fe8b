package kriging

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/solver"
)

// LeaveOneOut returns the moments of each row's L_i f given the other rows, with the trend
// estimated again without it. With P = A − AHG·HᵀA, the row's error is e = P_ii⁻¹(Pȳ)_i, whose
// covariance under any M in place of K + Λ is P_ii⁻¹(PMP)_ii·P_ii⁻¹. The mean is NaN in a missing
// cell, and in a row without which the trend cannot be identified.
func (s *System) LeaveOneOut(ctx context.Context, propagated bool) (*Moments, error) {
	var l *trendForms
	var metrics []*solver.Noise
	columns := s.Data.Columns()
	if propagated || s.Ridge != nil {
		var err error
		if l, err = s.getTrendForms(ctx); err != nil {
			return nil, err
		}
		columns, metrics = l.columns, s.metrics()
	}
	diagonal, err := s.Conditional.LeaveOneOut(ctx, columns, metrics)
	if err != nil {
		return nil, err
	}
	out := &Moments{Mean: slices.Clone(s.Data.Y), Latent: diagonal.A}
	if l != nil {
		out.Propagated = diagonal.Forms[0]
	}
	err = parallel.Chunks(ctx, s.Data.Rows(), rowChunk, func(_, lo, hi int) error {
		row, scratch := s.newRowAlgebra(), make([]float64, s.Data.Q*s.Data.Q)
		for i := lo; i < hi; i++ {
			s.leaveOut(i, diagonal, l, out, row, scratch)
		}
		return nil
	})
	return out, err
}

// leaveOut turns row i of the diagonal into its moments, in place.
func (s *System) leaveOut(i int, d *solver.Diagonal, l *trendForms, out *Moments, row *rowAlgebra, scratch []float64) {
	q, size := s.Data.Q, s.Data.Q*s.Data.Q
	block, mean := d.A[i*size:(i+1)*size], out.Mean[i*q:(i+1)*q]
	floor := scratch[:q]
	for o := range floor {
		floor[o] = identifiedShare * block[o*q+o]
	}
	row.load(d.Solved, nil, i) // r = −(AH)_i
	row.addForm(block, s.g, -1)
	if !solver.BlockInverse(block, floor, q) {
		copy(mean, arrays.NaNs(q))
		return
	}
	z := d.Solved[0][i*q : (i+1)*q]
	row.addTrend(z, s.Beta)
	for o := range mean {
		for k, v := range z {
			mean[o] -= block[o*q+k] * v
		}
	}
	if l != nil {
		row.addTrendForms(d.Forms, d.Solved, l, i)
		for _, form := range d.Forms {
			sandwich(form[i*size:(i+1)*size], block, scratch, q)
		}
		s.addRidgeExcess(block, d.Forms, i)
	}
	// The error of a measurement is that of f plus the row's own noise.
	for k, v := range s.Noise.Row(i) {
		block[k] -= v
		if l != nil {
			out.Propagated[i*size+k] -= v
		}
	}
}

// sandwich sets inner = outer·inner·outer.
func sandwich(inner, outer, scratch []float64, q int) {
	multiply := func(dst, a, b []float64) {
		for i := range q {
			for j := range q {
				var sum float64
				for k := range q {
					sum += a[i*q+k] * b[k*q+j]
				}
				dst[i*q+j] = sum
			}
		}
	}
	multiply(scratch, outer, inner)
	multiply(inner, scratch, outer)
}

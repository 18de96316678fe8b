package dense

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver"
)

// objective is the evidence of all rows, or of a sample scaled up to them.
type objective struct {
	solver *exact
	data   *solver.Data
	rows   []int32 // the sample, or nil
	scale  float64

	sampled solver.Noise
	full    *mat.SymDense // the Noise.Full that sampled.Full was cut from
}

// workspace is the memory of an evidence and its gradient.
type workspace struct {
	system
	factored bool         // whether system holds a factor under noise
	noise    solver.Noise // a copy, since the caller reuses its blocks

	inverse packed.Matrix // L⁻ᵀ
	z       [][]float64   // z̄, a vector for each copy
	blocks  []float64     // z̄z̄ᵀ − A on each row's block
	sums    [][]float64   // for each part of A, its share of the gradient by θ and by each B
}

// holds reports whether the workspace has the factor of this very matrix.
func (w *workspace) holds(d *solver.Data, m *kernel.Model, noise *solver.Noise) bool {
	return w.factored && w.data == d && w.noise.Full == noise.Full && slices.Equal(w.noise.Blocks, noise.Blocks) &&
		(w.model == m || slices.Equal(w.model.Theta(), m.Theta()) && w.model.String() == m.String())
}

func (o *objective) Evidence(ctx context.Context, m *kernel.Model, noise *solver.Noise, grad *solver.Gradient) (float64, error) {
	if o.rows == nil && isTiny(o.data, noise) && (grad == nil || grad.Information == nil) {
		return o.tinyEvidence(m, noise, grad)
	}
	w := o.solver.takeWorkspace()
	defer o.solver.spare.Store(w)
	own := o.sample(noise)
	w.reset(o.data, m, own)
	err := w.factorise(ctx, own)
	if w.factored = err == nil && !o.ForgetsKernels(); err != nil {
		return 0, err
	}
	w.noise.Blocks, w.noise.Full = append(w.noise.Blocks[:0], own.Blocks...), own.Full

	beta, evidence := solver.Profile(&w.gram, w.logDet, w.size*w.copies)
	if grad != nil {
		if err := w.differentiate(ctx, beta, grad.Kernel); err != nil {
			return 0, err
		}
		simd.Scale(grad.Kernel, o.scale, grad.Kernel)
		o.noiseGradient(grad.Noise, w.blocks, noise.Uniform())
		if grad.Information != nil {
			err = o.inform(ctx, w, grad.Information)
		}
	}
	return o.scale * evidence, err
}

// sample returns the noise of the objective's own rows.
func (o *objective) sample(noise *solver.Noise) *solver.Noise {
	if o.rows == nil {
		return noise
	}
	q := noise.Q
	o.sampled.Q, o.sampled.Blocks = q, o.ownBlocks(o.sampled.Blocks[:0], noise.Blocks)
	if noise.Full != o.full {
		o.full, o.sampled.Full = noise.Full, nil
		if noise.Full != nil {
			cells := make([]int, len(o.rows)*q)
			for k := range cells {
				cells[k] = int(o.rows[k/q])*q + k%q
			}
			o.sampled.Full = new(mat.SymDense)
			o.sampled.Full.SubsetSym(noise.Full, cells)
		}
	}
	return &o.sampled
}

// ownBlocks appends the blocks of the objective's own rows.
func (o *objective) ownBlocks(dst, blocks []float64) []float64 {
	if o.rows == nil {
		return append(dst, blocks...)
	}
	all := solver.Noise{Q: o.data.Q, Blocks: blocks}
	for _, i := range o.rows {
		dst = append(dst, all.Row(int(i))...)
	}
	return dst
}

func (o *objective) noiseGradient(dst, blocks []float64, uniform bool) {
	size := o.data.Q * o.data.Q
	clear(dst)
	for k := range o.data.Rows() {
		row := k
		if uniform {
			row = 0
		} else if o.rows != nil {
			row = int(o.rows[k])
		}
		for e, v := range blocks[k*size:][:size] {
			dst[row*size+e] += o.scale / 2 * v
		}
	}
}

// differentiate sets grad = ½ Σ W·∂K/∂θ with W = z̄z̄ᵀ − A, and w.blocks. β is at its optimum, so it
// adds no term.
func (w *workspace) differentiate(ctx context.Context, beta, grad []float64) error {
	if err := w.solveResidual(ctx, beta); err != nil {
		return err
	}
	if err := w.factor.InvertTo(ctx, &w.inverse); err != nil {
		return err
	}
	w.startBlocks()
	negativeA, params := packed.Gram(&w.inverse), len(grad)
	w.sums = arrays.ZeroedColumns(w.sums, negativeA.Parts(), params+len(w.summands)*w.q*w.q)
	err := negativeA.Visit(ctx, func(_, part int, b packed.Block) {
		w.keepBlocks(b)
		w.toWeights(b)
		e := borrowEvaluator()
		defer e.release()
		e.contract(w.sums[part][:params], w.sums[part][params:], b, w.summands, w.axis)
	})
	if err != nil {
		return err
	}
	total := w.sums[0]
	for _, part := range w.sums[1:] {
		simd.Axpy(total, 1, part)
	}
	copy(grad, total)
	w.addBGradients(grad, total[params:])
	return nil
}

// solveResidual sets z̄ = A·(Y − Hβ).
func (w *workspace) solveResidual(ctx context.Context, beta []float64) error {
	w.z = arrays.ZeroedColumns(w.z, w.copies, w.size)
	for instance, z := range w.z {
		copy(z, w.whitened[instance])
		for j, coefficient := range beta {
			simd.Axpy(z, -coefficient, w.whitened[(j+1)*w.copies+instance])
		}
	}
	return w.factor.Solve(ctx, packed.BackwardStep, w.z)
}

// startBlocks sets each row's block to z̄z̄ᵀ.
func (w *workspace) startBlocks() {
	q := w.outputs()
	w.blocks = arrays.Resized(w.blocks, w.data.Rows()*q*q)
	if q == 1 {
		simd.Mul(w.blocks, w.z[0], w.z[0])
		return
	}
	e := borrowEvaluator()
	defer e.release()
	e.vectors = arrays.ZeroedColumns(e.vectors, 1, len(w.data.Y))
	z := e.vectors[0]
	for instance, vector := range w.z {
		w.scatter(z, vector, instance)
	}
	for cell, v := range z {
		for p, u := range z[cell/q*q:][:q] {
			w.blocks[cell*q+p] = v * u
		}
	}
}

// keepBlocks adds to w.blocks the elements of a block of −A's upper triangle that lie within one row.
func (w *workspace) keepBlocks(b packed.Block) {
	for r := range b.Rows {
		place := b.I + r
		site, o := w.at(place)
		for other := max(place, b.J); other < min(place+w.q, b.J+b.Cols); other++ {
			otherSite, p := w.at(other)
			if otherSite != site {
				break
			}
			v := b.Data[r*b.Stride+other-b.J]
			w.addToBlock(w.blocks, site, o, p, v)
			if p != o {
				w.addToBlock(w.blocks, site, p, o, v)
			}
		}
	}
}

// toWeights turns a block of −A's upper triangle into ½W folded onto that triangle, summed over copies.
func (w *workspace) toWeights(b packed.Block) {
	for r := range b.Rows {
		row := b.Row(r)
		if w.copies > 1 {
			simd.Scale(row, float64(w.copies), row)
		}
		for _, z := range w.z {
			simd.Axpy(row, z[b.I+r], z[b.J:][:b.Cols])
		}
		if diagonal := b.I + r - b.J; diagonal >= b.Cols {
			clear(row)
		} else if diagonal >= 0 {
			clear(row[:diagonal])
			row[diagonal] /= 2
		}
	}
}

// addBGradients unfolds each summand's weights on B to the whole symmetric matrix, and passes them on.
func (w *workspace) addBGradients(grad, folded []float64) {
	e := borrowEvaluator()
	defer e.release()
	for s, c := range w.summands {
		dB := folded[s*w.q*w.q:]
		e.w = arrays.Zeroed(e.w, w.outputs()*w.outputs())
		for o := range w.q {
			for p := range w.q {
				w.addToBlock(e.w, 0, o, p, (dB[o*w.q+p]+dB[p*w.q+o])/float64(2*w.copies))
			}
		}
		c.AddBGradient(grad, e.w)
	}
}

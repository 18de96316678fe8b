package dense

import (
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/packed"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// evaluator turns the kernel's blocks over sites into blocks over cells, and weights on cells back into
// weights on sites. It is one goroutine's scratch memory.
type evaluator struct {
	kernel     kernel.Workspace
	rows, cols kernel.Sites
	k, w       []float64   // blocks over sites
	line, grad []float64   // a row over cells; a gradient
	b          [][]float64 // for each output o, B[o, p] with p the output of each column
	panel      packed.Matrix
	vectors    [][]float64
}

var evaluators = sync.Pool{New: func() any { return new(evaluator) }}

func borrowEvaluator() *evaluator { return evaluators.Get().(*evaluator) }
func (e *evaluator) release()     { evaluators.Put(e) }

// window is the sites behind a block of cells.
type window struct {
	a, b       *kernel.Sites
	i, j       int // the first site of each
	rows, cols int
}

func (e *evaluator) window(b packed.Block, rows, cols axis) window {
	i0, i1 := rows.span(b.I, b.Rows)
	j0, j1 := cols.span(b.J, b.Cols)
	return window{view(&e.rows, rows.sites, i0, i1), view(&e.cols, cols.sites, j0, j1), i0, j0, i1 - i0, j1 - j0}
}

// view is s.Slice(lo, hi), built in spare where that saves allocating.
func view(spare, s *kernel.Sites, lo, hi int) *kernel.Sites {
	if !s.Plain() {
		return s.Slice(lo, hi)
	}
	spare.X = spare.X[:0]
	for _, x := range s.X {
		spare.X = append(spare.X, x[lo:hi:hi])
	}
	return spare
}

// covariance sets the block to Σ B·k between the cells of two axes.
func (e *evaluator) covariance(b packed.Block, summands kernel.Sum, rows, cols axis) {
	w := e.window(b, rows, cols)
	left, right := kernel.Cells{Sites: w.a, First: w.i}, kernel.Cells{Sites: w.b, First: w.j}
	if rows.q > 1 {
		left.Site, left.Output = rows.site[b.I:][:b.Rows], rows.output[b.I:][:b.Rows]
		right.Site, right.Output = cols.site[b.J:][:b.Cols], cols.output[b.J:][:b.Cols]
	}
	summands.Block(b.Data, b.Stride, left, right, &e.kernel)
}

// covariance is for a caller that holds no evaluator.
func covariance(b packed.Block, summands kernel.Sum, rows, cols axis) {
	e := borrowEvaluator()
	defer e.release()
	e.covariance(b, summands, rows, cols)
}

// contract adds the block of weights W's share of Σ W·∂K: to grad through each k, and to the q×q block
// of dB for each summand through its B.
func (e *evaluator) contract(grad, dB []float64, b packed.Block, summands kernel.Sum, cells axis) {
	w, q := e.window(b, cells, cells), cells.q
	for s, c := range summands {
		if q > 1 {
			e.contractOutputs(grad, dB[s*q*q:], b, c, w, cells)
			continue
		}
		e.grad = arrays.Zeroed(e.grad, len(grad))
		dB[s] += c.BlockGradient(e.grad, b.Data, nil, b.Stride, w.a, w.b, &e.kernel)
		simd.Axpy(grad, c.B[0], e.grad)
	}
}

func (e *evaluator) contractOutputs(grad, dB []float64, b packed.Block, c kernel.Summand, w window, cells axis) {
	sites, outputs := cells.site[b.J:][:b.Cols], cells.output[b.J:][:b.Cols]
	// k's weight for a pair of sites is Σ W·B over their cells. A site's rows are added up first.
	e.b = arrays.ZeroedColumns(e.b, cells.q, b.Cols)
	for o, line := range e.b {
		for j, p := range outputs {
			line[j] = c.B[o*cells.q+int(p)]
		}
	}
	e.vectors = arrays.ZeroedColumns(e.vectors, w.rows, b.Cols)
	for r := range b.Rows {
		site, o := cells.at(b.I + r)
		simd.MulAdd(e.vectors[site-w.i], b.Row(r), e.b[o])
	}
	e.w, e.k = arrays.Zeroed(e.w, w.rows*w.cols), arrays.Resized(e.k, w.rows*w.cols)
	for i, line := range e.vectors {
		for c, j := range sites {
			e.w[i*w.cols+int(j)-w.j] += line[c]
		}
	}
	c.BlockGradient(grad, e.w, e.k, w.cols, w.a, w.b, &e.kernel)

	// B's weight for a pair of outputs is Σ W·k over their cells.
	e.vectors = arrays.ZeroedColumns(e.vectors, cells.q, b.Cols)
	e.line = arrays.Resized(e.line, b.Cols)
	for r := range b.Rows {
		site, o := cells.at(b.I + r)
		if r == 0 || cells.site[b.I+r-1] != int32(site) {
			k := e.k[(site-w.i)*w.cols:]
			for c, j := range sites {
				e.line[c] = k[int(j)-w.j]
			}
		}
		simd.MulAdd(e.vectors[o], b.Row(r), e.line)
	}
	for o, line := range e.vectors {
		for c, p := range outputs {
			dB[o*cells.q+int(p)] += line[c]
		}
	}
}

package dense

import (
	"sync"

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

func activeSummands(dst []kernel.Summand, m *kernel.Model) []kernel.Summand {
	for _, c := range m.Summands() {
		if !c.Idle() {
			dst = append(dst, c)
		}
	}
	return dst
}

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

// spreadB lays each row of B out along the block's columns.
func (e *evaluator) spreadB(coupling []float64, b packed.Block, cols axis) {
	e.b = resizedColumns(e.b, cols.q, b.Cols)
	for o, line := range e.b {
		for c, p := range cols.output[b.J:][:b.Cols] {
			line[c] = coupling[o*cols.q+int(p)]
		}
	}
}

// eachRowOfK visits each row r of the block with its output o, and its site's row of e.k laid out along
// the block's columns.
func (e *evaluator) eachRowOfK(b packed.Block, w window, rows, cols axis, visit func(r, o int, k []float64)) {
	e.line = resized(e.line, b.Cols)
	held := -1
	for r := range b.Rows {
		site, o := rows.at(b.I + r)
		if site != held {
			held = site
			k := e.k[(site-w.i)*w.cols:]
			for c, j := range cols.site[b.J:][:b.Cols] {
				e.line[c] = k[int(j)-w.j]
			}
		}
		visit(r, o, e.line)
	}
}

// contract adds the block of weights W's share of Σ W·∂K: to grad through each k, and to the q×q block
// of dB for each summand through its B.
func (e *evaluator) contract(grad, dB []float64, b packed.Block, summands []kernel.Summand, cells axis) {
	w, q := e.window(b, cells, cells), cells.q
	for s, c := range summands {
		if q > 1 {
			e.contractOutputs(grad, dB[s*q*q:], b, c, w, cells)
			continue
		}
		e.grad = resized(e.grad, len(grad))
		clear(e.grad)
		dB[s] += c.BlockGradient(e.grad, b.Data, nil, b.Stride, w.a, w.b, &e.kernel)
		simd.Axpy(grad, c.B[0], e.grad)
	}
}

func (e *evaluator) contractOutputs(grad, dB []float64, b packed.Block, c kernel.Summand, w window, cells axis) {
	sites, outputs := cells.site[b.J:][:b.Cols], cells.output[b.J:][:b.Cols]
	// k's weight for a pair of sites is Σ W·B over their cells. A site's rows are added up first.
	e.spreadB(c.B, b, cells)
	e.vectors = zeroed(e.vectors, w.rows, b.Cols)
	for r := range b.Rows {
		site, o := cells.at(b.I + r)
		simd.MulAdd(e.vectors[site-w.i], b.Row(r), e.b[o])
	}
	e.w, e.k = resized(e.w, w.rows*w.cols), resized(e.k, w.rows*w.cols)
	clear(e.w)
	for i, line := range e.vectors {
		for c, j := range sites {
			e.w[i*w.cols+int(j)-w.j] += line[c]
		}
	}
	c.BlockGradient(grad, e.w, e.k, w.cols, w.a, w.b, &e.kernel)

	// B's weight for a pair of outputs is Σ W·k over their cells.
	e.vectors = zeroed(e.vectors, cells.q, b.Cols)
	e.eachRowOfK(b, w, cells, cells, func(r, o int, k []float64) { simd.MulAdd(e.vectors[o], b.Row(r), k) })
	for o, line := range e.vectors {
		for c, p := range outputs {
			dB[o*cells.q+int(p)] += line[c]
		}
	}
}

func zeroed(columns [][]float64, count, size int) [][]float64 {
	columns = resizedColumns(columns, count, size)
	for _, column := range columns {
		clear(column)
	}
	return columns
}

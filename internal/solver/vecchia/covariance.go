package vecchia

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// prior is Σ k_c ⊗ B_c over some of a model's summands.
type prior struct {
	q     int
	terms []term
}

type term struct {
	kernel.Summand
	b       []float64
	radials []kernel.Radial // empty unless k is a product of them
}

// newPrior takes one summand, or solver.All.
func newPrior(m *kernel.Model, summand int) *prior {
	k := &prior{q: m.Q()}
	for i, c := range m.Summands() {
		if !c.Idle() && (summand == solver.All || summand == i) {
			t := term{Summand: c, b: c.B}
			if radials, ok := c.Radials(); ok {
				t.radials = radials
			}
			k.terms = append(k.terms, t)
		}
	}
	return k
}

// cells are some outputs at some sites, in ascending order.
type cells struct {
	sites        *kernel.Sites
	site, output []int32
}

func (c cells) len() int { return len(c.site) }

func allCells(sites *kernel.Sites, q int) cells {
	c := kernel.AllCells(sites, q)
	return cells{sites, c.Site, c.Output}
}

// observed are the cells of some rows that have a value.
type observed struct {
	cells
	rows []int32 // by site
	q    int
}

func observedCells(d *solver.Data, rows []int32) observed {
	c := cells{d.Sites.Select(rows), make([]int32, 0, len(rows)*d.Q), make([]int32, 0, len(rows)*d.Q)}
	for i, row := range rows {
		for o := range d.Q {
			if d.Q == 1 || !math.IsNaN(d.Y[int(row)*d.Q+o]) {
				c.site, c.output = append(c.site, int32(i)), append(c.output, int32(o))
			}
		}
	}
	return observed{c, rows, d.Q}
}

// index is the place of cell i in a column of all the data.
func (c observed) index(i int) int { return int(c.rows[c.site[i]])*c.q + int(c.output[i]) }

// gather returns a matrix with a row for each column, restricted to these cells.
func (c observed) gather(columns [][]float64) *mat.Dense {
	out := mat.NewDense(len(columns), c.len(), nil)
	for j, column := range columns {
		for i, row := 0, out.RawRowView(j); i < len(row); i++ {
			row[i] = column[c.index(i)]
		}
	}
	return out
}

// eachNoise visits the entries of a noise matrix that pair cell i with one of the same row.
func (c observed) eachNoise(noise *solver.Noise, i int, visit func(j int, value float64)) {
	block := noise.Row(int(c.rows[c.site[i]]))[int(c.output[i])*c.q:]
	for j := max(0, i-c.q+1); j < min(c.len(), i+c.q); j++ {
		if c.site[j] == c.site[i] {
			visit(j, block[c.output[j]])
		}
	}
}

// slice returns cells lo to hi, which must not be empty.
func (c cells) slice(lo, hi int) cells {
	first := c.site[lo]
	out := cells{c.sites.Slice(int(first), int(c.site[hi-1])+1), c.site[lo:hi], c.output[lo:hi]}
	if first > 0 {
		out.site = slices.Clone(out.site)
		for i := range out.site {
			out.site[i] -= first
		}
	}
	return out
}

// workspace is scratch memory for the prior's methods.
type workspace struct {
	kernel.Workspace
	k, w []float64
	sum  kernel.Sum
}

// sum returns the terms in the workspace's memory.
func (k *prior) sum(ws *workspace) kernel.Sum {
	ws.sum = ws.sum[:0]
	for _, t := range k.terms {
		t.B = t.b
		ws.sum = append(ws.sum, t.Summand)
	}
	return ws.sum
}

// block sets dst to K(a, b), with a row for each cell of a.
func (k *prior) block(dst []float64, stride int, a, b cells, ws *workspace) {
	k.sum(ws).Block(dst, stride, kernel.Cells{Sites: a.sites, Site: a.site, Output: a.output},
		kernel.Cells{Sites: b.sites, Site: b.site, Output: b.output}, &ws.Workspace)
}

// matrix returns K(a, b) in the memory of reuse, which may be nil.
func (k *prior) matrix(reuse *mat.Dense, a, b cells, ws *workspace) *mat.Dense {
	out := reshape(reuse, a.len(), b.len())
	k.block(out.RawMatrix().Data, b.len(), a, b, ws)
	return out
}

// variances sets dst to the q×q block K(x, x) of each site.
func (k *prior) variances(dst []float64, sites *kernel.Sites, ws *workspace) {
	clear(dst)
	k.sum(ws).AddVariances(dst, sites, &ws.Workspace)
}

// addGradient adds Σ W_ij ∂K_ij/∂θ over the block K(a, b).
func (k *prior) addGradient(grad []float64, w *mat.Dense, a, b cells, ws *workspace) {
	width := b.sites.Len()
	ws.k = sized(ws.k, a.sites.Len()*width)
	each := func(visit func(pair, op int, w float64)) {
		for i, site := range a.site {
			for j, v := range w.RawRowView(i) {
				visit(int(site)*width+int(b.site[j]), int(a.output[i])*k.q+int(b.output[j]), v)
			}
		}
	}
	for _, t := range k.terms {
		ws.w = zeroed(ws.w, len(ws.k))
		each(func(pair, op int, w float64) { ws.w[pair] += w * t.b[op] })
		t.BlockGradient(grad, ws.w, ws.k, width, a.sites, b.sites, &ws.Workspace)
		dB := make([]float64, len(t.b))
		each(func(pair, op int, w float64) { dB[op] += w * ws.k[pair] })
		t.AddBGradient(grad, dB)
	}
}

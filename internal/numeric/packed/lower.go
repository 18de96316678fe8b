package packed

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
)

// Lower is the lower triangle of a symmetric matrix until Factor turns it into the Cholesky factor L.
// A factor is safe for concurrent use. The zero value is empty.
type Lower struct {
	n      int
	strips [][]float64 // strip s has the columns up to the end of its diagonal tile
	store  []float64
	recip  []float64 // 1/L_ii; before row i is factored, its diagonal entry
	old    int       // rows that Grown took over
	last   []float64 // a partly used last strip as it was before factoring, for Grown
}

// Bytes is the memory that a triangle of n rows takes.
func Bytes(n int) float64 { return 4 * float64(n+strip) * float64(n+2*strip) }

// Size is the number of rows.
func (l *Lower) Size() int { return l.n }

// At returns element (i, j), for j ≤ i.
func (l *Lower) At(i, j int) float64 { return l.strips[i/strip][j*strip+i%strip] }

// Reset gives the triangle n rows of undefined values, reusing its memory if it can.
// Triangles grown from it become invalid.
func (l *Lower) Reset(n int) {
	l.old, l.strips = 0, l.strips[:0]
	l.addStrips(n)
}

// Grown returns a triangle of n rows whose first ones are those of the factor l. Fill and Factor then
// work on the new rows alone. The two share memory, and l is not changed.
func (l *Lower) Grown(n int) *Lower {
	whole := l.n / strip
	g := &Lower{old: l.n, strips: slices.Clone(l.strips[:whole])}
	g.addStrips(n)
	copy(g.recip, l.recip[:whole*strip])
	if l.n%strip != 0 {
		copy(g.strips[whole], l.last)
	}
	return g
}

func (l *Lower) addStrips(n int) {
	have, want := len(l.strips), stripsFor(n)
	l.n, l.recip = n, resize(l.recip, padded(n))
	l.store = resize(l.store, tile*(want*(want+1)-have*(have+1))/2)
	for s, free := have, l.store; s < want; s++ {
		size := (s + 1) * tile
		l.strips, free = append(l.strips, free[:size:size]), free[size:]
	}
}

// Fill sets the rows that are not yet factored from the blocks that fill writes. A block may reach past
// the diagonal, where its values are ignored. worker is below parallel.Workers(Size()).
func (l *Lower) Fill(ctx context.Context, fill func(worker int, b Block)) error {
	first := min(padded(l.old), l.n)
	if l.old < first {
		l.fillRows(l.old, first, 0, fill)
	}
	tasks := arith.CeilDiv(l.n-first, BlockRows)
	return runTasks(ctx, l.n <= smallSize, tasks, func(worker, task int) error {
		i := first + (tasks-1-task)*BlockRows // the longest rows first
		l.fillRows(i, min(i+BlockRows, l.n), worker, fill)
		return nil
	})
}

func (l *Lower) fillRows(lo, hi, worker int, fill func(int, Block)) {
	s := borrow(blockValues)
	defer s.release()
	for j := 0; j < hi; j += BlockCols {
		b := s.block(lo, j, hi-lo, min(BlockCols, hi-j))
		fill(worker, b)
		if lo%strip == 0 {
			b.packInto(l.strips)
			continue
		}
		for r := range b.Rows { // these rows share a strip with old ones
			for c, v := range b.Row(r) {
				l.strips[lo/strip][(j+c)*strip+lo%strip+r] = v
			}
		}
	}
}

// LogDet returns log|LLᵀ|.
func (l *Lower) LogDet() float64 {
	// Multiplying fractions and adding exponents takes one logarithm in all.
	product, exponent := 0.5, 1
	for _, r := range l.recip[:l.n] {
		var e int
		product, e = math.Frexp(product * r)
		exponent += e
	}
	return -2 * (math.Log(2*product) + float64(exponent-1)*math.Ln2)
}

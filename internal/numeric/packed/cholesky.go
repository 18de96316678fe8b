package packed

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// PivotError reports the row at which a factorisation failed.
type PivotError struct{ Row int }

func (e PivotError) Error() string { return fmt.Sprintf("no usable pivot in row %d", e.Row) }

// PivotFloor is the ratio of a pivot to its diagonal entry below which it is rounding error, where up
// to terms products were subtracted to reach it.
func PivotFloor(terms int) float64 { return 8 * float64(max(terms, 8)) * 0x1p-52 }

// Factor replaces the filled triangle by its Cholesky factor, in n³/3 operations. It fails with a
// PivotError unless every pivot is above floor times its diagonal entry.
func (l *Lower) Factor(ctx context.Context, floor float64) error {
	done, end := l.old/strip*strip, padded(l.n)
	l.prepare(done)
	if done == 0 && end <= smallSize {
		return l.factorBlock(0, end, floor)
	}
	// Columns go in blocks. Each is solved below its diagonal part, and then subtracted from all later ones.
	depth := simd.Blocks().Depth
	for k0 := 0; k0 < done; k0 += depth {
		if err := l.eliminate(ctx, k0, min(k0+depth, done), done, nil); err != nil {
			return err
		}
	}
	if err := l.factorBlock(done, min(done+depth, end), floor); err != nil {
		return err
	}
	for k1 := done + depth; k1 < end; k1 += depth {
		// The next diagonal part is factored while the other threads are still subtracting.
		k0, k2 := k1-depth, min(k1+depth, end)
		ahead := &lookAhead{rows: k2 - k1, factor: func() error { return l.factorBlock(k1, k2, floor) }}
		if err := l.eliminate(ctx, k0, k1, k1, ahead); err != nil {
			return err
		}
	}
	return nil
}

// prepare pads with the identity, and saves what factoring the rows from first would overwrite.
func (l *Lower) prepare(first int) {
	if l.n%strip != 0 {
		last := l.strips[l.n/strip]
		for i := l.n; i < padded(l.n); i++ {
			last[i*strip+i%strip] = 1
		}
		l.last = append(l.last[:0], last...)
	}
	for i := first; i < padded(l.n); i++ {
		l.recip[i] = l.At(i, i)
	}
}

// lookAhead is work that may start once the first rows of an elimination are done.
type lookAhead struct {
	rows   int
	factor func() error
}

// eliminate finishes columns [k0, k1) in the rows from first, and subtracts their products from the
// later columns of those rows.
func (l *Lower) eliminate(ctx context.Context, k0, k1, first int, ahead *lookAhead) error {
	below := l.strips[first/strip:]
	err := parallel.Chunks(ctx, len(below), 2*simd.Group/strip, func(_, lo, hi int) error {
		l.forwardBlock(below[lo:hi], k0, k1)
		return nil
	})
	if err != nil {
		return err
	}
	var regions []region
	if ahead != nil {
		regions = append(regions, region{first, first + ahead.rows, k1, first + ahead.rows})
		first += ahead.rows
	}
	regions = appendTrapezoid(regions, first, padded(l.n), k1)
	return parallel.For(ctx, len(regions), func(_, task int) error {
		l.subRegion(regions[task], l.strips, k0, k1)
		if task == 0 && ahead != nil {
			return ahead.factor()
		}
		return nil
	})
}

// region is the part of rows [i0, i1) and columns [j0, j1) that lies in the stored triangle.
type region struct{ i0, i1, j0, j1 int }

// appendTrapezoid cuts rows [i0, i1), from column j0 to the diagonal, into tasks. Wide ones use the
// cache best, so they come first; narrow ones at the end keep the threads level.
func appendTrapezoid(regions []region, i0, i1, j0 int) []region {
	rows := simd.Blocks().Rows
	for ; i1 > i0; i1 -= rows {
		top := max(i0, i1-rows)
		areaLeft := (i1 - i0) * (i0 + i1 - 2*j0) / 2
		width := padded(max(narrowestRegion, areaLeft/(2*runtime.GOMAXPROCS(0)*(i1-top))))
		for j := j0; j < i1; j += width {
			regions = append(regions, region{top, i1, j, min(j+width, i1)})
		}
	}
	return regions
}

// subRegion subtracts F·Fᵀ from a region, where F is columns [k0, k1) of the strips f.
func (l *Lower) subRegion(r region, f [][]float64, k0, k1 int) {
	b := f[:r.j1/strip]
	for j := r.j0 / strip; j < len(b); j++ {
		lo, hi := max(j, r.i0/strip), r.i1/strip
		simd.TileSub(l.strips[lo:hi], j*strip, f[lo:hi], k0, b[j][k0*strip:k1*strip], following(b, j, k0))
	}
}

// factorBlock factors the square of rows and columns [k0, k1), from which earlier columns are subtracted.
func (l *Lower) factorBlock(k0, k1 int, floor float64) error {
	for j := k0; j < k1; j += strip {
		rows := l.strips[j/strip : k1/strip]
		simd.TileSub(rows, j, rows, k0, rows[0][k0*strip:j*strip], nil)
		diagonal := rows[0][j*strip:]
		if good := factorTile((*[tile]float64)(diagonal), (*[strip]float64)(l.recip[j:]), floor); good < strip {
			return PivotError{Row: j + good}
		}
		simd.TileForward(rows[1:], j, diagonal, l.recip[j:])
	}
	return nil
}

// factorTile factors one diagonal tile, and returns the number of good pivots.
// recip comes in as the matrix's original diagonal.
func factorTile(t *[tile]float64, recip *[strip]float64, floor float64) int {
	for j := range strip {
		column := (*[strip]float64)(t[j*strip:])
		pivot := column[j]
		if !(pivot > floor*math.Abs(recip[j])) {
			return j
		}
		// Dividing by the pivot lets the next column start without waiting for the root.
		inverse := 1 / pivot
		for m := j + 1; m < strip; m++ {
			later, ratio := (*[strip]float64)(t[m*strip:]), column[m]*inverse
			for i := m; i < strip; i++ {
				later[i] -= ratio * column[i]
			}
		}
		column[j] = math.Sqrt(pivot)
		recip[j] = 1 / column[j]
		for i := j + 1; i < strip; i++ {
			column[i] *= recip[j]
		}
	}
	return strip
}

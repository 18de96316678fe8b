package statespace

import (
	"math"

	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A jet is a small row-major matrix, with layers as in a field. Arithmetic on jets follows the
// product rule, and takes layers that an operand lacks as zero.
type jet struct {
	rows, cols, layers int
	v                  []float64
}

func newJet(rows, cols, layers int) *jet {
	return &jet{rows, cols, layers, make([]float64, rows*cols*layers)}
}

func (x *jet) layer(k int) []float64 { return x.v[k*x.rows*x.cols:][:x.rows*x.cols] }

// An arena hands out jets that live until its next reset.
type arena struct {
	numbers []float64
	jets    []jet
}

func (m *arena) reset() { m.numbers, m.jets = m.numbers[:0], m.jets[:0] }

// take returns n more elements of a pool. A full pool is left to its users and replaced.
func take[T any](pool *[]T, n int) []T {
	if len(*pool)+n > cap(*pool) {
		*pool = make([]T, 0, max(n, min(2*cap(*pool), 1<<22), 64))
	}
	at := len(*pool)
	*pool = (*pool)[:at+n]
	return (*pool)[at : at+n : at+n]
}

func (m *arena) undefined(rows, cols, layers int) *jet {
	x := &take(&m.jets, 1)[0]
	x.rows, x.cols, x.layers, x.v = rows, cols, layers, take(&m.numbers, rows*cols*layers)
	return x
}

func (m *arena) zeros(rows, cols, layers int) *jet {
	x := m.undefined(rows, cols, layers)
	clear(x.v)
	return x
}

func (m *arena) clone(x *jet) *jet {
	y := m.undefined(x.rows, x.cols, x.layers)
	copy(y.v, x.v)
	return y
}

func (m *arena) transpose(x *jet) *jet {
	y := m.undefined(x.cols, x.rows, x.layers)
	for k := range x.layers {
		from, to := x.layer(k), y.layer(k)
		for i := range x.rows {
			for j, v := range from[i*x.cols:][:x.cols] {
				to[j*x.rows+i] = v
			}
		}
	}
	return y
}

func (m *arena) times(a, b *jet) *jet {
	return m.zeros(a.rows, b.cols, max(a.layers, b.layers)).addProduct(1, a, b)
}

// addProduct adds scale·a·b to the layers that x has, and returns x.
func (x *jet) addProduct(scale float64, a, b *jet) *jet {
	multiplyAdd(x.v, scale, a.v, b.v, a.rows, a.cols, b.cols)
	for k := 1; k < x.layers; k++ {
		if k < a.layers {
			multiplyAdd(x.layer(k), scale, a.layer(k), b.v, a.rows, a.cols, b.cols)
		}
		if k < b.layers {
			multiplyAdd(x.layer(k), scale, a.v, b.layer(k), a.rows, a.cols, b.cols)
		}
	}
	return x
}

// add adds scale·y, which has no more layers than x, and returns x.
func (x *jet) add(scale float64, y *jet) *jet {
	axpy(x.v, scale, y.v)
	return x
}

func axpy(dst []float64, a float64, x []float64) {
	if len(x) >= 16 {
		simd.Axpy(dst, a, x)
		return
	}
	for i, v := range x {
		dst[i] += a * v
	}
}

// addTranspose sets x to scale·(x + xᵀ), and returns it.
func (x *jet) addTranspose(scale float64) *jet {
	for k := range x.layers {
		v, n := x.layer(k), x.rows
		for i := range n {
			for j := range i + 1 {
				sum := scale * (v[i*n+j] + v[j*n+i])
				v[i*n+j], v[j*n+i] = sum, sum
			}
		}
	}
	return x
}

// inverse returns x⁻¹ and log|x|, which is NaN if the determinant is negative. Pivots are compared
// in units of each row's natural size, whose square is given.
func (m *arena) inverse(x *jet, variance []float64) (inverse *jet, logDet float64) {
	n := x.rows
	work, size := m.zeros(n, 2*n, 1).v, take(&m.numbers, n)
	row := func(i int) []float64 { return work[2*n*i:][:2*n] }
	for i := range n {
		copy(row(i), x.v[i*n:][:n])
		row(i)[n+i], size[i] = 1, variance[i]
	}
	det := 1.0
	for k := range n {
		p := k
		for i := k + 1; i < n; i++ {
			if a, b := row(i)[k], row(p)[k]; a*a*size[p] > b*b*size[i] {
				p = i
			}
		}
		pivotRow, other, pivot := row(k), row(p), row(p)[k]
		for j, scale := k, 1/pivot; j < 2*n; j++ {
			other[j], pivotRow[j] = pivotRow[j], other[j]*scale
		}
		if p != k {
			size[p], pivot = size[k], -pivot
		}
		if det *= pivot; math.Abs(det) < 1e-100 || math.Abs(det) > 1e100 {
			det, logDet = math.Copysign(1, det), logDet+math.Log(math.Abs(det))
		}
		for i := range n {
			if factor := row(i)[k]; i != k && factor != 0 {
				axpy(row(i)[k:], -factor, pivotRow[k:])
			}
		}
	}
	inverse = m.zeros(n, n, x.layers)
	for i := range n {
		copy(inverse.v[i*n:], row(i)[n:])
	}
	for k := 1; k < x.layers; k++ {
		half := m.zeros(n, n, 1).v
		multiplyAdd(half, 1, inverse.v, x.layer(k), n, n, n)
		multiplyAdd(inverse.layer(k), -1, half, inverse.v, n, n, n)
	}
	return inverse, logDet + math.Log(det)
}

// read returns a field of one lane of a frame.
func (m *arena) read(f *field, frame []lanes.Vector, lane int) *jet {
	x := m.undefined(f.rows, f.cols, f.layers)
	frame = frame[f.at:]
	if !f.symmetric {
		for k := range x.v {
			x.v[k] = frame[k][lane]
		}
		return x
	}
	for k := range f.layers {
		v, n := x.layer(k), f.rows
		for i := range n {
			for j := range i + 1 {
				v[i*n+j], v[j*n+i] = frame[j][lane], frame[j][lane]
			}
			frame = frame[i+1:]
		}
	}
	return x
}

// write sets a field of one lane of a frame.
func (f *field) write(frame []lanes.Vector, lane int, x *jet) {
	frame = frame[f.at:]
	for k := range f.layers * f.rows {
		row := x.v[k*f.cols:][:f.cols]
		if f.symmetric {
			row = row[:k%f.rows+1]
		}
		for j, v := range row {
			frame[j][lane] = v
		}
		frame = frame[len(row):]
	}
}

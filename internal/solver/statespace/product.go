package statespace

import "slices"

// multiplyAdd adds scale·a·b to c, where a is rows×inner, b is inner×cols, and all are row-major.
func multiplyAdd(c []float64, scale float64, a, b []float64, rows, inner, cols int) {
	c, a, b = c[:rows*cols], a[:rows*inner], b[:inner*cols]
	if rows*cols <= maxStates*maxStates/16 {
		addSmallProduct(c, scale, a, b, rows, inner, cols)
		return
	}
	// A few rows at a time keep each call short. In a traversal over many sites, most rows are zero.
	for i := 0; i < rows; i += 3 {
		n := min(3, rows-i)
		if strip := a[i*inner:][:n*inner]; slices.ContainsFunc(strip, func(v float64) bool { return v != 0 }) {
			addSmallProduct(c[i*cols:], scale, strip, b, n, inner, cols)
		}
	}
}

func addSmallProductGo(c []float64, scale float64, a, b []float64, rows, inner, cols int) {
	for i := range rows {
		out := c[i*cols:][:cols]
		for k, v := range a[i*inner:][:inner] {
			v *= scale
			for j, w := range b[k*cols:][:cols] {
				out[j] += v * w
			}
		}
	}
}

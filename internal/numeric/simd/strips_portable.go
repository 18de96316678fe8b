package simd

import "math"

func flush(x float64) float64 {
	if math.Abs(x) < 0x1p-1022 {
		return 0
	}
	return x
}

// tileSubGo works in tiles of 4×2, whose sums fit in the registers of every 64-bit processor.
func tileSubGo(c [][]float64, cCol int, a [][]float64, aCol int, b []float64, _ *float64, _ int) {
	for s := range c {
		as, cs := a[s][aCol*Strip:][:len(b)], c[s][cCol*Strip:]
		for j := 0; j < Strip; j += 2 {
			for i := 0; i < Strip; i += 4 {
				for m, sum := range products4x2(as[i:], b[j:]) {
					cell := &cs[(j+m/4)*Strip+i+m%4]
					*cell = flush(*cell - sum)
				}
			}
		}
	}
}

func products4x2(a, b []float64) [8]float64 {
	var s00, s10, s20, s30, s01, s11, s21, s31 float64
	for k := 0; k < len(a)-3 && k < len(b)-1; k += Strip {
		b0, b1 := b[k], b[k+1]
		s00, s01 = s00+a[k]*b0, s01+a[k]*b1
		s10, s11 = s10+a[k+1]*b0, s11+a[k+1]*b1
		s20, s21 = s20+a[k+2]*b0, s21+a[k+2]*b1
		s30, s31 = s30+a[k+3]*b0, s31+a[k+3]*b1
	}
	return [8]float64{s00, s10, s20, s30, s01, s11, s21, s31}
}

func columnOf(strip []float64, j int) *[Strip]float64 { return (*[Strip]float64)(strip[j*Strip:]) }

func subScaled(dst, x *[Strip]float64, a float64) {
	for i, v := range x {
		dst[i] -= a * v
	}
}

func scaleFlushed(x *[Strip]float64, a float64) {
	for i, v := range x {
		x[i] = flush(a * v)
	}
}

func tileForwardGo(c [][]float64, col int, l *[64]float64, recip *[8]float64) {
	for _, strip := range c {
		for j := range Strip {
			x := columnOf(strip, col+j)
			for m := range j {
				subScaled(x, columnOf(strip, col+m), l[m*Strip+j])
			}
			scaleFlushed(x, recip[j])
		}
	}
}

func tileBackwardGo(c [][]float64, col int, l *[64]float64, recip *[8]float64) {
	for _, strip := range c {
		for j := Strip - 1; j >= 0; j-- {
			x := columnOf(strip, col+j)
			for m := Strip - 1; m > j; m-- {
				subScaled(x, columnOf(strip, col+m), l[j*Strip+m])
			}
			scaleFlushed(x, recip[j])
		}
	}
}

func stripsSubVecGo(y []float64, a [][]float64, col int, x []float64) {
	for s, strip := range a {
		rows := columnOf(y, s)
		for k, xk := range x {
			subScaled(rows, columnOf(strip, col+k), xk)
		}
	}
}

func stripsAddScaledGo(sum []float64, a [][]float64, col int, x []float64) {
	for s, strip := range a {
		scale := columnOf(x, s)
		for k := range len(sum) / Strip {
			dst := columnOf(sum, k)
			for i, v := range columnOf(strip, col+k) {
				dst[i] += scale[i] * v
			}
		}
	}
}

func transposeGo(dst []float64, dstStride, dstStep int, src []float64, srcStride, srcStep, tiles int) {
	for t := range tiles {
		for i := range Strip {
			for j, v := range src[t*srcStep+i*srcStride:][:Strip] {
				dst[t*dstStep+j*dstStride+i] = v
			}
		}
	}
}

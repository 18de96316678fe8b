package kernel

import "math"

// negligible is the size below which a kernel's value becomes zero, since products of smaller
// numbers soon turn subnormal and stall a factorisation.
const negligible = 1e-100

func flushed(v float64) float64 {
	if math.Abs(v) < negligible {
		return 0
	}
	return v
}

func scaledDifference(dst, a, b []float64, scale float64) {
	for i := range dst {
		dst[i] = scale * (a[i] - b[i])
	}
}

func scaledOffset(dst, x []float64, origin, scale float64) {
	for i := range dst {
		dst[i] = scale * (x[i] - origin)
	}
}

func multiply(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func flush(x []float64) {
	for i := range x {
		x[i] = flushed(x[i])
	}
}

func addProduct(dst, a, b []float64) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

func addScaled(dst, x []float64, scale float64) {
	for i := range dst {
		dst[i] += scale * x[i]
	}
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func dot3(a, b, c []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i] * c[i]
	}
	return sum
}

func decay(dst, x []float64, rate float64) {
	for i := range dst {
		dst[i] = flushed(math.Exp(-rate * x[i]))
	}
}

func sinCos(sin, cos, x []float64) {
	for i, v := range x {
		sin[i], cos[i] = math.Sincos(v)
	}
}

func fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

func squareRoot(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

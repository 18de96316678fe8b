package kernel

import "math"

// periodic is exp(−2 Σ_d sin²(x_d)/length_d²) with x_d = π·Δ_d/period_d.
type periodic struct {
	coords         []int
	period, length []scalar // by coordinate
}

func bindPeriodic(b *leafBinder) maker {
	axes := b.axes()
	coords, period := coordsOf(axes), b.perAxis(periodKey, axes, b.periodGuess)
	length := b.perAxis(harmonicKey, axes, func([]axis) guess { return harmonicKey.guess() })
	return func(theta []float64) factor {
		return &periodic{coords, scalarsAt(period, theta), scalarsAt(length, theta)}
	}
}

func (f *periodic) coordinates() []int { return f.coords }

func (f *periodic) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(c int) float64 { return 2 * math.Pi / (f.period[c].value * f.length[c].value) })
}

// forward keeps sin² x and x·sin x·cos x for each coordinate.
func (f *periodic) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept, x := ws.take(2*n*len(f.coords)), ws.take(n)
	clear(k)
	for c, d := range f.coords {
		sin, cos := kept[2*c*n:][:n], kept[(2*c+1)*n:][:n]
		p.differences(x, d, math.Pi/f.period[c].value)
		sinCos(sin, cos, x)
		if keep && f.period[c].learned() {
			multiply(cos, cos, x)
			multiply(cos, cos, sin)
		}
		multiply(sin, sin, sin)
		addScaled(k, sin, 1/(f.length[c].value*f.length[c].value))
	}
	decay(k, k, 2)
	return kept
}

func (f *periodic) backward(grad, w, k, kept []float64, _ batch, _ *Workspace) {
	n := len(k)
	for c := range f.coords {
		scale := 4 / (f.length[c].value * f.length[c].value)
		for i, s := range [...]scalar{f.length[c], f.period[c]} {
			if s.learned() {
				s.addGradient(grad, scale*dot3(w, k, kept[(2*c+i)*n:][:n]))
			}
		}
	}
}

// cosine is Π_d cos x_d with x_d = 2π·Δ_d/period_d.
type cosine struct {
	coords []int
	period []scalar // by coordinate
}

func bindCosine(b *leafBinder) maker {
	axes := b.axes()
	coords, period := coordsOf(axes), b.perAxis(periodKey, axes, b.periodGuess)
	return func(theta []float64) factor { return &cosine{coords, scalarsAt(period, theta)} }
}

func (f *cosine) coordinates() []int { return f.coords }

func (f *cosine) closeness() []float64 {
	return diagonalMatrix(len(f.coords), func(c int) float64 { return 2 * math.Pi / f.period[c].value })
}

// forward keeps x·sin x and cos x for each coordinate.
func (f *cosine) forward(k []float64, p batch, keep bool, ws *Workspace) []float64 {
	n := len(k)
	kept, x := ws.take(2*n*len(f.coords)), ws.take(n)
	fill(k, 1)
	for c, d := range f.coords {
		sin, cos := kept[2*c*n:][:n], kept[(2*c+1)*n:][:n]
		p.differences(x, d, 2*math.Pi/f.period[c].value)
		sinCos(sin, cos, x)
		multiply(k, k, cos)
		if keep {
			multiply(sin, sin, x)
		}
	}
	return kept
}

func (f *cosine) backward(grad, w, _, kept []float64, _ batch, _ *Workspace) {
	n := len(w)
	for c, period := range f.period {
		byPeriod := kept[2*c*n:][:n]
		for e := range f.coords {
			if e != c {
				multiply(byPeriod, byPeriod, kept[(2*e+1)*n:][:n])
			}
		}
		period.addGradient(grad, dot(w, byPeriod))
	}
}

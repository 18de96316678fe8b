package newton

import "math"

// Where the function levels off as c·exp(−x), Newton's method gains only a constant factor a step
// and never arrives. Such a variable is tried at its bound. descent.slides counts, for each variable,
// the successive steps that looked like this; it is negative for a while after a failed leap.

const (
	slidesToLeap = 3
	leapPause    = 8
)

func (d *descent) noteSlides() {
	for i, v := range d.vars {
		before, after := d.Grad[i], d.trial.Grad[i]
		sliding := v.Plateau && math.Abs(d.step[i]) > 0.1*v.Step && d.step[i]*before < 0 &&
			before*after > 0 && math.Abs(after) < min(math.Abs(before), 0.3)
		if sliding || d.slides[i] < 0 {
			d.slides[i]++
		} else {
			d.slides[i] = 0
		}
	}
}

// aimLeap moves the trial's sliding variables to their bounds, and reports whether there are any.
func (d *descent) aimLeap() (leaping bool) {
	for i, v := range d.vars {
		if d.slides[i] < slidesToLeap {
			continue
		}
		bound := v.Upper
		if d.Grad[i] > 0 {
			bound = v.Lower
		}
		if d.trial.X[i] == bound {
			d.slides[i] = 0
			continue
		}
		d.trial.X[i], leaping = bound, true
	}
	return leaping
}

// judgeLeap accepts the trial if it is lower and no variable has leapt over a shallow minimum,
// from which the plateau would not let it return.
func (d *descent) judgeLeap() {
	n, good := len(d.vars), d.trial.Value < d.Value
	for i, slides := range d.slides {
		good = good && (slides < slidesToLeap || d.Grad[i]*d.trial.Grad[i] >= 0)
	}
	for i, slides := range d.slides {
		switch {
		case slides < slidesToLeap:
		case good:
			d.slides[i] = 0
			own := d.Curvature[i*n+i]
			for j := range n {
				d.Curvature[i*n+j], d.Curvature[j*n+i] = 0, 0
			}
			d.Curvature[i*n+i] = own
		default:
			d.slides[i] = -leapPause - i%slidesToLeap // so that they do not all leap together again
		}
	}
	if good {
		d.accept()
	}
}

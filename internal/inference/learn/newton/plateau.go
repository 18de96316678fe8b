package newton

import "math"

// Where the function levels off as c·exp(−x), Newton's method gains only a constant factor a step
// and never arrives. Such a variable is tried at its bound. descent.flatSteps counts, for each variable,
// the successive steps that looked like this; it is negative for a while after a failed trial.

func (d *descent) countFlatSteps() {
	for i, v := range d.vars {
		before, after := d.Grad[i], d.trial.Grad[i]
		flattening := v.Plateau && math.Abs(d.step[i]) > plateauMove*v.Step && d.step[i]*before < 0 &&
			before*after > 0 && math.Abs(after) < min(math.Abs(before), plateauSlope)
		if flattening || d.flatSteps[i] < 0 {
			d.flatSteps[i]++
		} else {
			d.flatSteps[i] = 0
		}
	}
}

// aimAtBounds moves the trial's variables that are on a plateau to their bounds, and reports whether there are any.
func (d *descent) aimAtBounds() (moved bool) {
	for i, v := range d.vars {
		if d.flatSteps[i] < plateauSteps {
			continue
		}
		bound := v.Upper
		if d.Grad[i] > 0 {
			bound = v.Lower
		}
		if d.trial.X[i] == bound {
			d.flatSteps[i] = 0
			continue
		}
		d.trial.X[i], moved = bound, true
	}
	return moved
}

// judgeBounds accepts the trial if it is lower and no variable has jumped over a shallow minimum,
// from which the plateau would not let it return.
func (d *descent) judgeBounds() {
	n, good := len(d.vars), d.trial.Value < d.Value
	for i, flatSteps := range d.flatSteps {
		good = good && (flatSteps < plateauSteps || d.Grad[i]*d.trial.Grad[i] >= 0)
	}
	for i, flatSteps := range d.flatSteps {
		switch {
		case flatSteps < plateauSteps:
		case good:
			d.flatSteps[i] = 0
			own := d.Curvature[i*n+i]
			for j := range n {
				d.Curvature[i*n+j], d.Curvature[j*n+i] = 0, 0
			}
			d.Curvature[i*n+i] = own
		default:
			d.flatSteps[i] = -plateauPause - i%plateauSteps // so that they do not all jump together again
		}
	}
	if good {
		clear(d.taken)
		d.accept()
	}
}

package statespace

import (
	"sync"

	"github.com/gpfit/gpfit/internal/numeric/tall"
	"github.com/gpfit/gpfit/internal/solver/statespace/lanes"
)

// A purpose says what the backward pass over a block leaves on the tape.
type purpose uint8

const (
	learning  purpose = iota // the gradient of the evidence
	whitening                // no backward pass: the forward one leaves the innovations, for a wide Gram matrix
	solving                  // each row's part of A·y and of A
	smoothing                // r and N, for queries at points
	fitting                  // the answers at the rows themselves
	spanning                 // r, N and the filter's own matrices, for queries that span rows
)

// A spec is all that the programs over rows depend on.
type spec struct {
	shape    string
	purpose  purpose
	width    int    // the number of columns
	ofData   bool   // the first column is Y
	sums     bool   // the summary has the Gram matrix
	mixed    int    // learning differentiates so many mixtures of the columns, or with zero just y − Hβ
	solves   bool   // and tapes A times them
	slopes   bool   // some rows are derivatives
	moderate bool   // as hasModeratePivots reports
	perRow   string // a byte for the ridge and for each metric: 1 if it has a block per row
}

// A layout places the fields of the programs of a spec, which share their frames.
type layout struct {
	spec
	slots

	// What a row brings. Its cells are q×width, and a noise that rows share is uniform.
	before, time int // of the previous row and this one
	slope        int
	y, cells     field
	blend        field // the mixed columns
	noise        []field
	floor        int   // uniform
	mixture      field // uniform: the weights of the columns in y − Hβ

	// The state of the summary program, which is the first summarySlots of the frame.
	D, Φ, a, J, g, gram field
	logDet              int
	summarySlots        int

	// The rest of the state.
	mean, N, r field
	byValue    int

	tape struct {
		gapState
		A, L        field // L = I − KU
		z, Aii      field
		white, root field
		means, V    field
	}
	byNoise field // on the tape, or summed in the state

	summary, settled, forward, backward func() *lanes.Program
}

// A gapState is D and the mean after the row at its start, and N and r before the
// row at its end.
type gapState struct{ D, mean, N, r field }

func (s *slots) gapState(area lanes.Area, covariance field, width int) gapState {
	mean := plain(covariance.rows, width)
	return gapState{s.add(area, covariance), s.add(area, mean), s.add(area, covariance), s.add(area, mean)}
}

var layouts cache[spec, *layout]

func layoutFor(f *form, s spec) *layout {
	return layouts.get(s, func() *layout {
		l, f := &layout{spec: s}, f.withoutModel()
		l.placeInput(f)
		l.placeState(f)
		l.placeTape(f)
		compile := func(trace func(*tracer), frames lanes.Frames) func() *lanes.Program {
			return sync.OnceValue(func() *lanes.Program {
				t := newTracer(f, len(s.perRow))
				trace(t)
				return t.Compile(frames)
			})
		}
		untaped, reversed := l.frames(), l.frames()
		untaped.Tape, reversed.Backward = 0, true
		l.summary, l.forward, l.backward = compile(l.traceSummary, untaped), compile(l.traceForward, l.frames()), compile(l.traceBackward, reversed)
		l.settled = compile(func(t *tracer) {
			t.complete = f.q == 1
			l.traceSettled(t)
		}, untaped)
		if s.purpose == whitening {
			l.forward = compile(l.traceWhitening, l.frames())
		}
		return l
	})
}

func (l *layout) placeInput(f *form) {
	l.slots[lanes.Uniform] = len(f.values)
	l.floor, l.mixture = l.scalar(lanes.Uniform), l.add(lanes.Uniform, plain(l.width, 1))
	l.before, l.time = l.scalar(lanes.Input), l.scalar(lanes.Input)
	if l.slopes {
		l.slope = l.scalar(lanes.Input)
	}
	l.cells, l.blend = l.add(lanes.Input, plain(f.q, l.width)), l.add(lanes.Input, plain(f.q, l.mixed))
	if l.y = l.cells; !l.ofData {
		l.y = l.add(lanes.Input, plain(f.q, 1))
	}
	for _, perRow := range []byte(l.perRow) {
		l.noise = append(l.noise, l.add([]lanes.Area{lanes.Uniform, lanes.Input}[perRow], symmetric(f.q, 1)))
	}
}

// observed is the slot that is NaN where an output is missing.
func (l *layout) observed(o int) int { return l.y.slot(0, o, 0) }

func (l *layout) placeState(f *form) {
	covariance, width := symmetric(f.d, len(l.perRow)), l.width
	transfer := covariance
	transfer.symmetric = false
	l.D, l.J, l.Φ = l.add(lanes.State, covariance), l.add(lanes.State, covariance), l.add(lanes.State, transfer)
	l.a, l.g = l.add(lanes.State, plain(f.d, width)), l.add(lanes.State, plain(f.d, width))
	if l.logDet = l.scalar(lanes.State); l.sums {
		l.gram = l.add(lanes.State, symmetric(width, 1))
	}
	l.summarySlots = l.slots[lanes.State]
	if l.purpose == learning {
		width, l.byValue = max(l.mixed, 1), l.add(lanes.State, plain(len(f.values), 1)).at
	}
	l.mean, l.r, l.N = l.add(lanes.State, plain(f.d, width)), l.add(lanes.State, plain(f.d, width)), l.add(lanes.State, covariance)
}

func (l *layout) placeTape(f *form) {
	tape := &l.tape
	switch l.purpose {
	case whitening:
		tape.white, tape.root = l.add(lanes.Tape, plain(f.q, tall.Padded(l.width))), l.add(lanes.Tape, plain(f.q, 1))
	case smoothing, spanning:
		tape.gapState = l.gapState(lanes.Tape, l.D, l.width)
	default:
		tape.D, tape.mean = l.add(lanes.Tape, l.D), l.add(lanes.Tape, l.mean)
	}
	switch l.purpose {
	case learning:
		l.byNoise = l.add([]lanes.Area{lanes.State, lanes.Tape}[l.perRow[0]], symmetric(f.q, 1))
		if l.solves {
			tape.z = l.add(lanes.Tape, plain(f.q, l.mean.cols))
		}
	case solving:
		tape.z, tape.Aii = l.add(lanes.Tape, plain(f.q, l.width)), l.add(lanes.Tape, symmetric(f.q, l.D.layers))
	case fitting:
		tape.means, tape.V = l.add(lanes.Tape, plain(f.q, l.width)), l.add(lanes.Tape, symmetric(f.q, l.D.layers))
	case spanning:
		tape.A, tape.L = l.add(lanes.Tape, plain(f.d, f.d)), l.add(lanes.Tape, l.Φ)
	}
}

// traceSummary filters a block as if no row came before it. The d extra columns Φ, which have no
// data and start as I, record how everything would respond to another mean at the start.
func (l *layout) traceSummary(t *tracer) {
	u, data := l.traceSettled(t)
	start := u.innovate(t.load(l.Φ), lanes.Zeros(t.form.q, t.form.d))
	t.store(l.Φ, start.after)
	t.accumulate(l.J, start.f.T(), start.e)
	t.accumulate(l.g, start.f.T(), data.e)
}

// traceSettled is all that is left of the summary once Φ has died out.
func (l *layout) traceSettled(t *tracer) (*update, innovation) {
	u := t.update(l, t.load(l.D))
	data := u.innovate(t.load(l.a), t.load(l.cells))
	t.store(l.D, u.after)
	t.store(l.a, data.after)
	if l.sums {
		t.accumulate(l.gram, data.f.T(), data.e)
	}
	pivots, sum := u.trustedPivots(t.Load(lanes.Uniform, l.floor)), lanes.Zero
	if t.complete && l.moderate {
		t.AddLog(l.logDet, pivots[0])
		return u, data
	}
	for o, pivot := range pivots {
		sum = t.Add(sum, u.ifObserved(o, t.Log(pivot)))
	}
	t.Store(lanes.State, l.logDet, t.Add(t.Load(lanes.State, l.logDet), sum))
	return u, data
}

// filter traces a row from D and the mean. Learning needs only mixtures of the columns.
func (l *layout) filter(t *tracer, D, mean field) (*update, innovation) {
	u, y := t.update(l, t.load(D)), t.load(l.cells)
	if l.mixed > 0 {
		y = t.load(l.blend)
	} else if l.purpose == learning {
		y = t.Times(y, t.load(l.mixture))
	}
	return u, u.innovate(t.load(mean), y)
}

func (l *layout) traceForward(t *tracer) {
	u, v := l.filter(t, l.D, l.mean)
	t.store(l.tape.D, u.before)
	t.store(l.tape.mean, v.before)
	t.store(l.D, u.after)
	t.store(l.mean, v.after)
}

// traceBackward works each row's gain out again, which costs less than to tape it.
func (l *layout) traceBackward(t *tracer) {
	u, v := l.filter(t, l.tape.D, l.tape.mean)
	b := u.smoothStep(v, t.load(l.r), t.load(l.N))
	t.store(l.r, b.rOut)
	t.store(l.N, b.out)
	switch l.purpose {
	case learning:
		if l.traceGradient(u, v, b); l.solves {
			t.store(l.tape.z, b.z)
		}
	case solving:
		t.store(l.tape.z, b.z)
		t.store(l.tape.Aii, b.Aii)
	case fitting:
		// These start from the state after the row, as a point's do. From the state before it, V would cancel.
		left := t.Plus(u.V, u.after.Neg(), u.U.T())
		t.store(l.tape.means, t.Plus(t.Times(u.U, v.after), left.T(), t.load(l.r)))
		t.store(l.tape.V, t.Plus(t.Times(u.U, left), left.T().Neg(), t.Times(t.load(l.N), left)))
	case smoothing, spanning:
		t.store(l.tape.r, b.r)
		t.store(l.tape.N, b.N)
	}
	if l.purpose == spanning {
		t.store(l.tape.A, u.A)
		t.store(l.tape.L, t.Plus(lanes.Identity(t.form.d), b.K.Neg(), u.U))
	}
}

func (l *layout) traceGradient(u *update, v innovation, b smoothStep) {
	f := u.form
	byNoise, differential := u.differential(v, b)
	if l.byNoise.area == lanes.State {
		byNoise = u.AddScaled(u.load(l.byNoise), lanes.One, byNoise)
	}
	u.store(l.byNoise, byNoise)

	values := make([]value, len(f.values))
	for slot := range values {
		values[slot] = u.Load(lanes.Uniform, slot)
	}
	gradient := u.Gradient(differential, values)
	for _, m := range f.modes {
		for k, x := range m.quantities() {
			if !x.Learned {
				gradient[m.slot+k] = lanes.Zero
			}
		}
	}
	for slot, g := range gradient {
		u.Store(lanes.State, l.byValue+slot, u.Add(u.Load(lanes.State, l.byValue+slot), g))
	}
}

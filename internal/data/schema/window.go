package schema

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/table"
)

// Window is the last stretch of the first input.
type Window struct {
	// ends has where each row ends, and the window is from to from + length.
	ends         []float64
	from, length float64
}

// Window returns the rows of a table that end less than a span, which the option gave, before the last.
func (s *Schema) Window(option message.Option, span Span, t table.Table) (w Window, err error) {
	a, r := s.inputs[0], s.read(t)
	if label.AllNumbers(a.Labels) {
		a.Labels = nil
		w.ends = r.values(a.Name, a)
	} else {
		w.ends = r.sites().Upper(0)
	}
	if w.length, err = a.length(option, span); err != nil {
		return w, err
	}
	w.from = spansBefore(slices.Max(w.ends), w.length, 1)
	return w, r.failure
}

// spansBefore returns where a window of so many spans starts. A row exactly that far back is outside it,
// whatever the rounding of the unit.
func spansBefore(end, length float64, spans int) float64 {
	whole := float64(spans) * length
	return end - whole + min(0x1p-50*(math.Abs(end-whole)+whole), length/2)
}

// Has reports whether a row is in the window.
func (w Window) Has(row int) bool { return w.ends[row] > w.from }

// Stray returns a row whose place is the only one in the window, and lies far beyond all others, both in
// windows and in their own spacing. A series that resumes after an outage has a second place there.
func (w Window) Stray() (row int, windows float64, found bool) {
	last, before := slices.Max(w.ends), math.Inf(-1)
	for _, end := range w.ends {
		if end < last {
			before = max(before, end)
		}
	}
	gap := last - before
	if math.IsInf(gap, 0) || gap <= strayWindows*w.length {
		return 0, 0, false
	}
	places := slices.Compact(slices.Sorted(slices.Values(w.ends)))
	steps := make([]float64, len(places)-2)
	for i := range steps {
		steps[i] = places[i+1] - places[i]
	}
	slices.Sort(steps)
	return slices.Index(w.ends, last), gap / w.length, len(steps) == 0 || gap > strayWindows*steps[(len(steps)-1)/2]
}

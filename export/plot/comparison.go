package plot

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/gpfit/gpfit/internal/base/arith"
)

// comparison draws the predicted against the observed values or, where the query brings none, the
// predictions in rising order.
func (b *Bands) comparison() *Figure {
	f := &Figure{width: 3.6 * vg.Inch, height: 3.5 * vg.Inch}
	if len(b.outputs) == 1 {
		f.width, f.height = 4.8*vg.Inch, 4.6*vg.Inch
	}
	var panels []*panel
	for _, o := range b.outputs {
		// A measurement is to be compared with the predictive band, if there is one.
		var shown *band
		for _, band := range o.bands {
			if shown == nil || band.style == predictiveStyle {
				shown = band
			}
		}
		f.legend = []key{{o.centreName, dotSymbol, meanColor}}
		if shown != nil && len(o.centre) <= maxMarks {
			f.legend = append(f.legend, key{b.bandName(shown.style), lineSymbol, faded(shown.color, 0.6)})
		}
		if b.opts.Derivative == "" && slices.ContainsFunc(o.observed, arith.Finite) {
			p := intervals(axis{label: "observed " + o.name}, o.observed, o, shown)
			p.x.span = p.x.union(p.y.span)
			p.y.span = p.x.span
			p.add(guide(p.x.lo, p.x.lo, p.x.hi, p.x.hi))
			panels = append(panels, p)
		} else {
			p := intervals(axis{label: "rank of the row"}, ranks(o.centre, b.sketch.stride), o, shown)
			p.x.span = p.x.with(0).with(float64(b.sketch.seen + 1))
			panels = append(panels, p)
		}
	}
	f.panels = tile(panels, min(len(panels), 3))
	return f
}

func intervals(x axis, places []float64, o *output, b *band) *panel {
	x.span = spanOf(places).padded(0.04)
	p := newPanel(x, axis{label: "predicted " + o.name, span: spanOf(o.centre)})
	if b != nil && len(places) <= maxMarks {
		p.y.span = p.y.union(spanOf(b.lower, b.upper))
		p.add(segments(places, b.lower, places, b.upper, faded(b.color, 0.6), 0.6))
	}
	p.y.span = p.y.padded(0.04)
	p.add(dots(places, o.centre, meanColor))
	return p
}

// ranks counts from 1, where each value stands for stride rows.
func ranks(values []float64, stride int) []float64 {
	out := make([]float64, len(values))
	for rank, row := range order(values) {
		out[row] = float64(rank*stride + 1)
	}
	return out
}

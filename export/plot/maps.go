package plot

import (
	"image/color"

	"gonum.org/v1/plot/vg"
)

func (b *Bands) maps(across, up int) *Figure {
	s := b.surface(across, up)
	f := &Figure{width: 4 * vg.Inch, height: s.height()}
	var sites []layer
	if b.own == 2 && up < 2 && b.data.Rows() <= maxMarks/2 && b.outputs[0].bands != nil {
		sites = []layer{dots(b.place(b.data, s.x.label), b.place(b.data, s.y.label), faded(ink, 0.75))}
		f.legend = []key{{"data", dotSymbol, ink}}
	}
	var panels []*panel
	add := func(title string, values []float64, bar *colorBar, over ...layer) {
		p := s.panel(title, values, bar)
		p.add(over...)
		panels = append(panels, p)
	}
	for j, o := range b.outputs {
		add(o.name+": "+o.centreName, o.centre, barFor(valueRamp, o.centre))
		for i, band := range o.bands {
			// The predictive sd is the latent one over again, but for the noise.
			if i == 0 || band.style == propagatedStyle {
				add(o.name+": "+band.name+" sd", band.sd, barFor(spreadRamp, band.sd), sites...)
			}
		}
		if o.exceed != nil {
			add(b.exceedName(j), o.exceed, &colorBar{chanceRamp, between(0, 1)})
		}
		for _, c := range o.components {
			add(o.name+": "+c.Name, c.Mean, barFor(valueRamp, c.Mean))
		}
	}
	columns := len(panels) / len(b.outputs)
	if columns == 4 {
		columns = 2
	}
	f.panels = tile(panels, min(columns, 3))
	return f
}

func barFor(r ramp, values ...[]float64) *colorBar { return &colorBar{r, spanOf(values...).padded(0)} }

// surface is the plane of a figure's maps.
type surface struct {
	x, y   axis
	tiling *tiling
}

func (l layout) surface(across, up int) surface {
	s := surface{l.inputs[across], l.inputs[up], newTiling(l.sketch.inputs[across], l.sketch.inputs[up])}
	s.x.span, s.y.span = s.tiling.x.span, s.tiling.y.span
	return s
}

func (s surface) panel(title string, values []float64, bar *colorBar) *panel {
	paint := s.tiling.paint(func(row int) color.NRGBA { return bar.at(values[row]) })
	return &panel{title: title, x: s.x, y: s.y, bar: bar, layers: []layer{paint}}
}

// height keeps the shape of a region whose sides are alike enough to be in the same units.
func (s surface) height() vg.Length {
	const inner, axes = 2.75 * vg.Inch, 0.68 * vg.Inch
	if ratio := s.y.width() / s.x.width(); s.x.time == s.y.time && ratio > 0.4 && ratio < 1.6 {
		return inner*vg.Length(ratio) + axes
	}
	return 0.85*inner + axes
}

package plot

import (
	"image/color"
	"math"
	"slices"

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

// tiling gives each pixel of a map to the nearest row, if one is near. Rows on a lattice then fill
// their cells, scattered rows are discs, and a place far from any row stays blank.
type tiling struct {
	x, y   side
	owners []int32 // a row, counted from 1
}

// side is one direction of a tiling.
type side struct {
	span
	// reach is how far a row extends, in pixels.
	reach float64
}

func newTiling(x, y []float64) *tiling {
	t := &tiling{owners: make([]int32, mapPixels*mapPixels)}
	columns, rows := slices.Compact(slices.Sorted(slices.Values(x))), slices.Compact(slices.Sorted(slices.Values(y)))
	lattice := len(columns)*len(rows) <= sparseLattice*len(x) && min(len(columns), len(rows)) <= len(x)/2
	if lattice {
		t.x, t.y = latticeSide(columns), latticeSide(rows)
	} else {
		reach := min(max(scatteredReach*mapPixels/math.Sqrt(float64(len(x))), leastDisc), mostDisc)
		t.x = side{spanOf(x).padded(reach / mapPixels), reach}
		t.y = side{spanOf(y).padded(reach / mapPixels), reach}
	}
	nearest := make([]float32, len(t.owners))
	for i := range x {
		px, py := t.x.pixel(x[i]), t.y.pixel(y[i])
		colLo, colHi := t.x.around(px)
		rowLo, rowHi := t.y.around(py)
		for row := rowLo; row <= rowHi; row++ {
			for col := colLo; col <= colHi; col++ {
				dx, dy := (float64(col)-px)/t.x.reach, (float64(row)-py)/t.y.reach
				distance, p := float32(dx*dx+dy*dy), row*mapPixels+col
				if (lattice || distance <= 1) && (t.owners[p] == 0 || distance < nearest[p]) {
					t.owners[p], nearest[p] = int32(i+1), distance
				}
			}
		}
	}
	return t
}

// latticeSide takes sorted, distinct values. Its reach allows for uneven steps, such as months.
func latticeSide(values []float64) side {
	if len(values) == 1 {
		return side{spanOf(values).padded(0), mapPixels}
	}
	steps := combine(values[1:], values, func(next, v float64) float64 { return next - v })
	slices.Sort(steps)
	step := steps[len(steps)/2]
	s := between(values[0]-step/2, values[len(values)-1]+step/2)
	return side{s, max(latticeReach*step/s.width()*mapPixels, 1.5)}
}

func (s side) pixel(v float64) float64 { return s.fraction(v)*mapPixels - 0.5 }

func (s side) around(pixel float64) (lo, hi int) {
	return max(int(math.Ceil(pixel-s.reach)), 0), min(int(pixel+s.reach), mapPixels-1)
}

func (s side) index(v float64) int { return min(max(int(s.pixel(v)+0.5), 0), mapPixels-1) }

func (t *tiling) paint(colorOf func(row int) color.NRGBA) layer {
	return raster(func(x, y float64) color.NRGBA {
		if owner := t.owners[t.y.index(y)*mapPixels+t.x.index(x)]; owner > 0 {
			return colorOf(int(owner - 1))
		}
		return color.NRGBA{}
	})
}

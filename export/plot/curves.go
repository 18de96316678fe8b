package plot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
)

// curves draws predictions along one input.
type curves struct {
	*Bands
	x      axis
	places []float64
	// rows has the rows of each label's curve, in order.
	rows                 [][]int
	withData, sideBySide bool
}

func (b *Bands) curves(input int) *Figure {
	c := curves{Bands: b, rows: b.sketch.along(input)}
	c.places = b.sketch.inputs[input]
	c.x, c.withData = b.curveAxis(input, b.opts.Derivative)
	bands := b.outputs[0].bands
	c.sideBySide = len(bands) > 1 && bands[len(bands)-1].style == propagatedStyle

	f := &Figure{width: pageWidth, legend: c.legend()}
	for j := range b.outputs {
		f.panels = append(f.panels, c.outputRows(j)...)
	}
	f.height = rowHeight(len(f.panels))
	if c.sideBySide {
		f.width, f.height = 3.2*vg.Inch, min(f.height, 2.6*vg.Inch)
	}
	labelOuterAxes(f.panels)
	return f
}

// curveAxis returns the axis of a curve along an input, and whether the data belongs with it: only if it
// is f itself, and no other input is held. The axis then widens over the data that a forecast starts from.
func (l layout) curveAxis(input int, derivative string) (x axis, withData bool) {
	x, query := l.inputs[input], l.sketch.spans[input]
	if x.span = query; derivative != "" || l.own != 1 || input != 0 {
		return x, false
	}
	data := spanOf(l.place(l.data, x.label))
	if beyond := x.hi - data.hi; data.set && beyond > x.width()/2 {
		x.span = x.with(max(data.lo, data.hi-2*beyond))
	}
	if before := data.lo - x.lo; data.set && before > query.width()/2 {
		x.span = x.with(min(data.hi, data.lo+2*before))
	}
	x.span = x.padded(0.01)
	return x, true
}

// outputRows returns the panels of one output: its bands, then its components and chances.
func (c curves) outputRows(j int) [][]*panel {
	o := c.outputs[j]
	rows := arrays.Map(c.sharingAxes(o), func(series []int) []*panel { return c.bandRow(j, series) })
	more := arrays.Map(o.components, c.componentPanel)
	if o.exceed != nil {
		more = append(more, c.bandPanel(axis{label: c.exceedName(j), span: between(-0.04, 1.04)}, c.allSeries(), o.exceed, nil, scatter{}))
	}
	return append(rows, tile(more, len(rows[0]))...)
}

// sharingAxes groups the series that have a curve. They share one panel unless they lie so far apart
// that each would be flat in it.
func (c curves) sharingAxes(o *output) [][]int {
	var (
		present []int
		tallest float64
	)
	for _, index := range c.allSeries() {
		if len(c.rows[index]) > 0 {
			present, tallest = append(present, index), max(tallest, c.extent(o, []int{index}).width())
		}
	}
	if c.extent(o, present).width() > 2*float64(len(present))*tallest {
		return slices.Collect(slices.Chunk(present, 1))
	}
	return [][]int{present}
}

// extent is the range of the centre and bands of some series.
func (c curves) extent(o *output, series []int) (y span) {
	for _, index := range series {
		y = y.union(spanOf(arrays.Gather(o.centre, c.rows[index])))
		for _, b := range o.bands {
			y = y.union(spanOf(arrays.Gather(b.lower, c.rows[index]), arrays.Gather(b.upper, c.rows[index])))
		}
	}
	return y
}

// bandRow draws some series of output j, with the bands in one panel or side by side.
func (c curves) bandRow(j int, series []int) (row []*panel) {
	o := c.outputs[j]
	var data scatter
	if c.withData {
		data = c.scatter(c.x, j, series)
	}
	y := axis{label: o.name, span: data.y.union(c.extent(o, series)).padded(0.05)}
	if !c.sideBySide {
		return []*panel{c.bandPanel(y, series, o.centre, o.bands, data)}
	}
	for _, b := range o.bands {
		p := c.bandPanel(y, series, o.centre, []*band{b}, data)
		if j == 0 {
			p.title = b.name
		}
		row, y.label = append(row, p), ""
	}
	return row
}

func (c curves) componentPanel(component *gp.Component) *panel {
	z := math.Sqrt2 * math.Erfinv(c.level)
	b := &band{
		style: latentStyle,
		lower: combine(component.Mean, component.SD, func(mean, sd float64) float64 { return mean - z*sd }),
		upper: combine(component.Mean, component.SD, func(mean, sd float64) float64 { return mean + z*sd }),
	}
	y := axis{label: component.Name, span: spanOf(b.lower, b.upper).padded(0.05)}
	return c.bandPanel(y, c.allSeries(), component.Mean, []*band{b}, scatter{})
}

func (c curves) bandPanel(y axis, series []int, centre []float64, bands []*band, data scatter) *panel {
	p := newPanel(c.x, y)
	var front []layer
	for _, index := range series {
		rows := c.rows[index]
		x := arrays.Gather(c.places, rows)
		for _, b := range slices.Backward(bands) {
			lower, upper := arrays.Gather(b.lower, rows), arrays.Gather(b.upper, rows)
			p.add(ribbon(x, lower, upper, c.fill(b.style, index)))
			if c.data.Rows() > maxMarks && data.layers != nil { // so many points hide the fill
				front = append(front, line(x, lower, b.color, 0.5), line(x, upper, b.color, 0.5))
			}
		}
		front = append(front, line(x, arrays.Gather(centre, rows), c.stroke(index), strokeWidth(centre, rows, y)))
	}
	p.add(data.layers...)
	p.add(front...)
	return p
}

// strokeWidth is thinner for a curve that goes up and down so much that it would fill its band.
func strokeWidth(y []float64, rows []int, extent axis) vg.Length {
	var travel float64
	for i := 1; i < len(rows); i++ {
		travel += math.Abs(y[rows[i]] - y[rows[i-1]])
	}
	if travel > 8*extent.width() {
		return 0.7
	}
	return 1.2
}

func (c curves) fill(s style, series int) color.NRGBA {
	if c.label != "" {
		return faded(seriesColors[series], s.opacity*s.opacity*2)
	}
	return faded(s.color, s.opacity)
}

func (c curves) stroke(series int) color.NRGBA {
	if c.label != "" {
		return seriesColors[series]
	}
	return meanColor
}

func (c curves) legend() (keys []key) {
	if c.withData || c.label != "" {
		keys = c.dataKeys()
	}
	keys = append(keys, key{c.outputs[0].centreName, lineSymbol, c.stroke(0)})
	for _, b := range c.outputs[0].bands {
		keys = append(keys, key{c.bandName(b.style), patchSymbol, c.fill(b.style, 0)})
	}
	return keys
}

// labelOuterAxes names the shared horizontal axis only under the last row.
func labelOuterAxes(panels [][]*panel) {
	for _, p := range slices.Concat(panels[:len(panels)-1]...) {
		if p != nil {
			p.x.label = ""
		}
	}
}

// rowHeight shrinks as rows of curves are stacked.
func rowHeight(rows int) vg.Length {
	return vg.Length(max(3.8/math.Pow(float64(rows), 0.6), 1.6)) * vg.Inch
}

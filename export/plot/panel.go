package plot

import (
	"image/color"

	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

var frameStyle = draw.LineStyle{Color: ink, Width: 0.6}

// panel is one pair of axes, and what is drawn in them from back to front.
type panel struct {
	title  string
	x, y   axis
	layers []layer
	// bar, if not nil, makes the panel a map: it has this scale beside it, and no grid lines.
	bar *colorBar
}

type layer func(f frame)

// frame is the inside of a panel.
type frame struct {
	draw.Canvas
	x, y span
}

func newPanel(x, y axis) *panel { return &panel{x: x, y: y} }

func (p *panel) add(layers ...layer) { p.layers = append(p.layers, layers...) }

// point places (x, y). A value far outside comes nearer, so that clipping it cannot overflow.
func (f frame) point(x, y float64) vg.Point {
	near := func(fraction float64) float64 { return min(max(fraction, -1e3), 1e3) }
	return vg.Point{X: f.X(near(f.x.fraction(x))), Y: f.Y(near(f.y.fraction(y)))}
}

// pixels is the size of an image that fills the frame.
func (f frame) pixels() (width, height int) {
	return max(int(f.Size().X.Dots(dpi)), 1), max(int(f.Size().Y.Dots(dpi)), 1)
}

// plot sets up the axes for a panel of about this size.
func (p *panel) plot(width, height vg.Length) *gonum.Plot {
	g := gonum.New()
	g.BackgroundColor = nil
	g.Title.Text, g.Title.Padding = plain(p.title), 5
	g.Title.TextStyle.Font, g.Title.TextStyle.Color = textStyle(9.5).Font, ink
	setAxis(&g.X, p.x, max(int(width/44), 5))
	setAxis(&g.Y, p.y, min(max(int(height/24), 5), 8))
	g.Add(inside{p})
	return g
}

func setAxis(g *gonum.Axis, a axis, ticks int) {
	a.span = a.padded(0)
	g.Min, g.Max, g.Padding, g.LineStyle = a.lo, a.hi, 0, draw.LineStyle{Color: color.Transparent} // the frame is the axis
	g.Label.Text, g.Label.Padding = plain(a.label), 3
	g.Label.TextStyle.Font, g.Label.TextStyle.Color = textStyle(9.5).Font, ink
	g.Tick.Label.Font, g.Tick.Label.Color = textStyle(8).Font, ink
	g.Tick.Length, g.Tick.LineStyle, g.Tick.Marker = 3, frameStyle, gonum.ConstantTicks(a.ticks(ticks))
}

// inside draws a panel's layers.
type inside struct{ *panel }

func (p inside) Plot(c draw.Canvas, g *gonum.Plot) {
	f := frame{c, between(g.X.Min, g.X.Max), between(g.Y.Min, g.Y.Max)}
	if p.bar != nil {
		p.bar.draw(c)
	} else {
		style := draw.LineStyle{Color: gridColor, Width: 0.5}
		for _, tick := range g.X.Tick.Marker.Ticks(0, 0) {
			x := f.point(tick.Value, 0).X
			c.StrokeLine2(style, x, c.Min.Y, x, c.Max.Y)
		}
		for _, tick := range g.Y.Tick.Marker.Ticks(0, 0) {
			y := f.point(0, tick.Value).Y
			c.StrokeLine2(style, c.Min.X, y, c.Max.X, y)
		}
	}
	for _, paint := range p.layers {
		paint(f)
	}
	outline(c)
}

func outline(c draw.Canvas) {
	c.SetLineStyle(frameStyle)
	c.Stroke(c.Path())
}

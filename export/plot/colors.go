package plot

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpfit/gpfit/internal/base/arith"
)

var (
	ink       = rgb(0x222222)
	gray      = rgb(0x8a8a8a)
	gridColor = rgb(0xececec)
	dataColor = rgb(0x333333)
	meanColor = rgb(0x005a9e)

	// seriesColors are Okabe and Ito's, which readers with any common colour blindness tell apart.
	seriesColors = []color.NRGBA{
		rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7),
		rgb(0xe69f00), rgb(0x56b4e9), rgb(0x000000), rgb(0xf0e442),
	}

	// The ramps change steadily in lightness, so that they also read in grey.
	valueRamp  = ramp{0x440154, 0x46327e, 0x365c8d, 0x277f8e, 0x1fa187, 0x4ac16d, 0xa0da39, 0xfde725}
	spreadRamp = ramp{0xfbf3d5, 0xf9c98a, 0xf08f5c, 0xcf5160, 0x8f2c6f, 0x421a5c}
	chanceRamp = ramp{0x2166ac, 0x7fb6d6, 0xf3f1ee, 0xee9677, 0xb2182b}
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

func faded(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255 * opacity)
	return c
}

// ramp is a colour scale through evenly spaced stops.
type ramp []uint32

func (r ramp) at(fraction float64) color.NRGBA {
	position := min(max(fraction, 0), 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	a, b, t := rgb(r[i]), rgb(r[i+1]), position-float64(i)
	mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-t) + float64(b)*t + 0.5) }
	return color.NRGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 0xff}
}

// colorBar gives the colours of a range of values, and is drawn to the right of its panel.
type colorBar struct {
	ramp ramp
	span
}

const barRoom = 44 * vg.Length(1)

func (b *colorBar) at(v float64) color.NRGBA {
	if !arith.Finite(v) {
		return color.NRGBA{}
	}
	return b.ramp.at(b.fraction(v))
}

func (b *colorBar) draw(beside draw.Canvas) {
	c := beside
	c.Min.X, c.Max.X = beside.Max.X+6, beside.Max.X+14
	img := image.NewNRGBA(image.Rect(0, 0, 16, 256))
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			img.SetNRGBA(x, y, b.ramp.at(1-float64(y)/255))
		}
	}
	c.DrawImage(c.Rectangle, img)
	outline(c)
	for _, tick := range numberTicks(b.span, 7) {
		y := c.Y(b.fraction(tick.Value))
		c.StrokeLine2(frameStyle, c.Max.X, y, c.Max.X+2, y)
		c.FillText(textStyle(8), vg.Point{X: c.Max.X + 4, Y: y + 1}, tick.Label)
	}
}

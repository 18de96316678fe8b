package plot

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"io"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// pdfCanvas makes the PDF encoder draw what the other encoders do.
type pdfCanvas struct{ vg.CanvasWriterTo }

// SetColor allows for the encoder, which takes a colour's channels as not yet multiplied by its opacity.
func (c pdfCanvas) SetColor(shade color.Color) {
	c.CanvasWriterTo.SetColor(color.RGBA(color.NRGBAModel.Convert(shade).(color.NRGBA)))
}

// DrawImage allows for the encoder, which puts an image's first row at the bottom and gives the image
// the opacity of the last colour.
func (c pdfCanvas) DrawImage(rect vg.Rectangle, img image.Image) {
	bounds := img.Bounds()
	flipped := image.NewNRGBA(bounds)
	for y := range bounds.Dy() {
		draw.Draw(flipped, image.Rect(0, y, bounds.Dx(), y+1), img, image.Pt(0, bounds.Dy()-1-y), draw.Src)
	}
	c.SetColor(color.Black)
	c.CanvasWriterTo.DrawImage(rect, flipped)
}

// FillString draws letters as shapes, since the encoder's own text is limited to one code page.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	var (
		buffer sfnt.Buffer
		path   vg.Path
	)
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	scale := face.Font.Size / vg.Length(em)
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + vg.Length(p.X)*scale, Y: at.Y - vg.Length(p.Y)*scale}
	}
	for _, r := range s {
		// The font is built in, and a letter that it lacks has the glyph of index 0.
		glyph, _ := face.Face.GlyphIndex(&buffer, r)
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		var last vg.Point
		for _, segment := range segments {
			p := point(segment.Args[0])
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p)
			case sfnt.SegmentOpLineTo:
				path.Line(p)
			default: // TrueType curves are quadratic, and PDF has only cubics.
				control := p.Scale(2.0 / 3)
				p = point(segment.Args[1])
				path.CubeTo(last.Scale(1.0/3).Add(control), p.Scale(1.0/3).Add(control), p)
			}
			last = p
		}
		at.X += face.Width(string(r))
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}

// svgCanvas corrects the encoder's images: it calls them JPEG, so that only browsers show them, and
// does not stretch them to their rectangles.
type svgCanvas struct{ vg.CanvasWriterTo }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var text bytes.Buffer
	if _, err := c.CanvasWriterTo.WriteTo(&text); err != nil {
		return 0, err
	}
	const wrong, right = `xlink:href="data:image/jpg;`, `preserveAspectRatio="none" xlink:href="data:image/png;`
	n, err := w.Write(bytes.ReplaceAll(text.Bytes(), []byte(wrong), []byte(right)))
	return int64(n), err
}

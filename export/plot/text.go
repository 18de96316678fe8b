package plot

import (
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const maxTextLength = 56

// textStyle is plain text, which starts at its point and is centred on it vertically.
func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign:  draw.YCenter,
		Handler: gonum.DefaultTextHandler,
	}
}

// plain makes a user's text one short line of printable characters. The encoders escape the rest.
func plain(s string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) > maxTextLength {
		return string(runes[:maxTextLength-1]) + "…"
	}
	return string(runes)
}

// outlinedText draws letters as shapes, since the PDF encoder's own text is limited to one code page.
type outlinedText struct{ vg.CanvasWriterTo }

func (c outlinedText) FillString(face font.Face, at vg.Point, s string) {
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

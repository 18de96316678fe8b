package plot

import (
	"bytes"
	"io"

	"gonum.org/v1/plot/vg"
)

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

package plot

import (
	"bytes"
	"io"

	"gonum.org/v1/plot/vg"
)

// svgCanvas corrects the encoder's name for its PNG images, without which only browsers show them.
type svgCanvas struct{ vg.CanvasWriterTo }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var text bytes.Buffer
	if _, err := c.CanvasWriterTo.WriteTo(&text); err != nil {
		return 0, err
	}
	n, err := w.Write(bytes.ReplaceAll(text.Bytes(), []byte(`href="data:image/jpg;`), []byte(`href="data:image/png;`)))
	return int64(n), err
}

package plot

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpfit/gpfit/internal/base/arith"
)

// runs returns the stretches of a curve in which x and y are numbers.
func (f frame) runs(x, y []float64) [][]vg.Point {
	runs := [][]vg.Point{nil}
	for i := range x {
		last := &runs[len(runs)-1]
		if arith.Finite(x[i]) && !math.IsNaN(y[i]) {
			*last = append(*last, f.point(x[i], y[i]))
		} else if len(*last) > 0 {
			runs = append(runs, nil)
		}
	}
	return runs
}

func line(x, y []float64, c color.Color, width vg.Length, dashes ...vg.Length) layer {
	return func(f frame) {
		f.StrokeLines(draw.LineStyle{Color: c, Width: width, Dashes: dashes}, f.ClipLinesXY(f.runs(x, y)...)...)
	}
}

// guide is a dashed straight line.
func guide(x0, y0, x1, y1 float64) layer {
	return line([]float64{x0, x1}, []float64{y0, y1}, gray, 0.7, 3, 2)
}

// ribbon fills the space between two curves.
func ribbon(x, lower, upper []float64, c color.Color) layer {
	return func(f frame) {
		var below, above []vg.Point
		for i := range x {
			if !math.IsNaN(x[i] + lower[i] + upper[i]) {
				below, above = append(below, f.point(x[i], lower[i])), append(above, f.point(x[i], upper[i]))
			}
		}
		slices.Reverse(above)
		f.FillPolygon(c, f.ClipPolygonXY(append(below, above...)))
	}
}

// segments draws a straight line from each (x0, y0) to its (x1, y1).
func segments(x0, y0, x1, y1 []float64, c color.Color, width vg.Length) layer {
	return func(f frame) {
		var path vg.Path
		for i := range x0 {
			if math.IsNaN(x0[i] + y0[i] + x1[i] + y1[i]) {
				continue
			}
			for _, ends := range f.ClipLinesXY([]vg.Point{f.point(x0[i], y0[i]), f.point(x1[i], y1[i])}) {
				path.Move(ends[0])
				path.Line(ends[1])
			}
		}
		if len(path) > 0 {
			f.SetLineStyle(draw.LineStyle{Color: c, Width: width})
			f.Stroke(path)
		}
	}
}

// dots draws points: the fewer, the larger.
func dots(x, y []float64, c color.NRGBA) layer {
	return func(f frame) {
		var visible []vg.Point
		for i := range x {
			if !f.x.contains(x[i]) || !f.y.contains(y[i]) {
				continue
			}
			if visible = append(visible, f.point(x[i], y[i])); len(visible) > maxMarks {
				f.DrawImage(f.Rectangle, density(f, x, y, c))
				return
			}
		}
		radius := vg.Length(min(max(5/math.Pow(float64(len(visible)), 0.25), 0.65), 1.8))
		var path vg.Path
		for _, p := range visible {
			path.Move(vg.Point{X: p.X + radius, Y: p.Y})
			path.Arc(p, radius, 0, 2*math.Pi)
			path.Close()
		}
		if len(path) > 0 {
			f.SetColor(c)
			f.Fill(path)
		}
	}
}

// density shades each pixel by the logarithm of the number of points near it, so that a lone outlier
// and the core of a million points both show.
func density(f frame, x, y []float64, c color.NRGBA) image.Image {
	width, height := f.pixels()
	counts, most := make([]int32, width*height), int32(4)
	for i := range x {
		if !f.x.contains(x[i]) || !f.y.contains(y[i]) {
			continue
		}
		col, row := int(f.x.fraction(x[i])*float64(width-2)), int((1-f.y.fraction(y[i]))*float64(height-2))
		for _, offset := range [...]int{0, 1, width, width + 1} {
			p := min(max(row*width+col+offset, 0), len(counts)-1)
			counts[p]++
			most = max(most, counts[p])
		}
	}
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for p, n := range counts {
		if n > 0 {
			img.SetNRGBA(p%width, p/width, faded(c, 0.25+0.25*math.Log(float64(n))/math.Log(float64(most))))
		}
	}
	return img
}

// raster fills the frame with an image, given the colour at each place.
func raster(at func(x, y float64) color.NRGBA) layer {
	return func(f frame) {
		width, height := f.pixels()
		img := image.NewNRGBA(image.Rect(0, 0, width, height))
		for row := range height {
			y := f.y.hi - f.y.width()*(float64(row)+0.5)/float64(height)
			for col := range width {
				img.SetNRGBA(col, row, at(f.x.lo+f.x.width()*(float64(col)+0.5)/float64(width), y))
			}
		}
		f.DrawImage(f.Rectangle, img)
	}
}

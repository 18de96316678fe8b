package plot

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/vg"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// Classes collects a classifier's probabilities for a figure. Where two inputs vary in the query, it
// is a map in which each class's colour is weighted by its probability, under the training rows.
// Where one does, it is a curve for each class. Where more do, the rows are dots over the first two.
type Classes struct {
	layout
	classes []string
	colors  []color.NRGBA
	// p has each class's probability, for each row of the sketch.
	p [][]float64
}

// NewClasses starts a figure of a model that has classes.
func NewClasses(m *representer.Model) *Classes {
	data, classes := m.Data(), m.Summary().Classes
	l := newLayout(gp.Observations{Table: data.Table, Columns: gp.Columns{X: data.X, Y: data.Y, Expressions: data.Expressions}})
	c := &Classes{layout: l, classes: classes, colors: classColors(len(classes)), p: make([][]float64, len(classes))}
	for k := range c.p {
		c.sketch.track(&c.p[k], average)
	}
	return c
}

// classColors begins with a red, a green and a blue that readers with colour blindness tell apart.
func classColors(count int) []color.NRGBA {
	if count <= len(seriesColors) {
		return append([]color.NRGBA{seriesColors[1], seriesColors[2], seriesColors[0]}, seriesColors[3:]...)
	}
	rainbow := palette.Rainbow(count, 0, 0.85, 0.8, 0.85, 1).Colors()
	return arrays.Map(rainbow, func(c color.Color) color.NRGBA { return color.NRGBAModel.Convert(c).(color.NRGBA) })
}

// Add takes what the model's Predict returned for one chunk of the query. It keeps neither.
func (c *Classes) Add(at, predicted table.Table) {
	columns := c.coordinates(at)
	for _, p := range predicted[1:] {
		columns = append(columns, p.Floats)
	}
	c.sketch.add(columns)
}

// Figure draws what was added. Nothing may be added afterwards.
func (c *Classes) Figure() (*Figure, error) {
	if len(c.sketch.weight) == 0 {
		return nil, errNoRows
	}
	var f *Figure
	switch varying := c.sketch.varying(); len(varying) {
	case 0:
		return nil, message.Errorf(cannotPlot, "there is nothing to plot: no numeric input varies in the query")
	case 1:
		f = c.curves(varying[0])
	case 2:
		f = c.plane(varying[0], varying[1])
	default:
		f = c.projection(varying[0], varying[1])
	}
	for k, class := range c.classes {
		f.legend = append(f.legend, key{class, dotSymbol, c.colors[k]})
	}
	return f, nil
}

// mixture returns the colour of a row of the sketch, with a share of white.
func (c *Classes) mixture(row int, white float64) color.NRGBA {
	var r, g, b float64
	for k, own := range c.colors[:len(c.classes)] {
		p := c.p[k][row]
		r, g, b = r+p*float64(own.R), g+p*float64(own.G), b+p*float64(own.B)
	}
	if math.IsNaN(r) {
		return color.NRGBA{}
	}
	lighten := func(v float64) uint8 { return uint8(v + white*(255-v)) }
	return color.NRGBA{R: lighten(r), G: lighten(g), B: lighten(b), A: 0xff}
}

// members returns values for the training rows of class k, and NaN for the others.
func (c *Classes) members(values []float64, k int) []float64 {
	return only(values, layout{label: c.columns.Y[0], labels: c.classes}.series(c.data), k)
}

func (c *Classes) plane(across, up int) *Figure {
	s := c.surface(across, up)
	p := newPanel(s.x, s.y)
	p.add(s.tiling.paint(func(row int) color.NRGBA { return c.mixture(row, 0.55) }))
	for k := range c.classes {
		p.add(dots(c.place(c.data, s.x.label), c.members(c.place(c.data, s.y.label), k), c.colors[k]))
	}
	return &Figure{panels: [][]*panel{{p}}, width: 5 * vg.Inch, height: 1.45 * s.height(), title: c.title()}
}

func (c *Classes) title() string { return plain("Probability of each " + c.columns.Y[0]) }

func (c *Classes) curves(input int) *Figure {
	series := c.sketch.along(input)
	x := c.inputs[input]
	x.span = c.sketch.spans[input].padded(0.01)
	var panels []*panel
	for index, rows := range series {
		if len(rows) == 0 {
			continue
		}
		p := newPanel(x, axis{label: "probability", span: between(-0.04, 1.04)})
		if c.label != "" {
			p.title = c.labels[index]
		}
		for k := range c.classes {
			p.add(line(arrays.Gather(c.sketch.inputs[input], rows), arrays.Gather(c.p[k], rows), c.colors[k], 1.2))
		}
		panels = append(panels, p)
	}
	return &Figure{panels: tile(panels, 1), width: pageWidth, height: rowHeight(len(panels)), title: c.title()}
}

func (c *Classes) projection(across, up int) *Figure {
	x, y := c.inputs[across], c.inputs[up]
	x.span, y.span = c.sketch.spans[across].padded(0.04), c.sketch.spans[up].padded(0.04)
	p := newPanel(x, y)
	for _, row := range spaced(len(c.sketch.weight), 1+len(c.sketch.weight)/maxMarks) {
		p.add(dots(c.sketch.inputs[across][row:row+1], c.sketch.inputs[up][row:row+1], c.mixture(row, 0)))
	}
	return &Figure{panels: [][]*panel{{p}}, width: 5 * vg.Inch, height: 4.6 * vg.Inch, title: c.title() + ", seen along the other inputs"}
}

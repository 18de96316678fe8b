package plot

import (
	"fmt"

	"gonum.org/v1/plot/vg"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// Draws shows the first few draws that Posterior.Sample gave at a query, with these options: as curves
// where one input varies, and as maps where two do. With no draws it only checks that the query can
// be shown, and the figure is nil.
func Draws(obs gp.Observations, at table.Table, draws []table.Table, opts gp.SampleOptions) (*Figure, error) {
	if len(obs.Columns.By) > 0 {
		return groupDraws(newGrouping(obs), at, draws[:min(len(draws), maxCurveDraws)], opts)
	}
	d := drawn{layout: newLayout(obs, opts.Intervals...), names: obs.Columns.Y[:min(len(obs.Columns.Y), maxOutputs)]}
	columns := d.coordinates(at)
	d.values = make([][][]float64, len(d.names))
	for j, name := range d.names {
		d.values[j] = make([][]float64, min(len(draws), maxCurveDraws))
		for i := range d.values[j] {
			d.sketch.track(&d.values[j][i], anyOne)
			columns = append(columns, numbers(draws[i], name))
		}
	}
	d.sketch.add(columns)

	var f *Figure
	switch varying := d.sketch.varying(); {
	case len(varying) != 1 && len(varying) != 2:
		return nil, message.Errorf(cannotPlot, "draws can be plotted only where one or two inputs vary")
	case len(draws) == 0:
		return nil, nil
	case len(varying) == 1:
		f = d.curves(varying[0], opts.Derivative)
	default:
		f = d.maps(varying[0], varying[1], opts.Derivative)
	}
	f.title = outputsTitle(len(obs.Columns.Y))
	return f, nil
}

func groupDraws(g *grouping, at table.Table, draws []table.Table, opts gp.SampleOptions) (*Figure, error) {
	rows := g.split(at)
	return g.stack(func(k int) (*Figure, error) {
		own := arrays.Map(draws, func(draw table.Table) table.Table { return draw.Select(rows[k]) })
		return Draws(g.observations(k), at.Select(rows[k]), own, opts)
	})
}

type drawn struct {
	layout
	names []string
	// values are by output, draw and row.
	values [][][]float64
}

func (d drawn) curves(input int, derivative string) *Figure {
	series := d.sketch.along(input)
	x, withData := d.curveAxis(input, derivative)
	f := &Figure{width: pageWidth, height: rowHeight(len(d.names))}
	if withData {
		f.legend = d.dataKeys()
	}
	f.legend = append(f.legend, key{fmt.Sprintf("%d draws", len(d.values[0])), lineSymbol, seriesColors[0]})
	for j, name := range d.names {
		var points scatter
		if withData {
			points = d.scatter(x, j, d.allSeries())
		}
		p := newPanel(x, axis{label: quantity(name, derivative), span: points.y.union(spanOf(d.values[j]...)).padded(0.05)})
		for _, values := range d.values[j] {
			for index, rows := range series {
				c := faded(seriesColors[index], min(0.25+2/float64(len(d.values[j])), 1))
				p.add(line(arrays.Gather(d.sketch.inputs[input], rows), arrays.Gather(values, rows), c, 0.6))
			}
		}
		p.add(points.layers...)
		f.panels = append(f.panels, []*panel{p})
	}
	labelOuterAxes(f.panels)
	return f
}

func (d drawn) maps(across, up int, derivative string) *Figure {
	s := d.surface(across, up)
	f := &Figure{width: 4 * vg.Inch, height: s.height()}
	for j, name := range d.names {
		shown := d.values[j][:min(len(d.values[j]), maxMapDraws)]
		bar := barFor(valueRamp, shown...)
		var row []*panel
		for i, values := range shown {
			row = append(row, s.panel(fmt.Sprintf("%s: draw %d", quantity(name, derivative), i+1), values, bar))
		}
		f.panels = append(f.panels, row)
	}
	return f
}

package plot

import (
	"fmt"
	"image/color"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/table"
)

// cannotPlot is the code of a query or model that has no figure.
const cannotPlot = "cannot-plot"

var errNoRows = message.Errorf(cannotPlot, "there is nothing to plot: no row of the query has all its inputs")

// Bands collects predictions for a figure. The figure is a curve where one input varies in the
// query, a map where two do, and otherwise the predicted against the observed values.
type Bands struct {
	layout
	opts    gp.BandOptions
	level   float64
	outputs []*output

	// For a model per group, parts collects each group that is shown.
	groups *grouping
	parts  []*Bands
}

// output is what is drawn of one output, with an entry per row of the sketch.
type output struct {
	name, centreName         string
	centre, observed, exceed []float64
	// bands are in the order latent, predictive, propagated.
	bands      []*band
	components []*gp.Component
}

type band struct {
	style
	sd, lower, upper []float64
}

type style struct {
	name  string
	color color.NRGBA
	// opacity is less for the wider bands, which lie behind the others.
	opacity float64
}

var (
	latentStyle     = style{"latent", seriesColors[0], 0.38}
	predictiveStyle = style{"predictive", seriesColors[5], 0.3}
	propagatedStyle = style{"propagated", seriesColors[1], 0.38}
)

// NewBands starts a figure of a model's observations, and of predictions made with these options.
func NewBands(obs gp.Observations, opts gp.BandOptions) *Bands {
	if len(obs.Columns.By) > 0 {
		return &Bands{opts: opts, groups: newGrouping(obs)}
	}
	return &Bands{layout: newLayout(obs, opts.Intervals...), opts: opts}
}

// Add takes the predictions at one chunk of the query. It keeps neither.
func (b *Bands) Add(at table.Table, bands *gp.Bands) {
	if b.groups == nil {
		b.sketch.add(b.sketchColumns(at, bands))
		return
	}
	for k, rows := range b.groups.split(at) {
		if k == len(b.parts) {
			b.parts = append(b.parts, NewBands(b.groups.observations(k), b.opts))
		}
		if len(rows) > 0 {
			columns := b.parts[k].sketchColumns(at, bands)
			for j := range columns {
				columns[j] = arrays.Gather(columns[j], rows)
			}
			b.parts[k].sketch.add(columns)
		}
	}
}

// sketchColumns returns a chunk as the sketch takes it. The first chunk says what the sketch tracks.
func (b *Bands) sketchColumns(at table.Table, bands *gp.Bands) [][]float64 {
	columns := b.coordinates(at)
	first := b.outputs == nil
	b.level = bands.Level
	for j, from := range bands.Outputs[:min(len(bands.Outputs), maxOutputs)] {
		if first {
			b.outputs = append(b.outputs, b.newOutput(from))
		}
		b.outputs[j].pair(from, b.observed(at, from.Name), func(column *[]float64, values []float64, r rule) {
			if first {
				b.sketch.track(column, r)
			}
			columns = append(columns, values)
		})
	}
	return columns
}

func spreads(o gp.OutputBands) []*gp.Spread {
	return []*gp.Spread{o.Latent, o.Predictive, o.Propagated}
}

func (b *Bands) newOutput(from gp.OutputBands) *output {
	o := &output{name: quantity(from.Name, b.opts.Derivative), centreName: "mean"}
	if from.Median != nil {
		o.centreName = "median"
	}
	for i, s := range []style{latentStyle, predictiveStyle, propagatedStyle} {
		if spreads(from)[i] != nil {
			o.bands = append(o.bands, &band{style: s})
		}
	}
	o.components = arrays.Map(from.Components, func(c gp.Component) *gp.Component { return &gp.Component{Name: c.Name} })
	return o
}

// pair calls visit with each of o's columns and its new values, always in the same order.
func (o *output) pair(from gp.OutputBands, observed []float64, visit func(*[]float64, []float64, rule)) {
	if from.Median != nil {
		from.Mean = from.Median
	}
	visit(&o.centre, from.Mean, average)
	visit(&o.observed, observed, average)
	if from.Exceed != nil {
		visit(&o.exceed, from.Exceed, average)
	}
	for i, s := range slices.DeleteFunc(spreads(from), func(s *gp.Spread) bool { return s == nil }) {
		visit(&o.bands[i].sd, s.SD, average)
		visit(&o.bands[i].lower, s.Lower, least)
		visit(&o.bands[i].upper, s.Upper, greatest)
	}
	for i, c := range from.Components {
		visit(&o.components[i].Mean, c.Mean, average)
		visit(&o.components[i].SD, c.SD, average)
	}
}

// Figure draws what was added. Nothing may be added afterwards.
func (b *Bands) Figure() (*Figure, error) {
	if b.groups != nil {
		return b.groups.stack(func(k int) (*Figure, error) { return b.parts[k].Figure() })
	}
	if len(b.sketch.weight) == 0 {
		return nil, errNoRows
	}
	var f *Figure
	switch varying := b.sketch.varying(); {
	case len(varying) == 1:
		f = b.curves(varying[0])
	case len(varying) == 2:
		f = b.maps(varying[0], varying[1])
	default:
		f = b.comparison()
	}
	f.title = outputsTitle(len(b.columns.Y))
	return f, nil
}

// quantity names what is predicted of an output.
func quantity(output, derivative string) string {
	if derivative == "" {
		return output
	}
	return fmt.Sprintf("∂ %s / ∂ %s", output, derivative)
}

func (b *Bands) bandName(s style) string {
	name := fmt.Sprintf("%.6g%% %s", 100*b.level, s.name)
	if b.opts.Simultaneous {
		name += ", simultaneous"
	}
	return name
}

func (b *Bands) exceedName(j int) string {
	return fmt.Sprintf("P(%s > %g)", b.outputs[j].name, b.opts.Exceed[min(j, len(b.opts.Exceed)-1)])
}

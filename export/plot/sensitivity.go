package plot

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
)

// These many inputs and outputs fill a page.
const mostIndexed, mostDivided = 20, 9

// Sensitivity draws each output's Sobol indices as bars with their limits, from the largest total down.
func Sensitivity(s *gp.Sensitivity) (*Figure, error) {
	outputs := slices.Compact(arrays.Map(s.Indices, func(x gp.SobolIndices) string { return x.Output }))
	if len(outputs) == 0 {
		return nil, message.Errorf(message.BadData, "there are no indices to draw")
	}
	alone, total := faded(seriesColors[0], 0.75), faded(seriesColors[4], 0.75)
	panels := arrays.Map(outputs[:min(len(outputs), mostDivided)], func(output string) *panel {
		return indexPanel(output, slices.DeleteFunc(slices.Clone(s.Indices), func(x gp.SobolIndices) bool { return x.Output != output }), alone, total)
	})
	columns, inputs := across(len(panels), 3), len(s.Indices)/len(outputs)
	f := &Figure{panels: tile(panels, columns), width: max(5/float64(columns), 2.2) * inch, height: 6 * inch}
	f.legend = []key{{"first: the input alone", patchSymbol, alone}, {"total: with its interactions", patchSymbol, total}, {fmt.Sprintf("%.6g%% limits", 100*s.Level), lineSymbol, ink}}
	if f.noteFirst(len(panels), len(outputs), "outputs"); inputs > mostIndexed {
		f.notes = append(f.notes, fmt.Sprintf("The largest %d of %d inputs", mostIndexed, inputs))
	}
	return f, nil
}

func indexPanel(output string, indices []gp.SobolIndices, alone, total color.NRGBA) *panel {
	slices.SortStableFunc(indices, func(a, b gp.SobolIndices) int { return cmp.Compare(b.Total, a.Total) })
	indices = indices[:min(len(indices), mostIndexed)]
	y := axis{span: between(0.4-float64(len(indices)), 0.6), names: arrays.Map(indices, func(x gp.SobolIndices) string { return x.Input })}
	p := newPanel(axis{label: "share of the variance of " + output, span: between(0, 1)}, y)
	const thickness = 0.36 // of the step between inputs
	for k, x := range indices {
		p.add(bar(thickness/2-float64(k), thickness, x.First, x.FirstLower, x.FirstUpper, alone))
		p.add(bar(-thickness/2-float64(k), thickness, x.Total, x.TotalLower, x.TotalUpper, total))
	}
	return p
}

// bar runs level from zero to a value, and has a line between its limits.
func bar(y, thickness, value, lower, upper float64, c color.NRGBA) layer {
	return func(f frame) {
		if !arith.Finite(value + lower + upper) {
			return
		}
		from, to := f.point(0, y+thickness/2), f.point(value, y-thickness/2)
		f.fill(c, rect{from.x, from.y, to.x, to.y}.corners())
		end := func(x float64) []point { return []point{f.point(x, y-thickness/4), f.point(x, y+thickness/4)} }
		f.stroke(ink, 0.8, []point{f.point(lower, y), f.point(upper, y)}, end(lower), end(upper))
	}
}

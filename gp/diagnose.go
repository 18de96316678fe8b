package gp

import (
	"fmt"
	"math"
	"slices"
)

// unsuitedParameters says if learned parameters do not describe the model's present rows.
func (p *Posterior) unsuitedParameters() []Warning {
	const fewRows = 30
	if !slices.ContainsFunc(p.found.Parameters, func(v Parameter) bool { return !v.Fixed }) {
		return nil
	}
	cells, rows := float64(p.cells), p.data.Rows()
	switch learnedFrom := p.found.Rows; {
	case p.solved.Misfit > max(2*cells, cells+8*math.Sqrt(2*cells)):
		return []Warning{{Code: "poor-fit", Text: fmt.Sprintf("the rows scatter %.3g times as much as the parameters allow, so the bands are too narrow; "+
			"fix fewer parameters, or after an update use --relearn", math.Sqrt(p.solved.Misfit/cells))}}
	case learnedFrom > 0 && learnedFrom < fewRows && rows >= 2*learnedFrom:
		return []Warning{{Code: "stale-parameters", Text: fmt.Sprintf(
			"the parameters were learned from only %d of these %d rows; update with --relearn", learnedFrom, rows)}}
	}
	return nil
}

// A value is extreme if it lies this many times the width of the bulk outside it. A robust fit, or a
// row's own error, copes with more, but the parameters' bounds still follow the values' variance.
const (
	extremeOutput     = 100
	extremeDiscounted = 1e6
	extremeInput      = 1e5
)

// extremeValues names a cell so far from the rest of its column that it alone sets the scale, as
// the marks for missing values -9999 and 9.97e36 do.
func (p *Posterior) extremeValues() []Warning {
	r, q := p.schema.read(p.set.Table), p.data.Q
	var warnings []Warning
	note := func(name string, row int, widths float64) {
		c, _ := p.set.Table.Column(name) // a dataset has all its columns
		warnings = withNew(warnings, []Warning{{Code: "extreme-value", Text: fmt.Sprintf("%s is %s in row %d, beyond the other rows by %.2g times "+
			"their spread, which may distort the fit; if it marks a missing value, leave the cell empty", name, c.Cell(row), p.sourceRow(row)+1, widths)}})
	}
	for o, name := range p.schema.Y {
		y := r.values(name, axis{})
		if p.opts.Log || p.rows.Along != nil {
			y = slices.Clone(y)
			for i := range y {
				if p.opts.Log {
					y[i] = math.Log(y[i])
				} else if p.rows.Along[i] >= 0 {
					y[i] = math.NaN() // a slope has other units
				}
			}
		}
		row, distance, width := furthest(y)
		if distance <= extremeOutput*width {
			continue
		}
		hasOwnError := p.rows.Own != nil && distance < 10*p.unit*math.Sqrt(p.rows.Own[(row*q+o)*q+o])
		if distance > extremeDiscounted*width || !p.opts.Robust && !hasOwnError {
			note(name, row, distance/width)
		}
	}
	for d, a := range p.schema.inputs {
		if sites := p.data.Sites; a.labels == nil && sites.First == nil && p.set.Table.Has(a.name) {
			if row, distance, width := furthest(sites.X[d]); distance > extremeInput*width {
				note(a.name, row, distance/width)
			}
		}
	}
	return warnings
}

// furthest returns the row furthest outside the bulk, which is the middle 90% of the values, its
// distance, and the bulk's width. The distance is zero if the values are too few or too alike to tell.
func furthest(values []float64) (row int, distance, width float64) {
	const fewest, most = 20, 1000
	var sample []float64
	for i, step := 0, 1+len(values)/most; i < len(values); i += step {
		if observed(values[i]) {
			sample = append(sample, values[i])
		}
	}
	if len(sample) < fewest {
		return 0, 0, 0
	}
	slices.Sort(sample)
	tail := len(sample) / fewest
	low, high := sample[tail], sample[len(sample)-1-tail]
	if low == high {
		return 0, 0, 0
	}
	for i, v := range values {
		if v-high > distance || low-v > distance {
			row, distance = i, max(v-high, low-v)
		}
	}
	return row, distance, high - low
}

package choose

import (
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/expr"
)

// This file has the decisions about seasons and covariates, which are terms of the trend.

// season brings in a cycle, and then more harmonics. A brief event, such as a feast, shows only among many.
func (d *data) season(k int) decision {
	return func(r *result) (rivals []candidate) {
		y, now := d.cycles[k], r.harmonics[k]
		counts := []int{2 * now, 4 * now}
		if now == 0 {
			counts = []int{1, 2, 4}
		}
		for _, count := range counts {
			if count = min(count, y.most()); count > now && !r.has("periodic "+y.name) {
				c := r.saying(y.name, "%s", y.name)
				c.harmonics[k], c.columns = count, c.columns+2*(count-now)
				rivals = append(rivals, c)
			}
		}
		return rivals
	}
}

// weekday is the label of the first input that has every day of the week, or empty.
func (d *data) weekday() string {
	if k := slices.IndexFunc(d.numbers, d.hasWeekdays); k >= 0 && d.Open.Seasons {
		return "weekday(" + expr.Quote(d.numbers[k].Name) + ")"
	}
	return ""
}

// cycleWaves spells up to some harmonics of a cycle that the model has, with their number of columns, which is otherwise 0.
func (d *data) cycleWaves(r *result, name string, most int) (entry string, columns int) {
	k := slices.IndexFunc(d.cycles, func(y cycle) bool { return y.name == name && y.clock != "" })
	if k < 0 {
		return "", 0
	}
	count := min(r.harmonics[k], most)
	return d.cycles[k].waves(count), 2 * count
}

func (d *data) weekdays(r *result) (rivals []candidate) {
	day := d.weekday()
	if day == "" || r.has("weekday hours") {
		return nil
	}
	c := r.candidate
	if !r.has("weekday") {
		c = c.withCovariates(6, day).saying("weekday", "weekdays")
		rivals = append(rivals, c)
	}
	if hours, columns := d.cycleWaves(r, daily, crossedHarmonics); columns > 0 {
		rivals = append(rivals, c.withCovariates(6*columns, day+":"+hours).saying("weekday hours", "a daily season for each weekday"))
	}
	return rivals
}

// overTheYear lets the shape of a day, or a number's effect, change with the time of year.
func (d *data) overTheYear(r *result) (rivals []candidate) {
	days, columns := d.cycleWaves(r, yearly, 1)
	add := func(count int, entry, what string) {
		if topic := "yearly " + what; count*columns > 0 && !r.has(topic) {
			rivals = append(rivals, r.withCovariates(count*columns, days+":"+entry).saying(topic, "%s that changes over the year", what))
		}
	}
	hours, count := d.cycleWaves(r, daily, crossedHarmonics)
	add(count, hours, daily)
	for _, v := range d.covariates[:min(len(d.covariates), mostCovariates)] {
		if !v.isLabel() && v.Unit == 0 && v.distinct >= leastSmoothValues {
			add(1, expr.Quote(v.Name), "an effect of "+v.Name)
		}
	}
	return rivals
}

// covariate lets one act smoothly, or together with an input or the hour.
func (d *data) covariate(v column) decision {
	return func(r *result) (rivals []candidate) {
		name, slopes := expr.Quote(v.Name), max(len(v.Labels)-1, 1)
		bends, knots := v.hinges(len(d.parts[0].plan.Learn))
		isInput := slices.Contains(d.Set.Roles.X, v.Name) || slices.Contains(r.Inputs, v.Name)
		if v.Unit > 0 || v.distinct < 2 || isInput {
			return nil
		}
		bent, crossed := "bent "+v.Name, "crossed "+v.Name
		if knots > 0 && !r.has(bent) && !r.has(crossed) {
			rivals = append(rivals, r.withCovariates(knots, bends).saying(bent, "a curve in %s", v.Name))
		}
		if r.has(crossed) {
			return rivals
		}
		if hours, columns := d.cycleWaves(r, daily, crossedHarmonics); columns > 0 {
			c := r.saying(crossed, "an effect of %s that changes over the day", v.Name)
			if r.has(bent) {
				hours, columns = d.cycleWaves(r, daily, bentHarmonics)
				c = c.withCovariates(knots*columns, bends+":"+hours)
			}
			rivals = append(rivals, c.withCovariates(slopes*columns, name+":"+hours))
		}
		if d.isSeries() && d.numbers[0].Unit == 0 && d.Set.Table.Has(d.numbers[0].Name) {
			x := d.numbers[0].Name
			rivals = append(rivals, r.withCovariates(slopes+1, name+":"+expr.Quote(x)).saying(crossed, "an effect of %s that changes along %s", v.Name, x))
		}
		if !r.has(bent) {
			rivals = append(rivals, d.asInput(r, v)...)
		}
		return rivals
	}
}

// asInput puts a covariate in the kernel too.
func (d *data) asInput(r *result, v column) []candidate {
	if !d.shapesKernel(r) || d.isLong() || d.Set.Operators != nil || slices.Contains(d.Set.Roles.By, v.Name) {
		return nil
	}
	c := r.saying("input "+v.Name, "%s as an input", v.Name)
	if c.Inputs = append(slices.Clip(c.Inputs), v.Name); v.isLabel() {
		c = c.plus(term{{}, category(v.Name)}).saying("input "+v.Name, "a curve for each %s", v.Name)
	}
	return []candidate{c}
}

// hinges spells a line's bends at quantiles of a number. There are none unless it has many values.
func (c column) hinges(rows int) (entry string, count int) {
	if c.isLabel() || c.distinct < leastSmoothValues {
		return "", 0
	}
	shares := []float64{1.0 / 3, 2.0 / 3}
	if rows >= manyRows {
		shares = []float64{0.1, 0.3, 0.5, 0.7, 0.85, 0.95}
	}
	// Knots are rounded to a hundredth of the span or so.
	step := math.Pow(10, math.Floor(math.Log10(c.span))-2)
	knots := slices.Compact(arrays.Map(shares, func(p float64) float64 { return rounded(math.Round(holdout.Quantile(c.values, p)/step)*step, 12) }))
	knots = slices.DeleteFunc(knots, func(knot float64) bool { return knot <= slices.Min(c.values) || knot >= slices.Max(c.values) })
	return "hinges(" + expr.Quote(c.Name) + "," + strings.Join(arrays.Map(knots, numeral), ",") + ")", len(knots)
}

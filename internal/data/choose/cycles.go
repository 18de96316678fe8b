package choose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/inference/learn/starts"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// cycle is a season that the data may have.
type cycle struct {
	name  string
	input column
	// length is in the input's units.
	length float64
	// season is the cycle as an option, if it can be one. clock and period give it as an expression, unless clock is empty.
	season        schema.Season
	clock, period string
}

// The names of the calendar's cycles.
const (
	daily  = "a daily season"
	yearly = "a yearly season"
)

func (c cycle) waves(harmonics int) string {
	return fmt.Sprintf("waves(%s,%s,%d)", c.clock, c.period, harmonics)
}

// most is the number of harmonics that the rows' spacing can tell apart.
func (c cycle) most() int {
	if c.season.Period > 0 || c.input.Unit == 0 {
		// A peak of the periodogram is resolved, even by uneven rows that lie further apart.
		return min(max(int(c.length/c.input.spacing/2.01), 1), mostHarmonics)
	}
	return min(int(c.length/c.input.spacing/2.01), mostHarmonics)
}

// findCycles lists the days and years that the times cover often enough, and the other peaks of the periodogram.
func (d *data) findCycles() (cycles []cycle) {
	if !d.Open.Seasons {
		return nil
	}
	for _, c := range d.numbers {
		if c.Unit > 0 {
			cycles = append(cycles, d.calendar(c)...)
		}
	}
	var peaks []cycle
	// On a map of counts, outcomes or limits, a peak is far more often chance than a wave.
	isWeak := (d.start(d.codes).isLinked() || d.isCensored()) && len(d.numbers) > 1 && !slices.ContainsFunc(d.numbers, func(c column) bool { return c.Unit > 0 })
	if !isWeak && len(d.numbers) <= fewInputs && len(d.Reading.LonLat) < len(d.numbers) {
		peaks = slices.Concat(arrays.Map(d.stretches(), d.peaks)...)
	}
	for _, peak := range peaks {
		explains := func(length float64) bool {
			harmonic := max(math.Round(length/peak.length), 1)
			return math.Abs(harmonic/length-1/peak.length)*peak.input.span < sameCycle
		}
		known := slices.ContainsFunc(cycles, func(c cycle) bool {
			return c.input.Name == peak.input.Name && explains(c.length) && c.length < mostHarmonics*peak.length
		})
		if !known && (!d.hasWeekdays(peak.input) || !explains(7*float64(table.Day)/float64(peak.input.Unit))) {
			cycles = append(cycles, peak)
		}
	}
	cycles = slices.DeleteFunc(cycles, func(y cycle) bool { return d.isMonotone(y.input) })
	return cycles[:min(len(cycles), maxCycles)]
}

func (d *data) isFirst(c column) bool { return c.Name == d.Set.Roles.X[0] }

// hasClock reports whether an input is a column of times, which calendar functions can read.
func (d *data) hasClock(c column) bool { return c.Unit > 0 && d.Set.Table.Has(c.Name) }

func (d *data) calendar(c column) []cycle {
	day := cycle{name: daily, input: c, length: float64(table.Day) / float64(c.Unit), period: "24"}
	year := cycle{name: yearly, input: c, length: float64(timetext.Year) / float64(c.Unit), period: "365.25"}
	if d.hasClock(c) {
		day.clock, year.clock = "hour("+expr.Quote(c.Name)+")", "yearday("+expr.Quote(c.Name)+")"
	}
	if d.isFirst(c) {
		year.season.Duration = timetext.Year
		// A local clock may jump, and people's days jump with it.
		if zone := cmp.Or(d.Set.Roles.TimeZone, c.zone); zone == "" || zone == "UTC" || day.clock == "" {
			day.season.Duration = table.Day
		}
	}
	return slices.DeleteFunc([]cycle{day, year}, func(y cycle) bool {
		return c.span < leastCycles*y.length || y.most() < 1 || y.clock == "" && y.season.Duration == 0
	})
}

// hasWeekdays reports whether the times cover some weeks, and every day of them.
func (d *data) hasWeekdays(c column) bool {
	if !d.hasClock(c) || d.isMonotone(c) || c.span*float64(c.Unit) < leastWeeks*7*float64(table.Day) {
		return false
	}
	var seen [7]int
	for _, v := range c.values {
		seen[c.Start.Add(time.Duration(math.Mod(v*float64(c.Unit), 7*float64(table.Day)))).Weekday()]++
	}
	return slices.Min(seen[:])*3*7 > len(c.values)
}

// stretches are the sets of rows that have a periodogram each. In one of a whole pool, the dense part would blur every peak.
func (d *data) stretches() [][]int {
	x := d.numbers[0].values
	if !d.thinned || !d.isFirst(d.numbers[0]) {
		return [][]int{arrays.Sequence[int](len(x))}
	}
	sparse, dense := holdout.Quantile(x, 0.5-poolSlack), holdout.Quantile(x, 0.5+poolSlack)
	return [][]int{arrays.Where(len(x), func(i int) bool { return x[i] <= sparse }), arrays.Where(len(x), func(i int) bool { return x[i] >= dense })}
}

// peaks are those of the periodograms of some rows.
func (d *data) peaks(among []int) (cycles []cycle) {
	q, x := len(d.outputs), arrays.Map(d.numbers, func(c column) []float64 { return arrays.Gather(c.values, among) })
	rows, variances := &solver.Data{Sites: &kernel.Sites{X: x}, Q: q, Y: make([]float64, q*len(among))}, make([]float64, q)
	for o, y := range d.outputs {
		y = arrays.Gather(y, among)
		for i, v := range y {
			rows.Y[i*q+o] = v
		}
		variances[o] = stat.Variance(observed(y), nil)
	}
	along := arrays.Where(len(d.numbers), func(k int) bool { return !slices.Contains(d.Reading.LonLat, d.numbers[k].Name) })
	for _, s := range starts.Seasons(rows, variances, along) {
		c := cycle{input: d.numbers[s.Input]}
		c.input.span = slices.Max(x[s.Input]) - slices.Min(x[s.Input])
		c.length = roundPeriod(s.Period, c.input.span)
		c.name, c.period = fmt.Sprintf("a season of %s along %s", numeral(c.length), c.input.Name), numeral(c.length)
		if c.input.Unit == 0 && d.Set.Table.Has(c.input.Name) {
			c.clock = expr.Quote(c.input.Name)
		}
		if d.isFirst(c.input) {
			c.season.Period = c.length
		}
		if (c.clock != "" || c.season.Period > 0) && (d.isSeries() || c.input.span >= leastMapCycles*c.length && c.length >= leastMapCycles*c.input.spacing) {
			cycles = append(cycles, c)
		}
	}
	return cycles
}

// roundPeriod returns the period of fewest digits whose phase stays close to that of a peak over the span.
func roundPeriod(period, span float64) float64 {
	for digits := 1; ; digits++ {
		if round := rounded(period, digits); math.Abs(span/round-span/period) <= phaseSlack {
			return round
		}
	}
}

package choose

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/model"
)

// This file has the decisions about the kernel.

// defaultFamily is that of a Gaussian model.
var defaultFamily = model.DefaultKernel(false, 1)

func (c candidate) isLinked() bool { return c.linked || c.Likelihoods != nil }

// usualFamily is the kernel that a candidate's likelihood gets if none is named.
func (c candidate) usualFamily() string {
	return model.DefaultKernel(c.isLinked(), c.ownInputs+len(c.Inputs))
}

func (d *data) shapesKernel(r *result) bool {
	return d.Open.Kernel && len(d.numbers) > 0 && !r.has(regression)
}

// regression is the topic of plainRegression.
const regression = "regression"

// plainRegression leaves a line in the place of the kernel. A kernel has the covariates judged by their effect from one
// row to the next, which understates any that builds up, such as the weather's on a building.
func (d *data) plainRegression(r *result) []candidate {
	if !d.shapesKernel(r) || !d.Open.Trend || !d.isSeries() || len(d.covariates) == 0 || len(r.Inputs) > 0 || r.Degree > 1 || !d.parts[0].plan.AllAhead {
		return nil
	}
	c := r.without("family").without("trend").saying(regression, "a line with white noise")
	c.terms, c.Degree = []term{{{family: "linear"}}}, 0
	return []candidate{c}
}

// isPlain reports whether the main term is still one kernel of all the numbers, with a length for each.
func (c candidate) isPlain() bool { return !c.has("metric") && !c.has(oneLength) && !c.has("split") }

// families run from rough to smooth.
var families = []change{
	{"matern12", "a rough kernel"}, {"matern32", "a less smooth kernel"}, {"matern52", "a smooth kernel"}, {"rbf", "a very smooth kernel"},
}

func (c candidate) withFamily(k int) candidate {
	if c.family = families[k].topic; c.family == c.usualFamily() {
		return c.saying("family", "the default smoothness")
	}
	return c.saying("family", "%s", families[k].words)
}

func (c candidate) familyIndex() int {
	return slices.IndexFunc(families, func(f change) bool { return f.topic == c.family })
}

func (d *data) smoothness(r *result) (rivals []candidate) {
	at := r.familyIndex()
	for k, f := range families {
		// The state-space solver takes no rbf. A first step may go far, and later ones to the next family.
		if d.shapesKernel(r) && k != at && (f.topic != "rbf" || !d.isLong()) && (!r.has("family") || k == at-1 || k == at+1) {
			rivals = append(rivals, r.withFamily(k))
		}
	}
	return rivals
}

// shapesMetric reports whether the main term still has a length for each of the data's own numbers.
func (d *data) shapesMetric(r *result) bool {
	return d.shapesKernel(r) && r.isPlain() && len(d.numberNames(r.candidate)) == len(d.numbers)
}

// rotation lets the lengths lie along any direction.
func (d *data) rotation(r *result) []candidate {
	if n := len(d.numbers); !d.shapesMetric(r) || n < 2 || n > mostRotated {
		return nil
	}
	return []candidate{r.withMain(term{{argument: "rotate=true"}}).saying("metric", "lengths along rotated axes")}
}

// oneLength is the topic of isotropy.
const oneLength = "one length"

// isotropy makes the lengths of a map one.
func (d *data) isotropy(r *result) []candidate {
	spans := arrays.Map(d.numbers, func(c column) float64 { return c.span })
	if !d.shapesMetric(r) || len(spans) != 2 || d.Reading.LonLat != nil || r.LogInputs != nil ||
		d.numbers[0].Unit+d.numbers[1].Unit > 0 || floats.Max(spans) >= alikeSpans*floats.Min(spans) {
		return nil
	}
	length := "length~" + numeral(rounded(math.Sqrt(spans[0]*spans[1])/5, 1))
	return []candidate{r.withMain(term{{argument: length}}).saying(oneLength, "one length in all directions")}
}

// axes are the inputs that can have a kernel of their own. Longitude and latitude are one.
func (d *data) axes(r *result) (axes [][]string) {
	for _, c := range slices.Concat(d.numbers, d.covariates) {
		isListed := slices.ContainsFunc(axes, func(axis []string) bool { return axis[0] == c.Name })
		if d.isInput(r.candidate, c.Name) && !isListed && !c.isLabel() && c.distinct > 1 && !slices.Contains(d.Reading.LonLat, c.Name) {
			axes = append(axes, []string{c.Name})
		}
	}
	if d.Reading.LonLat != nil {
		axes = append(axes, d.Reading.LonLat)
	}
	return axes
}

// split gives each input a curve of its own, with or without their joint effect, or parts time from space.
// Neighbours serve such kernels poorly, so they are only for as many rows as an exact solver takes.
func (d *data) split(r *result) (rivals []candidate) {
	axes := d.axes(r)
	if !d.shapesKernel(r) || !r.isPlain() || len(axes) < 2 || len(axes) > mostAdditive || !d.isExact() {
		return nil
	}
	own := arrays.Map(axes, func(on []string) term { return term{{on: on}} })
	rivals = append(rivals, r.withMain(own...).saying("split", "a curve for each input"))
	if len(axes) <= fewInputs {
		rivals = append(rivals, r.plus(own...).saying("split", "a curve for each input, and their joint effect"))
	}
	if k := slices.IndexFunc(d.numbers, func(c column) bool { return c.Unit > 0 }); k >= 0 {
		time := d.numbers[k].Name
		space := slices.DeleteFunc(slices.Concat(axes...), func(name string) bool { return name == time })
		rivals = append(rivals, r.withMain(term{{on: space}, {on: []string{time}}}).saying("split", "a product of kernels in %s and the rest", time))
	}
	return rivals
}

// lastingPlaces adds a map that does not change, where the same places are measured again and again.
func (d *data) lastingPlaces(r *result) []candidate {
	places := arrays.Gather(d.Set.Roles.X, d.parts[0].plan.Places)
	if !d.shapesKernel(r) || len(places) == 0 || r.has("places") {
		return nil
	}
	return []candidate{r.plus(term{{family: "matern12", on: places}}).saying("places", "a lasting effect of %s", strings.Join(places, " and "))}
}

// ownLevels gives one to each place that has several rows, such as a village, whose rows share more than its neighbours' do.
func (d *data) ownLevels(r *result) []candidate {
	if !d.shapesKernel(r) || !d.parts[0].plan.Replicated || len(d.labels) > 0 || r.has("own levels") {
		return nil
	}
	on := names(d.numbers)
	return []candidate{r.plus(term{{family: "category", on: on}}).saying("own levels", "a level for each %s", strings.Join(on, " and "))}
}

// varyingLength lets the main term's lengths change from place to place, as a chirp's do.
func (d *data) varyingLength(r *result) []candidate {
	if !d.shapesKernel(r) || d.isLong() || r.has("split") || r.has("varies") || d.parts[0].plan.Wide || len(d.numbers) > fewInputs {
		return nil
	}
	along := names(slices.DeleteFunc(slices.Clone(d.numbers), func(c column) bool { return c.distinct < leastSmoothValues || d.isAhead(c) }))
	if len(along) == 0 {
		return nil
	}
	main := r.terms[0][0]
	main.varies = along
	return []candidate{r.withMain(term{main}).saying("varies", "a length that changes with %s", strings.Join(along, " and "))}
}

// scales adds a second kernel of all the numbers, for a finer or coarser scale.
func (d *data) scales(r *result) (rivals []candidate) {
	if !d.shapesKernel(r) || r.has("scales") || len(d.numbers) > mostRotated {
		return nil
	}
	seconds := []string{"matern12", "matern32"}
	if r.family == "matern12" {
		seconds[0] = defaultFamily
	}
	if len(d.numbers) > fewInputs || d.parts[0].plan.Wide {
		seconds = seconds[:1]
	}
	for _, family := range seconds {
		rivals = append(rivals, r.plus(term{{family: family}}).saying("scales", "a second scale"))
	}
	// A middling smoothness may be one kernel's compromise between two smooth scales.
	if r.family == "matern32" && r.has("family") && len(seconds) > 1 {
		c := r.without("family").plus(term{{family: defaultFamily}}).saying("scales", "a second scale")
		c.family = defaultFamily
		rivals = append(rivals, c)
	}
	return rivals
}

// changingSeasons learns a cycle's period and shape in the kernel, where they may drift.
func (d *data) changingSeasons(r *result) (rivals []candidate) {
	if !d.shapesKernel(r) || d.isLong() || !d.isExact() {
		return nil
	}
	for k, y := range d.cycles {
		topic, period := "periodic "+y.name, factor{family: "periodic", argument: "period~" + numeral(rounded(y.length, 6))}
		envelope := factor{family: defaultFamily}
		if !d.isSeries() || len(r.Inputs) > 0 {
			period.on, envelope.on = []string{y.input.Name}, []string{y.input.Name}
		}
		// A series' own oscillation may lose its phase so soon that no fixed season fits it.
		isCalendar := y.name == daily || y.name == yearly
		if r.has(topic) || slices.Contains(r.LogInputs, y.input.Name) || r.harmonics[k] == 0 && (isCalendar || !d.isSeries()) {
			continue
		}
		c := r.saying(topic, "%s that changes slowly", y.name)
		if isCalendar {
			period.argument = "period=" + numeral(y.length)
		} else {
			// The periodogram's period is only a start.
			c.harmonics[k], c.columns = 0, c.columns-2*c.harmonics[k]
			c = c.without(y.name)
		}
		rivals = append(rivals, c.plus(term{envelope, period}))
	}
	return rivals
}

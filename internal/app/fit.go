package app

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Fit learns a Gaussian process, or one for each group, and then predicts if any result is named.
type Fit struct {
	Data string
	// Columns.Keep may be the one word none. If it is nil, a saved model keeps what is cheap to keep.
	Columns gp.Columns
	Options gp.Options
	// Kernel and Steps are as they were typed, and complete the options.
	Kernel string
	Steps  []Step
	// Auto chooses what the rest leaves open. The query completes Choosing.
	Auto     bool
	Choosing gp.ChooseOptions
	Saving   Saving
	Prediction
}

// Step is a jump in the trend. Its value waits for the data, which says whether the input is a time.
type Step struct{ Input, Value string }

func (f Fit) do(ctx context.Context, r *Run) (_ Summary, err error) {
	if f.Kernel != "" {
		if f.Options.Kernel, err = covariance.Parse(f.Kernel); err != nil {
			return nil, usagef("{Options.Kernel}: %w", err)
		}
	}
	src := r.source("{Fit.Data}", f.Data)
	f.Query.name(&r.files)
	r.createSaved(f.Saving)
	r.requireGroups(f.Columns)
	r.createResults(f.Results)
	f.Query.ask(&r.files, f.Bands.Question)

	f.Query.Reading.SharedLayout = f.Query.At != ""
	reading := f.Query.Reading
	reading.Model = f.Options
	reading.Model.Steps = append(each(f.Steps, func(s Step) gp.Step { return gp.Step{Input: s.Input} }), f.Options.Steps...)
	reading.KeepOthers = f.Saving.Model != "" && f.Columns.Keep == nil
	if slices.Equal(f.Columns.Keep, []string{"none"}) {
		f.Columns.Keep = nil
	}
	data, err := r.read(ctx, src, f.Columns, reading, nil)
	if err != nil {
		return nil, err
	}
	// The query is opened before the fit, and must be read as the model will read it.
	data.Table = schema.AsLabels(data.Table, reading.Model.LabelInputs(data.Observations))
	if err := f.resolveSteps(r, columnsOf(data.Observations, data.Columns.X)); err != nil {
		return nil, err
	}
	if err := f.placeOnMap(ctx, r, &data.Observations); err != nil {
		return nil, err
	}
	opened, err := f.checkQuery(ctx, r, data.Observations)
	if err != nil {
		return nil, err
	}
	f.Options.Seed, f.Options.Resources = r.Seed, r.resources()
	if f.Auto {
		if err := f.choose(ctx, r, &data.Observations, opened); err != nil {
			return nil, data.Locate(err)
		}
	}
	f.Options.Forewarn = func(w gp.Warning) { r.warn(w) }
	var m model
	if len(data.Columns.By) > 0 {
		m, err = asModel(gp.FitGroups(ctx, data.Observations, f.Options))
	} else {
		m, err = asModel(gp.Fit(inside.Once(ctx), data.Observations, f.Options))
	}
	if err != nil {
		return nil, data.Locate(err)
	}
	// The model is saved first, so that no fault in the query can lose it.
	summary, err := r.save(ctx, m, data)
	if err == nil && !f.Auto {
		err = r.advise(ctx, m)
	}
	if err == nil && f.Results.given() {
		_, err = r.predict(ctx, m, opened, f.Prediction)
	}
	return summary, err
}

// resolveSteps reads each step's value as a date or a number, as its column among the inputs is.
func (f *Fit) resolveSteps(r *Run, inputs table.Table) error {
	for _, text := range f.Steps {
		step := gp.Step{Input: text.Input}
		column, err := inputs.Column(text.Input)
		if err == nil && column.Tick > 0 {
			var warnings []notice.Notice
			step.Time, warnings, err = timetext.ParseFor(column, text.Value, r.zone)
			r.warnOfTyped(warnings)
		} else if err == nil {
			step.At, err = ParseNumber(text.Value)
		}
		if err != nil {
			return usagef("{Options.Steps} %s=%s: %w", message.Column(text.Input), text.Value, err)
		}
		f.Options.Steps = append(slices.Clip(f.Options.Steps), step)
	}
	return nil
}

// checkQuery finds the faults of a query before the fit starts. A pipe can be read only
// once, so only its first rows are checked, and it is returned for the prediction to go on with.
func (f *Fit) checkQuery(ctx context.Context, r *Run, obs gp.Observations) (*query, error) {
	switch {
	case !f.Results.given():
		if f.Query.given() && !f.Auto {
			r.warn(warningf("unused-query", "no bands were computed, since neither {Results.Out} nor {Results.Plot} is given"))
		}
		return nil, nil
	case f.Query.At == "":
		return nil, f.checkGrid(r, obs)
	}
	r.Host.Progress("checking the query", 0)
	q, err := r.openFile(ctx, f.Query, obs)
	if err != nil {
		return nil, err
	}
	check := func(c chunk) error { return f.checkRows(obs, c.table) }
	if !readOnce(f.Query.At) {
		defer q.close()
		return nil, q.each(ctx, maxChunkRows, check)
	}
	limit := maxChunkRows
	if f.Bands.Simultaneous {
		limit = 0
	}
	first, err := q.peek(ctx, limit)
	if err != nil {
		return nil, err
	}
	return q, first.locate(check(first))
}

// checkRows checks some of the query's. Which columns are labels is yet to be chosen under Auto, so there the
// rows take a training row's values of the population's.
func (f *Fit) checkRows(obs gp.Observations, at table.Table) error {
	bands := f.Bands
	if f.Auto && obs.Table.Rows() > 0 {
		others := slices.DeleteFunc(slices.Clone(at), func(c table.Column) bool { return slices.Contains(bands.Population, c.Name) })
		at, bands.Population = append(others, columnsOf(obs, bands.Population).Select(make([]int, at.Rows()))...), nil
	}
	return gp.CheckQuery(obs, f.checkedOptions(obs.Columns), at, bands)
}

// checkGrid checks a grid, or the default rows, as if all rows were of one group.
func (f *Fit) checkGrid(r *Run, obs gp.Observations) error {
	keys, spec := splitKeyTerms(f.Query.Grid, obs.Columns.By)
	if keys != "" {
		columns := columnsOf(obs, obs.Columns.By)
		labels := schema.NewKeys(columns, label.ByNumber)
		spell := func(column, text string) string { return labels[slices.Index(columns.Names(), column)].Spelling(text) }
		if _, err := r.chooseGroups(columns, keys, spell); err != nil {
			return err
		}
	}
	one := obs
	one.Columns.By = nil
	rows, err := r.askedRows(spec, f.Query.study, one, f.Options)
	if err == nil && f.Bands.Simultaneous {
		err = rows.checkWhole(r.MaxMemory)
	}
	if err != nil {
		return err
	}
	if spec == "" {
		rows.count = 0 // The default rows come from the data, which the fit itself checks, and may skip.
	}
	at := rows.slice(0, min(rows.count, maxChunkRows))
	if !f.Query.study.Summed() || obs.Columns.By == nil {
		return f.checkRows(one, at)
	}
	// A total or a contrast may name the groups' keys.
	return f.checkRows(obs, append(at.Slice(0, 0), columnsOf(obs, obs.Columns.By).Slice(0, 0)...))
}

// ParseNumber reads a finite number.
func ParseNumber(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, usagef("%q is not a finite number", text)
	}
	return v, nil
}

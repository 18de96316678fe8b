package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// CheckOptions say which rows are held out. The zero value leaves out each row in turn.
// Parameters are never learned again.
type CheckOptions struct {
	// HeldOut has new rows, with their outputs.
	HeldOut table.Table
	// Last holds out the rows within this distance of the first input's end.
	Last Span
	// Folds has a label for each of the model's rows, and each label is held out in turn.
	Folds *table.Column
	Level float64
	Bands Band
}

// Span is a distance along the first input: in its own units, or a Duration if it is a time.
type Span struct {
	Length   float64
	Duration time.Duration
}

// Report says how well held-out rows were predicted.
type Report struct {
	Method string
	// Rows are the rows that were predicted, and Bands has their predictions.
	Rows    table.Table
	Bands   *Bands
	Outputs []Scores
}

// Table returns the band columns and each output's z.
func (r *Report) Table() table.Table {
	t := r.Bands.Table()
	for _, o := range r.Outputs {
		t = append(t, table.Column{Name: o.Name + "_z", Floats: o.Z})
	}
	return withDistinctNames(t)
}

// trial is predictions of rows whose outputs are known.
type trial struct {
	method string
	rows   table.Table
	// held has the rows' places among the model's, if they are only some of those.
	held  []int
	bands *Bands
	// y has the outputs, and mean and sd the predictive law on the model's scale, all by cell.
	y, mean, sd []float64
}

func (o CheckOptions) bandOptions(q int) (BandOptions, error) {
	ways := 0
	for _, given := range []bool{o.HeldOut != nil, o.Last != Span{}, o.Folds != nil} {
		if given {
			ways++
		}
	}
	bands, err := BandOptions{Bands: cmp.Or(o.Bands, Latent) | Predictive, Level: o.Level}.settled(q)
	return bands, cmp.Or(err, require(ways <= 1, "give only one of --at, --holdout and --folds"))
}

// Check predicts held-out rows and scores the predictions.
func (p *Posterior) Check(ctx context.Context, opts CheckOptions) (*Report, error) {
	t, err := p.trial(ctx, opts)
	if err != nil {
		return nil, err
	}
	return t.report(p.schema, p.opts.Log)
}

func (p *Posterior) trial(ctx context.Context, opts CheckOptions) (*trial, error) {
	bands, err := opts.bandOptions(p.data.Q)
	switch {
	case err != nil:
		return nil, err
	case opts.HeldOut != nil:
		return p.tryRows(ctx, p.schema, dataset{Observations: Observations{Table: opts.HeldOut}}, bands)
	case opts.Last != Span{}:
		return p.tryLast(ctx, opts.Last, bands)
	case opts.Folds != nil:
		return p.tryFolds(ctx, *opts.Folds, bands)
	}
	return p.tryEach(ctx, bands)
}

func (p *Posterior) newTrial(method string, rows table.Table, y []float64, law prediction, opts BandOptions) *trial {
	q := p.data.Q
	t := &trial{method, rows, nil, p.bands(law, opts, pointwise(opts.Level, q)), y, law.mean, make([]float64, len(y))}
	for cell := range t.sd {
		t.sd[cell] = marginal{law.mean, q, cell % q, p.unit}.sd(law.predictive, cell/q)
	}
	return t
}

// emptyTrial has room for the given rows, which scatter fills.
func (p *Posterior) emptyTrial(method string, rows table.Table, opts BandOptions) *trial {
	cells := rows.Rows() * p.data.Q
	return &trial{method, rows, nil, p.emptyBands(rows.Rows(), opts), nans(cells), nans(cells), nans(cells)}
}

func (t *trial) scatter(part *trial, rows []int) {
	t.bands.scatter(part.bands, rows)
	q := len(t.bands.Outputs)
	for k, i := range rows {
		copy(t.y[i*q:(i+1)*q], part.y[k*q:])
		copy(t.mean[i*q:(i+1)*q], part.mean[k*q:])
		copy(t.sd[i*q:(i+1)*q], part.sd[k*q:])
	}
}

// tryEach leaves out each row in turn, without refitting.
func (p *Posterior) tryEach(ctx context.Context, opts BandOptions) (*trial, error) {
	if p.rows.Full != nil {
		return nil, errors.New("correlated observations cannot be left out one at a time; check them by folds")
	}
	moments, err := p.system.LeaveOneOut(ctx, opts.Bands&Propagated != 0)
	if err != nil {
		return nil, err
	}
	for cell, v := range moments.Mean {
		for j, h := range p.data.H {
			v += p.columns[j].Start / p.unit * h[cell]
		}
		moments.Mean[cell] = v * p.unit
	}
	// A row is judged as a new one would be, with no discount for being an outlier.
	unweighted := *p.rows
	unweighted.Weight = nil
	law := prediction{mean: moments.Mean, latent: moments.Latent, propagated: moments.Propagated}
	law.addNoise(p.found.Noise.For(&unweighted))
	rows := p.Observations().Table
	return p.newTrial("leave-one-out", rows, p.schema.read(rows).outputs(false), law, opts), nil
}

// tryRows predicts other rows. Those that cannot be used get NaN.
func (p *Posterior) tryRows(ctx context.Context, s *schema, set dataset, opts BandOptions) (*trial, error) {
	m, verdicts, err := s.measure(set, p.opts)
	if err != nil {
		return nil, err
	}
	size, kept := p.data.Q, rowsWhere(set.Table.Rows(), verdicts.sound)
	q := &query{places: m.selected(kept), own: arrays.GatherRows(m.own, kept, size*size), y: arrays.GatherRows(m.y, kept, size)}
	f, law, err := p.predict(ctx, q, opts)
	if err != nil {
		return nil, err
	}
	t := p.emptyTrial("held-out rows", set.Table, opts)
	t.scatter(p.newTrial("", nil, q.y, law, opts), kept)
	t.bands.Warnings = append(p.schema.queryNoiseWarnings(m.own == nil, m.label == nil), p.farWarnings(f.Sites)...)
	return t, nil
}

// tryWithout predicts the given rows from the rest.
func (p *Posterior) tryWithout(ctx context.Context, held func(row int) bool, opts BandOptions) (*trial, []int, error) {
	rest, rows := rowsWhere(p.data.Rows(), func(i int) bool { return !held(i) }), rowsWhere(p.data.Rows(), held)
	if len(rest) == 0 {
		return nil, nil, errors.New("that holds out every row, and leaves none to predict from")
	}
	model, err := refit(ctx, p.set.selected(rest), p.opts, p.found, nil)
	if err != nil {
		return nil, nil, err
	}
	t, err := model.tryRows(ctx, model.schema.skippingUnseen(), p.set.selected(rows), opts)
	if err != nil {
		return nil, nil, inSourceRows(err, rows)
	}
	known := p.droppedTerms()
	for _, text := range model.droppedTerms() {
		if !slices.Contains(known, text) {
			t.bands.Warnings = withNew(t.bands.Warnings, []Warning{{Code: "dropped-term", Text: "with some rows held out, the check " + text}})
		}
	}
	return t, rows, nil
}

func (p *Posterior) tryLast(ctx context.Context, last Span, opts BandOptions) (*trial, error) {
	recent, err := p.schema.withinLast("--holdout", last, p.set)
	if err != nil {
		return nil, err
	}
	t, rows, err := p.tryWithout(ctx, recent, opts)
	if err == nil {
		t.method, t.held = "forecast of the last rows", rows
	}
	return t, err
}

// withinLast returns a test of whether a row ends less than a span before the end of the first input.
func (s *schema) withinLast(flag string, span Span, set dataset) (func(row int) bool, error) {
	length, err := s.inputs[0].length(flag, span)
	if err != nil {
		return nil, err
	}
	r := s.read(set.Table)
	ends := r.sites().Upper(0)
	// A row exactly one span back is outside, whatever the rounding of the unit.
	from := slices.Max(ends) - length
	from += min(0x1p-50*(math.Abs(from)+length), length/2)
	return func(row int) bool { return ends[row] > from }, r.failure
}

func (p *Posterior) tryFolds(ctx context.Context, folds table.Column, opts BandOptions) (*trial, error) {
	if folds.Len() != p.data.Rows() {
		return nil, fmt.Errorf("column %q has %d folds for the model's %d rows", folds.Name, folds.Len(), p.data.Rows())
	}
	a := labelAxis(folds)
	fold := a.codes(folds.AsText())
	all := p.emptyTrial(fmt.Sprintf("%d folds of %s", len(a.labels), folds.Name), p.Observations().Table, opts)
	for k, label := range a.labels {
		t, rows, err := p.tryWithout(ctx, func(i int) bool { return fold[i] == float64(k) }, opts)
		if err != nil {
			return nil, fmt.Errorf("fold %s: %w", label, err)
		}
		all.scatter(t, rows)
	}
	return all, nil
}

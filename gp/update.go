package gp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// OnDuplicate says what becomes of a new row whose inputs, covariates and noise label are those of an old one.
// The empty value means RefuseDuplicate.
type OnDuplicate string

// The ways to treat a duplicate.
const (
	RefuseDuplicate  OnDuplicate = "error"
	ReplaceDuplicate OnDuplicate = "replace" // the new row takes the old one's place
	SkipDuplicate    OnDuplicate = "skip"    // the old row stays, alone
	KeepDuplicate    OnDuplicate = "keep"    // both stay, as repeated measurements
)

// UpdateOptions say how Update takes new rows.
type UpdateOptions struct {
	// Relearn learns the parameters again, from the present ones and from the starts of a fresh fit.
	Relearn bool
	// Keep, if not zero, drops rows further than this from the first input's end. It refuses to drop
	// them all for a lone row that lies many such spans beyond them.
	Keep        Span
	OnDuplicate OnDuplicate
	SkipBadRows bool
	Resources
}

// UpdateCounts accounts for every row of an update: Before + Given is the rows that the model then has,
// plus all the other counts.
type UpdateCounts struct {
	// Before counts the model's rows, and Given the new ones.
	Before, Given int
	// Skipped are new rows that lack a value or have a bad one, and Duplicates those that SkipDuplicate left out.
	Skipped, Duplicates int
	// Replaced are old rows that ReplaceDuplicate took out, and Dropped those, old or new, outside Keep.
	Replaced, Dropped int
	// With groups, Keyless are new rows with no key, and Failed those of groups that failed.
	Keyless, Failed int
}

func (c UpdateCounts) plus(d UpdateCounts) UpdateCounts {
	return UpdateCounts{
		c.Before + d.Before, c.Given + d.Given, c.Skipped + d.Skipped, c.Duplicates + d.Duplicates,
		c.Replaced + d.Replaced, c.Dropped + d.Dropped, c.Keyless + d.Keyless, c.Failed + d.Failed,
	}
}

// Update returns the model with more rows; the receiver stays valid. obs.Columns is ignored, since
// the model's own names apply. With the parameters kept, one more row costs O(n²) in the dense solver. In the
// state-space solver it costs the rows that are later, and in Vecchia's its neighbourhood. Those costs are
// amortised over a line of updates, as append's are: a second update of the same model copies the
// columns, and now and then all the rows are conditioned anew. The new rows are copied. The solver is chosen again, unless it was named.
//
// A new row's label is matched as a query's is, so 1.0 joins the model's 1, with a warning. It stays
// apart if the new rows have both spellings.
func (p *Posterior) Update(ctx context.Context, obs Observations, opts UpdateOptions) (_ *Posterior, err error) {
	defer typeUsage(&err)
	if err := cmp.Or(opts.validate(), message.Require((obs.Operators == nil) == (p.set.Operators == nil),
		"give the new rows with operators if, and only if, the model's rows had them")); err != nil {
		return nil, err
	}
	settings, set := opts.over(p.opts), obs.dataset()
	set.Roles = p.set.Roles
	if set, err = set.WithKeptColumns().Tabulated(settings.MaxMemory); err != nil {
		return nil, err
	}
	mixedZones := p.schema.MixedZones(set.Table)
	joining, err := p.schema.Join(p.set.Table, set.Table)
	if err != nil {
		return nil, err
	}
	u := &updating{Posterior: p, UpdateOptions: opts, settings: settings, old: p.set, newNumber: joining.NewNumber}
	u.old.Table, set.Table = joining.Old, joining.New
	reading := p.schema.Options
	reading.SkipBadRows, set.Classes = settings.SkipBadRows, p.schema.Classes
	added, err := schema.Screen(set, reading)
	if err != nil {
		return nil, err
	}
	u.added = added.Set
	u.counts = UpdateCounts{Before: p.set.Table.Rows(), Given: set.Table.Rows(), Skipped: added.Screening.Incomplete + added.Screening.Unsound}
	updated, err := u.run(ctx)
	if err != nil {
		return nil, schema.InSourceRows(err, added.Screening.Kept)
	}
	updated.screening, updated.screening.Kept = added.Screening, nil
	if updated.update, updated.updateWarnings = u.counts, append(mixedZones, joining.Warnings...); obs.Vectors != nil && p.set.LacksSources() {
		updated.updateWarnings = append(updated.updateWarnings, lostSources)
	}
	return updated, nil
}

var lostSources = message.New("lost-sources", "the model no longer knows the sources of its rows' random vectors, as after loading, so the new vectors "+
	"are taken as independent of those; if they share a source, the bands are too narrow: fit all the vectors together")

func (o UpdateOptions) validate() error {
	return oneOf("UpdateOptions.OnDuplicate", cmp.Or(o.OnDuplicate, RefuseDuplicate), RefuseDuplicate, ReplaceDuplicate, KeepDuplicate, SkipDuplicate)
}

// over returns a model's options as they stand during the update.
func (o UpdateOptions) over(settings Options) Options {
	settings.Resources, settings.SkipBadRows = o.Resources, settings.SkipBadRows || o.SkipBadRows
	return settings
}

// updating is one update, with the old and the new rows that are still in it.
type updating struct {
	*Posterior
	UpdateOptions
	settings   Options
	old, added schema.Dataset
	// source, unless it is nil, has each added row's place before duplicates were skipped.
	source    []int
	newNumber bool
	counts    UpdateCounts
}

func (u *updating) run(ctx context.Context) (_ *Posterior, err error) {
	if err := u.removeDuplicates(); err != nil {
		return nil, err
	}
	found := u.fitted.Learned
	if u.Relearn {
		u.old.Weight = nil
	} else {
		if found, u.added.Weight, err = u.admit(ctx, u.added); err != nil {
			return nil, schema.InSourceRows(err, u.source)
		}
	}
	var all schema.Dataset
	if u.Keep != (Span{}) {
		if all, err = u.old.Concat(u.added, u.settings.MaxMemory); err == nil {
			all, err = u.recent(all)
		}
	}
	if err == nil && !u.Relearn && u.counts.Replaced+u.counts.Dropped == 0 && found == u.fitted.Learned && !u.newNumber {
		if extended, err := u.extend(ctx, u.old, u.added, u.settings); extended != nil || err != nil {
			return extended, err
		}
	}
	if u.Keep == (Span{}) {
		all, err = u.old.Concat(u.added, u.settings.MaxMemory)
	}
	if err != nil {
		return nil, schema.InSourceRows(err, u.source)
	}
	if u.Relearn {
		return fit(ctx, all, u.settings, found)
	}
	return refit(ctx, all, u.settings, u.schema.Anchors, found, nil)
}

// recent returns the rows within Keep, of the old ones followed by the new.
func (u *updating) recent(all schema.Dataset) (schema.Dataset, error) {
	window, err := u.schema.Window("UpdateOptions.Keep", schema.Span(u.Keep), all.Table)
	if err != nil {
		return all, err
	}
	kept := arrays.Where(all.Table.Rows(), window.Has)
	u.counts.Dropped = all.Table.Rows() - len(kept)
	row, windows, stray := window.Stray()
	if !stray {
		return all.Selected(kept), nil
	}
	name := u.schema.SiteNames()[0]
	if interval, ok := u.schema.Interval(u.schema.X[0]); ok {
		name = interval.To
	}
	c, _ := all.Table.Column(name) // a dataset has all its columns
	fault := message.New("", "%s lies alone, %.0f times {UpdateOptions.Keep} beyond the rest, so all %d other row(s) would be dropped", c.Cell(row), windows, u.counts.Dropped)
	const ifReal = "if it is real, update without {UpdateOptions.Keep} until a later row follows it"
	if old := u.old.Table.Rows(); row >= old {
		return all, schema.CellErrorf(strayRow, name, row-old, "%s; mend it, or "+ifReal, fault)
	}
	return all, message.Errorf(strayRow, "the model's row with %s = %s; fit again without it, or "+ifReal, message.Column(name), fault)
}

// strayRow is the code of a row that Keep would leave alone in the model.
const strayRow = "stray-row"

func (u *updating) removeDuplicates() error {
	if u.OnDuplicate == KeepDuplicate {
		return nil
	}
	rows, _, err := u.schema.SkippingUnseen().Read(u.added)
	if err != nil {
		return err
	}
	inOld, inNew, err := u.fitted.Duplicates(rows.Places, u.schema.Distinguishing(u.old.Table), u.schema.Distinguishing(u.added.Table))
	switch first := slices.Index(inNew, true); {
	case first < 0:
		return err
	case u.OnDuplicate == ReplaceDuplicate:
		u.old = u.old.Selected(arrays.Where(u.old.Table.Rows(), func(i int) bool {
			_, replaced := slices.BinarySearch(inOld, i)
			return !replaced
		}))
		u.counts.Replaced = len(inOld)
	case u.OnDuplicate == SkipDuplicate:
		u.source = arrays.Where(len(inNew), func(i int) bool { return !inNew[i] })
		u.added, u.counts.Duplicates = u.added.Selected(u.source), len(inNew)-len(u.source)
	default:
		return schema.CellErrorf("duplicate-row", u.schema.SiteNames()[0], first,
			"the model already has a row with these inputs; {UpdateOptions.OnDuplicate=replace} takes the new row, skip the old one, and keep both")
	}
	return nil
}

// admit returns what was learned, with a σ² for each new row, and the rows' weights if the model has any.
// It refuses a label or a direction whose σ² was never learned.
func (p *Posterior) admit(ctx context.Context, added schema.Dataset) (found *model.Learned, weights []float64, err error) {
	const relearn = "%w; {UpdateOptions.Relearn} learns its noise"
	if cell, ok := errors.AsType[*table.CellError](p.schema.RequireNoiseLabels(added.Table)); ok {
		return nil, nil, schema.CellErrorf("", cell.Column, cell.Row, relearn, cell.Err)
	}
	s := p.schema.SkippingUnseen()
	rows, _, err := s.Read(added)
	if err != nil {
		return nil, nil, err
	}
	if found, err = p.fitted.Admit(rows); err != nil {
		return nil, nil, message.Errorf("", relearn, err)
	}
	if p.set.Weight == nil {
		return found, nil, nil
	}
	q, _ := s.ReadHeldOut(added) // it has just been read
	judged, err := p.fitted.Weigh(ctx, q.Rows)
	// A row with a new label has no prediction to judge it by, and keeps its whole weight.
	weights = slices.Repeat([]float64{1}, added.Table.Rows())
	scatter(q.Kept, len(weights))(&weights, judged)
	return found, weights, err
}

// extend returns the model with rows appended, or nil if it must be conditioned anew.
func (p *Posterior) extend(ctx context.Context, old, added schema.Dataset, settings Options) (*Posterior, error) {
	rows, _, err := p.schema.Literal().Read(added)
	if schema.IsUnseenLabel(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := *p.schema
	s.SkipBadRows, settings.Progress = settings.SkipBadRows, nil
	next, inPlace := &Posterior{opts: settings, schema: &s}, p.spare.Swap(false)
	if len(rows.Y) == 0 {
		next.set, next.fitted = p.set, p.fitted
		next.spare.Store(inPlace)
		return next, nil
	}
	// Only format 1 records no zones, and its release kept to an exact solver.
	how := model.Extension{MaxMemory: settings.MaxMemory, InPlace: inPlace, StayExact: p.set.Roles.ZonesUnknown && p.fitted.Method().Exact}
	if next.fitted, err = p.fitted.Extend(ctx, rows, how); next.fitted == nil {
		return nil, err
	}
	old.Standins = nil
	if next.set, err = old.Appended(added, inPlace); err != nil {
		return nil, err
	}
	next.set.Standins = next.fitted.Standins()
	next.spare.Store(true)
	return next, nil
}

// storedSolution returns the solution that goes with the rows as a loaded model will read them.
func (p *Posterior) storedSolution() (solution inference.Solution, err error) {
	defer func() { solution.Accuracy = p.fitted.AccuracyToSave() }()
	if solution = p.fitted.Solution(); solution.Gram == nil || !p.fitted.Extended() {
		return solution, nil
	}
	training, err := schema.Reread(p.set, p.opts.reading(), p.schema.Anchors)
	if err == nil {
		_, err = newPosterior(training, p.opts, func(spec model.Spec) (_ *model.Fitted, err error) {
			solution, err = p.fitted.SolutionFor(context.Background(), spec, training.Rows)
			return p.fitted, err
		})
	}
	return solution, err
}

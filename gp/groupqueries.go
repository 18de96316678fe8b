package gp

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// assignment is the parts of a query, each with the model that answers it.
type assignment struct {
	parts    []part
	models   []*Posterior
	warnings []Warning
}

// assign leaves out the rows of failed groups, and rows with no key. An unknown key is an error.
func (g *Groups) assign(at table.Table) (assignment, error) {
	parts, _, keyless, err := partition(at, g.columns.By)
	var a assignment
	if len(keyless) > 0 {
		a.warnings = []Warning{skippedQueries}
	}
	for _, p := range parts {
		k, known := g.index[joinKey(p.key)]
		switch {
		case !known:
			return a, unknownGroup(g.columns.By, p)
		case g.members[k].Model == nil:
			a.warnings = withNew(a.warnings, []Warning{{Code: "failed-group", Text: "the rows of groups whose fit failed have empty results"}})
		default:
			a.parts, a.models = append(a.parts, p), append(a.models, g.members[k].Model)
		}
	}
	return a, err
}

func unknownGroup(by []string, p part) error {
	return &table.CellError{Column: by[0], Row: p.rows[0], Reason: "the training rows have no " + groupName(by, p.key)}
}

// answer asks each part's model, on all cores, and returns the answers in the parts' order.
func answer[T any](ctx context.Context, g *Groups, a assignment, ask func(model *Posterior, p part) (T, error)) ([]T, error) {
	answers := make([]T, len(a.parts))
	return answers, forEachPart(ctx, a.parts, func(k int) (err error) {
		if answers[k], err = ask(a.models[k], a.parts[k]); err != nil {
			return fmt.Errorf("%s: %w", g.name(a.parts[k].key), inSourceRows(err, a.parts[k].rows))
		}
		return nil
	})
}

// anyModel returns a member that can say what columns a result has. There always is one.
func (g *Groups) anyModel() *Posterior {
	return g.members[slices.IndexFunc(g.members, func(m Group) bool { return m.Model != nil })].Model
}

// Predict is [Posterior.Predict], with each row answered by its own group's model.
// Simultaneous bands hold within each group.
func (g *Groups) Predict(ctx context.Context, at table.Table, opts BandOptions) (*Bands, error) {
	opts, err := opts.settled(len(g.columns.Y))
	if err != nil {
		return nil, err
	}
	if _, err := g.anyModel().Predict(ctx, at.Slice(0, 0), opts); err != nil {
		return nil, err
	}
	a, err := g.assign(at)
	if err != nil {
		return nil, err
	}
	answers, err := answer(ctx, g, a, func(model *Posterior, p part) (*Bands, error) {
		return model.Predict(ctx, compacted(at.Select(p.rows)), opts)
	})
	if err != nil {
		return nil, err
	}
	bands := g.anyModel().emptyBands(at.Rows(), opts)
	if bands.Warnings = a.warnings; opts.Components {
		g.addComponentColumns(bands)
	}
	for k, part := range answers {
		bands.scatter(part, a.parts[k].rows)
	}
	return bands, nil
}

// addComponentColumns adds those of every group, so that all chunks of a query have the same.
func (g *Groups) addComponentColumns(bands *Bands) {
	for _, member := range g.members {
		for o := 0; member.Model != nil && o < len(bands.Outputs); o++ {
			names, _ := member.Model.componentNames(o)
			for _, name := range names {
				bands.Outputs[o].component(name)
			}
		}
	}
}

// Sample is [Posterior.Sample] for each row's own group. Each group's seed is mixed with its key,
// so that groups are drawn independently.
func (g *Groups) Sample(ctx context.Context, at table.Table, opts SampleOptions) (*Draws, error) {
	if err := opts.validate(2*at.Rows(), len(g.columns.Y), g.opts.MaxMemory); err != nil {
		return nil, err
	}
	a, err := g.assign(at)
	if err != nil {
		return nil, err
	}
	answers, err := answer(ctx, g, a, func(model *Posterior, p part) (*Draws, error) {
		own, hash := opts, fnv.New64a()
		hash.Write([]byte(joinKey(p.key)))
		own.Seed ^= hash.Sum64()
		return model.Sample(ctx, compacted(at.Select(p.rows)), own)
	})
	if err != nil {
		return nil, err
	}
	draws := emptyDraws(opts.Draws, at.Rows(), g.columns.Y)
	draws.Warnings = a.warnings
	for k, own := range answers {
		draws.Warnings = withNew(draws.Warnings, own.Warnings)
		for d, draw := range own.Tables {
			for o, c := range draw {
				for i, row := range a.parts[k].rows {
					draws.Tables[d][o].Floats[row] = c.Floats[i]
				}
			}
		}
	}
	return draws, nil
}

// Check is [Posterior.Check] within each group, with the scores pooled over all. Folds has a label
// for each row of [Groups.Rows]. A group that cannot be checked is left out, with a warning.
func (g *Groups) Check(ctx context.Context, opts CheckOptions) (*Report, error) {
	bandOpts, err := opts.bandOptions(len(g.columns.Y))
	if err != nil {
		return nil, err
	}
	rows := opts.HeldOut
	if rows == nil {
		if rows, err = g.Rows(); err != nil {
			return nil, err
		}
	}
	if opts.Folds != nil && opts.Folds.Len() != rows.Rows() {
		return nil, fmt.Errorf("column %q has %d folds for the model's %d rows", opts.Folds.Name, opts.Folds.Len(), rows.Rows())
	}
	a, err := g.assign(rows)
	if err != nil {
		return nil, err
	}
	trials, err := answer(ctx, g, a, func(model *Posterior, p part) (groupTrial, error) { return tryGroup(ctx, model, p, opts) })
	if err != nil {
		return nil, err
	}
	all, tried := g.anyModel().emptyTrial("", rows, bandOpts), []int{}
	all.bands.Warnings = a.warnings
	for k, t := range trials {
		if t.err != nil {
			all.bands.Warnings = append(all.bands.Warnings, Warning{Code: "unchecked-group", Text: g.name(a.parts[k].key) + " was not checked: " + t.err.Error()})
			continue
		}
		all.method, tried = t.method, append(tried, t.places...)
		all.scatter(t.trial, t.places)
	}
	if opts.Last != (Span{}) {
		all = g.anyModel().selectedTrial(all, tried, bandOpts)
	}
	return all.report(g.anyModel().schema, g.opts.Log)
}

// groupTrial is one group's trial and the places of its rows among all, or why there is none.
type groupTrial struct {
	*trial
	places []int
	err    error
}

func tryGroup(ctx context.Context, model *Posterior, p part, opts CheckOptions) (groupTrial, error) {
	if opts.HeldOut != nil {
		opts.HeldOut = compacted(opts.HeldOut.Select(p.rows))
	}
	if opts.Folds != nil {
		opts.Folds = &compacted(table.Table{*opts.Folds}.Select(p.rows))[0]
	}
	t, err := model.trial(ctx, opts)
	switch {
	case isFatal(ctx, err) || err != nil && opts.HeldOut != nil:
		return groupTrial{}, err
	case err != nil:
		return groupTrial{err: err}, nil
	case t.held != nil:
		return groupTrial{trial: t, places: arrays.GatherRows(p.rows, t.held, 1)}, nil
	}
	return groupTrial{trial: t, places: p.rows}, nil
}

// selectedTrial returns some rows of a trial.
func (p *Posterior) selectedTrial(t *trial, rows []int, opts BandOptions) *trial {
	q, columns := p.data.Q, t.bands.Table()
	out := &trial{method: t.method, rows: t.rows.Select(rows), bands: p.emptyBands(len(rows), opts),
		y: arrays.GatherRows(t.y, rows, q), mean: arrays.GatherRows(t.mean, rows, q), sd: arrays.GatherRows(t.sd, rows, q)}
	out.bands.Warnings = t.bands.Warnings
	for j, c := range out.bands.Table() {
		copy(c.Floats, arrays.GatherRows(columns[j].Floats, rows, 1))
	}
	return out
}

// isFatal reports whether a query's error is no fault of one group's rows.
func isFatal(ctx context.Context, err error) bool {
	usage := (*OptionError)(nil)
	return err != nil && (ctx.Err() != nil || errors.As(err, &usage))
}

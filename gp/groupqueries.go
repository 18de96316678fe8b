package gp

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// assignment is the parts of a query, each with the model that answers it.
type assignment struct {
	parts  []schema.Part
	models []*Posterior
	// members has each part's place among groups.
	members  []int
	warnings []Warning
}

// assign is locate with all the models at once.
func (g *Groups) assign(at table.Table) (assignment, error) {
	a, err := g.locate(at)
	if err != nil {
		return a, err
	}
	a.models = make([]*Posterior, len(a.parts))
	return a, g.each(context.Background(), a, func(ctx context.Context, k int) (err error) {
		a.models[k], err = g.members[a.members[k]].model(ctx)
		return err
	})
}

// locate sets no models. It leaves out the rows of failed groups, and rows with no key. An unknown key is an error.
func (g *Groups) locate(at table.Table) (assignment, error) {
	parts, _, keyless, err := schema.Partition(at, g.columns.roles(), g.labels.Respelled)
	a := assignment{parts: parts[:0]}
	if len(keyless) > 0 {
		a.warnings = warningsOf(schema.SkippedQueries)
	}
	for _, p := range parts {
		k, known := g.index[schema.JoinKey(p.Key)]
		switch {
		case !known:
			return a, unknownGroup(g.columns.By, p)
		case !g.members[k].fitted():
			a.warnings = withNew(a.warnings, warningsOf(message.New("failed-group", "the rows of groups whose fit failed have empty results")))
		default:
			a.parts, a.members = append(a.parts, p), append(a.members, k)
		}
	}
	return a, err
}

// unknownKey is the code of a group that the training rows lack.
const unknownKey = "unknown-group"

// checkQueryKeys refuses a group that the training rows lack.
func checkQueryKeys(set schema.Dataset, at table.Table) error {
	by := set.Roles.By
	if len(by) == 0 {
		return nil
	}
	trained, keys, _, _ := schema.Partition(set.Table, set.Roles, nil) // a dataset has all its columns
	known := make(map[string]bool, len(trained))
	for _, p := range trained {
		known[schema.JoinKey(p.Key)] = true
	}
	asked, _, _, err := schema.Partition(at, set.Roles, schema.NewKeys(keys, label.ByNumber).Respelled)
	for _, p := range asked {
		if !known[schema.JoinKey(p.Key)] {
			return unknownGroup(by, p)
		}
	}
	return err
}

func unknownGroup(by []string, p schema.Part) error {
	return schema.CellErrorf(unknownKey, by[0], p.Rows[0], "the training rows have no %s", groupName(by, p.Key))
}

// each works on the parts on all cores, within the memory.
func (g *Groups) each(ctx context.Context, a assignment, do func(ctx context.Context, part int) error) error {
	held := g.held
	for k, p := range a.parts {
		if held += answerBytes * float64(len(p.Rows)*len(g.columns.Y)); a.models != nil {
			held += g.members[a.members[k]].unpackingBytes()
		}
	}
	budget, err := newGroupBudget(Resources{MaxMemory: g.opts.MaxMemory}, "answering for", len(a.parts), held)
	if err != nil {
		return err
	}
	return forEachPart(ctx, a.parts, func(k int) error {
		return budget.run(ctx, 0, func(ctx context.Context) (_ float64, err error) {
			if err = do(ctx, k); err != nil {
				err = fmt.Errorf("%s: %w", g.name(a.parts[k].Key), schema.InSourceRows(err, a.parts[k].Rows))
			}
			return 0, err
		})
	})
}

// answer asks each part's model, and returns the answers in the parts' order.
func answer[T any](ctx context.Context, g *Groups, a assignment, ask func(context.Context, *Posterior, schema.Part) (T, error)) ([]T, error) {
	answers := make([]T, len(a.parts))
	return answers, g.each(ctx, a, func(ctx context.Context, k int) error {
		model, err := g.members[a.members[k]].model(ctx)
		if err == nil {
			answers[k], err = ask(ctx, model, a.parts[k])
		}
		return err
	})
}

// plan takes a contrast's values from the groups' keys, or else from all their rows.
func (g *Groups) plan(at table.Table, study schema.Study) (_ *schema.Plan, err error) {
	s, training := *g.anyModel().schema, g.keys
	s.By = g.columns.By
	if name := study.Contrast.Column; name != "" && !training.Has(name) {
		if training, err = g.Rows(); err != nil {
			return nil, err
		}
	}
	return s.Plan(at, study, training)
}

// seedOf mixes a group's key, if there is one, into a seed, so that groups are drawn independently.
func seedOf(key []string, seed uint64) uint64 {
	if key == nil {
		return seed
	}
	hash := fnv.New64a()
	hash.Write([]byte(schema.JoinKey(key)))
	return seed ^ hash.Sum64()
}

// anyModel returns a member that has one. There always is such a member.
func (g *Groups) anyModel() *Posterior { return g.first }

// Predict is [Posterior.Predict], with each row answered by its own group's model.
// Simultaneous bands hold within each group. A total or a contrast may span groups, which are independent.
func (g *Groups) Predict(ctx context.Context, at table.Table, opts BandOptions) (*Bands, error) {
	if opts.study().Summed() {
		return predictSums(ctx, g, at, opts)
	}
	// Empty answers give every chunk of a query the same columns. Only components and terms differ between groups.
	bands, none := &Bands{}, schema.Compacted(at.Slice(0, 0))
	for _, member := range g.members {
		if !member.fitted() || bands.Outputs != nil && !opts.Components && !opts.Terms {
			continue
		}
		model, err := member.model(ctx)
		if err != nil {
			return nil, err
		}
		empty, err := model.Predict(ctx, none, opts)
		if err != nil {
			return nil, err
		}
		bands.fill(empty, scatter(nil, at.Rows()))
	}
	a, err := g.locate(at)
	if err != nil {
		return nil, err
	}
	// Columns take each answer as it comes, and only what depends on the order waits.
	var filling sync.Mutex
	bands.Warnings = nil
	rest, err := answer(ctx, g, a, func(ctx context.Context, model *Posterior, p schema.Part) (*Bands, error) {
		own, err := model.Predict(ctx, schema.Compacted(at.Select(p.Rows)), opts)
		if err != nil || opts.Terms || own.Warnings != nil {
			return own, err
		}
		filling.Lock()
		defer filling.Unlock()
		bands.fill(own, scatter(p.Rows, at.Rows()))
		return nil, nil
	})
	if err != nil {
		return nil, err
	}
	bands.Warnings = a.warnings
	for k, own := range rest {
		if own != nil {
			bands.fill(own, scatter(a.parts[k].Rows, at.Rows()))
		}
	}
	return bands, nil
}

// Sample is [Posterior.Sample] for each row's own group. Each group's seed is mixed with its key,
// so that groups are drawn independently.
func (g *Groups) Sample(ctx context.Context, at table.Table, opts SampleOptions) (_ *Draws, err error) {
	if opts.study().Summed() {
		return sampleSums(ctx, g, at, opts)
	}
	defer typeUsage(&err)
	if err := opts.validate(2*at.Rows(), len(g.columns.Y), g.opts.MaxMemory); err != nil {
		return nil, err
	}
	a, err := g.locate(at)
	if err != nil {
		return nil, err
	}
	answers, err := answer(ctx, g, a, func(ctx context.Context, model *Posterior, p schema.Part) (*Draws, error) {
		own := opts
		own.Seed = seedOf(p.Key, opts.Seed)
		return model.Sample(ctx, schema.Compacted(at.Select(p.Rows)), own)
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
				scatter(a.parts[k].Rows, at.Rows())(&draws.Tables[d][o].Floats, c.Floats)
			}
		}
	}
	return draws, nil
}

// Check is [Posterior.Check] within each group, with the scores pooled over all. Folds has a label
// for each row of [Groups.Rows]. A group that cannot be checked is left out, with a warning.
func (g *Groups) Check(ctx context.Context, opts CheckOptions) (_ *Report, err error) {
	defer typeUsage(&err)
	if _, err := opts.bandOptions(len(g.columns.Y)); err != nil {
		return nil, err
	}
	rows := opts.HeldOut
	if rows == nil {
		if rows, err = g.Rows(); err != nil {
			return nil, err
		}
	}
	a, err := g.locate(rows)
	if err = cmp.Or(opts.requireFolds(rows.Rows()), err); err != nil {
		return nil, err
	}
	trials, err := answer(ctx, g, a, func(ctx context.Context, model *Posterior, p schema.Part) (groupTrial, error) {
		return tryGroup(ctx, model, p, opts)
	})
	if err != nil {
		return nil, err
	}
	if len(trials) > 0 && !slices.ContainsFunc(trials, func(t groupTrial) bool { return t.err == nil }) {
		return nil, message.Errorf(message.BadData, "there is nothing to score, as no group can be checked; %s: %w", g.name(a.parts[0].Key), trials[0].err)
	}
	s := g.anyModel().schema
	if opts.HeldOut != nil {
		if derived, err := s.Expressions.Derive(rows, s.Used()...); err == nil {
			rows = derived
		}
	}
	all, tried := &trial{rows: rows, bands: Bands{Warnings: a.warnings}}, []int{}
	for k, t := range trials {
		if t.err != nil {
			all.bands.Warnings = append(all.bands.Warnings, warningsOf(message.New("unchecked-group", "%s was not checked: %s", g.name(a.parts[k].Key), t.err))...)
			continue
		}
		all.method, tried = t.method, append(tried, t.places...)
		all.fill(t.trial, scatter(t.places, rows.Rows()))
	}
	if opts.Last != (Span{}) {
		last := &trial{method: all.method, rows: rows.Select(tried)}
		last.fill(all, func(dst *[]float64, src []float64) { *dst = arrays.GatherRows(src, tried, 1) })
		last.bands.Warnings, all = all.bands.Warnings, last
	}
	return all.report(s, g.facet(all.rows))
}

// groupTrial is one group's trial and the places of its rows among all, or why there is none.
type groupTrial struct {
	*trial
	places []int
	err    error
}

func tryGroup(ctx context.Context, model *Posterior, p schema.Part, opts CheckOptions) (groupTrial, error) {
	if opts.HeldOut != nil {
		opts.HeldOut = schema.Compacted(opts.HeldOut.Select(p.Rows))
	}
	if opts.Folds != nil {
		opts.Folds = &schema.Compacted(table.Table{*opts.Folds}.Select(p.Rows))[0]
	}
	t, err := model.trial(ctx, opts)
	switch {
	case err != nil && (ctx.Err() != nil || message.IsUsage(err) || opts.HeldOut != nil):
		// It is no fault of this group's own rows.
		return groupTrial{}, err
	case err != nil:
		return groupTrial{err: err}, nil
	case t.held != nil:
		return groupTrial{trial: t, places: arrays.GatherRows(p.Rows, t.held, 1)}, nil
	}
	return groupTrial{trial: t, places: p.Rows}, nil
}

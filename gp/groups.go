package gp

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Groups is a model for each key of Columns.By. It is immutable and safe for concurrent use.
// A key is its text, so 7 in one file and "7" in another are the same group, and 7.0 is another. A key
// that no group has stands for the one that is equal to it as a number, if there is just one.
type Groups struct {
	columns Columns
	opts    Options
	// keys has a row for each member, in the key columns' own kinds. Both are sorted by key.
	keys    table.Table
	members []Entry
	// first is the first model among them.
	first  *Posterior
	index  map[string]int
	rule   label.Rule
	labels schema.Keys
	// classes are those of the table that the groups are first fitted to.
	classes [][]string
	// held is the memory that they keep.
	held float64
	// keyless counts the rows that were skipped for want of a key.
	keyless int
	// update and its warnings are those of the call that made the groups, and are not saved.
	update         UpdateCounts
	updateWarnings []notice.Notice
}

// Group is one member of Groups.
type Group struct {
	// Key has a value for each column of Columns.By.
	Key []string
	// Model is what Fit gives for the group's rows alone, or nil if that failed.
	Model *Posterior
	// Err is why the fit failed, or why an Update left Model as it was.
	Err error
	// Update is the group's share of [Groups.Updated].
	Update UpdateCounts
}

// FitGroups fits a model to the rows of each key, on all cores. Rows may come in any order.
// A group that fails is kept with its error; FitGroups itself fails only if all do, or on wrong usage, or if
// the groups together need more than MaxMemory.
func FitGroups(ctx context.Context, obs Observations, opts Options) (_ *Groups, err error) {
	defer typeUsage(&err)
	ctx = forewarning(ctx, &opts)
	set, opts, err := settle(obs.dataset(), opts)
	if err != nil {
		return nil, err
	}
	if len(set.Roles.By) == 0 {
		return nil, message.Errorf(message.BadOption, "name the columns that tell the groups apart, in {Columns.By}")
	}
	empty := &Groups{columns: columnsOf(set.Roles), opts: opts, classes: schema.ClassesOf(set, opts.likelihood())}
	empty.opts.Progress = nil
	return empty.with(ctx, Observations{Table: set.Table, Operators: set.Operators, Vectors: set.Vectors}, UpdateOptions{Resources: opts.Resources})
}

// Update gives each group its new rows, and fits the groups that are new. A group whose fit had
// failed counts as new, since its rows were not kept. The receiver stays valid.
func (g *Groups) Update(ctx context.Context, obs Observations, opts UpdateOptions) (_ *Groups, err error) {
	defer typeUsage(&err)
	if err := opts.validate(); err != nil {
		return nil, err
	}
	return g.with(ctx, obs, opts)
}

func (g *Groups) with(ctx context.Context, obs Observations, opts UpdateOptions) (*Groups, error) {
	var warnings []notice.Notice
	settled := false
	parts, keys, keyless, err := schema.Partition(obs.Table, g.columns.roles(), func(j int, c table.Column) table.Column {
		if g.labels == nil {
			return c
		}
		return schema.JoinLabels(g.labels[j], c, &warnings)
	})
	if err != nil {
		return nil, err
	}
	if g.members != nil {
		// A new group takes for labels what the others do.
		obs.Table = schema.AsLabels(obs.Table, g.anyModel().schema.LabelNames())
	}
	// The caller's table stays, beside each row's place in a part, and a copy for Rows.
	held, form := g.held+2*tableBytes(obs.Table)+16*float64(obs.Table.Rows()), newPacker(g.countWith(parts), g.members == nil)
	least := func(p schema.Part) float64 { return form.leastBytes(len(p.Rows) * len(g.columns.Y)) }
	for _, p := range parts {
		held += least(p)
	}
	budget, err := newGroupBudget(opts.Resources, "fitting", len(parts), held)
	if err != nil {
		return nil, err
	}
	if g.members == nil && obs.Operators == nil && obs.Vectors == nil {
		// The rows are settled, but for the keys, and so then are those of each group.
		obs.Columns = g.memberColumns()
		set, err := tabulate(obs.dataset(), g.opts)
		if err != nil {
			return nil, err
		}
		obs.Table, settled = set.Table, true
	}
	outcomes, cells := make([]Entry, len(parts)), make([]float64, len(parts))
	if g.members == nil {
		cells = observedCells(obs.Table, g.columns.Y, parts)
		budget.expect(cells)
	}
	err = forEachPart(ctx, parts, func(k int) error {
		rows := len(parts[k].Rows)
		like := float64(arith.Bit(k == 0)*obs.Table.Rows()) / float64(rows)
		return budget.run(g.standingFor(ctx, min(like, float64(len(parts))), rows), cells[k], func(ctx context.Context) (float64, error) {
			// Even a fault of usage may be one group's alone, such as a bound that its rows rule out.
			if outcomes[k] = g.take(ctx, parts[k], obs, settled, opts, form); outcomes[k].Err != nil {
				return 0, ctx.Err()
			}
			return outcomes[k].bytes() - least(parts[k]), nil
		})
	})
	if err != nil {
		return nil, err
	}
	if len(parts) > 0 && !slices.ContainsFunc(outcomes, func(m Entry) bool { return m.Err == nil }) {
		return nil, fmt.Errorf("every group failed; %s: %w", g.name(outcomes[0].Key), outcomes[0].Err)
	}
	out, err := g.merged(outcomes, keys, len(keyless))
	if err != nil {
		return nil, err
	}
	out.opts.MaxMemory = opts.MaxMemory
	out.update, out.updateWarnings = UpdateCounts{Given: len(keyless), Keyless: len(keyless)}, warnings
	for k, member := range out.members {
		if out.update = out.update.plus(member.Update); g.members == nil {
			out.update, out.members[k].Update = UpdateCounts{}, UpdateCounts{}
		}
	}
	return out, nil
}

// countWith counts the groups that there will be once these parts are among them.
func (g *Groups) countWith(parts []schema.Part) int {
	count := len(g.members) + len(parts)
	for k := 0; k < len(parts) && g.members != nil; k++ {
		_, known := g.index[schema.JoinKey(parts[k].Key)]
		count -= arith.Bit(known)
	}
	return count
}

// take fits or updates one group. settled says that the rows need no tabulate.
func (g *Groups) take(ctx context.Context, p schema.Part, all Observations, settled bool, opts UpdateOptions, form *packer) Entry {
	obs := Observations{
		Table: schema.Compacted(all.Table.Select(p.Rows)), Columns: g.memberColumns(),
		Operators: arrays.GatherRows(all.Operators, p.Rows, 1), Vectors: arrays.GatherRows(all.Vectors, p.Rows, 1),
	}
	opts.Progress = nil
	var member Entry
	if k, known := g.index[schema.JoinKey(p.Key)]; known {
		member = g.members[k]
	}
	var model *Posterior
	old, err := member.model(ctx)
	if old != nil {
		model, err = old.Update(ctx, obs, opts)
	} else if err == nil {
		set, settings := obs.dataset(), opts.over(g.opts)
		if set.Roles.LabelRule, set.Classes = g.rule, g.knownClasses(); !settled {
			set, err = tabulate(set.WithKeptColumns(), settings)
		}
		if err == nil {
			model, err = fit(ctx, set, settings, nil)
		}
		typeUsage(&err)
	}
	switch given := len(p.Rows); {
	case model == nil:
		member.Update = UpdateCounts{Before: member.Rows(), Given: given, Failed: given}
	case old == nil:
		member.Update = UpdateCounts{Given: given, Skipped: model.screening.Incomplete + model.screening.Unsound}
	default:
		member.Update = model.update
	}
	if member.Key, member.Err = p.Key, schema.InSourceRows(err, p.Rows); model != nil {
		form.keep(&member, model, old == nil)
	}
	return member
}

// Updated accounts for the rows of the Update that made the groups. It is zero after a fit or a load.
func (g *Groups) Updated() UpdateCounts { return g.update }

func (g *Groups) memberColumns() Columns {
	c := g.columns
	c.By = nil
	return c
}

// merged returns the groups with some members replaced or added. keys has a row for each of those.
func (g *Groups) merged(changed []Entry, keys table.Table, keyless int) (_ *Groups, err error) {
	members := changed[:0] // which the first groups may overwrite, each with itself
	if g.members != nil {
		members = slices.Clone(g.members)
	}
	for k := range members {
		if members[k].Update = (UpdateCounts{Before: members[k].Rows()}); members[k].fitted() {
			members[k].Err = nil
		}
	}
	var added []int
	for k, member := range changed {
		if old, known := g.index[schema.JoinKey(member.Key)]; known {
			members[old] = member
		} else {
			members, added = append(members, member), append(added, k)
		}
	}
	if len(members) == 0 {
		return nil, message.Errorf(message.BadData, "no row has a group's key, so there is nothing to fit")
	}
	if added == nil {
		out := *g
		out.members, out.keyless = members, keyless
		return out.accounted()
	}
	if keys = schema.Compacted(keys.Select(added)); g.keys != nil {
		old := slices.Clone(g.keys)
		for j := range old {
			old[j], keys[j] = schema.SameKind(old[j], keys[j])
		}
		if keys, err = old.Concat(keys); err != nil {
			return nil, err
		}
	}
	order := arrays.Sequence[int](len(members))
	slices.SortFunc(order, func(a, b int) int { return schema.CompareRows(keys, a, b) })
	out := &Groups{columns: g.columns, opts: g.opts, rule: g.rule, keys: schema.Compacted(keys.Select(order)), members: members, keyless: keyless}
	if !slices.IsSorted(order) {
		out.members = arrays.Gather(members, order)
	}
	return out.indexed()
}

func (g *Groups) indexed() (*Groups, error) {
	g.index, g.labels = make(map[string]int, len(g.members)), schema.NewKeys(g.keys, g.rule)
	for k, member := range g.members {
		g.index[schema.JoinKey(member.Key)] = k
	}
	return g.accounted()
}

// accounted sets what follows from the members' models.
func (g *Groups) accounted() (_ *Groups, err error) {
	if g.first, err = g.members[slices.IndexFunc(g.members, Entry.fitted)].model(context.Background()); err != nil {
		return nil, err
	}
	g.held = g.bytes()
	return g, nil
}

// name spells a key for a message.
func (g *Groups) name(key []string) string { return groupName(g.columns.By, key) }

func groupName(by, key []string) string { return "group " + schema.KeyName(by, key) }

// All returns the groups, sorted by key. Their models are those of [Groups.Model].
func (g *Groups) All() []Group {
	all := make([]Group, len(g.members))
	visit(len(all), func(k int) { all[k] = g.members[k].with(g.members[k].lend()) })
	return all
}

// Entries gives the groups in the same order, without building their models.
func (g *Groups) Entries() iter.Seq2[int, Entry] { return slices.All(g.members) }

// Keys returns the key columns, with a row for each group in that order. Do not change them.
func (g *Groups) Keys() table.Table { return slices.Clone(g.keys) }

// visit calls do for each of some groups, on all cores.
func visit(groups int, do func(k int)) {
	_ = parallel.For(context.Background(), groups, func(_, k int) error { // nothing fails
		do(k)
		return nil
	})
}

// Model returns one group's model, or says that the group is unknown or why it failed. Every call gives the same model.
// Among thousands of small groups the first call builds it, and it then takes some 15 kB that MaxMemory does not count.
func (g *Groups) Model(key ...string) (*Posterior, error) {
	k, known := g.index[schema.JoinKey(g.labels.Spelling(key))]
	switch {
	case !known:
		return nil, message.Errorf(unknownKey, "there is no group with the key %q", key)
	case !g.members[k].fitted():
		return nil, fmt.Errorf("%s has no model: %w", g.name(key), g.members[k].Err)
	}
	return g.members[k].lend()
}

// Label returns the label of a key column that a text stands for, or else the text.
func (g *Groups) Label(column, text string) string {
	if j := slices.Index(g.columns.By, column); j >= 0 {
		return g.labels[j].Spelling(text)
	}
	return text
}

// Columns returns the parts that the columns play, the keys too.
func (g *Groups) Columns() Columns { return g.columns }

// Options returns the options of the fit, with defaults filled in.
func (g *Groups) Options() Options {
	opts, _ := g.opts.settled(g.columns.roles()) // a copy; they were valid before
	return opts
}

// models yields those of the groups that have one, and keeps none.
func (g *Groups) models(yield func(*Posterior) bool) {
	for _, member := range g.members {
		if p := member.Group().Model; p != nil && !yield(p) {
			return
		}
	}
}

func (g *Groups) zonesUnknown() bool {
	return slices.ContainsFunc(g.members, func(e Entry) bool {
		return e.live != nil && e.live.set.Roles.ZonesUnknown || e.packed != nil && e.packed.common.roles.ZonesUnknown
	})
}

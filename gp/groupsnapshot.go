package gp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// groupsSpec is what groups have in common: format.Groups in live types.
type groupsSpec struct {
	Columns Columns
	Options Options
	Kernel  string
	Keyless int
	// Failures has the error's template for each group that has no model, by its row among the keys.
	Failures    map[int]string
	LabelRules2 bool
}

// snapshot returns all that fixes the groups but their models, each of which has a snapshot of its
// own. Package modelfile stores them.
func (g *Groups) snapshot() (keys table.Table, stored *format.Groups, err error) {
	if err := g.roomToUnpack("saving"); err != nil {
		return nil, nil, err
	}
	s := groupsSpec{g.columns, g.opts, g.opts.Kernel.String(), g.keyless, map[int]string{}, false}
	for k, member := range g.members {
		if !s.LabelRules2 && g.rule != label.Format1 {
			model := member.Group().Model
			s.LabelRules2 = label.AnyNumber(member.Key) || model != nil && model.schema.NeedsFormat2(g.opts.trend().Degree)
		}
		if !member.fitted() {
			s.Failures[k] = notice.Of(member.Err).Template
		}
	}
	stored = new(format.Groups)
	return slices.Clone(g.keys), stored, format.Copy(stored, &s)
}

// restoreGroups rebuilds groups from their snapshot. It calls load, from several goroutines, for
// the model of each key that has one.
func restoreGroups(ctx context.Context, keys table.Table, stored *format.Groups, r Resources, load func(ctx context.Context, key []string) (*Posterior, error)) (*Groups, error) {
	var s groupsSpec
	if err := format.Copy(&s, stored); err != nil {
		return nil, err
	}
	kernel, err := covariance.Parse(s.Kernel)
	if err != nil {
		return nil, message.Errorf("unregistered-kernel", "the groups cannot be rebuilt: %s", err.Error())
	}
	s.Options.Kernel, s.Options.MaxMemory = kernel, r.MaxMemory
	opts, optionsErr := s.Options.settled(s.Columns.roles())
	if errors.Join(optionsErr, schema.SameLengths(keys)) != nil || !slices.Equal(keys.Names(), s.Columns.By) || len(s.Failures) >= keys.Rows() {
		return nil, errBadSnapshot
	}
	g := &Groups{columns: s.Columns, opts: opts, rule: label.Stored(s.LabelRules2), keys: keys, members: make([]Entry, keys.Rows()), keyless: s.Keyless}
	form := newPacker(len(g.members), true)
	least := form.leastBytes(0)
	budget, err := newGroupBudget(r, "loading", len(g.members), least*float64(len(g.members)))
	if err != nil {
		return nil, err
	}
	// One model of each kind speaks for how the parameters were taken.
	var kinds [2]Group
	var noting sync.Mutex
	err = parallel.For(ctx, len(g.members), func(_, k int) error {
		return budget.run(ctx, 0, func(ctx context.Context) (float64, error) {
			member := &g.members[k]
			member.Key = schema.RowKey(keys, k)
			if failure, failed := s.Failures[k]; failed {
				member.Err = message.Errorf("failed-group", "%s", notice.Notice{Template: failure})
				return 0, nil
			}
			model, err := load(ctx, member.Key)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", g.name(member.Key), err)
			} else if !slices.Equal(model.schema.Y, s.Columns.Y) || !model.opts.sameLikelihood(opts) {
				return 0, errBadSnapshot
			}
			form.keep(member, model, false)
			noting.Lock()
			defer noting.Unlock()
			if model.fitted.Learned.Uncertainty.Members != nil {
				kinds[0].Model = model
			} else if model.fitted.TakenAsKnown() {
				kinds[1].Model = model
			}
			return member.bytes() - least, nil
		})
	})
	if err != nil {
		return nil, err
	}
	g.opts.Parameters = loadedParameters(kinds[:]...)
	return g.indexed()
}

package app

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// The codes of the warnings that say that some groups have no result.
const (
	failedGroup    = "failed-group"
	uncheckedGroup = "unchecked-group"
)

// grouped is a Gaussian process for each group.
type grouped struct {
	*gp.Groups
	rows table.Table
}

func (g grouped) Observations() gp.Observations {
	return gp.Observations{Table: g.rows, Columns: g.Columns()}
}

func (g grouped) write(w io.Writer) error { return modelfile.WriteGroups(w, g.Groups) }

func (g grouped) update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (model, error) {
	return asModel(g.Update(ctx, obs, opts))
}

func (g grouped) withParameters(how gp.Parameters) model {
	return grouped{g.WithParameters(how), g.rows}
}

func (g grouped) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	rows := min(groupsChunkRows, memory.Limit(g.Options().MaxMemory)/limitPerChunkCell/int64(len(g.Columns().Y)))
	return bandPredictor(g.Predict, asDrawn(g), int(rows), opts, plotted), nil
}

// rowNamer names the group of a row of t, which has the columns by.
func rowNamer(t table.Table, by []string) func(row int) string {
	keys := each(by, func(name string) table.Column { return t[slices.Index(t.Names(), name)] })
	return func(row int) string {
		return schema.KeyName(by, each(keys, func(c table.Column) string { return c.Cell(row) }))
	}
}

// namesOfRows returns the name of each group that has a row in t.
func namesOfRows(t table.Table, by []string) map[string]bool {
	names, nameOf := map[string]bool{}, rowNamer(t, by)
	for i := range t.Rows() {
		names[nameOf(i)] = true
	}
	return names
}

// warnOfFailures names each failed group of m that has a row in t, or every one if t is nil, once.
// locate, which may be nil, turns the rows in their errors into places in a file.
func (r *Run) warnOfFailures(m model, t table.Table, locate func(error) error) {
	g, ok := m.(grouped)
	if !ok {
		return
	}
	if !hasAll(t, g.Columns().By) {
		t = nil // a contrast between groups, whose rows have no key
	}
	present := sync.OnceValue(func() map[string]bool { return namesOfRows(t, g.Columns().By) })
	for _, group := range g.where(hasError) {
		if name := schema.KeyName(g.Columns().By, group.Key); !r.failed[name] && (t == nil || present()[name]) {
			if r.failed[name] = true; locate != nil {
				group.Err = locate(group.Err)
			}
			r.warn(warningf(failedGroup, "group %s failed: %v", name, group.Err))
		}
	}
}

func hasError(group gp.Entry) bool { return group.Err != nil }

// where returns the groups that pass a test.
func (g grouped) where(test func(gp.Entry) bool) (groups []gp.Entry) {
	for _, group := range g.Entries() {
		if test(group) {
			groups = append(groups, group)
		}
	}
	return groups
}

// entries returns the first groups.
func (g grouped) entries(count int) []gp.Entry {
	return g.where(func(gp.Entry) bool { count--; return count >= 0 })
}

// largest returns the model of the most rows.
func (g grouped) largest() (*gp.Posterior, error) {
	var largest gp.Entry
	for _, group := range g.Entries() {
		if group.Rows() > largest.Rows() {
			largest = group
		}
	}
	return g.Model(largest.Key...)
}

// requireGroups refuses a table of groups for a model that has none.
func (f *files) requireGroups(columns gp.Columns) {
	f.refuse(message.Require(f.groups == nil || len(columns.By) > 0, "{Saving.Groups} needs a model that is fitted with {Columns.By}"))
}

func (f *files) saveGroups(m model, summary Summary) error {
	return f.groups.save(m, func() (table.Table, error) {
		t, groups := m.(grouped).Table(), summary.(*groupsSummary).list(math.MaxInt)
		// The last two columns are in Go's words, and the summary has them in the host's.
		texts := t[len(t)-2:]
		texts[0] = table.Text(texts[0].Name, each(groups, func(g groupSummary) string {
			return strings.Join(each(g.Details, func(w Remark) string { return w.Code + ": " + w.Message }), " | ")
		}))
		texts[1] = table.Text(texts[1].Name, each(groups, func(g groupSummary) string { return g.Error }))
		return t, nil
	})
}

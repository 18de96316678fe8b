package app

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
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

func (g grouped) timeUnit() time.Duration { return g.Options().TimeUnit }

func (g grouped) write(w io.Writer) error { return modelfile.WriteGroups(w, g.Groups) }

func (g grouped) update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (model, error) {
	return asModel(g.Update(ctx, obs, opts))
}

func (g grouped) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	return bandPredictor(g.Predict, g.Observations(), groupsChunkRows, opts, plotted), nil
}

// groupName spells a key for people.
func groupName(by, key []string) string {
	pairs := make([]string, len(key))
	for j, value := range key {
		pairs[j] = by[j] + "=" + value
	}
	return strings.Join(pairs, ",")
}

// namesOfRows returns the name of each group that has a row in t, which has the columns by.
func namesOfRows(t table.Table, by []string) map[string]bool {
	keys := each(by, func(name string) table.Column { return t[slices.Index(t.Names(), name)] })
	names := map[string]bool{}
	for i := range t.Rows() {
		names[groupName(by, each(keys, func(c table.Column) string { return c.Cell(i) }))] = true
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
	var present map[string]bool
	for _, group := range g.All() {
		if group.Err == nil {
			continue
		}
		if present == nil && t != nil {
			present = namesOfRows(t, g.Columns().By)
		}
		if locate != nil {
			group.Err = locate(group.Err)
		}
		if name := groupName(g.Columns().By, group.Key); (t == nil || present[name]) && !r.failed[name] {
			r.failed[name] = true
			r.warn(warningf(failedGroup, "group %s failed: %v", name, group.Err))
		}
	}
}

func checkGroups(columns gp.Columns, groups *tableOutput) error {
	return message.Require(groups == nil || len(columns.By) > 0, "{Saving.Groups} needs a model that is fitted with {Columns.By}")
}

// saveGroups writes a row for each group, once checkGroups has passed.
func saveGroups(out *tableOutput, m model, summary Summary) error {
	return out.save(m, func() (table.Table, error) {
		t, groups := m.(grouped).Table(), summary.(*groupsSummary).Groups
		// The last two columns are in Go's words, and the summary has them in the host's.
		texts := t[len(t)-2:]
		texts[0] = table.Text(texts[0].Name, each(groups, func(g groupSummary) string {
			return strings.Join(each(g.Details, func(w Remark) string { return w.Code + ": " + w.Message }), " | ")
		}))
		texts[1] = table.Text(texts[1].Name, each(groups, func(g groupSummary) string { return g.Error }))
		return t, nil
	})
}

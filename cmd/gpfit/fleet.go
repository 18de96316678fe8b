package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// The codes of the warnings that make the exit status statusSomeGroups.
const (
	failedGroup    = "failed-group"
	uncheckedGroup = "unchecked-group"
)

// fleet is a Gaussian process for each group.
type fleet struct {
	*gp.Groups
	rows table.Table
}

func newFleet(groups *gp.Groups, err error) (process, error) {
	if err != nil {
		return nil, err
	}
	rows, err := groups.Rows()
	return fleet{groups, rows}, err
}

func (f fleet) Observations() gp.Observations {
	return gp.Observations{Table: f.rows, Columns: f.Columns()}
}

func (f fleet) timeUnit() time.Duration { return f.Options().TimeUnit }

func (f fleet) write(w io.Writer) error { return modelfile.WriteGroups(w, f.Groups) }

func (f fleet) update(ctx context.Context, obs gp.Observations, opts gp.UpdateOptions) (process, error) {
	return newFleet(f.Update(ctx, obs, opts))
}

func (f fleet) predictor(opts gp.BandOptions, plotted bool) (predictor, error) {
	return newBandPredictor(f.Predict, f.Observations(), 1<<18, opts, plotted), nil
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

// warnOfFailures names each failed group of m that has a row in t, or every one if t is nil.
// locate, which may be nil, turns the rows in their errors into places in a file.
func (a *app) warnOfFailures(m model, t table.Table, locate func(error) error) {
	f, grouped := m.(fleet)
	if !grouped {
		return
	}
	var present map[string]bool
	for _, group := range f.All() {
		if group.Err == nil {
			continue
		}
		if present == nil && t != nil {
			present = namesOfRows(t, f.Columns().By)
		}
		if locate != nil {
			group.Err = locate(group.Err)
		}
		if name := groupName(f.Columns().By, group.Key); t == nil || present[name] {
			a.console.warnOfGroup(name, group.Err)
		}
	}
}

// byFlag lets a command that reads a model repeat the --by of its fit.
func (a *app) byFlag(cmd *cobra.Command) {
	columnsFlag(cmd.Flags(), &a.by, "by", "the `COLS` of the model's groups; they are known from the model, and only checked")
}

func groupsFlag(cmd *cobra.Command, path *string) {
	fileFlag(cmd, path, "groups", "write each group's parameters, trend, evidence and warnings to `FILE`", tableExtensions...)
}

func (a *app) checkByFlag(columns gp.Columns) error {
	if a.by != nil && !slices.Equal(a.by, columns.By) {
		return usagef("--by %s is not that of the model's fit, which was %q", strings.Join(a.by, ","), strings.Join(columns.By, ","))
	}
	return nil
}

func checkGroupsFlag(columns gp.Columns, groups *tableOutput) error {
	if groups != nil && len(columns.By) == 0 {
		return usagef("--groups needs a model that is fitted with --by")
	}
	return nil
}

// writeGroups writes a row for each group. A nil table is skipped, and otherwise m is a fleet.
func writeGroups(out *tableOutput, m model) error {
	if out == nil {
		return nil
	}
	t, groups := m.(fleet).Table(), m.(fleet).All()
	warnings, failures := make([]string, len(groups)), make([]string, len(groups))
	for k, group := range groups {
		if group.Err != nil {
			failures[k] = errorText(group.Err)
		}
		if group.Model != nil {
			warnings[k] = strings.Join(each(group.Model.Summary().Warnings, func(w gp.Warning) string { return w.Code + ": " + warningText(w) }), " | ")
		}
	}
	// The last two columns have these texts in Go's words.
	last := t[len(t)-2:]
	last[0], last[1] = table.Text(last[0].Name, warnings), table.Text(last[1].Name, failures)
	return writeWhole(out, m, t)
}

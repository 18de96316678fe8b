package gp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Rows returns the rows that the models use, group by group, with their keys.
func (g *Groups) Rows() (table.Table, error) {
	var tables []table.Table
	var owner []int
	for k, member := range g.members {
		if member.Model != nil {
			tables = append(tables, member.Model.Observations().Table)
			owner = append(owner, slices.Repeat([]int{k}, member.Model.data.Rows())...)
		}
	}
	rows, err := tables[0].Concat(tables[1:]...)
	keys := slices.DeleteFunc(g.keys.Select(owner), func(c table.Column) bool { return rows.Has(c.Name) })
	return append(keys, rows...), err
}

// Warnings returns those that concern no one group. A group's own are in its model's Summary.
func (g *Groups) Warnings() []Warning {
	if g.keyless == 0 {
		return nil
	}
	return []Warning{{Code: "skipped-rows", Text: fmt.Sprintf("skipped %d row(s) with no group key", g.keyless)}}
}

// Table returns a row for each group: its key, rows, solver, evidence and kernel; each parameter
// and trend coefficient, with its sd; its warnings; and its error, if it failed.
func (g *Groups) Table() table.Table {
	n := len(g.members)
	solvers, kernels, warnings, failures := make([]string, n), make([]string, n), make([]string, n), make([]string, n)
	rows := table.Column{Name: "rows", Ints: make([]int64, n)}
	var numbers table.Table
	places := map[string]int{}
	for k, member := range g.members {
		put := func(name string, value float64) {
			if _, seen := places[name]; !seen {
				places[name], numbers = len(numbers), append(numbers, table.Column{Name: name, Floats: nans(n)})
			}
			numbers[places[name]].Floats[k] = value
		}
		if member.Err != nil {
			failures[k] = member.Err.Error()
		}
		if member.Model != nil {
			s := member.Model.Summary()
			rows.Ints[k], solvers[k], kernels[k], warnings[k] = int64(s.Rows), string(s.Solver), s.Kernel.String(), joinWarnings(s.Warnings)
			s.eachNumber(put)
		}
	}
	return withDistinctNames(slices.Concat(g.keys, table.Table{rows, table.Text("solver", solvers), table.Text("kernel", kernels)},
		numbers, table.Table{table.Text("warnings", warnings), table.Text("error", failures)}))
}

func (s Summary) eachNumber(put func(name string, value float64)) {
	put("log_evidence", s.LogEvidence)
	for _, p := range s.Parameters {
		if put(p.Name, p.Value); p.SD > 0 {
			put(p.Name+"_sd", p.SD)
		}
	}
	for _, c := range s.Trend {
		put("trend_"+c.Output+"_"+c.Term, c.Estimate)
		put("trend_"+c.Output+"_"+c.Term+"_sd", c.SD)
	}
	for _, h := range s.Seasons {
		suffix := h.Output + "_" + strconv.FormatFloat(h.Period, 'g', 10, 64)
		put("amplitude_"+suffix, h.Amplitude)
		put("phase_"+suffix, h.Phase)
	}
}

func joinWarnings(warnings []Warning) string {
	texts := make([]string, len(warnings))
	for i, w := range warnings {
		texts[i] = w.Code + ": " + w.Text
	}
	return strings.Join(texts, " | ")
}

// groupsSpec is what groups have in common: format.Groups in live types.
type groupsSpec struct {
	Columns Columns
	Options Options
	Kernel  string
	Keyless int
	// Failures has the error's template for each group that has no model, by its row among the keys.
	Failures map[int]string
}

// snapshot returns all that fixes the groups but their models, each of which has a snapshot of its
// own. Package modelfile stores them.
func (g *Groups) snapshot() (keys table.Table, stored *format.Groups, err error) {
	s := groupsSpec{g.columns, g.opts, g.opts.Kernel.String(), g.keyless, map[int]string{}}
	for k, member := range g.members {
		if member.Model == nil {
			s.Failures[k] = notice.Of(member.Err).Template
		}
	}
	stored = new(format.Groups)
	return slices.Clone(g.keys), stored, format.Copy(stored, &s)
}

// restoreGroups rebuilds groups from their snapshot. It calls load, from several goroutines, for
// the model of each key that has one.
func restoreGroups(ctx context.Context, keys table.Table, stored *format.Groups, r Resources, load func(key []string) (*Posterior, error)) (*Groups, error) {
	var s groupsSpec
	if err := format.Copy(&s, stored); err != nil {
		return nil, err
	}
	kernel, err := covariance.Parse(s.Kernel)
	if err != nil {
		return nil, message.Errorf("unregistered-kernel", "the groups cannot be rebuilt: %s", err.Error())
	}
	s.Options.Kernel, s.Options.MaxMemory = kernel, r.MaxMemory
	opts, optionsErr := s.Options.settled(s.Columns)
	if errors.Join(optionsErr, sameLengths(keys)) != nil || !slices.Equal(keys.Names(), s.Columns.By) || len(s.Failures) >= keys.Rows() {
		return nil, errBadSnapshot
	}
	g := &Groups{columns: s.Columns, opts: opts, keys: keys, members: make([]Group, keys.Rows()), keyless: s.Keyless}
	budget := &groupBudget{Resources: r, stage: "loading groups", total: len(g.members)}
	err = parallel.For(ctx, len(g.members), func(_, k int) (err error) {
		member := &g.members[k]
		member.Key = rowKey(keys, k)
		if failure, failed := s.Failures[k]; failed {
			member.Err = message.Errorf("failed-group", "%s", notice.Notice{Template: failure})
		} else if member.Model, err = load(member.Key); err != nil {
			return fmt.Errorf("%s: %w", g.name(member.Key), err)
		} else if !slices.Equal(member.Model.schema.Y, s.Columns.Y) || member.Model.opts.Log != opts.Log {
			return errBadSnapshot
		}
		return budget.add(member.Model)
	})
	if err != nil {
		return nil, err
	}
	return g.indexed(), nil
}

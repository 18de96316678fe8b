package gp

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// batchGroups are unpacked at a time.
const batchGroups = 1024

// Rows returns the rows that the models use, group by group, with their keys.
func (g *Groups) Rows() (table.Table, error) {
	var owner []int
	for k, member := range g.members {
		for range member.Rows() {
			owner = append(owner, k)
		}
	}
	// An update may have turned one group's numbered noise labels into text.
	var labels []string
	if name := g.columns.NoiseBy; name != "" && slices.ContainsFunc(g.members, func(e Entry) bool {
		return slices.ContainsFunc(e.Observations().Table, func(c table.Column) bool { return c.Name == name && c.Labels != nil })
	}) {
		labels = []string{name}
	}
	batches := make([]table.Table, arith.CeilDiv(len(g.members), batchGroups))
	err := parallel.Chunks(context.Background(), len(g.members), batchGroups, func(_, lo, hi int) (err error) {
		batches[lo/batchGroups], err = joined(arrays.Map(g.members[lo:hi], func(e Entry) table.Table { return schema.AsLabels(e.Observations().Table, labels) }))
		return err
	})
	if err != nil {
		return nil, err
	}
	rows, err := joined(batches)
	keys := slices.DeleteFunc(g.keys.Select(owner), func(c table.Column) bool { return rows.Has(c.Name) })
	return append(keys, rows...), err
}

// joined is nil if all the tables are.
func joined(tables []table.Table) (table.Table, error) {
	if tables = slices.DeleteFunc(tables, func(t table.Table) bool { return len(t) == 0 }); len(tables) == 0 {
		return nil, nil
	}
	return tables[0].Concat(tables[1:]...)
}

// Warnings returns those that concern no one group. A group's own are in its model's Summary.
func (g *Groups) Warnings() []Warning {
	if g.keyless == 0 {
		return warningsOf(g.updateWarnings...)
	}
	return warningsOf(append(slices.Clip(g.updateWarnings), message.New("skipped-rows", "skipped %d row(s) with no group key", g.keyless))...)
}

// Table returns a row for each group: its key, rows, solver, evidence and kernel; each parameter
// and trend coefficient, with its sd; its warnings; and its error, if it failed.
func (g *Groups) Table() table.Table {
	n := len(g.members)
	solvers, kernels, warnings, failures := make([]string, n), make([]string, n), make([]string, n), make([]string, n)
	rows := table.Column{Name: "rows", Ints: make([]int64, n)}
	var numbers table.Table
	places := map[string]int{}
	summaries := make([]*Summary, batchGroups)
	for k, member := range g.members {
		if k%batchGroups == 0 {
			visit(min(batchGroups, n-k), func(j int) { summaries[j] = g.members[k+j].summary() })
		}
		put := func(name string, value float64) {
			if _, seen := places[name]; !seen {
				places[name], numbers = len(numbers), append(numbers, table.Column{Name: name, Floats: arrays.NaNs(n)})
			}
			numbers[places[name]].Floats[k] = value
		}
		if member.Err != nil {
			failures[k] = member.Err.Error()
		}
		if s := summaries[k%batchGroups]; s != nil {
			rows.Ints[k], solvers[k], kernels[k], warnings[k] = int64(s.Rows), string(s.Solver), s.Kernel.String(), joinWarnings(s.Warnings)
			s.eachNumber(put)
		}
	}
	return withDistinctNames(slices.Concat(g.keys, table.Table{rows, table.Text("solver", solvers), table.Text("kernel", kernels)},
		numbers, table.Table{table.Text("warnings", warnings), table.Text("error", failures)}))
}

func (e Entry) summary() *Summary {
	if model := e.Group().Model; model != nil {
		return new(model.Summary())
	}
	return nil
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

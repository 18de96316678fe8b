package app

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/notice"
)

// groupsSummary is the result of fit, update and inspect for a model per group.
type groupsSummary struct {
	groupsHeader
	Update updateCounts `json:"update,omitzero"`
	// Groups has those that have been listed so far.
	Groups []groupSummary `json:"groups"`

	all  grouped
	host Host
}

// groupsHeader is what the groups have in common.
type groupsHeader struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	By      []string `json:"by"`
	Rows    int      `json:"rows"`
	Failed  int      `json:"failed"`
}

type groupSummary struct {
	Key map[string]string `json:"key"`
	*fitSummary
	// Update hides the model's own, which a group that failed or had no new rows lacks.
	Update updateCounts `json:"update,omitzero"`
	Warnings
	Error        string  `json:"error,omitempty"`
	ErrorDetails *Remark `json:"error_details,omitempty"`

	name  string
	entry gp.Entry
}

// list returns the first groups, or all if there are fewer.
func (s *groupsSummary) list(count int) []groupSummary {
	for _, group := range s.all.entries(count)[min(count, len(s.Groups)):] {
		s.Groups = append(s.Groups, newGroupSummary(s.host, s.By, group))
	}
	return s.Groups[:min(count, len(s.Groups))]
}

// describe gives the first groups their own summaries. That waits until they are shown, since it takes as long
// as their bands do, unless those have been made.
func (s *groupsSummary) describe(count int) {
	_ = parallel.For(context.Background(), len(s.list(count)), func(_, k int) error { // nothing fails
		if member := &s.Groups[k]; member.fitSummary == nil {
			if model := member.entry.Group().Model; model != nil {
				member.fitSummary = newFitSummary(model.Summary(), model)
			}
		}
		return nil
	})
}

// groupSummaryBytes is about what one takes, with its JSON.
const groupSummaryBytes = 10e3

// MarshalJSON describes every group.
func (s *groupsSummary) MarshalJSON() ([]byte, error) {
	type fields groupsSummary
	count := s.all.Keys().Rows()
	if err := memory.Check("describing "+Counted(count, "group"), groupSummaryBytes*float64(count), s.all.Options().MaxMemory); err != nil {
		return nil, err
	}
	s.describe(math.MaxInt)
	return json.Marshal((*fields)(s))
}

// description leaves out the groups' own summaries, thousands of which would outweigh a table.
func (g grouped) description() any {
	c := g.Columns()
	return groupsHeader{Inputs: c.X, Outputs: c.Y, By: c.By, Rows: g.rows.Rows(), Failed: len(g.where(hasError))}
}

// summary gives one warning for each code that any group's fit gave.
func (g grouped) summary(r *Run) Summary {
	s := &groupsSummary{groupsHeader: g.description().(groupsHeader), Update: updateCounts(g.Updated()), all: g, host: r.Host}
	s.list(maxListedGroups)
	var examples []gp.Warning
	groupsWith := map[string]int{}
	for _, group := range g.Entries() {
		warnings := group.Warnings()
		for i, w := range warnings {
			if slices.ContainsFunc(warnings[:i], func(earlier notice.Notice) bool { return earlier.Code == w.Code }) {
				continue
			}
			if groupsWith[w.Code]++; groupsWith[w.Code] == 1 {
				examples = append(examples, warningf(w.Code, "group %s: %v", schema.KeyName(s.By, group.Key), w))
			}
		}
	}
	r.warn(g.Warnings()...)
	for _, w := range examples {
		if others := groupsWith[w.Code] - 1; others > 0 {
			w = warningf(w.Code, "%v (and the like in %s; {Saving.Groups} has them all)", w.Notice, Counted(others, "other group"))
		}
		r.warn(w)
	}
	return s
}

func newGroupSummary(host Host, by []string, group gp.Entry) groupSummary {
	s := groupSummary{entry: group, Key: map[string]string{}, name: schema.KeyName(by, group.Key), Update: updateCounts(group.Update)}
	for j, name := range by {
		s.Key[name] = group.Key[j]
	}
	if group.Err != nil {
		failure := host.Word(notice.Of(group.Err))
		s.Error, s.ErrorDetails = failure.Message, &failure
	}
	s.Warnings = listWarnings(each(group.Warnings(), host.Word))
	return s
}

func (s *groupsSummary) text(p *page) {
	s.describe(maxListedGroups)
	count := s.all.Keys().Rows()
	groups := strconv.Itoa(count)
	if s.Failed > 0 {
		groups += fmt.Sprintf(", of which %d failed", s.Failed)
	}
	p.row("Model", fmt.Sprintf("%s on %s, by %s", strings.Join(s.Outputs, ", "), strings.Join(s.Inputs, ", "), strings.Join(s.By, ", ")))
	p.row("Groups", groups)
	p.row("Rows", strconv.Itoa(s.Rows))
	s.Update.text(p)
	p.section("Group", "Rows", "Solver", "Log evidence", "Kernel")
	for _, member := range s.list(maxListedGroups) {
		if member.fitSummary == nil {
			p.row(member.name, "", "failed", "", "")
		} else {
			p.row(member.name, strconv.Itoa(member.Rows), member.solver(), fmt.Sprintf("%.3f", member.LogEvidence), member.Kernel)
		}
	}
	if count > maxListedGroups {
		p.row(p.word("… ({Saving.Groups} and {Run.JSON} have them all)"))
	}
	losing := s.all.where(func(group gp.Entry) bool { return updateCounts(group.Update).losses() != "" })
	p.list(len(losing), "Group", "Rows left out by the update")
	for _, member := range losing[:min(len(losing), maxListedGroups)] {
		p.row(schema.KeyName(s.By, member.Key), updateCounts(member.Update).losses())
	}
	if len(losing) > maxListedGroups {
		p.row(p.word("… ({Run.JSON} has them all)"))
	}
}

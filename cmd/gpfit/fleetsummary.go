package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/gp"
)

// maxListedGroups is the most groups that are shown as text.
const maxListedGroups = 10

// fleetSummary is the result of fit, update and inspect for a model per group.
type fleetSummary struct {
	fleetHeader
	Groups []groupSummary `json:"groups"`
}

// fleetHeader is what the groups have in common.
type fleetHeader struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
	By      []string `json:"by"`
	Rows    int      `json:"rows"`
	Failed  int      `json:"failed"`
}

type groupSummary struct {
	Key map[string]string `json:"key"`
	*fitSummary
	Warnings []string `json:"warnings"`
	Error    string   `json:"error,omitempty"`

	name string
}

func (f fleet) header() fleetHeader {
	c := f.Columns()
	h := fleetHeader{Inputs: c.X, Outputs: c.Y, By: c.By, Rows: f.rows.Rows()}
	for _, group := range f.All() {
		if group.Err != nil {
			h.Failed++
		}
	}
	return h
}

// summary has one warning for each code that any group's fit gave.
func (f fleet) summary() (result, []gp.Warning) {
	s := &fleetSummary{fleetHeader: f.header()}
	var examples []gp.Warning
	groupsWith := map[string]int{}
	for _, group := range f.All() {
		g := groupSummary{Key: map[string]string{}, Warnings: []string{}, name: groupName(s.By, group.Key)}
		for j, name := range s.By {
			g.Key[name] = group.Key[j]
		}
		if group.Err != nil {
			g.Error = errorText(group.Err)
		}
		if group.Model != nil {
			fit, counted := group.Model.Summary(), map[string]bool{}
			g.fitSummary = newFitSummary(fit, group.Model.Observations(), f.timeUnit())
			for _, w := range fit.Warnings {
				w.Text = warningText(w)
				if g.Warnings = append(g.Warnings, w.Text); counted[w.Code] {
					continue
				}
				if counted[w.Code], groupsWith[w.Code] = true, groupsWith[w.Code]+1; groupsWith[w.Code] == 1 {
					examples = append(examples, gp.Warning{Code: w.Code, Text: "group " + g.name + ": " + w.Text})
				}
			}
		}
		s.Groups = append(s.Groups, g)
	}
	for i, w := range examples {
		if others := groupsWith[w.Code] - 1; others > 0 {
			examples[i].Text += fmt.Sprintf(" (and the like in %s; --groups has them all)", counted(others, "other group"))
		}
	}
	return s, append(f.Warnings(), examples...)
}

func (s *fleetSummary) text(p *page) {
	groups := strconv.Itoa(len(s.Groups))
	if s.Failed > 0 {
		groups += fmt.Sprintf(", of which %d failed", s.Failed)
	}
	p.row("Model", fmt.Sprintf("%s on %s, by %s", strings.Join(s.Outputs, ", "), strings.Join(s.Inputs, ", "), strings.Join(s.By, ", ")))
	p.row("Groups", groups)
	p.row("Rows", strconv.Itoa(s.Rows))
	p.section("Group", "Rows", "Solver", "Log evidence", "Kernel")
	for _, g := range s.Groups[:min(len(s.Groups), maxListedGroups)] {
		if g.fitSummary == nil {
			p.row(g.name, "", "failed", "", "")
		} else {
			p.row(g.name, strconv.Itoa(g.Rows), g.solver(), fmt.Sprintf("%.3f", g.LogEvidence), g.Kernel)
		}
	}
	if len(s.Groups) > maxListedGroups {
		p.row("… (--groups and --json have them all)")
	}
}

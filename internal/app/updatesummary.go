package app

import (
	"fmt"
	"strings"
)

// updateCounts is gp.UpdateCounts for JSON.
type updateCounts struct {
	Before     int `json:"before"`
	Given      int `json:"given"`
	Skipped    int `json:"skipped"`
	Duplicates int `json:"duplicates"`
	Replaced   int `json:"replaced"`
	Dropped    int `json:"dropped"`
	Keyless    int `json:"keyless"`
	Failed     int `json:"failed"`
}

func (c updateCounts) text(p *page) {
	if c != (updateCounts{}) {
		p.row("Update", strings.TrimSuffix(fmt.Sprintf("%s given to %d; %s", Counted(c.Given, "row"), c.Before, c.losses()), "; "))
	}
}

// losses lists the rows that are not in the model, by their cause.
func (c updateCounts) losses() string {
	var parts []string
	note := func(count int, cause string) {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", cause))
		}
	}
	note(c.Skipped, "skipped as unusable")
	note(c.Duplicates, "skipped as duplicate")
	note(c.Replaced, "replaced")
	note(c.Dropped, "dropped as too old")
	note(c.Keyless, "with no key")
	note(c.Failed, "in a group that failed")
	return strings.Join(parts, ", ")
}

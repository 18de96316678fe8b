package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/internal/testenv"
)

func TestFlagsMatchTheirRecord(t *testing.T) {
	var lines []string
	for _, cmd := range newRootCommand(newProgram()).Commands() {
		if cmd.Hidden { // It serves the Python package of its own release alone.
			continue
		}
		record := func(f *pflag.Flag) {
			line := fmt.Sprintf("%s --%s", cmd.Name(), f.Name)
			if f.NoOptDefVal == "" {
				line += " VALUE"
			}
			lines = append(lines, line)
			if !slices.Contains([]string{"", "0", "false"}, f.DefValue) {
				lines = append(lines, fmt.Sprintf("%s --%s defaults to %s", cmd.Name(), f.Name, f.DefValue))
			}
			if f.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.Name(), f.Shorthand, f.Name))
			}
		}
		cmd.LocalFlags().VisitAll(record)
		cmd.InheritedFlags().VisitAll(record)
	}
	testenv.CompareRecord(t, filepath.Join(top, "api", "flags.txt"), lines)
}

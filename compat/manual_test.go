package compat_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var shownCommand = regexp.MustCompile(`(?m)^(?:gpfit|go run \./cmd/gpfit) (.*)$`)

// manual has the paths of a tree's README and other pages.
func manual(t *testing.T, of tree) []string {
	return append(must(filepath.Glob(filepath.Join(of.source, "docs", "*.md")))(t), filepath.Join(of.source, "README.md"))
}

// codeBlocks are a page's examples in one language.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// The fits are fresh, so only names and types are compared. The saved models hold the fields to their meanings.
func TestTheManualsCommandsRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		testdata, found := filepath.Join(p.released.source, "testdata"), 0
		for _, page := range manual(t, p.released) {
			script := strings.ReplaceAll(strings.Join(codeBlocks(t, page, "sh"), ""), "\\\n", "")
			commands := shownCommand.FindAllStringSubmatch(script, -1)
			if found += len(commands); commands == nil {
				continue
			}
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				checkout := func(of tree) desk {
					d := newDesk(t, of.binary, testdata)
					check(t, os.MkdirAll(filepath.Join(d.dir, "docs", "images"), 0o755))
					return d
				}
				released, today, asWritten := checkout(p.released), checkout(p.today), checkout(p.today)
				for _, command := range commands {
					asWritten.succeed(command[1])
					args := forPrograms(command[1])
					report(t, args, outcomeDifferences(released.succeed(args), today.run(args), sameShape))
				}
			})
		}
		if found == 0 {
			t.Error("the manual shows no command")
		}
	})
}

func TestReleasedNamesAreStillRecorded(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		for _, record := range []string{"api/go.txt", "api/flags.txt"} {
			today := entries(read(t, p.today.source, record))
			for _, line := range entries(read(t, p.released.source, record)) {
				if !slices.Contains(today, line) {
					t.Errorf("%s has lost %q", record, line)
				}
			}
		}
	})
}

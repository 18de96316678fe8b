package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var (
	// Blocks whose commands cannot run on testdata have another language, such as text.
	shellBlock   = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell|console)\n(.*?)^ *```")
	shownCommand = regexp.MustCompile(`(?m)^ *(?:\$ )?(?:\./gpfit|gpfit|go run \./cmd/gpfit) (.*)$`)
)

func pages(w workspace) []string {
	paths, err := filepath.Glob(filepath.Join(top, "docs", "*.md"))
	w.check(err)
	readme, err := filepath.Glob(filepath.Join(top, "README.md"))
	w.check(err)
	return append(paths, readme...)
}

// The commands of one page run in order, in one folder.
func TestCommandsInTheDocsRun(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the docs' commands need a POSIX shell")
	}
	found := 0
	for _, page := range pages(newWorkspace(t)) {
		var commands [][]string
		for _, block := range shellBlock.FindAllStringSubmatch(workspace{T: t}.read(page), -1) {
			commands = append(commands, shownCommand.FindAllStringSubmatch(strings.ReplaceAll(block[1], "\\\n", ""), -1)...)
		}
		if found += len(commands); len(commands) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			for _, dir := range []string{"testdata", "docs"} {
				w.check(os.CopyFS(filepath.Join(w.dir, dir), os.DirFS(filepath.Join(top, dir))))
			}
			for _, command := range commands {
				cmd := exec.Command("sh", "-c", "gpfit "+command[1])
				cmd.Dir = w.dir
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("gpfit %s: %v\n%s", command[1], err, out)
				}
			}
		})
	}
	if found == 0 {
		t.Error("the docs show no command")
	}
}

func TestEveryFlagIsDocumented(t *testing.T) {
	w := newWorkspace(t)
	manual := strings.Join(each(pages(w), w.read), "\n")
	root := newRootCommand(newProgram())
	for _, cmd := range append(root.Commands(), root) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !regexp.MustCompile("--" + flag.Name + "[^a-z-]").MatchString(manual) {
				t.Errorf("the docs never mention %s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}

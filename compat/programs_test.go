package compat_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// newModule makes a user's module that requires a tree, and the libraries at that tree's versions.
func newModule(t *testing.T, of tree) string {
	dir := t.TempDir()
	own := strings.Replace(read(t, of.source, "go.mod"), module, "example.com/user", 1)
	write(t, filepath.Join(dir, "go.mod"), fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", own, module, of.source))
	write(t, filepath.Join(dir, "go.sum"), read(t, of.source, "go.sum"))
	return dir
}

func TestAProgramKeepsItsOwnSphericalKernel(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		program := func(of tree) func(args ...string) any {
			dir := newModule(t, of)
			write(t, filepath.Join(dir, "main.go"), read(t, "testdata/spherical/main.go"))
			must(tool(dir, nil, "go", "build", "-o", "program"))(t)
			return func(args ...string) any { return parseJSON(t, must(tool(dir, nil, "./program", args...))(t)) }
		}
		released, today := program(p.released), program(p.today)
		d := newDesk(t, p.today.binary)
		old, fresh := filepath.Join(d.dir, "old.gpfit"), filepath.Join(d.dir, "fresh.gpfit")

		want := released("save", old).(map[string]any)
		if k := want["covariance"].(float64); !near(2.0/(1+2*2), k) {
			t.Errorf("the release gives the covariance %v, which is not the program's", k)
		}
		for name, holds := range want["types"].(map[string]any) {
			if holds != true {
				t.Errorf("%s does not hold in the release", name)
			}
		}
		report(t, "a fit", differences("", want, today("save", fresh), sameValues))
		report(t, "the release's file", differences("", want, today("load", old), sameValues))
		report(t, "today's file", differences("", want, today("load", fresh), sameValues))

		for _, file := range []string{"old.gpfit", "fresh.gpfit"} {
			if o := d.run("predict " + file + " --grid x=1"); o.status != 1 || !strings.Contains(o.stderr, "spherical") {
				t.Errorf("the command lacks the kernel of %s, and should say so, but ends with %d:\n%s", file, o.status, o.stderr)
			}
		}
	})
}

func TestGoExamplesRun(t *testing.T) {
	eachRelease(t, func(t *testing.T, p pair) {
		dir := newModule(t, p.today)
		check(t, os.Symlink(filepath.Join(p.released.source, "testdata"), filepath.Join(dir, "testdata")))
		examples := 0
		check(t, fs.WalkDir(os.DirFS(p.released.source), ".", func(path string, _ fs.DirEntry, err error) error {
			if filepath.Base(path) == "example_test.go" && !strings.Contains(path, "internal/") {
				text := read(t, p.released.source, path)
				examples += strings.Count(text, "// Output:")
				write(t, filepath.Join(dir, path), text)
			}
			return err
		}))
		var fragments []string
		for _, page := range manual(t, p.released) {
			for _, block := range codeBlocks(t, page, "go") {
				fragments = append(fragments, completed(block))
			}
		}
		write(t, filepath.Join(dir, "manual_test.go"), strings.Replace(read(t, "testdata/manual.go.txt"), "FRAGMENTS", strings.Join(fragments, ""), 1))

		out := must(tool(dir, nil, "go", "test", "-v", "-count=1", "-vet=off", "./..."))(t)
		if ran := strings.Count(out, "--- PASS: Example"); examples == 0 || fragments == nil || ran != examples+1 {
			t.Errorf("%d examples ran, of %d and one for the manual's %d fragments:\n%s", ran, examples, len(fragments), out)
		}
	})
}

var assigned = regexp.MustCompile(`^(\w+(?:, \w+)*) :?= `)

// completed makes a block of a fragment that has a statement a line. It uses each variable, and so checks each error.
func completed(fragment string) string {
	block := "{\n"
	for line := range strings.Lines(fragment) {
		block += line
		if names := assigned.FindStringSubmatch(line); names != nil {
			block += "use(" + names[1] + ")\n"
		}
	}
	return block + "}\n"
}

// Package compat_test builds each release from git history, and holds today's tree against it.
//
//	GPFIT_RELEASES=1 go test -count=1 ./compat     what was promised, as .ci/run release checks it
//	GPFIT_RELEASES=fresh go test -count=1 ./compat  also that fresh fits agree, after a change that should move no result
//
// The Python examples need the packages that .ci/run installs.
package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/gpfit/gpfit"

// tree is a version's source and its command.
type tree struct{ name, source, binary string }

// pair is a release beside today's tree.
type pair struct{ released, today tree }

var (
	mode = os.Getenv("GPFIT_RELEASES")
	// scratch outlives the single tests, which share the binaries in it.
	scratch string
	pairs   = sync.OnceValues(buildPairs)
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "gpfit-compat-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

func eachRelease(t *testing.T, test func(*testing.T, pair)) {
	if mode == "" {
		t.Skip("builds the releases; set GPFIT_RELEASES=1, or use .ci/run release")
	}
	t.Parallel()
	for _, p := range must(pairs())(t) {
		t.Run(p.released.name, func(t *testing.T) { test(t, p) })
	}
}

func buildPairs() ([]pair, error) {
	top, err := filepath.Abs("..")
	if err != nil {
		return nil, err
	}
	list, err := os.ReadFile("testdata/releases.txt")
	if err != nil {
		return nil, err
	}
	today, err := build("today", top)
	if err != nil {
		return nil, err
	}
	var all []pair
	for _, commit := range entries(string(list)) {
		source, err := checkOut(top, commit)
		if err != nil {
			return nil, err
		}
		released, err := build(commit[:7], source)
		if err != nil {
			return nil, err
		}
		all = append(all, pair{released, today})
	}
	if all == nil {
		return nil, fmt.Errorf("testdata/releases.txt lists no release")
	}
	return all, nil
}

func build(name, source string) (tree, error) {
	binary := filepath.Join(scratch, name, "gpfit")
	_, err := tool(source, nil, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/gpfit")
	return tree{name, source, binary}, err
}

// checkOut gives a folder with the commit's files. Its path is fixed, since Go's build cache goes by path.
func checkOut(repository, commit string) (string, error) {
	if err := findCommit(repository, commit); err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	source := filepath.Join(cache, "gpfit", "releases", commit)
	if exists(source) {
		return source, nil
	}
	partial := fmt.Sprintf("%s.%d", source, os.Getpid())
	defer func() { _ = os.RemoveAll(partial) }()
	const unpack = `mkdir -p "$2" && git archive "$1" | tar -x -C "$2"`
	if _, err := tool(repository, nil, "bash", "-o", "pipefail", "-c", unpack, "unpack", commit, partial); err != nil {
		return "", err
	}
	// Another run may have got there first.
	if err := os.Rename(partial, source); err != nil && !exists(source) {
		return "", err
	}
	return source, nil
}

func findCommit(repository, commit string) error {
	find := func() error {
		_, err := tool(repository, nil, "git", "cat-file", "-e", commit+"^{commit}")
		return err
	}
	err := find()
	if shallow, _ := tool(repository, nil, "git", "rev-parse", "--is-shallow-repository"); err != nil && shallow == "true\n" {
		if _, err = tool(repository, nil, "git", "fetch", "--unshallow"); err == nil {
			err = find()
		}
	}
	if err != nil {
		return fmt.Errorf("the release %s is not in this clone's history, so nothing can be held against it: %w", commit, err)
	}
	return nil
}

func TestAShallowCloneIsDeepenedAndAMissingReleaseFails(t *testing.T) {
	dir := t.TempDir()
	first := must(tool(dir, nil, "sh", "-ec", `
		git init -q origin
		for m in one two; do git -C origin -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m $m; done
		git clone -q --depth 1 "file://$PWD/origin" clone
		git -C origin rev-parse HEAD~`))(t)
	clone := filepath.Join(dir, "clone")
	check(t, findCommit(clone, strings.TrimSpace(first)))
	if err := findCommit(clone, strings.Repeat("1", 40)); err == nil {
		t.Error("a commit that does not exist was found")
	}
}

// tool runs a program that must succeed, and returns its standard output.
func tool(dir string, env []string, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

// entries are the lines of a list, less the empty ones and the comments.
func entries(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

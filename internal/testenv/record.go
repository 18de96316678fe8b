package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// CompareRecord fails unless the file has exactly these lines. With GPFIT_RECORD set, it adds the
// new ones. It never removes a line: each is a promise to users.
func CompareRecord(tb testing.TB, path string, lines []string) {
	tb.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			tb.Errorf("this breaks programs that rely on %s", line)
		}
	}
	added := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(recorded, line) })
	if len(added) == 0 {
		return
	}
	if os.Getenv("GPFIT_RECORD") == "" {
		tb.Fatalf("%s lacks these; to promise them for good, run the test with GPFIT_RECORD=1:\n%s", path, strings.Join(added, "\n"))
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(recorded, added...))))
	if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		tb.Fatal(err)
	}
}

package api_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// flagSpelling finds a flag, also where its name is formatted in.
var flagSpelling = regexp.MustCompile(`(^|[^-\w])--[a-z%]`)

// spelledFlags gives the place and text of each string literal with a flag. A nil source is read from the path.
func spelledFlags(t *testing.T, path string, source any) (found []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	// Dashes alone mark a missing cell. They start a flag only where a name is joined on.
	joined := map[ast.Node]string{}
	for node := range ast.Preorder(file) {
		if sum, ok := node.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
			before := sum.X
			if inner, ok := before.(*ast.BinaryExpr); ok {
				before = inner.Y
			}
			joined[before] = "name"
		}
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			if text, _ := strconv.Unquote(literal.Value); flagSpelling.MatchString(text + joined[node]) {
				found = append(found, files.Position(literal.Pos()).String()+": "+literal.Value)
			}
		}
	}
	return found
}

func TestOnlyTheCommandSpellsFlags(t *testing.T) {
	for _, p := range sources(t) {
		if within(strings.TrimPrefix(p.PkgPath, module), "cmd", "bench") {
			continue
		}
		for _, path := range slices.Concat(p.GoFiles, p.IgnoredFiles) {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				for _, found := range spelledFlags(t, path, nil) {
					t.Error(found)
				}
			}
		}
	}
}

func TestSpelledFlagsAreFound(t *testing.T) {
	for expression, want := range map[string]int{
		`"raise --max-memory"`: 1, "`(--x)`": 1, `"pass --" + name`: 1, `"--%s is unknown"`: 1,
		`"raise {MaxMemory}" // not --max-memory`: 0, `"<!-- a -->"`: 0, `"----"`: 0, `[]string{"--"}`: 0, `verb + " --" + name`: 1,
	} {
		if found := spelledFlags(t, "p.go", "package p; var _ = "+expression); len(found) != want {
			t.Errorf("in %s, found %q", expression, found)
		}
	}
}

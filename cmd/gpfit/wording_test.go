package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
)

// marked are the structs whose fields a message may name.
var marked = []any{
	gp.Options{}, gp.Columns{}, gp.BandOptions{}, gp.SampleOptions{}, gp.CheckOptions{}, gp.UpdateOptions{}, gp.Question{},
	gp.SuggestOptions{}, gp.SensitivityOptions{}, app.Predict{},
	representer.Options{}, representer.Data{}, representer.PredictOptions{}, ingest.Options{},
	&app.Run{}, app.ModelFile{}, app.Query{}, app.Results{}, app.Saving{}, app.Fit{}, app.Learn{}, app.Update{}, app.Check{}, app.Inspect{},
}

// goOnly are the fields that no flag sets, so that no user of the command meets their messages.
var goOnly = []string{"Options.LossFunc", "Options.Path", "Data.Operators", "Data.Table"}

func isField(mark string) bool {
	owner, field, _ := strings.Cut(mark, ".")
	return mark == "MaxMemory" || mark == "Choose" || slices.ContainsFunc(marked, func(value any) bool {
		kind := reflect.Indirect(reflect.ValueOf(value)).Type()
		_, found := kind.FieldByName(field)
		return found && kind.Name() == owner
	})
}

func TestWordingPairsRealFieldsWithRealFlags(t *testing.T) {
	commands := newRootCommand(newProgram()).Commands()
	for field, flag := range flagOf {
		name, value, _ := strings.Cut(flag, "=")
		if !slices.ContainsFunc(commands, func(cmd *cobra.Command) bool {
			if f := cmd.Flag(strings.TrimPrefix(name, "--")); f != nil {
				return (f.NoOptDefVal != "") == (value == "true" || value == "false")
			}
			return slices.Contains(strings.Fields(cmd.Use), name)
		}) {
			t.Errorf("%s: no command has %s, or it is a switch with no value", field, flag)
		}
		if !isField(field) {
			t.Errorf("%s is no field", field)
		}
	}
}

func TestEveryMarkHasAFlag(t *testing.T) {
	marks := 0
	eachLiteral(t, func(place token.Position, text string) {
		for _, o := range (notice.Notice{Template: text}).Options() {
			if marks++; !isField(o.Field) {
				t.Errorf("%s: %s is no field", place, o.Field)
			} else if flagOf[o.Field] == "" && !slices.Contains(goOnly, o.Field) {
				t.Errorf("%s: flagOf lacks %s", place, o.Field)
			}
		}
	})
	if marks == 0 {
		t.Error("no mark was found")
	}
}

// bareField is a field's name as a message.Option has it, with no braces.
var bareField = regexp.MustCompile(`^(\w*Options|Columns|Data)\.[A-Z]\w*$`)

// eachLiteral visits the strings of the module's source, less its tests. A bare field comes as its mark.
func eachLiteral(t *testing.T, visit func(token.Position, string)) {
	files := token.NewFileSet()
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if lit, ok := node.(*ast.BasicLit); ok && lit.Kind == token.STRING {
				text, _ := strconv.Unquote(lit.Value) // It was parsed.
				visit(files.Position(lit.Pos()), bareField.ReplaceAllString(text, "{$0}"))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOptionsAreSpelledAsTheyAreTyped(t *testing.T) {
	for template, want := range map[string][2]string{
		"{MaxMemory}":                         {"--max-memory", "max_memory="},
		"{UpdateOptions.OnDuplicate=replace}": {"--on-duplicate replace", `on_duplicate="replace"`},
		"{UpdateOptions.Relearn}":             {"--relearn", "relearn=True"},
		"{Options.NoIntercept}":               {"--intercept=false", "intercept=False"},
		"{Options.LearnErrorScale}":           {"--error-scale learn", `error_scale="learn"`},
		"{Options.Lambda}":                    {"--lambda", "lambda_="},
		"{Update.Data}":                       {"NEW_DATA", "NEW_DATA"},
		"{Options.LossFunc}":                  {"Options.LossFunc", "Options.LossFunc"},
	} {
		n := notice.Notice{Template: template}
		if got := [2]string{wording{}.Word(n).Message, wording{keywords: true}.Word(n).Message}; got != want {
			t.Errorf("%s is %q, want %q", template, got, want)
		}
	}
}

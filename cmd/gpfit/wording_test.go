package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"reflect"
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
	gp.Options{}, gp.Columns{}, gp.BandOptions{}, gp.SampleOptions{}, gp.CheckOptions{}, gp.UpdateOptions{},
	representer.Options{}, representer.Data{}, representer.PredictOptions{}, ingest.Options{},
	&app.Run{}, app.ModelFile{}, app.Query{}, app.Results{}, app.Saving{}, app.Fit{}, app.Learn{}, app.Update{}, app.Check{}, app.Inspect{},
}

// goOnly are the fields that no flag sets, so that no user of the command meets their messages.
var goOnly = []string{"Options.LossFunc", "Options.Path", "Data.Operators", "Data.Table"}

func isField(mark string) bool {
	owner, field, _ := strings.Cut(mark, ".")
	return mark == "MaxMemory" || slices.ContainsFunc(marked, func(value any) bool {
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

// eachLiteral visits the strings of the module's source, less its tests. One that is converted to a
// message.Option comes as its mark.
func eachLiteral(t *testing.T, visit func(token.Position, string)) {
	files := token.NewFileSet()
	literal := func(node ast.Node, before, after string) {
		if lit, ok := node.(*ast.BasicLit); ok && lit.Kind == token.STRING {
			text, _ := strconv.Unquote(lit.Value) // It was parsed.
			visit(files.Position(lit.Pos()), before+text+after)
		}
	}
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			literal(node, "", "")
			if call, ok := node.(*ast.CallExpr); ok && len(call.Args) == 1 {
				if name, ok := call.Fun.(*ast.SelectorExpr); ok && name.Sel.Name == "Option" {
					literal(call.Args[0], "{", "}")
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

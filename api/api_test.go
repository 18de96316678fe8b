// Package api_test holds the module to the record of what it has exported.
package api_test

import (
	"fmt"
	"go/types"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/gpfit/gpfit/internal/testenv"
)

const module = "github.com/gpfit/gpfit/"

func TestExportedAPIMatchesItsRecord(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles | packages.NeedTypes}, module+"...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("the packages do not load: %v", err)
	}
	var lines []string
	for _, p := range loaded {
		if p.Name == "main" || strings.Contains(p.PkgPath, "/internal") {
			continue
		}
		// go test reuses a result unless a folder that the test itself read has changed.
		if _, err := os.ReadDir(p.Dir); err != nil {
			t.Fatal(err)
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, strings.TrimPrefix(p.PkgPath, module)+": "+line)
				}
			}
		}
	}
	for _, line := range lines {
		if strings.Contains(line, "internal/") {
			t.Errorf("users cannot name a type in %s", line)
		}
	}
	testenv.CompareRecord(t, "go.txt", lines)
}

// describe gives a line for each thing about the object that a program can rely on.
func describe(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("const %s %s = %s", object.Name(), spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{fmt.Sprintf("var %s %s", object.Name(), spell(object.Type()))}
	case *types.Func:
		return []string{"func " + object.Name() + signature(object.Signature())}
	}
	return describeType(object.Name(), object.Type())
}

func describeType(name string, t types.Type) []string {
	if alias, ok := t.(*types.Alias); ok {
		return []string{fmt.Sprintf("type %s = %s", name, spell(alias.Rhs()))}
	}
	var lines []string
	switch under := t.Underlying().(type) {
	case *types.Interface:
		// One line for all, since a further method breaks every implementation.
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+signature(m.Signature()))
		}
		return []string{fmt.Sprintf("type %s interface{ %s }", name, strings.Join(methods, "; "))}
	case *types.Struct:
		lines = append(lines, "type "+name+" struct")
		for i := range under.NumFields() {
			if field := under.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name, field.Name(), spell(field.Type()), under.Tag(i))))
			}
		}
	default:
		lines = append(lines, "type "+name+" "+spell(under))
	}
	byValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f := m.Obj().(*types.Func); f.Exported() {
			receiver := name
			if byValue.Lookup(f.Pkg(), f.Name()) == nil {
				receiver = "*" + name
			}
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, f.Name(), signature(f.Signature())))
		}
	}
	return lines
}

// signature leaves out the names of parameters, which may change.
func signature(s *types.Signature) string {
	var constraints []string
	for p := range s.TypeParams().TypeParams() {
		constraints = append(constraints, p.Obj().Name()+" "+spell(p.Constraint()))
	}
	list := func(tuple *types.Tuple, variadic bool) string {
		var each []string
		for v := range tuple.Variables() {
			each = append(each, spell(v.Type()))
		}
		if last := len(each) - 1; variadic {
			each[last] = "..." + strings.TrimPrefix(each[last], "[]")
		}
		return "(" + strings.Join(each, ", ") + ")"
	}
	text := list(s.Params(), s.Variadic())
	if constraints != nil {
		text = "[" + strings.Join(constraints, ", ") + "]" + text
	}
	if s.Results().Len() > 0 {
		text += " " + list(s.Results(), false)
	}
	return text
}

func spell(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + signature(s)
	}
	return types.TypeString(t, func(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) })
}

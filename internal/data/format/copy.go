package format

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"sync"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// Copy sets *to from *from, of which one is a live struct and the other a stored one, by the names
// of their exported fields at every depth. Slices of plain values are shared.
//
// A field on one side only is an error, whatever its value, unless it is tagged `json:"-"`. So
// nothing can be added to a live struct without a decision on whether to store it.
func Copy(to, from any) error {
	return assign(reflect.ValueOf(to).Elem(), reflect.ValueOf(from).Elem(), true)
}

// migrate is Copy between two versions, of the fields that both have.
func migrate(to, from any) {
	_ = assign(reflect.ValueOf(to).Elem(), reflect.ValueOf(from).Elem(), false) // only live types can fail
}

// warning is the layout of the public types of that name. Only the notice is stored.
type warning = struct {
	Code, Text string
	Notice     notice.Notice
}

func assign(to, from reflect.Value, all bool) (err error) {
	switch typ, warningType := to.Type(), reflect.TypeFor[warning](); {
	case from.Kind() == to.Kind() && to.Kind() != reflect.Pointer && from.Type().ConvertibleTo(typ):
		to.Set(from.Convert(typ))
	case from.Type().ConvertibleTo(warningType):
		w := from.Convert(warningType).Interface().(warning)
		to.Set(reflect.ValueOf(warning1(cmp.Or(w.Notice, message.New(w.Code, "%s", w.Text)))))
	case typ.ConvertibleTo(warningType):
		n := notice.Notice(from.Interface().(warning1))
		to.Set(reflect.ValueOf(warning{n.Code, n.String(), n}).Convert(typ))
	case to.Kind() == reflect.String:
		to.SetString(from.Interface().(fmt.Stringer).String())
	case from.Kind() == reflect.String:
		return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(from.String()))
	case to.Kind() == reflect.Struct:
		return assignFields(to, from, all)
	case from.IsNil():
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(typ.Elem()))
		return assign(to.Elem(), from.Elem(), all)
	default:
		to.Set(reflect.MakeSlice(typ, from.Len(), from.Len()))
		for i := 0; i < from.Len() && err == nil; i++ {
			err = assign(to.Index(i), from.Index(i), all)
		}
	}
	return err
}

func assignFields(to, from reflect.Value, all bool) (err error) {
	targets, sources := storedFields(to.Type()), storedFields(from.Type())
	for name, source := range sources {
		if target, ok := targets[name]; ok {
			err = cmp.Or(err, assign(to.FieldByIndex(target), from.FieldByIndex(source), all))
		} else if all {
			return fmt.Errorf("%s.%s has no counterpart in %s", from.Type(), name, to.Type())
		}
	}
	if all && len(targets) > len(sources) {
		return fmt.Errorf("%s has a field with no counterpart in %s", to.Type(), from.Type())
	}
	return err
}

// fieldCache saves a file of many groups from looking up the same fields for each.
var fieldCache sync.Map

func storedFields(t reflect.Type) map[string][]int {
	if known, ok := fieldCache.Load(t); ok {
		return known.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		if f.IsExported() && t.Field(f.Index[0]).Tag.Get("json") != "-" && (!f.Anonymous || f.Type.Kind() != reflect.Struct) {
			fields[f.Name] = f.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

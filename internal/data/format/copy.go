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

var liveWarning, storedWarning = reflect.TypeFor[warning](), reflect.TypeFor[warning1]()

func assign(to, from reflect.Value, all bool) (err error) {
	switch typ, kind := to.Type(), to.Kind(); {
	case from.Type() == typ:
		to.Set(from)
	case from.Kind() == kind && kind != reflect.Pointer && kind != reflect.Struct && from.Type().ConvertibleTo(typ):
		to.Set(from.Convert(typ))
	case typ == storedWarning && from.CanConvert(liveWarning):
		w := from.Convert(liveWarning).Interface().(warning)
		to.Set(reflect.ValueOf(warning1(cmp.Or(w.Notice, message.New(w.Code, "%s", w.Text)))))
	case from.Type() == storedWarning && to.CanConvert(liveWarning):
		n := notice.Notice(from.Interface().(warning1))
		to.Set(reflect.ValueOf(warning{n.Code, n.String(), n}).Convert(typ))
	case kind == reflect.String:
		to.SetString(from.Interface().(fmt.Stringer).String())
	case from.Kind() == reflect.String:
		return to.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(from.String()))
	case kind == reflect.Struct:
		return assignFields(to, from, all)
	case from.IsNil():
	case kind == reflect.Pointer:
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
	m := matchOf(to.Type(), from.Type())
	if all && m.unmatched != nil {
		return fmt.Errorf("only one of %s and %s has %v", from.Type(), to.Type(), m.unmatched)
	}
	for _, pair := range m.pairs {
		err = cmp.Or(err, assign(to.FieldByIndex(pair[0]), from.FieldByIndex(pair[1]), all))
	}
	return err
}

// match has the places of the fields that two structs share, and the names of the others.
type match struct {
	pairs     [][2][]int
	unmatched []string
}

// matches saves a file of many groups from matching the same types for each.
var matches sync.Map

func matchOf(to, from reflect.Type) *match {
	key := [2]reflect.Type{to, from}
	if known, ok := matches.Load(key); ok {
		return known.(*match)
	}
	places := map[string][2][]int{}
	for side, t := range key {
		for _, f := range reflect.VisibleFields(t) {
			if f.IsExported() && t.Field(f.Index[0]).Tag.Get("json") != "-" && (!f.Anonymous || f.Type.Kind() != reflect.Struct) {
				pair := places[f.Name]
				pair[side] = f.Index
				places[f.Name] = pair
			}
		}
	}
	m := new(match)
	for name, pair := range places {
		if pair[0] != nil && pair[1] != nil {
			m.pairs = append(m.pairs, pair)
		} else {
			m.unmatched = append(m.unmatched, name)
		}
	}
	matches.Store(key, m)
	return m
}

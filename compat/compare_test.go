package compat_test

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// tolerance is relative for numbers above 1, and absolute below.
const tolerance = 1e-9

// rigour says how much of a release's result must stay. Further fields and columns are always allowed.
type rigour bool

const (
	sameShape  rigour = false // names and types
	sameValues rigour = true  // and values
)

// unpinned are the fields and columns whose values are wording, or depend on the run. They keep only their types.
var unpinned = []string{"seconds", "cpu", "threads", "warnings", "error", "verdict", "solver_note", "unit"}

type (
	frame  struct{ columns []column }
	column struct {
		name, kind string
		values     []any
	}
	// signature is the start of a file.
	signature string
)

// differences lists what today's value has lost or changed of the released one.
func differences(path string, released, today any, r rigour) []string {
	// Any number may be unknown in one fit and known in another.
	if _, number := released.(float64); r == sameShape && (released == nil || number && today == nil) {
		return nil
	}
	if reflect.TypeOf(released) != reflect.TypeOf(today) {
		return []string{fmt.Sprintf("%s was the %T %v, and is the %T %v", path, released, released, today, today)}
	}
	same := released == nil
	switch released := released.(type) {
	case map[string]any:
		return fieldDifferences(path, released, today.(map[string]any), r)
	case []any:
		return listDifferences(path, released, today.([]any), r)
	case frame:
		return columnDifferences(path, released, today.(frame), r)
	case signature:
		same = released == today
	case float64:
		same = r == sameShape || near(released, today.(float64))
	case string, bool:
		same = r == sameShape || released == today
	}
	if same {
		return nil
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, released, today)}
}

func near(released, today float64) bool {
	if math.IsNaN(released) || math.IsInf(released, 0) {
		return fmt.Sprint(released) == fmt.Sprint(today)
	}
	return math.Abs(released-today) <= tolerance*max(1, math.Abs(released))
}

func (r rigour) of(name string) rigour {
	return r && rigour(!slices.Contains(unpinned, name))
}

func fieldDifferences(path string, released, today map[string]any, r rigour) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(released)) {
		if value, ok := today[name]; ok {
			found = append(found, differences(path+"/"+name, released[name], value, r.of(name))...)
		} else {
			found = append(found, path+"/"+name+" is gone")
		}
	}
	return found
}

// listDifferences stops at the first item that differs.
func listDifferences(path string, released, today []any, r rigour) []string {
	if r == sameValues && len(released) != len(today) {
		return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(released), len(today))}
	}
	for i := range min(len(released), len(today)) {
		if found := differences(fmt.Sprintf("%s[%d]", path, i), released[i], today[i], r); found != nil {
			return found
		}
	}
	return nil
}

func columnDifferences(path string, released, today frame, r rigour) (found []string) {
	last := -1
	for _, was := range released.columns {
		at := slices.IndexFunc(today.columns, func(c column) bool { return c.name == was.name })
		switch path := path + "/" + was.name; {
		case at < 0:
			found = append(found, path+" is gone")
		case at < last:
			found = append(found, path+" has changed places")
		case today.columns[at].kind != was.kind:
			found = append(found, fmt.Sprintf("%s was of type %s, and is of %s", path, was.kind, today.columns[at].kind))
		case was.name != "warnings": // whose cells may fill or empty
			found = append(found, listDifferences(path, was.values, today.columns[at].values, r.of(was.name))...)
		}
		last = max(last, at)
	}
	return found
}

func outcomeDifferences(released, today outcome, r rigour) []string {
	if released.status != today.status {
		return []string{fmt.Sprintf("the exit status was %d, and is %d:\n%s", released.status, today.status, today.stderr)}
	}
	return differences("", released.results, today.results, r)
}

func report(t *testing.T, what string, found []string) {
	t.Helper()
	const most = 6
	if len(found) > most {
		found = append(found[:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	if found != nil {
		t.Errorf("%s\n  %s", what, strings.Join(found, "\n  "))
	}
}

func TestTheComparisonRejectsEachKindOfBreak(t *testing.T) {
	const object = `{"rows": 3, "trend": [{"sd": 0.5, "term": "x"}], "seconds": 1, "warnings": ["a"]}`
	const table = "x,y_mean,y_sd\n1,200,0.5\n2,300,\n"
	for _, c := range []struct {
		name, released, old, changed string
		// Whether each rigour rejects it.
		values, shape bool
	}{
		{"rounding", object, "0.5", "0.5000000001", false, false},
		{"a new field", object, `"rows"`, `"new": 1, "rows"`, false, false},
		{"another time", object, `"seconds": 1`, `"seconds": 2`, false, false},
		{"other warnings", object, `["a"]`, `["b", "c"]`, false, false},
		{"a moved number", object, "0.5", "0.500000002", true, false},
		{"a number that is no longer known", object, "0.5", "null", true, false},
		{"another text", object, `"x"`, `"t"`, true, false},
		{"a lost item", object, `{"sd": 0.5, "term": "x"}`, "", true, false},
		{"a renamed field", object, `"rows"`, `"count"`, true, true},
		{"a renamed inner field", object, `"sd"`, `"se"`, true, true},
		{"a changed type", object, "3", `"3"`, true, true},
		{"warnings as objects", object, `["a"]`, `[{"code": "a"}]`, true, true},
		{"a list that became null", object, `["a"]`, "null", true, true},
		{"a new column", "x,y\n1,2\n", "x,y\n1,2", "x,new,y\n1,0,2", false, false},
		{"a moved cell", table, "300", "300.000001", true, false},
		{"a cell that became NaN", table, "300", "NaN", true, false},
		{"a filled cell", table, "300,", "300,1", true, false},
		{"a lost row", table, "2,300,\n", "", true, false},
		{"a lost column", "x,y\n1,2\n", "x,y\n1,2", "x\n1", true, true},
		{"swapped columns", "x,y\n1,2\n", "x,y\n1,2", "y,x\n2,1", true, true},
		{"an instant in its own zone", "t\n2024-01-01T00:00:00Z\n", "T00:00:00Z", "T09:00:00+09:00", false, false},
		{"another instant", "t\n2024-01-01T00:00:00Z\n", "Z", "+09:00", true, false},
		{"a number that became text", table, "200", "high", true, true},
	} {
		parse := func(text string) outcome {
			if text[0] == '{' {
				return outcome{results: map[string]any{"stdout": parseJSON(t, text)}}
			}
			return outcome{results: map[string]any{"out.csv": parseCSV(t, text)}}
		}
		released, today := parse(c.released), parse(strings.Replace(c.released, c.old, c.changed, 1))
		for r, want := range map[rigour]bool{sameValues: c.values, sameShape: c.shape} {
			if found := outcomeDifferences(released, today, r); (found != nil) != want {
				t.Errorf("%s, with values compared %v: found %q", c.name, r, found)
			}
		}
	}
	typed := func(kind string) outcome {
		return outcome{results: map[string]any{"out.parquet": frame{[]column{{name: "draw", kind: kind}}}}}
	}
	for name, today := range map[string]outcome{
		"a column's type": typed("float64"), "a lost file": {}, "an exit status": {status: 1, results: typed("int64").results},
	} {
		if outcomeDifferences(typed("int64"), today, sameShape) == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}

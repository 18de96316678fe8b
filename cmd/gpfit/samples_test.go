package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestSavedSamplesOpenWhole(t *testing.T) {
	t.Parallel()
	models, _ := filepath.Glob(filepath.Join(top, "testdata", "format*", "*.gpfit"))
	if len(models) == 0 {
		t.Fatal("there are no samples")
	}
	for _, model := range models {
		name := strings.TrimSuffix(model, ".gpfit")
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			w.run("predict --out now.csv", model, "--at", name+".csv")
			now := w.columns("now.csv")
			for column, then := range w.columns(name + ".csv") {
				if column != "" && !slices.ContainsFunc(then, math.IsNaN) {
					w.allNear(column, now[column], then, 1e-7)
				}
			}
			var saved, opened any
			w.check(json.Unmarshal([]byte(w.read(name+".json")), &saved))
			w.check(json.Unmarshal([]byte(w.run("inspect --json", model)), &opened))
			w.keeps("summary", opened, saved)
		})
	}
}

// keeps wants everything in an old summary to be in the new one, but for what describes one run.
func (w workspace) keeps(path string, now, then any) {
	w.Helper()
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key := range then {
			if !slices.Contains([]string{"seconds", "cpu", "threads", "warnings", "warning_details", "solver_note"}, key) {
				w.keeps(path+"/"+key, fields[key], then[key])
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(then) {
			w.Fatalf("%s = %v, want %v", path, now, then)
		}
		for i := range then {
			w.keeps(fmt.Sprint(path, "/", i), items[i], then[i])
		}
	default:
		a, isNumber := now.(float64)
		b, wasNumber := then.(float64)
		if isNumber && wasNumber {
			w.near(path, a, b, 1e-7*max(1, math.Abs(b)))
		} else if now != then {
			w.Errorf("%s = %v, want %v", path, now, then)
		}
	}
}

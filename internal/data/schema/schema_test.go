package schema

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

var nan = math.NaN()

func numbers(name string, values ...float64) table.Column { return table.Numbers(name, values) }

func options() Options {
	return Options{TimeUnit: time.Hour, Kernel: "category", Likelihood: likelihood.New()}
}

func TestAxesKeepDifferencesExact(t *testing.T) {
	start := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		column table.Column
		want   []float64
	}{
		{table.Times("t", []time.Time{start.Add(90 * time.Minute), {}, start}), []float64{1.5, nan, 0}},
		{table.Numbers("id", []int64{1<<60 + 3, 1 << 60}), []float64{3, 0}},
		{table.Text("site", []string{"b", "", "a", "b"}), []float64{1, nan, 0, 1}},
	} {
		if got, err := NewAxis(c.column, time.Hour).Coordinates(c.column); !floats.Same(got, c.want) || err != nil {
			t.Errorf("%s: got %v, %v; want %v", c.column.Name, got, err, c.want)
		}
	}
}

func TestScreenCountsWhatItLeavesOut(t *testing.T) {
	set := Dataset{
		Table: table.Table{numbers("x", 1, nan, 3, 4, 5), numbers("y", 1, 2, 3, nan, 5), numbers("sd", 2, 1, -1, 1, 3)},
		Roles: Roles{X: []string{"x"}, Y: []string{"y"}, SD: []string{"sd"}},
	}
	opts := options()
	_, err := Screen(set, opts)
	if err == nil {
		t.Fatal("a negative error passed")
	}
	if n := notice.Of(err); !slices.Equal(n.Columns(), []string{"sd"}) || !slices.Equal(n.Rows(), []int{2}) || n.Options()[0].Field != "Options.SkipBadRows" {
		t.Errorf("got %+v", n)
	}
	opts.SkipBadRows = true
	got, err := Screen(set, opts)
	if want := (Screening{Kept: []int{0, 4}, Incomplete: 2, Unsound: 1}); !reflect.DeepEqual(got.Screening, want) || !slices.Equal(got.Rows.Own, []float64{4, 9}) || err != nil {
		t.Errorf("got %+v with variances %v, %v", got.Screening, got.Rows.Own, err)
	}
}

func TestQueriesAreReadAsTheTrainingRowsWere(t *testing.T) {
	s, err := New(Dataset{
		Table: table.Table{numbers("x", 1, 2), numbers("y", 1, 2), table.Text("lab", []string{"b", "a"})},
		Roles: Roles{X: []string{"x"}, Y: []string{"y"}, Covariates: []string{"lab"}},
	}, options())
	if err != nil {
		t.Fatal(err)
	}
	q, err := s.ReadQuery(table.Table{numbers("x", nan, 7), table.Text("lab", []string{"a", "b"})}, Question{})
	if err != nil || !slices.Equal(q.Kept, []int{1}) || !slices.Equal(q.Covariates[0], []float64{1}) || !slices.Contains(q.Warnings, SkippedQueries) {
		t.Errorf("got %+v, %v", q, err)
	}
	if _, err := s.ReadQuery(table.Table{numbers("x", 7), table.Text("lab", []string{"c"})}, Question{}); !IsUnseenLabel(err) {
		t.Errorf("a new label gives %v", err)
	}
}

func TestPartitionKeepsFirstAppearances(t *testing.T) {
	keys := table.Table{table.Text("a", []string{"v", "u", "v", "", "v"}), numbers("b", 1, 1, 1, 1, 2)}
	parts, _, keyless, err := Partition(keys, Roles{By: []string{"a", "b"}}, nil)
	want := []Part{{[]string{"v", "1"}, []int{0, 2}}, {[]string{"u", "1"}, []int{1}}, {[]string{"v", "2"}, []int{4}}}
	if !reflect.DeepEqual(parts, want) || !slices.Equal(keyless, []int{3}) || err != nil {
		t.Errorf("got %v, %v, %v", parts, keyless, err)
	}
}

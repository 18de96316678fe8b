package grid_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/grid"
	"github.com/gpfit/gpfit/table"
)

var data = table.Table{
	table.Numbers("x", []float64{2, math.NaN(), -1}),
	table.Numbers("n", []int64{1_700_000_000_000_000_001, 1_700_000_000_000_000_005, table.Null}),
	table.Times("t", []time.Time{date(2019, 3, 1), {}, date(2019, 1, 31)}),
	table.Text("site", []string{"a", "b", "a"}),
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func text(t table.Table) string {
	rows := make([]string, t.Rows())
	for i := range rows {
		cells := make([]string, len(t))
		for j, c := range t {
			cells[j] = c.Cell(i)
		}
		rows[i] = strings.Join(cells, ",")
	}
	return strings.Join(rows, " ")
}

func Example() {
	g, err := grid.Parse("site=*,x=0..0.3/0.1", data, 0)
	if err != nil {
		panic(err)
	}
	fmt.Println(text(g.Rows(0, g.Len())))
	// Output: a,0 a,0.1 a,0.2 a,0.3 b,0 b,0.1 b,0.2 b,0.3
}

func TestValues(t *testing.T) {
	for spec, want := range map[string]string{
		"x=start..end/1.5":            "-1 0.5 2",
		"x=end+1":                     "3",
		"x=-2..-1.1/0.4":              "-2 -1.6 -1.2",
		"x=1e6..1000000.3/0.1":        "1000000 1.0000001e+06 1.0000002e+06 1.0000003e+06",
		" x = 1|5 , site = b ":        "1,b 5,b",
		"n=start..end/4":              "1700000000000000001 1700000000000000005",
		"n=end-1..end":                "1700000000000000004 1700000000000000005",
		"t=start..start+2mo/1mo":      "2019-01-31 2019-02-28 2019-03-31",
		"t=end..end+1y/6mo":           "2019-03-01 2019-09-01 2020-03-01",
		"t=end+1y":                    "2020-02-29T06:00:00Z",
		"t=end-1d..end/12h":           "2019-02-28 2019-02-28T12:00:00Z 2019-03-01",
		"t=2020-01..2020-01-01+2w/7":  "2020-01-01 2020-01-08 2020-01-15",
		"t=2020-01-01T09:00:00+09:00": "2020-01-01",
		"t=end..end":                  "2019-03-01",
	} {
		g, err := grid.Parse(spec, data, 0)
		if err != nil {
			t.Errorf("%s: %v", spec, err)
		} else if got := text(g.Rows(0, g.Len())); got != want {
			t.Errorf("%s = %s, want %s", spec, got, want)
		}
	}
}

func TestDefaultGridReachesBothEnds(t *testing.T) {
	g, err := grid.Over(table.Table{data[0], data[2]})
	if err != nil {
		t.Fatal(err)
	}
	if first, last := text(g.Rows(0, 1)), text(g.Rows(g.Len()-1, g.Len())); first != "-1,2019-01-31" || last != "2,2019-03-01" {
		t.Errorf("the grid runs from %s to %s", first, last)
	}
	if got := text(g.Rows(100, 102)); got != "-1,2019-03-01 -0.97,2019-01-31" {
		t.Errorf("rows 100 and 101 are %s", got)
	}
}

var refusals = map[string]string{
	"x":                       "none of",
	"z=1":                     "the columns are x, n, t, site",
	"x=1,x=2":                 "twice",
	"x=2..1":                  "ends before",
	"x=0..1/0":                "positive",
	"x=0..1/1d":               "not a number",
	"x=0..inf":                "not a number",
	"x=0..1/1e-300":           "at most",
	"x=0..1e5/1,n=0..10000/1": "at most",
	"t=03/04/2020":            "ISO 8601",
	"t=start..end/5m":         "unit of time",
	"t=start..end/0.5mo":      "whole number",
	"t=1500..1501/1ns":        "1678",
	"site=a..b":               "no range",
}

func TestRefusals(t *testing.T) {
	for spec, want := range refusals {
		if _, err := grid.Parse(spec, data, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", spec, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for spec := range refusals {
		f.Add(spec)
	}
	f.Add("t=end..end+5y/1mo,x=start-1..3,site=a|b,n=start..end")
	f.Fuzz(func(t *testing.T, spec string) {
		g, err := grid.Parse(spec, data, 0)
		if err != nil {
			return
		}
		if g.Len() < 1 || g.Len() > grid.MaxPoints {
			t.Fatalf("%d points", g.Len())
		}
		for _, row := range []int{0, g.Len() / 2, g.Len() - 1} {
			for _, c := range g.Rows(row, row+1) {
				if c.Missing(0) || c.Ints == nil && math.IsInf(c.Floats[0], 0) {
					t.Fatalf("%s is %q in row %d", c.Name, c.Cell(0), row)
				}
			}
		}
	})
}

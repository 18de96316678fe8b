package label

import (
	"slices"
	"testing"

	"github.com/gpfit/gpfit/table"
)

func TestALabelStandsForItselfOrForTheOneEqualNumber(t *testing.T) {
	labels := []string{"1", "1.1", "1.10", "a", "10000000000000000001", "0", "2500", "0.10000000149011612", "2e+19"}
	for _, c := range []struct{ text, byNumber, format1 string }{
		{"1.10", "1.10", "1.10"}, {"a", "a", "a"}, {"A", "", ""},
		{"1.0", "1", ""}, {"+01", "1", ""}, {"TRUE", "1", ""}, {"-0.0", "0", ""}, {"2.5E3", "2500", ""},
		{"1.100", "", ""}, {"-1", "", ""}, {"1.00000000000000000001", "", "1"}, {"0x1", "", ""}, {"1e", "", ""}, {".", "", ""}, {"1e99999999999", "", ""},
		{"1.0000000000000000001e19", "10000000000000000001", ""}, {"10000000000000000002", "", ""},
		{"0.1", "", "0.10000000149011612"}, {"20000000000000000001", "", "2e+19"},
	} {
		for rule, want := range map[Rule]string{ByNumber: c.byNumber, Format1: c.format1} {
			if got := NewIndex(labels, rule).Find(c.text); got != slices.Index(labels, want) {
				t.Errorf("under rule %d, %q finds place %d, want %q", rule, c.text, got, want)
			}
		}
	}
	if NewIndex(labels, ByText).Find("1.0") >= 0 {
		t.Error("ByText matched a number")
	}
}

func TestNewRowsKeepApartWhatTheyTellApart(t *testing.T) {
	got, changes := NewIndex([]string{"1", "2", "3"}, ByNumber).Joined(table.Text("k", []string{"1.0", "2.0", "2", "3.0", "3.00", "4.0", ""}))
	for i, want := range []string{"1", "2.0", "2", "3.0", "3.00", "4.0", ""} {
		if got.Cell(i) != want {
			t.Errorf("row %d is %q, want %q", i, got.Cell(i), want)
		}
	}
	if !slices.Equal(changes, []Change{{"1.0", "1"}}) {
		t.Errorf("changes = %v", changes)
	}
}

func TestShortest(t *testing.T) {
	for text, want := range map[string]string{
		"110e-2": "1.1", "100e-2": "1", "-5e-3": "-0.005", "0e-9": "0", "12e3": "12000", "a": "a",
		"10000000000000000001e0": "10000000000000000001", "-10000000000000000001e-21": "-0.010000000000000000001",
	} {
		if got := Shortest(text); got != want {
			t.Errorf("Shortest(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestNarrowedChangesNoLabel(t *testing.T) {
	for want, columns := range map[string][][]string{
		"ints":   {{"1", "", "9007199254740993"}},
		"floats": {{"1", "", "2.5"}},
		"text":   {{"1", "1.0"}, {"007"}, {"2.5", "9007199254740993"}, {"a"}, {"NaN"}, {"10000000000000000001"}},
	} {
		for _, cells := range columns {
			c := Narrowed(table.Text("k", cells))
			if (c.Labels != nil) != (want == "text") || (c.Ints == nil) != (want == "floats") {
				t.Errorf("%q became %+v, want %s", cells, c, want)
			}
			for i, cell := range cells {
				if c.Cell(i) != cell {
					t.Errorf("%q became %q", cell, c.Cell(i))
				}
			}
		}
	}
}

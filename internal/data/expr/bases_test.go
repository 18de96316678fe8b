package expr

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/table"
)

func TestBasesStandForTheirMembers(t *testing.T) {
	src := SourceOf(table.Table{numbers("x", 1), numbers("waves(x,1,1)", 1)})
	for entry, want := range map[string]string{
		"waves(x,24,2)":            "cosine(x,24) sine(x,24) cosine(x,24/2) sine(x,24/2)",
		"waves(x,1+x,2)":           "cosine(x,1+x) sine(x,1+x) cosine(x,(1+x)/2) sine(x,(1+x)/2)",
		"k:hinges(`a-b`,-1,2)":     "k:hinge(`a-b`,-1) k:hinge(`a-b`,2)",
		"hinges(x,1):waves(x,7,1)": "hinge(x,1):cosine(x,7) hinge(x,1):sine(x,7)",
		"waves(x,1,1)":             "waves(x,1,1)",
	} {
		if got := strings.Join(Expanded([]string{entry}, src), " "); got != want {
			t.Errorf("%s stands for %s, not %s", entry, got, want)
		}
	}
}

func TestBasesAreRefusedElsewhere(t *testing.T) {
	rows := table.Table{numbers("x", 1)}
	for _, entry := range []string{"waves(x,24,0)", "waves(x,24,x)", "w=waves(x,24,2)", "1+hinges(x,2)", "waves(x,24)", "cosine(x)"} {
		if _, _, err := made(rows, "", Expanded([]string{entry}, SourceOf(rows))...); err == nil {
			t.Errorf("%s was taken", entry)
		}
	}
	if got := Expanded([]string{"waves(x,1,100):waves(x,2,100)"}, SourceOf(rows)); len(got) != 1 {
		t.Errorf("%d covariates are past the limit", len(got))
	}
}

func TestWavesAndHinges(t *testing.T) {
	rows := table.Table{numbers("x", 4, 24e12+8)}
	for entry, want := range map[string][]float64{"cosine(x,24)": {0.5, -0.5}, "sine(x,16)": {1, 0}, "hinge(x,5)": {0, 24e12 + 3}} {
		c, _, err := made(rows, "", entry)
		if err != nil || !slices.EqualFunc(c.Floats, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("%s is %v, not %v: %v", entry, c.Floats, want, err)
		}
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	entries := []string{"a,b", "hinges(x,1,2)", "open (", `"quoted"`, " padded", "it`s", "close )", "`p,q`:z", "again`"}
	if got := Split(Join(entries)); !slices.Equal(got, entries) {
		t.Errorf("%q came back as %q", entries, got)
	}
}

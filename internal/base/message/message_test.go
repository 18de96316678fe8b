package message

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/notice"
)

func shout(o notice.Option) string { return "<" + o.Field + "|" + o.Value + ">" }

func TestAnErrorIsDataThroughEveryWrapper(t *testing.T) {
	inner := Errorf("odd", "%q is odd in row %d: %w; try {Options.Solver=auto}", Column(`a "b"}`), Row(4), io.EOF)
	outer := fmt.Errorf("in {here}: %w", Errorf("", "%w, or %s", inner, Option("Options.Log")))
	n := notice.Of(outer)
	if want := `in {here}: "a \"b\"}" is odd in row 5: EOF; try Options.Solver = "auto", or Options.Log`; outer.Error() != want || n.String() != want {
		t.Errorf("the error is %q and its notice %q, want %q", outer, n, want)
	}
	if got, want := n.Worded(shout), `in {here}: "a \"b\"}" is odd in row 5: EOF; try <Options.Solver|auto>, or <Options.Log|>`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	options := []notice.Option{{Field: "Options.Solver", Value: "auto"}, {Field: "Options.Log"}}
	if n.Code != "odd" || !slices.Equal(n.Columns(), []string{`a "b"}`}) || !slices.Equal(n.Rows(), []int{4}) || !slices.Equal(n.Options(), options) {
		t.Errorf("got %s, %q, %v and %v", n.Code, n.Columns(), n.Rows(), n.Options())
	}
	if !errors.Is(outer, io.EOF) {
		t.Error("the cause is lost")
	}
}

func TestUsersTextIsNeverAMark(t *testing.T) {
	for _, text := range []string{"{Options.Log}", "{{Options.Log}", "{", `{row 3}{column "x"}`, "%d{"} {
		n := New("odd", "%s{Options.Robust} %s", text, Columns{text})
		if want := text + "<Options.Robust|> " + text; n.Worded(shout) != want || len(n.Rows()) > 0 || !slices.Equal(n.Columns(), []string{text}) {
			t.Errorf("got %q with rows %v and columns %q, want %q", n.Worded(shout), n.Rows(), n.Columns(), want)
		}
	}
}

func TestUsageSurvivesWrappingUnlessRecoded(t *testing.T) {
	usage := Require(false, "no")
	if !IsUsage(fmt.Errorf("fold 1: %w", usage)) || IsUsage(Errorf(BadData, "%w", usage)) || IsUsage(Require(true, "no")) {
		t.Error("usage is misjudged")
	}
}

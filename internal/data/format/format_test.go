package format

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/notice"
)

func plainProcess() *Process {
	p := new(Process)
	p.Options.Outputs, p.Options.Mean, p.Options.Solver, p.Solution.Solver = "shared", "zero", "auto", "vecchia"
	p.Solution.Layout = &Layout{Parts: []*Layout{{Rule: rule1}, {Rule: rule1}}}
	return p
}

func TestTheOldestFormatThatHoldsAllIsWritten(t *testing.T) {
	tuned := plainProcess()
	tuned.Solution.Layout.Parts[1].Rule.Coarse++
	for want, specs := range map[int][]Spec{1: {plainProcess(), plainProcess()}, 2: {plainProcess(), tuned}} {
		version, texts, err := Encode(1, specs...)
		if err != nil || version != want {
			t.Fatalf("got format %d, %v; want %d", version, err, want)
		}
		for i, text := range texts {
			var got Process
			specs[i].origin().ZonesUnknown = version == 1
			if err := Decode(version, text, &got); err != nil || !reflect.DeepEqual(&got, specs[i]) {
				t.Errorf("format %d gives %+v, %v from %s", version, got, err, text)
			}
		}
	}
}

func TestANewChoiceNeedsFormat2(t *testing.T) {
	p := plainProcess()
	p.Options.Mean = "made-up"
	if _, _, err := Encode(1, p); err == nil || !strings.Contains(err.Error(), "made-up") {
		t.Errorf("a value of no format gives %v", err)
	}
	old := choices2["Mean"]
	defer func() { choices2["Mean"] = old }()
	choices2["Mean"] = []string{"made-up"}
	if version, _, err := Encode(1, p); err != nil || version != 2 {
		t.Errorf("got format %d, %v", version, err)
	}
	if err := checkTerms(1, p); !errors.Is(err, ErrNewer) {
		t.Errorf("format 1 gives %v", err)
	}
}

// outline spells a type's JSON names and kinds at every depth.
func outline(t reflect.Type, seen map[reflect.Type]bool) string {
	switch kind := t.Kind(); {
	case kind == reflect.Slice || kind == reflect.Pointer || kind == reflect.Map:
		return kind.String() + " " + outline(t.Elem(), seen)
	case kind != reflect.Struct || seen[t] || t.PkgPath() == "time":
		return t.String()
	}
	seen[t] = true
	var fields []string
	for f := range t.Fields() {
		fields = append(fields, f.Tag.Get("json")+" "+outline(f.Type, seen))
	}
	return "{" + strings.Join(fields, "; ") + "}"
}

func TestFormat1IsFrozen(t *testing.T) {
	text := fmt.Sprint(choices1)
	for _, s := range []Spec{new(Process), new(Groups), new(Learner)} {
		text += outline(reflect.TypeOf(s.inFormat1()), map[reflect.Type]bool{})
	}
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))); got != "3ef29b0e7e0c2d34" {
		t.Errorf("format 1 has changed, to %s; extend format 2 instead:\n%s", got, text)
	}
}

func TestCopyRefusesAFieldOnOneSide(t *testing.T) {
	type (
		stored struct{ Seasons []season1 }
		grown  struct {
			season1
			Phase float64
		}
		listed struct {
			season1
			Phase float64 `json:"-"`
		}
	)
	withGrown, withListed := struct{ Seasons []grown }{make([]grown, 1)}, struct{ Seasons []listed }{[]listed{{season1{Period: 7}, 1}}}
	if err := Copy(new(stored), &withGrown); err == nil || !strings.Contains(err.Error(), "Phase") {
		t.Errorf("saving gives %v", err)
	}
	var got stored
	if err := Copy(&got, &withListed); err != nil || got.Seasons[0].Period != 7 {
		t.Errorf("got %v, %v", got, err)
	}
	if err := Copy(&withGrown, &got); err == nil {
		t.Error("a live field was left unset")
	}
}

func TestCopyKeepsTheBracesOfAPlainWarning(t *testing.T) {
	var stored warning1
	var got warning
	err := errors.Join(Copy(&stored, &warning{Code: "c", Text: "{Y} is flat"}), Copy(&got, &stored))
	if want := (warning{"c", "{Y} is flat", notice.Notice{Code: "c", Template: "{{Y} is flat"}}); err != nil || got != want {
		t.Errorf("got %v, %v", got, err)
	}
}

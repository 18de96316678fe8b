package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func released(name string) []byte { return must(os.ReadFile("../testdata/format1/" + name + ".gpfit")) }

func headerOf(content []byte) header { return must(readContainer(bytes.NewReader(content), 0)).header }

func written(t *testing.T, model any) []byte {
	t.Helper()
	var out bytes.Buffer
	var err error
	switch m := model.(type) {
	case *gp.Posterior:
		err = Write(&out, m)
	case *gp.Groups:
		err = WriteGroups(&out, m)
	case *representer.Model:
		err = WriteLearner(&out, m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func opened(t *testing.T, content []byte) (any, error) {
	return ReadAny(t.Context(), bytes.NewReader(content), gp.Resources{})
}

// edited returns the file in the given version with one entry changed, and with right checksums.
func edited(content []byte, version, place int, edit func(*entry)) []byte {
	entries := must(allEntries(content, 0))
	edit(&entries[place])
	var out bytes.Buffer
	must(0, writeContainer(&out, version, headerOf(content).kind, entries))
	return out.Bytes()
}

func replacing(old, with string) func(*entry) {
	return func(e *entry) {
		if !bytes.Contains(e.spec, []byte(old)) {
			panic("the spec lacks " + old)
		}
		e.spec = bytes.ReplaceAll(e.spec, []byte(old), []byte(with))
	}
}

func TestReleasedFilesAreWrittenAgainAsTheyWere(t *testing.T) {
	paths := must(filepath.Glob("../testdata/format?/*.gpfit"))
	if len(paths) == 0 {
		t.Fatal("there are no files")
	}
	for _, path := range paths {
		want := must(os.ReadFile(path))
		got := written(t, must(opened(t, want)))
		if version := headerOf(got).version; version != headerOf(want).version {
			t.Errorf("%s: format %d", path, version)
		}
		if got, want := must(allEntries(got, 0)), must(allEntries(want, 0)); spelled(got...) != spelled(want...) {
			t.Errorf("%s differs:\n%s\n%s", path, got[0].spec, want[0].spec)
		}
	}
}

func TestWhatIsNotKnownIsRefused(t *testing.T) {
	stray := func(at int) func(*entry) {
		return func(e *entry) {
			e.rows = slices.Insert(e.rows, min(at, len(e.rows)), table.Numbers("exposure", slices.Repeat([]float64{1}, e.rows.Rows())))
		}
	}
	trailing := func(e *entry) { e.spec = append(e.spec, "{}"...) }
	for i, c := range []struct {
		file  string
		place int
		edit  func(*entry)
		want  error
	}{
		{"dense", 0, replacing(`"Log":false`, `"Log":false,"Warping":"sinh"`), ErrNewer},
		{"dense", 0, replacing(`"Log":false`, `"log":false`), ErrNewer},
		{"dense", 0, replacing(`"Log":false`, `"Log":true,"Log":false`), ErrDamaged},
		{"dense", 0, replacing(`"Log":false`, `"Log":0`), ErrDamaged},
		{"dense", 0, replacing(`"Mean":"constant"`, `"Mean":"cubic"`), ErrNewer},
		{"dense", 0, replacing(`"LearnedWith":"dense"`, `"LearnedWith":"sparse"`), ErrNewer},
		{"dense", 0, trailing, ErrDamaged},
		{"dense", 0, stray(0), ErrDamaged},
		{"dense", 0, stray(99), ErrDamaged},
		{"statespace", 0, stray(0), ErrDamaged},
		{"varies", 0, replacing(`"Knots":`, `"Degree":2,"Knots":`), ErrNewer},
		{"vecchia", 0, replacing(`"Order":null`, `"Order":null,"Reach":9`), ErrNewer},
		{"vecchia", 0, stray(0), ErrDamaged},
		{"vecchia", 0, stray(99), ErrDamaged},
		{"groups", 0, replacing(`"Keyless":`, `"Pooled":true,"Keyless":`), ErrNewer},
		{"groups", 0, replacing(`"Outputs":"correlated"`, `"Outputs":"nested"`), ErrNewer},
		{"groups", 0, stray(99), ErrDamaged},
		{"groups", 1, replacing(`"Skipped":`, `"Offset":1,"Skipped":`), ErrNewer},
		{"groups", 1, stray(99), ErrDamaged},
		{"svm", 0, replacing(`"Loss":"hinge"`, `"Loss":"huber"`), ErrNewer},
		{"svm", 0, replacing(`"Version":1`, `"Version":2`), ErrNewer},
		{"svm", 0, replacing(`"Name":"x"`, `"Name":"x","Zone":"CET"`), ErrNewer},
		{"svm", 0, trailing, ErrDamaged},
		{"svm", 0, stray(0), ErrDamaged},
		{"svm", 0, stray(99), ErrDamaged},
		{"svm", 0, func(e *entry) { e.rows[len(e.rows)-1].Name = "weight" }, ErrDamaged},
		{"lasso", 0, replacing(`"Features":"poly:2"`, `"Features":"fourier:2"`), ErrNewer},
	} {
		for version := 1; version <= format.Newest; version++ {
			if _, err := opened(t, edited(released(c.file), version, c.place, c.edit)); !errors.Is(err, c.want) || notice.Of(err).Code == "" {
				t.Errorf("case %d, %s in format %d: got %v, want %v", i, c.file, version, err, c.want)
			}
		}
	}
}

func TestAnEntryThatNoGroupOwnsIsRefused(t *testing.T) {
	entries := must(allEntries(released("groups"), 0))
	entries = append(entries, entry{"5:other", entries[1].rows, entries[1].spec})
	if _, err := opened(t, containerBytes(t, entries)); !errors.Is(err, ErrDamaged) {
		t.Error(err)
	}
}

func withKey(m arrow.Metadata, key, value string) arrow.Metadata {
	return arrow.NewMetadata(append(slices.Clone(m.Keys()), key), append(slices.Clone(m.Values()), value))
}

func TestTheHeaderIsStrict(t *testing.T) {
	plain := *headerMetadata(1, processKind, "[]")
	for i, c := range []struct {
		metadata arrow.Metadata
		want     error
	}{
		{withKey(plain, "pandas", "{}"), nil},
		{withKey(plain, "gpfit.tiles", "4"), ErrNewer},
		{withKey(plain, kindKey, "gp"), ErrDamaged},
		{*headerMetadata(1, "forest", "[]"), ErrNewer},
		{*headerMetadata(1, processKind, `[{"key":"","weight":2}]`), ErrNewer},
		{*headerMetadata(1, processKind, `[{"rows":1,"rows":2}]`), ErrDamaged},
	} {
		if _, err := parseHeader(c.metadata); !errors.Is(err, c.want) {
			t.Errorf("case %d: got %v, want %v", i, err, c.want)
		}
	}
}

func TestABatchIsStrict(t *testing.T) {
	c := must(readContainer(bytes.NewReader(released("dense")), 0))
	record, e := must(c.reader.Record(0)), must(c.entry(0))
	decode := func(rows table.Table, old, with, key string) error {
		notes := strings.Replace(jsonText(placeColumns(new([]arrow.Field), rows)), old, with, 1)
		metadata := arrow.NewMetadata([]string{specKey, columnsKey, key}, []string{string(e.spec), notes, ""})
		item := indexItem{"", record.NumRows(), len(rows), entryChecksum(string(e.spec), notes, rows)}
		_, _, err := decodeEntry(array.NewRecordBatchWithMetadata(record.Schema(), record.Columns(), record.NumRows(), metadata), item)
		return damaged(err)
	}
	for i, c := range [][2]error{
		{decode(e.rows, "", "", "theirs"), nil},
		{decode(e.rows, "", "", "gpfit.members"), ErrNewer},
		{decode(e.rows, `"field"`, `"unit":"m","field"`, "theirs"), ErrNewer},
		{decode(e.rows, `"field"`, `"zone":"Mars/Olympus","field"`, "theirs"), ErrNewer},
		{decode(e.rows[:len(e.rows)-1], "", "", "theirs"), ErrDamaged},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}

func TestAnotherRuleTakesFormat2AndComesBack(t *testing.T) {
	x, y := make([]float64, 600), make([]float64, 600)
	for i := range x {
		x[i], y[i] = float64(i), math.Sin(float64(i)/40)+math.Cos(float64(i*i))
	}
	fresh := must(gp.Fit(t.Context(), gp.Series(x, y), gp.Options{
		Kernel: covariance.MustParse("rbf(variance=1, length=40)"), NoiseVar: []float64{0.5}, Solver: gp.Vecchia, Neighbors: 3, Inducing: -1,
	}))
	predict := func(p any) string {
		return fmt.Sprint(must(p.(*gp.Posterior).Predict(t.Context(), table.Table{table.Numbers("x", []float64{300.5})}, gp.BandOptions{})).Table())
	}
	rows, spec, err := snapshotProcess(fresh)
	if err != nil {
		t.Fatal(err)
	}
	spec.Solution.Layout.Rule.Near = 16
	tuned := must(rebuildProcess(t.Context(), rows, spec, gp.Resources{}))
	content := written(t, tuned)
	if got, want := predict(must(opened(t, content))), predict(tuned); headerOf(content).version != 2 || got != want || got == predict(fresh) {
		t.Errorf("format %d gives %s, want %s and not %s", headerOf(content).version, got, want, predict(fresh))
	}
	if _, err := opened(t, edited(content, 1, 0, func(*entry) {})); !errors.Is(err, ErrNewer) {
		t.Errorf("a rule in format 1 gives %v", err)
	}
	if _, err := opened(t, edited(content, 2, 0, replacing(`"Near":16`, `"Near":-1`))); !errors.Is(err, ErrDamaged) {
		t.Errorf("an impossible rule gives %v", err)
	}
}

// The solver takes its defaults only for a zero Rule, so they cannot move a model that has this one.
func TestAFormat1ModelGetsTheReleasedRule(t *testing.T) {
	_, spec, err := snapshotProcess(must(opened(t, released("vecchia"))).(*gp.Posterior))
	const want = "{256 512 3.75 192 11 4 128 250000 2.5 12 3 0.001 0.6 1.5 2.5 2048 16 4096 0 false 0 0 0}"
	if err != nil || fmt.Sprint(spec.Solution.Layout.Rule) != want {
		t.Errorf("got %v, %v", spec, err)
	}
}

func TestWarningsAndFailuresKeepTheirMarks(t *testing.T) {
	rows := table.Table{table.Numbers("x", []float64{1, 2, 3, 4}), table.Numbers("{Y}", []float64{1, 3, 2, math.Inf(1)}), table.Text("g", []string{"a", "a", "a", "b"})}
	groups := must(gp.FitGroups(t.Context(), gp.Observations{Table: rows, Columns: gp.Columns{X: []string{"x"}, Y: []string{"{Y}"}, By: []string{"g"}}}, gp.Options{}))
	want, got := groups.All()[1].Err, must(opened(t, written(t, groups))).(*gp.Groups).All()[1].Err
	if got.Error() != want.Error() || !slices.Equal(notice.Of(got).Columns(), []string{"{Y}"}) {
		t.Errorf("got %v, want %v", notice.Of(got).Template, notice.Of(want).Template)
	}

	marked := replacing(`"Warnings":null`, `"Warnings":[{"Code":"at-bound","Text":"raise {Options.Lambda}"}]`)
	content := written(t, must(opened(t, edited(released("svm"), 1, 0, marked))))
	if w := must(opened(t, content)).(*representer.Model).Summary().Warnings[0]; w.Text != "raise Options.Lambda" || len(w.Notice.Options()) != 1 || w.Notice.Code != "at-bound" {
		t.Errorf("got %+v", w)
	}
}

package app

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
)

// host spells each option as <Field>, and keeps what a run gives it.
type host struct {
	stdin    io.Reader
	stdout   bytes.Buffer
	warnings []Remark
	// onStage may be called from several goroutines.
	onStage func(stage string)
}

func (h *host) Progress(stage string, _ float64) {
	if h.onStage != nil {
		h.onStage(stage)
	}
}

func (*host) Word(n notice.Notice) Remark {
	return Remark{Code: n.Code, Message: n.Worded(func(o notice.Option) string { return "<" + o.Field + ">" })}
}

func (h *host) Warn(w Remark)         { h.warnings = append(h.warnings, w) }
func (h *host) Stdin() io.Reader      { return h.stdin }
func (h *host) Stdout(bool) io.Writer { return &h.stdout }

// do wants the request to succeed.
func (h *host) do(t *testing.T, request Request) Result {
	t.Helper()
	result, err := (&Run{Host: h}).Do(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// inFolder moves to a new folder with these files, as names and contents in turn.
func inFolder(t *testing.T, files ...string) {
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.WriteFile(file[0], []byte(file[1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func wantFiles(t *testing.T, want ...string) {
	t.Helper()
	entries, _ := os.ReadDir(".")
	if got := each(entries, os.DirEntry.Name); !slices.Equal(got, want) {
		t.Errorf("the folder has %q, want %q", got, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// cells returns a column of a CSV text.
func cells(t *testing.T, text, name string) []string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) == 0 || !slices.Contains(records[0], name) {
		t.Fatalf("no column %s in %q: %v", name, text, err)
	}
	return each(records[1:], func(record []string) string { return record[slices.Index(records[0], name)] })
}

func wantNumbers(t *testing.T, text, name string, want ...float64) {
	t.Helper()
	got := cells(t, text, name)
	if !slices.EqualFunc(got, want, func(cell string, v float64) bool {
		parsed, err := ParseNumber(cell)
		return err == nil && math.Abs(parsed-v) < 1e-6
	}) {
		t.Errorf("%s = %v, want %v", name, got, want)
	}
}

// apart has rows too far apart for plainFit's kernel to join them. With a prior variance and a noise
// of 1, each has z = y/2, and f(x) = y/2·exp(−d²/2) at the distance d from it.
const apart = "x,y\n0,2\n100,4\n"

func plainFit(saving Saving) Fit {
	return Fit{
		Data: "d.csv", Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}}, Saving: saving,
		Kernel: "rbf(variance=1, length=1)", Options: gp.Options{Mean: gp.ZeroMean, NoiseVar: []float64{1}},
	}
}

func on(grid string) Prediction { return Prediction{Query: Query{Grid: grid}} }

func TestEachVerbGivesTheFormula(t *testing.T) {
	inFolder(t, "d.csv", apart, "more.csv", "x,y\n200,6\n")
	h, m := &host{}, ModelFile{Path: "m"}
	h.do(t, plainFit(Saving{Model: "m"}))
	if s := h.do(t, Update{Model: m, Data: "more.csv", Saving: Saving{Model: "m"}}).Summary.(*fitSummary); s.Rows != 3 {
		t.Errorf("the updated model has %d rows", s.Rows)
	}
	h.do(t, Inspect{Model: m, Coefficients: "z.csv"})
	wantNumbers(t, read(t, "z.csv"), "z_y", 1, 2, 3)

	// A row that is left out is predicted as 0.
	check := h.do(t, Check{Model: m}).Summary.(*checkSummary)
	if mae := check.Outputs["y"].MAE; math.Abs(float64(mae)-4) > 1e-9 || check.Level != 0.95 {
		t.Errorf("the MAE is %v at the level %v", mae, check.Level)
	}
	h.do(t, Sample{Model: m, Query: Query{Grid: "x=0..1/1"}, Options: gp.SampleOptions{Draws: 2}, Results: Results{Out: "s.csv"}})
	wantNumbers(t, read(t, "s.csv"), "draw", 1, 1, 2, 2)

	h.stdin = strings.NewReader(read(t, "m"))
	if result := h.do(t, Predict{Model: ModelFile{Path: stdio}, Prediction: on("x=100..101/1")}); !result.UsedStdout || result.Summary != (counts{Rows: 2}) {
		t.Errorf("got %+v", result)
	}
	wantNumbers(t, h.stdout.String(), "y_mean", 2, 2*math.Exp(-0.5))
}

func TestLearnIsRidgeRegression(t *testing.T) {
	inFolder(t, "d.csv", "x,y\n1,2\n2,4\n")
	linear, _ := representer.ParseFeatures("linear")
	learn := Learn{
		Data: "d.csv", Columns: representer.Data{X: []string{"x"}, Y: []string{"y"}}, Prediction: on("x=3"),
		Options: representer.Options{Features: linear, Lambda: 5, NoIntercept: true, NoStandardize: true},
	}
	learn.Results.Out = "o.csv"
	new(host).do(t, learn)
	wantNumbers(t, read(t, "o.csv"), "y_mean", 3) // w = Σxy / (Σx² + λ) = 1
}

func TestChunksAreWrittenInOrder(t *testing.T) {
	inFolder(t, "d.csv", apart)
	h, fit, rows := &host{}, plainFit(Saving{Model: "m"}), 3*denseChunkRows+1
	fit.Options.Solver = gp.Dense
	h.do(t, fit)
	h.do(t, Predict{Model: ModelFile{Path: "m"}, Prediction: on(fmt.Sprintf("x=0..%d/1", rows-1))})
	wantNumbers(t, h.stdout.String(), "x", each(arrays.Sequence[int](rows), func(i int) float64 { return float64(i) })...)
}

func TestFaultsInTheFilesComeBeforeAnyWork(t *testing.T) {
	inFolder(t, "d.csv", apart)
	for want, request := range map[string]Request{
		"<Saving.Model> d.csv would overwrite the input <Fit.Data>":               plainFit(Saving{Model: "d.csv"}),
		"<Saving.Model> and <Saving.Groups> both name a.csv":                      plainFit(Saving{"a.csv", "a.csv"}),
		"<Saving.Groups> needs a model that is fitted with <Columns.By>":          plainFit(Saving{"m", "a.csv"}),
		"<Run.JSON> and the table cannot both go to standard output":              Predict{Model: ModelFile{Path: "none"}},
		"<Update.Data> and <ModelFile.Path> cannot both come from standard input": Update{Model: ModelFile{Path: stdio}, Data: stdio},
		"<Results.Plot> a.gif":             Check{Results: Results{Plot: "a.gif"}},
		"<Inspect.Covariance> cannot tell": Inspect{Covariance: "a.xls"},
	} {
		h := &host{onStage: func(stage string) { t.Errorf("%s: it reached the stage %q", want, stage) }}
		_, err := (&Run{Host: h, JSON: true}).Do(t.Context(), request)
		if !message.IsUsage(err) || !strings.HasPrefix(h.Word(notice.Of(err)).Message, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	wantFiles(t, "d.csv")
}

func TestARunThatIsCutShortLeavesNoFile(t *testing.T) {
	inFolder(t, "d.csv", apart)
	new(host).do(t, plainFit(Saving{Model: "m"}))
	for want, cut := range map[string]func(*Run){"stopped": (*Run).Abort, "internal-fault": func(*Run) { panic("a slip") }} {
		r, draws := &Run{}, 0
		r.Host = &host{onStage: func(stage string) {
			if stage == "writing" {
				if draws++; draws == 2 {
					cut(r)
				}
			}
		}}
		_, err := r.Do(t.Context(), Sample{Model: ModelFile{Path: "m"}, Options: gp.SampleOptions{Draws: 3}, Results: Results{Out: "s.csv"}})
		if err == nil || notice.Of(err).Code != want {
			t.Errorf("got %v, want the code %s", err, want)
		}
		wantFiles(t, "d.csv", "m")
	}
}

func TestAFailedGroupIsWordedByTheHostEverywhere(t *testing.T) {
	inFolder(t, "d.csv", "id,x,y,sd\na,0,2,0\na,100,4,0\nb,0,1,-1\nc,0,6,0\nc,100,8,0\n")
	h, fit := &host{}, plainFit(Saving{"m", "groups.csv"})
	fit.Columns.By, fit.Columns.SD = []string{"id"}, []string{"sd"}
	fitted := h.do(t, fit)
	failed := slices.IndexFunc(h.warnings, func(w Remark) bool { return w.Code == failedGroup })
	if !fitted.MissedGroups || failed < 0 {
		t.Fatalf("got %+v", fitted)
	}
	loaded := h.do(t, Inspect{Model: ModelFile{Path: "m"}}).Summary.(*groupsSummary)
	for _, text := range []string{
		h.warnings[failed].Message, fitted.Summary.(*groupsSummary).Groups[1].Error, loaded.Groups[1].Error, cells(t, read(t, "groups.csv"), "error")[1],
	} {
		if !strings.Contains(text, "<Options.SkipBadRows>") {
			t.Errorf("the host did not word %q", text)
		}
	}
	if h.do(t, Predict{Model: ModelFile{Path: "m"}, Prediction: on("id=c|a,x=0..100/100")}).MissedGroups {
		t.Error("a query that leaves out the failed group misses none")
	}
	wantNumbers(t, h.stdout.String(), "y_mean", 1, 2, 3, 4)
}

func TestAWarningIsGivenOnceAndItsTextStaysText(t *testing.T) {
	h := &host{}
	r := &Run{Host: h, warned: map[string]bool{}}
	plain := gp.Warning{Code: "a", Text: "the label {Options.Log} is new"}
	r.warn(plain, warningf("b", "try {Options.Log}"), plain)
	if got, want := listWarnings(h.warnings).Texts, []string{plain.Text, "try <Options.Log>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

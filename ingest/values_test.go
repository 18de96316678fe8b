package ingest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
)

func TestMissingMarks(t *testing.T) {
	for _, c := range []struct{ content, marks, want string }{
		{"x,y\n99,99.0\n2,9.9e1\n3,1\n", "99", "x: _ 2 3; y: _ _ 1"},
		{"x,y\n99,99\n2,1\n", "Y=99.0", "x: 99 2; y: _ 1"},
		{"x;y\n1;-99,99\n2;1.000,5\n", "-99.99,1", "x: _ 2; y: _ 1000.5"},
		{"x,y\n-9999,<=5\n2020-01-01,1\n1900-01-01T00:00,2\n", "-9999,<=5,x=1900-01-01", "x: _ 2020-01-01 _; y: _ 1 2"},
		{"x,y\na,1\nunknown,1\n9.0,1\n", "unknown,9", `x: "a" _ _; y: 1 1 1`},
		{"x,y\n" + strings.Repeat("1,1\n", sampleLines) + "2,9.0\n", "9", "x:" + strings.Repeat(" 1", sampleLines) + " 2; y:" + strings.Repeat(" 1", sampleLines) + " _"},
	} {
		wantTable(t, fileOf(t, "a.csv", c.content), xy, Options{Missing: split(c.marks)}, c.want)
	}
	wantTable(t, fileOf(t, "a.csv", "MM,mm\n9,9\n"), Columns{X: split("MM,mm")}, Options{Missing: split("mm=9")}, "MM: 9; mm: _")
}

func TestMissingMarksInTypedColumns(t *testing.T) {
	r := record(
		jsonColumn{"single", arrow.PrimitiveTypes.Float32, "[-99.99,1]"}, jsonColumn{"half", arrow.FixedWidthTypes.Float16, "[-100,1]"},
		jsonColumn{"double", f64, "[-99.99,-99.98999786376953]"}, jsonColumn{"whole", i64, "[7,-99]"}, jsonColumn{"words", text, `["ND","1.5"]`},
		jsonColumn{"v", arrow.ListOf(arrow.PrimitiveTypes.Float32), "[[-99.99,3],[3,4]]"},
	)
	cols, opts := Columns{Y: split("single,half,double,whole,words,v")}, Options{Missing: split("-99.99,7,ND,v[1]=3")}
	for _, src := range []Source{Records(r), Records(r), fileOf(t, "a.parquet", parquetOf(r))} {
		wantTable(t, src, cols, opts, "single: _ 1; half: _ 1; double: _ -99.98999786376953; whole: _ -99; words: _ 1.5; v[0]: _ 3; v[1]: _ 4")
	}
	q := must(OpenQuery(t.Context(), fileOf(t, "q.csv", "x,other\n7,7\n1,ND\n"), xy, Options{Missing: split("7,ND,y=0")}))
	wantChunks(t, []*Chunk{must(q.Next(t.Context(), 0))}, `x: _ 1 | x int64: _ 1; other utf8: "7" "ND"`)
	must(0, q.Close())
}

func TestFillMarksAreNamedInEveryRoleAndTheAdviceClearsThem(t *testing.T) {
	const values = "[1.5,-99.99,2.5,2,-99.99,3]"
	r := record(jsonColumn{"x", f64, values}, jsonColumn{"y", arrow.PrimitiveTypes.Float32, values}, jsonColumn{"sd", f64, values},
		jsonColumn{"c", i64, "[1,2,999,3,999,4]"}, jsonColumn{"unused", f64, values})
	src, cols := fileOf(t, "a.parquet", parquetOf(r)), Columns{X: xy.X, Y: xy.Y, SD: split("sd"), Covariates: split("c"), Keep: split("unused")}
	var opts Options
	for _, w := range must(Read(t.Context(), src, cols, opts)).Warnings {
		opts = following(opts, w.Notice)
	}
	if got := strings.Join(opts.Missing, " "); got != "x=-99.99 y=-99.99 sd=-99.99 c=999" {
		t.Errorf("the advice is %s", got)
	}
	if data := must(Read(t.Context(), src, cols, opts)); data.Warnings != nil || show(data.Table[1:2]) != "y: 1.5 _ 2.5 2 _ 3" {
		t.Errorf("then: %s, with %v", show(data.Table), data.Warnings)
	}
}

func TestIntegersThatSpellDates(t *testing.T) {
	for inputs, warns := range map[string]bool{
		"20240131 20240229 NA": true, "19991231.0 20000101.0": true, "20240131 20230229": false, "20240131 20241301": false, "1 2": false, "20240131.5 20240101": false,
	} {
		content := "x,y\n" + strings.ReplaceAll(inputs, " ", ",20240101\n") + ",20240102\n"
		warnings := must(Read(t.Context(), fileOf(t, "a.csv", content), xy, Options{})).Warnings
		if (codes(warnings) == "numeric-date" && strings.Contains(warnings[0].Text, "date(x)")) != warns || !warns && warnings != nil {
			t.Errorf("%s: %v", inputs, warnings)
		}
	}
}

func TestTimeZoneOfTimesThatHaveNone(t *testing.T) {
	berlin := Options{TimeZone: must(time.LoadLocation("Europe/Berlin"))}
	x := Columns{X: xy.X}
	for _, c := range []struct{ cells, want, codes string }{
		{"2024-01-01T12:00 2024-07-01T12:00 2024-07-02", "2024-01-01T11:00:00Z 2024-07-01T10:00:00Z 2024-07-01T22:00:00Z", ""},
		{"2024-01-01T12:00Z 2024-01-01T12:00", "2024-01-01T12:00:00Z 2024-01-01T11:00:00Z", ""},
		{"2024-01-01 2024-07-01", "2024-01-01 2024-07-01", ""},
		{"2024-10-27T02:00 2024-10-27T02:30 2024-10-27T02:00 2024-10-27T02:30", "2024-10-27 2024-10-27T00:30:00Z 2024-10-27T01:00:00Z 2024-10-27T01:30:00Z", "repeated-time"},
		{"2024-10-27T01:00 2024-10-27T02:00 2024-10-27T02:00", "2024-10-26T23:00:00Z 2024-10-27 2024-10-27T01:00:00Z", "repeated-time"},
	} {
		strs := record(jsonColumn{"x", text, `["` + strings.ReplaceAll(c.cells, " ", `","`) + `"]`})
		for _, src := range []Source{fileOf(t, "a.csv", "x\n"+strings.ReplaceAll(c.cells, " ", "\n")), Records(strs)} {
			if data := wantTable(t, src, x, berlin, "x: "+c.want); codes(data.Warnings) != c.codes {
				t.Errorf("%s: %v", c.cells, data.Warnings)
			}
		}
	}
	const noon = "[1719835200]"
	wantTable(t, Records(record(jsonColumn{"x", &arrow.TimestampType{Unit: arrow.Second}, noon})), x, berlin, "x: 2024-07-01T10:00:00Z")
	wantTable(t, Records(record(jsonColumn{"x", arrow.FixedWidthTypes.Timestamp_s, noon})), x, berlin, "x: 2024-07-01T12:00:00Z")
	late := must(Read(t.Context(), fileOf(t, "a.csv", "x\n"+strings.Repeat("2024-07-01T12:00\n", sampleLines)+"2024-07-01T12:00Z\n"), x, berlin))
	if got := show(late.Table.Select([]int{0, sampleLines})); got != "x: 2024-07-01T10:00:00Z 2024-07-01T12:00:00Z" {
		t.Error(got)
	}
	_, err := Read(t.Context(), fileOf(t, "a.csv", "x\n2024-03-31T01:30\n2024-03-31T02:30\n"), x, berlin)
	wantError(t, err, "line 3", "skipped 2024-03-31 02:30:00", "Options.TimeZone")
}

func TestTheSourcesOfExpressionsAreSuspectedToo(t *testing.T) {
	content := "day,v\n"
	for i := range 28 {
		content += fmt.Sprintf("%d,%g\n", 20240101+i, []float64{5 + float64(i)/8, -99.99}[i%7/6])
	}
	for _, c := range []struct{ x, y, codes string }{
		{"date(day)", "log(v)", "fill-value"}, {"t=day/7", "2*v", "numeric-date fill-value"}, {"yearday(date(day))/7", "v", "fill-value"},
	} {
		data := must(Read(t.Context(), fileOf(t, "a.csv", content), Columns{X: []string{c.x}, Y: []string{c.y}}, Options{}))
		if codes(data.Warnings) != c.codes || !strings.Contains(data.Warnings[len(data.Warnings)-1].Text, `"v": -99.99 in 4 of 28`) {
			t.Errorf("%s on %s: %v", c.y, c.x, data.Warnings)
		}
	}
}

func TestPeriodsAreRefusedOnlyIfUsed(t *testing.T) {
	counts := record(jsonColumn{"month", i64, "[648]"}, jsonColumn{"x", i64, "[1]"}, jsonColumn{"y", f64, "[2]"})
	fields := counts.Schema().Fields()
	fields[0].Metadata = arrow.MetadataFrom(map[string]string{"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": `{"freq": "M"}`})
	periods := array.NewRecordBatch(arrow.NewSchema(fields, nil), counts.Columns(), -1)
	for _, src := range []Source{fileOf(t, "a.parquet", parquetOf(periods)), fileOf(t, "a.arrows", streamOf(periods))} {
		wantTable(t, src, xy, Options{}, "x: 1; y: 2")
		_, err := Read(t.Context(), src, Columns{X: []string{"month"}, Y: xy.Y}, Options{})
		wantError(t, err, `"month" holds pandas Periods`, "to_timestamp")
	}
}

func TestAWordAmongTheNumbersOfACategoryIsNamed(t *testing.T) {
	opts := Options{Model: gp.Options{Kernel: must(covariance.Parse("category"))}}
	for _, before := range []int{20, sampleLines + 1} {
		src := fileOf(t, "a.csv", "x,y\n"+strings.Repeat("7,1\n", before)+"seven,2\n")
		warnings := must(Read(t.Context(), src, xy, opts)).Warnings
		if codes(warnings) != "stray-text" || !strings.Contains(warnings[0].Text, fmt.Sprintf(`line %d, column "x": "seven"`, before+2)) {
			t.Fatal(warnings)
		}
		if data := must(Read(t.Context(), src, xy, following(opts, warnings[0].Notice))); data.Warnings != nil || !data.Table[0].Missing(before) {
			t.Errorf("after the advice: %v", data.Warnings)
		}
	}
}

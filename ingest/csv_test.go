package ingest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write([]byte(content)))
	must(0, w.Close())
	return b.String()
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "x,y\n2020-01-13,1\n2020-02-01,1234.5\n2020-03-01,\n"
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))
	for name, content := range map[string]string{
		"clean":             clean,
		"semicolons":        strings.ReplaceAll(clean, ",", ";"),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"bars":              strings.ReplaceAll(clean, ",", "|"),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":   "\ufeff" + clean,
		"UTF-16":            utf16,
		"gzip":              gzipped(clean),
		"no last line end":  strings.TrimSpace(clean),
		"title":             "y against x \"so far\n\nsource,a,b,c\n" + clean,
		"comments":          "# x,y\n# made today\n" + clean + "# the end, at last\n",
		"commented header":  "# " + clean,
		"separator line":    "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
		"empty rows":        "x,y\n\n2020-01-13,1\n,\n  \n2020-02-01,1234.5\n2020-03-01,NA\n,,\n",
		"spaces and case":   " X , Y \n 2020-01-13 , 1\n2020-02-01,  \"1234.5\"\n2020-03-01, n/a \n",
		"aligned":           "x            y\n2020-01-13     1.0\n2020-02-01  1234.5 \n2020-03-01     NaN\n",
		"decimal commas":    "x;y\n13.01.2020;1\n01.02.2020;1.234,5\n01.03.2020;-\n",
		"thousands":         "x,y\n1/13/2020,1\n2/1/2020,\"1,234.5\"\n3/1/2020,#N/A\n",
		"month names":       "x,y\n13 Jan 2020,1e0\n\"February 1, 2020\",1.2345E+3\nMar 2020,null\n",
		"zones":             "x,y\n2020-01-13T09:00+09:00,1\n2020-01-31 19:00:00-0500,1234.5\n2020-03-01T00:00:00.000Z,\n",
		"last separator":    strings.ReplaceAll(clean, "\n", ",\n"),
		"other columns":     "note,y,x\n\"a,\n\"\"b\"\"\",1,2020-01-13\nZ\xfcrich,1234.5,2020-02-01\n03/04/2020,,2020-03\n",
		"unnamed row index": ",x,y\n0,2020-01-13,1\n1,2020-02-01,1234.5\n2,2020-03-01,\n",
	} {
		t.Run(name, func(t *testing.T) {
			const want = "x: 2020-01-13 2020-02-01 2020-03-01; y: 1 1234.5 _"
			wantTable(t, fileOf(t, "a.csv", content), xy, Options{}, want)
			wantTable(t, Stream("pipe", strings.NewReader(content)), xy, Options{}, want)
		})
	}
}

func TestCSVKinds(t *testing.T) {
	for _, c := range []struct {
		content string
		opts    Options
		want    string
	}{
		{"x,y\n007,007\n12,1\n", Options{}, `x: "007" "12"; y: 7 1`},
		{"x,y\n1.10,1\n2,1\n", Options{Labels: []string{"x"}}, `x: "1.10" "2"; y: 1 1`},
		{"x,y\nNone,True\nNA,false\n'=a,\n", Options{}, `x: "None" _ "=a"; y: 1 0 _`},
		{"x,y\n9007199254740993,inf\n−2,-Infinity\n", Options{}, "x: 9007199254740993 -2; y: +Inf -Inf"},
		{"x,y\n2020-01-01 00:00:00.000000001,1\n", Options{}, "x: 2020-01-01T00:00:00.000000001Z; y: 1"},
		{"x,y\n03/04/2020,\"1,234\"\n", Options{DateOrder: "dmy", Decimal: "comma"}, "x: 2020-04-03; y: 1.234"},
		{"x,y\n03/04/2020,\"1,234\"\n", Options{DateOrder: "mdy", Decimal: "."}, "x: 2020-03-04; y: 1234"},
		{"x,y\n1,1.234\n", Options{}, "x: 1; y: 1.234"},
		{"x;y;z\n1;1,234;0,5\n", Options{}, "x: 1; y: 1.234"},
		{"x,to,y\n03/04/2020,13/04/2020,1\n", Options{}, "x: 2020-04-03; y: 1"},
		{"x,y\n", Options{}, "x:; y:"},
	} {
		wantTable(t, fileOf(t, "a.csv", c.content), xy, c.opts, c.want)
	}
	wantTable(t, fileOf(t, "a.csv", "x\n1,5\n"), Columns{X: []string{"x"}}, Options{}, "x: 1.5")
}

func TestCSVRefusals(t *testing.T) {
	for content, parts := range map[string][]string{
		"x,y\n01/01/2020,1\n03/04/2020,1\n":               {"line 3", `column "x"`, "03/04/2020", `Options.DateOrder = "dmy" or Options.DateOrder = "mdy"`},
		"x,y\n20/01/31,1\n":                               {`Options.DateOrder = "ymd" or Options.DateOrder = "dmy"`},
		"x,y\n1,\"1,234\"\n":                              {"line 2", `column "y"`, "1,234", "Options.Decimal"},
		"x;y\n1;1.234\n":                                  {"Options.Decimal"},
		"title\nx,y\n1,2\n\n2,about 3\n":                  {"a.csv, line 5", `column "y"`, `"about 3" is not a number`},
		"x,y\n2020-02-28,1\n2020-02-29,1\n2020-02-30,1\n": {"line 4", "2020-02-30", "valid date"},
		"x,y\n0.5,1\n1.5,1\nTotal,2\n":                    {"line 4", `"Total" is not a number`},
		"x,y\n1,2\n3\n":                                   {"line 3", "2 cells", "but 1"},
		"x,y\n1,2,5\n":                                    {"line 2", "but 3", "quoted"},
		"x,y,z\n1,2,\"open\n3,4,a\n":                      {"line 2", "quote"},
		"title\ntime,y,\x1b[2J\n1,2,3\n":                  {`no column "x"`, `time, y, "\x1b[2J"`},
		"a;b\n1;2\n":                                      {"the columns are a, b"},
		"x,y,y\n1,2,3\n":                                  {"more than one column", `"y"`},
		"x,y\nZ\xfcrich,1\n":                              {"line 2", "UTF-8"},
		"":                                                {"a.csv", "empty"},
		"PK\x03\x04....":                                  {"cut off"},
		gzipped("x,y\n1,2\n3,4\n")[:25]:                   {"cut off"},
		"x,y\n1,\"" + strings.Repeat("a", 17<<20):         {"a row is longer"},
	} {
		_, err := Read(t.Context(), fileOf(t, "a.csv", content), xy, Options{})
		if wantError(t, err, parts...); notice.Of(err).Code == "" {
			t.Errorf("%v has no code", err)
		}
	}
	_, err := Read(t.Context(), fileOf(t, "a.csv", "x,y\n"), xy, Options{DateOrder: "dym"})
	wantError(t, err, "Options.DateOrder", "dym")
}

func TestCSVLateCellDecidesTheColumn(t *testing.T) {
	for _, c := range []struct{ early, late, want string }{
		{"1", "1.5", "x: 1 1.5"},
		{"1", "007", `x: "1" "007"`},
		{"", "a", `x: _ "a"`},
		{"1.234", "1.234,5", "x: 1234 1234.5"},
		{"03/04/2020", "04/13/2020", "x: 2020-03-04 2020-04-13"},
		{"2020-01-01", "2020-01-01 00:00:00.5", "x: 2020-01-01 2020-01-01T00:00:00.5Z"},
		{"2020-01-01", "1/31/24", "x: 2020-01-01 2024-01-31"},
	} {
		content := "x\ty\n" + strings.Repeat(c.early+"\t0\n", 2*sampleLines) + c.late + "\t0\n"
		data := must(Read(t.Context(), fileOf(t, "a.csv", content), xy, Options{}))
		if got := show(data.Table[:1].Select([]int{0, 2 * sampleLines})); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestLongCSVKeepsEveryRowAndItsLine(t *testing.T) {
	const rows = 150_000 // several blocks, and more than is searched for the header
	var content strings.Builder
	content.WriteString("title\r\nx,y\r\n")
	for i := range rows {
		fmt.Fprintf(&content, "%d,%d.5\r\n", i, i)
		if i == 1000 {
			content.WriteString("\r\n")
		}
	}
	data := must(Read(t.Context(), fileOf(t, "a.csv", content.String()), xy, Options{}))
	for i := range rows {
		if data.Table[0].Ints[i] != int64(i) || data.Table[1].Floats[i] != float64(i)+0.5 {
			t.Fatalf("row %d is %s", i, show(data.Table.Slice(i, i+1)))
		}
	}
	fault := &table.CellError{Column: "y", Row: rows - 1, Reason: "is bad"}
	err := data.Locate(fmt.Errorf("fitting: %w", fault))
	wantError(t, data.Locate(err), "fitting: ", fmt.Sprintf(`a.csv, line %d, column "y": is bad`, rows+3))
	if data.Table.Rows() != rows || !errors.Is(err, fault) || !strings.HasSuffix(data.Place(1000), "line 1003") {
		t.Errorf("%d rows, of which the 1001st is at %s; %v", data.Table.Rows(), data.Place(1000), err)
	}
}

func TestLocatedErrorStaysData(t *testing.T) {
	data := must(Read(t.Context(), Stream("{a}.csv", strings.NewReader("title\nx,y\n1,2\n3,0\n")), xy, Options{}))
	fault := cellError("y", 1, message.Errorf("not-positive", "{Options.Log} needs y > 0"))
	n := notice.Of(data.Locate(fmt.Errorf("fitting: %w", fault)))
	got := fmt.Sprint(n.Code, n.Columns(), n.Rows(), n.Options(), n.Worded(func(notice.Option) string { return "log" }))
	if want := `not-positive[y] [1] [Options.Log]fitting: {a}.csv, line 4, column "y": log needs y > 0`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCSVWarnings(t *testing.T) {
	for content, code := range map[string]string{
		"x,y\n1/31/58,1\n": "short-year",
		"x,y\n" + strings.Repeat("1,1\n", 20) + "l,1\n": "stray-text",
	} {
		data := must(Read(t.Context(), fileOf(t, "a.csv", content), xy, Options{}))
		if len(data.Warnings) != 1 || data.Warnings[0].Code != code || !slices.Equal(data.Warnings[0].Notice.Columns(), xy.X) {
			t.Errorf("got %v, want %s", data.Warnings, code)
		}
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("x,y\n1,2\n")
	f.Add("title\r\nX;Y;z\r\n13.01.2020 12:00;1.234,5;\"a\"\r\n")
	f.Add("# x y\n007 NA\n")
	f.Fuzz(func(t *testing.T, content string) {
		data, err := Read(t.Context(), Stream("fuzz", strings.NewReader(content)), xy, Options{MaxMemory: 1 << 26})
		if errors.Is(err, errMisfit) {
			t.Fatal("the survey and the parser disagree")
		}
		if err == nil && data.Table[0].Len() != data.Table[1].Len() {
			t.Fatalf("the columns differ in length: %s", show(data.Table))
		}
	})
}

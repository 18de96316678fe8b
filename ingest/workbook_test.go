package ingest

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const workbooks = "testdata/workbooks/"

func TestEveryWorkbookGivesTheSameTable(t *testing.T) {
	const want = `x: 2020-01-13 2020-02-01T06:30:15Z 2020-03-01 2020-03-02; site: "a" "a" "b" "b"; y: 1 1234.5678 _ 0.125`
	cols := Columns{X: split("x,site"), Y: xy.Y}
	paths := must(filepath.Glob(workbooks + "same_*"))
	if len(paths) < 9 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			wantTable(t, Path(path), cols, Options{}, want)
			wantTable(t, Stream("pipe", bytes.NewReader(must(os.ReadFile(path)))), cols, Options{Encoding: "utf-16le"}, want)
		})
	}
}

func TestWorkbookSheetsRowsAndKinds(t *testing.T) {
	report := Path(workbooks + "same_report.xlsx")
	if place := must(Read(t.Context(), report, xy, Options{})).Place(2); !strings.HasSuffix(place, "row 9") {
		t.Errorf("the third row is at %s", place)
	}
	wantTable(t, report, Columns{X: split("z")}, Options{Sheet: "other"}, "z: 7 8")
	wantTable(t, report, Columns{X: split("a")}, Options{Sheet: "Other", SkipLines: 2, Names: split("a")}, "a: 8")
	wantTable(t, Path(workbooks+"kinds.xlsx"), Columns{X: split("x,site"), Y: xy.Y}, Options{Decimal: "comma"}, "x: 5400 93600; site: 1 0; y: 1.5 2.125")
	chunks, _ := chunksOf(t, report, xy, 0)
	if got := show(chunks[0].Table); got != "x: 2020-01-13 2020-02-01T06:30:15Z _ 2020-03-01 2020-03-02" {
		t.Errorf("as a query: %s", got)
	}
}

func TestWorkbookRefusals(t *testing.T) {
	for _, c := range []struct {
		file string
		opts Options
		says []string
	}{
		{"formulas.xlsx", Options{}, []string{"row 2", `"=3-2" is a formula with no stored value`}},
		{"zero_formulas.xlsx", Options{}, []string{"row 2", "no stored value"}},
		{"libreoffice_errors.xlsx", Options{}, []string{"row 3", `Options.Missing = "#DIV/0!,#VALUE!"`}},
		{"kinds.xlsx", Options{}, []string{"row 2", `Options.Decimal = "comma"`}},
		{"same_report.xlsx", Options{Sheet: "Absent"}, []string{"Options.Sheet", "Readings"}},
		{"same_report.xlsx", Options{Sheet: "Other"}, []string{`no column "x"`, "Options.Sheet", "Readings"}},
		{"same_report.xlsx", Options{MaxMemory: 1e4}, []string{"MaxMemory"}},
	} {
		_, err := Read(t.Context(), Path(workbooks+c.file), xy, c.opts)
		wantError(t, err, c.says...)
	}
	wantTable(t, Path(workbooks+"libreoffice_errors.xlsx"), xy, Options{Missing: split("#DIV/0!,#VALUE!")}, "x: 1 2 3 4; y: 1 _ _ _")
	whole := string(must(os.ReadFile(workbooks + "same_pandas.xlsx")))
	for content, says := range map[string]string{whole[:len(whole)/2]: "cut off", claiming("a.csv", 1): "zip archive", claiming("xl/workbook.xml", 1<<30): "the limit for a workbook"} {
		_, err := ReadFile(filepath.Join(save(t, "a.xlsx", content), "a.xlsx"), xy)
		wantError(t, err, says)
	}
}

// claiming is a zip archive that says it has one file of that size.
func claiming(name string, size uint64) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	must(w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size}))
	must(0, w.Close())
	return b.String()
}

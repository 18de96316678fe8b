package ingest

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

var writersColumns = Columns{X: []string{"t", "site"}, Y: []string{"y"}}

func TestEveryWriterGivesTheSameTable(t *testing.T) {
	var times []time.Time
	var sites []string
	var y []float64
	for _, line := range strings.Split(strings.TrimSpace(string(must(os.ReadFile(writers+"pandas.csv")))), "\n")[1:] {
		cells := strings.Split(line, ",")
		times = append(times, must(time.Parse("2006-01-02 15:04:05Z07:00", cells[0])))
		y, sites = append(y, must(strconv.ParseFloat(cells[1], 64))), append(sites, cells[2])
	}
	want := show(table.Table{table.Times("t", times), table.Text("site", sites), table.Numbers("y", y)})
	for _, entry := range must(os.ReadDir(writers)) {
		t.Run(entry.Name(), func(t *testing.T) {
			wantTable(t, Path(writers+entry.Name()), writersColumns, Options{}, want)
			if !entry.IsDir() {
				content := string(must(os.ReadFile(writers + entry.Name())))
				wantTable(t, Stream("pipe", strings.NewReader(content)), writersColumns, Options{}, want)
			}
		})
	}
}

func TestFoldersAndGlobsAreOneTable(t *testing.T) {
	folder := save(t,
		"k=a%20b/n=1/part-0.parquet", parquetOf(record(jsonColumn{"x", i64, "[1,2]"}, jsonColumn{"y", i64, "[3,null]"})),
		"k=c/n=2/part-0.arrows", streamOf(record(jsonColumn{"y", f64, "[0.5]"}, jsonColumn{"x", f64, "[2.5]"})),
		"k=d/n=__HIVE_DEFAULT_PARTITION__/part-0.csv", "Y,X\n7,8\n",
		"_SUCCESS", "", "k=c/n=2/.part-0.crc", "junk", "_temporary/part-1.csv", "x,y\n0,0\n", "README.md", "notes")
	cols := Columns{X: []string{"x", "k", "n"}, Y: []string{"y"}}
	const all = `x: 1 2 2.5 8; k: "a b" "a b" "c" "d"; n: 1 1 2 _; y: 3 _ 0.5 7`
	for _, glob := range []string{"*", "*/*/*", "**", "**/part-*"} {
		wantTable(t, Path(filepath.Join(folder, glob)), cols, Options{}, all)
	}
	wantTable(t, Path(filepath.Join(folder, "**/*.csv")), xy, Options{}, "x: 8; y: 7")
	data := wantTable(t, Path(folder), cols, Options{}, all)
	if len(data.Warnings) != 1 || !strings.Contains(data.Warnings[0].Text, "README.md") {
		t.Errorf("warnings: %v", data.Warnings)
	}
	for row, want := range []string{".parquet, row 1", ".parquet, row 2", ".arrows, row 1", ".csv, line 2"} {
		if got := data.Place(row); !strings.HasSuffix(got, want) {
			t.Errorf("row %d is at %s, want %s", row, got, want)
		}
	}
	if src := Path(folder); !src.Includes(folder+"/k=c/../k=c/n=2/part-0.arrows") || src.Includes(folder+"/new.csv") {
		t.Error("Includes does not tell the source's files from others")
	}
	_, err := ReadFile(save(t, "a.csv", "x,y\n1,2\n", "b.csv", "x,z\n1,2\n"), xy)
	wantError(t, err, "b.csv", `no column "y"`, "x, z")
	for _, path := range []string{"absent.csv", "*.absent"} {
		if _, err := ReadFile(filepath.Join(folder, path), xy); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestDamageGivesErrorsAndNoPanics(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"pandas.parquet", "duckdb_v2.parquet", "polars.parquet", "pandas.feather", "polars_categorical.arrow", "pyarrow_stream.arrows"} {
		whole := must(os.ReadFile(writers + name))
		read := func(content []byte) error {
			_, err := Read(t.Context(), Stream(name, strings.NewReader(string(content))), writersColumns, Options{MaxMemory: 1 << 24})
			return err
		}
		for cut := 9; cut < len(whole); cut += 200 {
			wantError(t, read(whole[:len(whole)-cut]), name)
		}
		for range 100 {
			content := slices.Clone(whole)
			content[rng.IntN(len(content))] ^= byte(1 + rng.IntN(255))
			if err := read(content); err != nil {
				wantError(t, err, name)
			}
		}
	}
}

// brokenColumn is a Parquet file whose first column, note, cannot be decoded.
func brokenColumn() string {
	content := []byte(parquetOf(record(jsonColumn{"note", i64, "[1,2]"}, jsonColumn{"x", i64, "[3,4]"}, jsonColumn{"y", f64, "[5,6]"})))
	copy(content[4:], "\xff\xff\xff\xff\xff\xff")
	return string(content)
}

func TestUnreadableColumnMattersOnlyIfUsed(t *testing.T) {
	src := fileOf(t, "a.parquet", brokenColumn())
	wantTable(t, src, xy, Options{}, "x: 3 4; y: 5 6")
	wantTable(t, src, xy, Options{KeepOthers: true}, "x: 3 4; y: 5 6")
	_, err := ReadTable(t.Context(), src, []string{"note"}, nil, Options{})
	wantError(t, err, "a.parquet", `column "note"`, "damaged")
}

func TestMemoryLimit(t *testing.T) {
	zeros := "[" + strings.Repeat("0,", 99_999) + "0]"
	r := record(jsonColumn{"x", i64, zeros}, jsonColumn{"y", f64, zeros})
	for name, content := range map[string]string{
		"a.parquet": parquetOf(r, parquet.WithDictionaryDefault(true)),
		"a.arrows":  streamOf(r),
		"a.csv.gz":  gzipped("x,y\n" + strings.Repeat("0,0\n", 100_000)),
	} {
		_, err := Read(t.Context(), fileOf(t, name, content), xy, Options{MaxMemory: 1e6})
		wantError(t, err, name, "1 MB", "MaxMemory")
		if _, ok := errors.AsType[*notice.LimitError](err); !ok {
			t.Errorf("%s: %v is not a LimitError", name, err)
		}
	}
}

func TestStreamWithNoEndMarkIsReported(t *testing.T) {
	stream := streamOf(record(jsonColumn{"x", i64, "[1]"}, jsonColumn{"y", f64, "[2]"}))
	for cut, warnings := range map[int]int{0: 0, 8: 1} {
		data := wantTable(t, Stream("pipe", strings.NewReader(stream[:len(stream)-cut])), xy, Options{}, "x: 1; y: 2")
		if len(data.Warnings) != warnings {
			t.Errorf("less %d bytes: %v", cut, data.Warnings)
		}
	}
}

func TestWaitingForAStreamCanBeCancelled(t *testing.T) {
	stream := streamOf(record(jsonColumn{"x", i64, "[1]"}, jsonColumn{"y", f64, "[2]"}))
	for _, arrived := range []int{0, len(stream) - 8} {
		silent, w := io.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		_, err := Read(ctx, Stream("pipe", io.MultiReader(strings.NewReader(stream[:arrived]), silent)), xy, Options{})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %d bytes: %v", arrived, err)
		}
		cancel()
		must(0, w.Close())
	}
}

func TestVersionedTablesAreRefused(t *testing.T) {
	rows := parquetOf(record(jsonColumn{"x", i64, "[1]"}, jsonColumn{"y", i64, "[2]"}))
	for mark, name := range map[string]string{"_delta_log/00.json": "Delta Lake", "metadata/v1.metadata.json": "Iceberg", ".hoodie/hoodie.properties": "Hudi"} {
		folder := save(t, "t/"+mark, "{}", "t/data/k=1/a.parquet", rows, "plain/metadata/notes.json", "{}", "plain/data/a.parquet", rows)
		for _, path := range []string{"", "t", "t/data", "t/data/k=1", "t/**/*.parquet", "*/data/*/*.parquet"} {
			_, err := ReadFile(filepath.Join(folder, path), xy)
			wantError(t, err, name, "export it to Parquet")
		}
		for _, path := range []string{"plain", "t/data/k=1/a.parquet"} {
			wantTable(t, Path(filepath.Join(folder, path)), xy, Options{}, "x: 1; y: 2")
		}
	}
}

func TestOnlyFoldersBelowTheRootAreColumns(t *testing.T) {
	t.Chdir(save(t, "run=7/q/k=a/1.csv", "x\n1\n"))
	for path, want := range map[string]string{
		"run=7/q": "x k", "run=7/q/": "x k", "run=7/q/k=a": "x", "run=7/q/*/*.csv": "x k", "run=7/**": "x k", "run=*/q": "x run k", ".": "x run k",
	} {
		chunks, _ := chunksOf(t, Path(path), xy, 0)
		var names []string
		for _, f := range chunks[0].Record.Schema().Fields() {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has %s, want %s", path, got, want)
		}
	}
}

func TestAFolderNamedNAIsALabel(t *testing.T) {
	const rows = "y\n1\n"
	folder := save(t, "c=EU/n=1/a.csv", rows, "c=NA/n=NA/a.csv", rows, "c=__HIVE_DEFAULT_PARTITION__/n=3/a.csv", rows, "c=null/n=4/a.csv", rows)
	const want = `n: 1 _ 3 4; c: "EU" "NA" _ "null"`
	wantTable(t, Path(folder), Columns{X: split("n"), By: split("c")}, Options{}, want)
	wantTable(t, Path(folder), Columns{X: split("n,c")}, Options{}, want)
	wantTable(t, Path(folder+"/c=N*"), Columns{X: split("c")}, Options{}, `c: "NA"`)
}

func TestWideIntegersMatterOnlyIfUsed(t *testing.T) {
	for _, name := range []string{"int128.parquet", "int128.arrow", "int128.arrows"} {
		src := Path("testdata/" + name)
		wantTable(t, src, xy, Options{KeepOthers: true}, "x: 1 2 3; y: 1 3 2")
		for _, column := range split("big,unsigned,bigs") {
			_, err := Read(t.Context(), src, Columns{X: []string{column}}, Options{})
			wantError(t, err, name, column, "128-bit")
		}
		chunks, warnings := chunksOf(t, src, xy, 0)
		if wantChunks(t, chunks, "x: 1 2 3 | x int64: 1 2 3; y float64: 1 3 2"); codes(warnings) != "dropped-column dropped-column dropped-column" {
			t.Errorf("%s: %v", name, warnings)
		}
	}
}

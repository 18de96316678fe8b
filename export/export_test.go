package export

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/table"
)

var formats = []Format{Parquet, Arrow, ArrowStream, CSV}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func readBack(t *testing.T, content *bytes.Buffer, names ...string) table.Table {
	t.Helper()
	data, err := ingest.ReadTable(t.Context(), ingest.Stream("output", content), names, nil, ingest.Options{})
	check(t, err)
	return data.Table
}

func cells(c table.Column) []string {
	out := make([]string, c.Len())
	for i := range out {
		out[i] = c.Cell(i)
	}
	return out
}

func TestChunksComeBackExactly(t *testing.T) {
	const rows = batchRows + 100
	want := table.Table{
		{Name: "day", Tick: table.Day, Ints: []int64{-4000, table.Null, 20000}},
		{Name: "hour", Tick: time.Hour, Ints: []int64{-1, 5, table.Null}},
		{Name: "t", Tick: time.Nanosecond, Ints: []int64{1_600_000_000_000_000_001, table.Null, -1}},
		{Name: "id", Ints: []int64{1<<53 + 1, table.Null, -3}},
		table.Text("=label", []string{"-a,\"b\"\nc", "", "'=x"}),
		{Name: "y_mean", Floats: []float64{0.1 + 0.2, math.NaN(), -1e-300}},
	}
	picks := make([]int, rows)
	for i := 3; i < rows; i++ {
		picks[i] = i % 3
	}
	want = want.Select(picks)
	for _, format := range formats {
		var out bytes.Buffer
		w := NewWriter(&out, format)
		for _, chunk := range []table.Table{want.Slice(0, 0), want.Slice(0, 7), want.Slice(7, rows)} {
			check(t, w.Write(chunk[:5], chunk[5:]))
		}
		check(t, w.Commit())
		for j, got := range readBack(t, &out, want.Names()...) {
			got, expected, err := table.Unify(got, want[j])
			sameFloats := slices.EqualFunc(got.Floats, expected.Floats, func(a, b float64) bool { return a == b || a != a && b != b })
			if err != nil || !slices.Equal(got.Ints, expected.Ints) || !sameFloats {
				t.Errorf("%s, column %s: starts %q, %v", format, got.Name, cells(got)[:6], err)
			}
		}
	}
}

func TestRecordsPassThrough(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "site", Type: arrowio.Category},
		{Name: "view", Type: arrow.BinaryTypes.StringView},
		{Name: "lag", Type: arrow.FixedWidthTypes.Duration_ms},
		{Name: "v", Type: arrow.ListOf(arrow.PrimitiveTypes.Int8)},
	}, nil)
	for _, format := range formats {
		var out bytes.Buffer
		w := NewWriter(&out, format)
		for _, rows := range []string{`[{"site":"a","view":"x","lag":1500,"v":[1]}]`, `[{"site":"b","view":null,"lag":-1,"v":[2]}]`} {
			record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
			check(t, err, w.WriteRecord(record, table.Table{table.Numbers("y", []float64{1})}))
		}
		check(t, w.Commit())
		var got []string
		for _, c := range readBack(t, &out, "site", "view", "lag", "y") {
			got = append(got, cells(c)...)
		}
		if want := []string{"a", "b", "x", "", "1.5", "-0.001", "1", "1"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

func TestCSVText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, CSV)
	labels := table.Text("@y", []string{"=1+1", " +x", "-5", "-5+1", "a;=b", ""})
	check(t, w.Write(nil, table.Table{labels}), w.Commit())
	if want := "'@y\n'=1+1\n' +x\n-5\n'-5+1\n\"a;=b\"\n\"\"\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestInputsGiveWayToResults(t *testing.T) {
	got := outputNames([]string{"y_mean", "x", "input_y_mean", "x"}, []string{"y_mean"})
	if want := []string{"input_input_y_mean", "x", "input_y_mean", "input_x", "y_mean"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

var oneRow = table.Table{table.Numbers("y", []float64{1})}

func TestMetadata(t *testing.T) {
	written := func(format Format) *bytes.Reader {
		var out bytes.Buffer
		w := NewWriter(&out, format)
		w.Describe(0.9, "rbf")
		check(t, w.Write(nil, oneRow), w.Commit())
		return bytes.NewReader(out.Bytes())
	}
	p, errParquet := file.NewParquetReader(written(Parquet))
	a, errArrow := ipc.NewFileReader(written(Arrow))
	check(t, errParquet, errArrow)
	for key, want := range map[string]string{"gpfit.level": "0.9", "gpfit.model": "rbf"} {
		if got := p.MetaData().KeyValueMetadata().FindValue(key); got == nil || *got != want || a.Schema().Metadata().ToMap()[key] != want {
			t.Errorf("%s is not %s", key, want)
		}
	}
}

// fullDisk takes a number of bytes and then fails.
type fullDisk int

func (d *fullDisk) Write(p []byte) (int, error) {
	if *d -= fullDisk(len(p)); *d < 0 {
		return 0, io.ErrShortBuffer
	}
	return len(p), nil
}

func TestFailedOutputFailsCommit(t *testing.T) {
	chunk := table.Table{table.Numbers("y", make([]float64, 50_000))}
	for _, format := range formats {
		for _, room := range []fullDisk{0, 70_000} {
			w := NewWriter(&room, format)
			_ = w.Write(nil, chunk) // Commit must fail even for a caller who ignores this
			if err := w.Commit(); !errors.Is(err, io.ErrShortBuffer) {
				t.Errorf("%s: %v", format, err)
			}
		}
	}
}

func TestOldFileStaysUntilCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bands.CSV")
	holds := func(want string) {
		t.Helper()
		content, err := os.ReadFile(path)
		entries, _ := os.ReadDir(filepath.Dir(path))
		if err != nil || string(content) != want || len(entries) != 1 {
			t.Errorf("the file holds %q among %d files, want %q alone (%v)", content, len(entries), want, err)
		}
	}
	check(t, WriteFile(path, oneRow))
	holds("y\n1\n")
	w, err := Create(path)
	check(t, err, w.Write(oneRow, oneRow))
	if w.Write(nil, oneRow) == nil || w.Commit() == nil {
		t.Error("a chunk with other columns was taken")
	}
	holds("y\n1\n")
	for _, bad := range []string{"bands.xlsx", "absent/bands.csv"} {
		if _, err := Create(filepath.Join(filepath.Dir(path), bad)); err == nil || !strings.Contains(err.Error(), filepath.Base(bad)) {
			t.Errorf("%s: %v", bad, err)
		}
	}
}

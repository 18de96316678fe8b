package ingest

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gpfit/gpfit/table"
)

const writers = "../testdata/writers/"

var xy = Columns{X: []string{"x"}, Y: []string{"y"}}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// save writes files, given as names and contents, into a new folder.
func save(tb testing.TB, namesAndContents ...string) (folder string) {
	tb.Helper()
	folder = tb.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		path := filepath.Join(folder, namesAndContents[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(namesAndContents[i+1]), 0o666); err != nil {
			tb.Fatal(err)
		}
	}
	return folder
}

func fileOf(tb testing.TB, name, content string) Source {
	return Path(filepath.Join(save(tb, name, content), name))
}

// show writes a table as `x: 1 2; s: "a" _`, with labels quoted and _ for missing.
func show(t table.Table) string {
	var columns []string
	for _, c := range t {
		cells := []string{c.Name + ":"}
		for i := range c.Len() {
			switch {
			case c.Missing(i):
				cells = append(cells, "_")
			case c.Labels != nil:
				cells = append(cells, `"`+c.Cell(i)+`"`)
			default:
				cells = append(cells, c.Cell(i))
			}
		}
		columns = append(columns, strings.Join(cells, " "))
	}
	return strings.Join(columns, "; ")
}

func wantTable(t *testing.T, src Source, cols Columns, opts Options, want string) *Data {
	t.Helper()
	data, err := Read(t.Context(), src, cols, opts)
	if err != nil {
		t.Fatal(err)
	}
	if got := show(data.Table); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	return data
}

type jsonColumn struct {
	name   string
	typ    arrow.DataType
	values string
}

var (
	f64  = arrow.PrimitiveTypes.Float64
	i64  = arrow.PrimitiveTypes.Int64
	text = arrow.BinaryTypes.String
)

func record(columns ...jsonColumn) arrow.RecordBatch {
	var fields []arrow.Field
	var arrays []arrow.Array
	for _, c := range columns {
		a, _, err := array.FromJSON(memory.DefaultAllocator, c.typ, strings.NewReader(c.values))
		fields, arrays = append(fields, arrow.Field{Name: c.name, Type: c.typ, Nullable: true}), append(arrays, must(a, err))
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, -1)
}

func parquetOf(r arrow.RecordBatch, properties ...parquet.WriterProperty) string {
	var b bytes.Buffer
	w := must(pqarrow.NewFileWriter(r.Schema(), &b, parquet.NewWriterProperties(properties...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema())))
	must(0, w.Write(r))
	must(0, w.Close())
	return b.String()
}

func streamOf(records ...arrow.RecordBatch) string {
	var b bytes.Buffer
	w := ipc.NewWriter(&b, ipc.WithSchema(records[0].Schema()))
	for _, r := range records {
		must(0, w.Write(r))
	}
	must(0, w.Close())
	return b.String()
}

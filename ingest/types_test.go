package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/gpfit/gpfit/internal/data/arrowio"
)

func TestArrowTypes(t *testing.T) {
	for _, c := range []struct {
		typ          arrow.DataType
		values, want string
	}{
		{arrow.PrimitiveTypes.Int8, "[-1,null]", "-1 _"},
		{arrow.PrimitiveTypes.Uint32, "[4294967295,null]", "4294967295 _"},
		{i64, "[9007199254740993,null]", "9007199254740993 _"},
		{i64, "[-9223372036854775808,null]", "-9.223372036854776e+18 _"},
		{arrow.PrimitiveTypes.Uint64, "[18446744073709551615,null]", "1.8446744073709552e+19 _"},
		{arrow.FixedWidthTypes.Float16, "[-1.5,null]", "-1.5 _"},
		{arrow.PrimitiveTypes.Float32, "[0.25,null]", "0.25 _"},
		{arrow.FixedWidthTypes.Boolean, "[true,null,false]", "1 _ 0"},
		{&arrow.Decimal128Type{Precision: 30, Scale: 3}, `["-0.184",null,"123456789012345678901.5"]`, "-0.184 _ 1.2345678901234568e+20"},
		{&arrow.Decimal128Type{Precision: 38}, `["9007199254740993",null]`, "9007199254740993 _"},
		{arrow.FixedWidthTypes.Date32, `["1958-03-01",null]`, "1958-03-01 _"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}, `["2020-01-01T00:00:00.000000001Z",null]`, "2020-01-01T00:00:00.000000001Z _"},
		{arrow.FixedWidthTypes.Duration_ms, "[1500,null]", "1.5 _"},
		{text, `["007","",null]`, `"007" _ _`},
		{text, `["13/01/2020",null,"01/02/2020"]`, "2020-01-13 _ 2020-02-01"},
		{arrowio.Category, `["b",null,"a","b"]`, `"b" _ "a" "b"`},
		{arrow.Null, "[null]", "_"},
	} {
		t.Run(c.typ.String(), func(t *testing.T) {
			r, cols := record(jsonColumn{"x", c.typ, c.values}), Columns{X: []string{"x"}}
			wantTable(t, Records(r), cols, Options{}, "x: "+c.want)
			wantTable(t, fileOf(t, "a.arrows", streamOf(r)), cols, Options{}, "x: "+c.want)
			if c.typ.ID() != arrow.DURATION { // which Arrow cannot write to Parquet
				wantTable(t, fileOf(t, "a.parquet", parquetOf(r)), cols, Options{}, "x: "+c.want)
			}
		})
	}
	_, err := ReadTable(t.Context(), Records(record(jsonColumn{"x", arrow.StructOf(), "[{}]"})), []string{"x"}, nil, Options{})
	wantError(t, err, `column "x"`, "struct")
}

func TestOutputsStoredAsStrings(t *testing.T) {
	x := jsonColumn{"x", i64, "[1,2,3]"}
	wantTable(t, Records(record(x, jsonColumn{"y", text, `["1.5","NA","2"]`})), xy, Options{}, "x: 1 2 3; y: 1.5 _ 2")
	_, err := Read(t.Context(), Records(record(x, jsonColumn{"y", text, `["1.5","1.5","low"]`})), xy, Options{})
	wantError(t, err, "row 3", `column "y"`, `"low" is not a number`)
}

func TestSlicedAndWideningRecords(t *testing.T) {
	dates := record(
		jsonColumn{"x", arrow.FixedWidthTypes.Date32, `["1999-01-01","2020-01-01",null,"1999-01-01"]`},
		jsonColumn{"y", i64, "[0,null,2,0]"}, jsonColumn{"s", arrow.BinaryTypes.StringView, `["no","a label longer than twelve",null,"no"]`})
	times := record(jsonColumn{"y", f64, "[0.5]"}, jsonColumn{"s", i64, "[7]"},
		jsonColumn{"x", arrow.FixedWidthTypes.Timestamp_ms, `["2020-01-02T03:00:00Z"]`})
	wantTable(t, Records(dates.NewSlice(1, 3), times), Columns{X: []string{"x", "s"}, Y: []string{"y"}}, Options{},
		`x: 2020-01-01 _ 2020-01-02T03:00:00Z; s: "a label longer than twelve" _ "7"; y: _ 2 0.5`)
}

func TestDictionaryOverManyPages(t *testing.T) {
	labels := make([]string, batchRows+5000)
	for i := range labels {
		labels[i] = fmt.Sprintf(`"s%d"`, i/7%3000)
	}
	r := record(jsonColumn{"x", arrowio.Category, "[" + strings.Join(labels, ",") + "]"})
	content := parquetOf(r, parquet.WithDataPageSize(256), parquet.WithBatchSize(100), parquet.WithMaxRowGroupLength(9000))
	data := must(ReadTable(t.Context(), fileOf(t, "a.parquet", content), []string{"x"}, []string{"absent"}, Options{}))
	if show(data.Table) != "x: "+strings.Join(labels, " ") || len(data.Table[0].Labels) != 3000 {
		t.Errorf("got %.200s", show(data.Table))
	}
}

func TestListsExpand(t *testing.T) {
	r := record(
		jsonColumn{"x", arrow.FixedSizeListOf(2, i64), "[[0,0],[1,2],[3,4],[5,6]]"},
		jsonColumn{"y", arrow.ListOf(f64), "[[0,0],null,[0.5,null],[]]"},
		jsonColumn{"c", arrow.LargeListOf(arrow.ListOf(f64)), "[[[0,0],[0,0]],[[1,2],[3,4]],null,[[5,6],[7,8]]]"}).NewSlice(1, 4)
	cols := Columns{X: []string{"x"}, Y: []string{"y"}, Cov: []string{"c"}}
	const want = "x[0]: 1 3 5; x[1]: 2 4 6; y[0]: _ 0.5 _; y[1]: _ _ _; c[0]: 1 _ 5; c[1]: 2 _ 6; c[2]: 3 _ 7; c[3]: 4 _ 8"
	for _, src := range []Source{Records(r.NewSlice(0, 1), r.NewSlice(1, 3)), fileOf(t, "a.parquet", parquetOf(r))} {
		data := wantTable(t, src, cols, Options{}, want)
		if !slices.Equal(data.Columns.Names(), data.Table.Names()) || len(data.Columns.Cov) != 4 || cols.X[0] != "x" {
			t.Errorf("roles: %+v", data.Columns)
		}
		wantTable(t, src, data.Columns, Options{}, want)
		wantTable(t, src, Columns{X: []string{"x[1]"}}, Options{}, "x[1]: 2 4 6")
		_, err := ReadTable(t.Context(), src, []string{"x[2]"}, nil, Options{})
		wantError(t, err, `"x[2]"`, "2 values")
	}
	_, err := ReadTable(t.Context(), Records(record(jsonColumn{"x", arrow.ListOf(f64), "[[1,2],[3]]"})), []string{"x"}, nil, Options{})
	wantError(t, err, "row 2", `column "x"`, "1 values")
}

func TestKeepOptions(t *testing.T) {
	src := fileOf(t, "a.csv", "x,fold,y,real,day,,z,z\n1,a,2,0.5,2020-01-01,0,1,1\n")
	data := wantTable(t, src, xy, Options{KeepOthers: true}, `x: 1; y: 2; fold: "a"; day: 2020-01-01`)
	if !slices.Equal(data.Columns.Keep, []string{"fold", "day"}) {
		t.Errorf("Keep is %v", data.Columns.Keep)
	}
	cols := Columns{X: xy.X, Y: xy.Y, Keep: []string{"gone", "real", "z"}}
	data = wantTable(t, src, cols, Options{KeepIsOptional: true}, "x: 1; y: 2; real: 0.5")
	if !slices.Equal(data.Columns.Keep, []string{"real"}) {
		t.Errorf("Keep is %v", data.Columns.Keep)
	}
	_, err := Read(t.Context(), src, cols, Options{})
	wantError(t, err, `no column "gone"`)
}

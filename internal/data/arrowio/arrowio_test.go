package arrowio

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fromJSON(typ arrow.DataType, values string) arrow.Array {
	a, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(values))
	return must(a, err)
}

func cells(c table.Column) string {
	all := make([]string, c.Len())
	for i := range all {
		all[i] = c.Cell(i)
	}
	return strings.Join(all, "|")
}

func TestDecode(t *testing.T) {
	var d Decoder // shared, as a column's batches share one
	for _, c := range []struct {
		typ          arrow.DataType
		values, want string
	}{
		{arrow.PrimitiveTypes.Int8, "[-128,null,127]", "-128||127"},
		{arrow.PrimitiveTypes.Int64, "[9007199254740993]", "9007199254740993"},
		{arrow.PrimitiveTypes.Uint64, "[18446744073709551615,1]", "1.8446744073709552e+19|1"},
		{arrow.PrimitiveTypes.Float32, "[0.25,null]", "0.25|"},
		{arrow.FixedWidthTypes.Boolean, "[true,false,null]", "1|0|"},
		{&arrow.Decimal128Type{Precision: 9, Scale: 3}, `["0.184",null]`, "0.184|"},
		{arrow.FixedWidthTypes.Date32, `["1969-12-31"]`, "1969-12-31"},
		{arrow.FixedWidthTypes.Timestamp_ms, `["2024-02-29T01:02:03.5Z"]`, "2024-02-29T01:02:03.5Z"},
		{arrow.FixedWidthTypes.Duration_ms, "[1500]", "1.5"},
		{arrow.BinaryTypes.LargeString, `["a","",null,"a"]`, "a|||a"},
		{Category, `["b",null,"a","b"]`, "b||a|b"},
		{arrow.Null, "[null,null]", "|"},
	} {
		if got := cells(must(d.Decode(fromJSON(c.typ, c.values)))); got != c.want {
			t.Errorf("%s: got %s, want %s", c.typ, got, c.want)
		}
	}
	if _, err := d.Decode(fromJSON(arrow.ListOf(arrow.PrimitiveTypes.Int8), "[[1]]")); err == nil || notice.Of(err).Code != "bad-type" {
		t.Errorf("a list gives %v", err)
	}
}

func TestHalfFloats(t *testing.T) {
	for bits, want := range map[uint16]float64{0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 1: 0x1p-24, 0xfc00: math.Inf(-1)} {
		if got := halfFloat(bits); got != want {
			t.Errorf("%#x is %g, want %g", bits, got, want)
		}
	}
}

func TestArray(t *testing.T) {
	for _, c := range []struct {
		column table.Column
		want   arrow.Array
	}{
		{table.Numbers("", []float64{1.5, math.NaN()}), fromJSON(arrow.PrimitiveTypes.Float64, "[1.5,null]")},
		{table.Numbers("", []int64{table.Null, 7}), fromJSON(arrow.PrimitiveTypes.Int64, "[null,7]")},
		{table.Text("", []string{"a", ""}), fromJSON(arrow.BinaryTypes.String, `["a",null]`)},
		{table.Column{Ints: []int64{-1}, Tick: table.Day}, fromJSON(arrow.FixedWidthTypes.Date32, `["1969-12-31"]`)},
		{table.Column{Ints: []int64{2}, Tick: time.Hour}, fromJSON(arrow.FixedWidthTypes.Timestamp_s, `["1970-01-01T02:00:00Z"]`)},
	} {
		if got := Array(c.column); !array.Equal(got, c.want) {
			t.Errorf("got %s %v, want %s %v", got.DataType(), got, c.want.DataType(), c.want)
		}
	}
}

func TestFilesAndStreamsAreReadWholeOrRefused(t *testing.T) {
	a := fromJSON(arrow.PrimitiveTypes.Int64, "[1,null,3]")
	record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "a", Type: a.DataType(), Nullable: true}}, nil), []arrow.Array{a}, 3)
	var file, stream bytes.Buffer
	f, s := must(ipc.NewFileWriter(&file, ipc.WithSchema(record.Schema()))), ipc.NewWriter(&stream, ipc.WithSchema(record.Schema()))
	must(0, errors.Join(f.Write(record), f.Close(), s.Write(record), s.Close()))
	const endMark = 8
	for cut := range stream.Len() {
		var got arrow.RecordBatch
		s, err := OpenStream(bytes.NewReader(stream.Bytes()[:stream.Len()-cut]), NewAllocator(0))
		if err == nil {
			got, err = s.Next()
		}
		if (err == nil) != (cut <= endMark) || err == nil && !array.RecordEqual(got, record) {
			t.Fatalf("a stream less %d bytes gives %v, %v", cut, got, err)
		}
		if cut == 0 || cut == endMark {
			if _, err := s.Next(); err != io.EOF || s.Closed() != (cut == 0) {
				t.Errorf("a stream less %d bytes ends with %v, closed %t", cut, err, s.Closed())
			}
		}
	}
	for cut := range file.Len() {
		f, err := OpenFile(io.NewSectionReader(bytes.NewReader(file.Bytes()), 0, int64(file.Len()-cut)), NewAllocator(0))
		if (err == nil) != (cut == 0) || err == nil && (f.Len() != 1 || !array.RecordEqual(must(f.Record(0)), record)) {
			t.Fatalf("a file less %d bytes gives %v", cut, err)
		}
	}
}

func TestAllocatorClearsWhatItReusesAndKeepsItsLimit(t *testing.T) {
	a := NewAllocator(1000)
	used := a.Allocate(100)
	used[99] = 1
	a.Free(used)
	if again := a.Allocate(100); &again[0] != &used[0] || slices.Max(again) != 0 {
		t.Error("a freed buffer does not come back empty")
	}
	_, err := Decoded(func() ([]byte, error) { return a.Allocate(1001), nil })
	if _, ok := errors.AsType[*notice.LimitError](err); !ok {
		t.Errorf("past the limit: %v", err)
	}
}

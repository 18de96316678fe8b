package ingest_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/ingest"
)

func checkedRecord(t *testing.T) (arrow.RecordBatch, *memory.CheckedAllocator) {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float64}, {Name: "y", Type: arrow.PrimitiveTypes.Int32},
		{Name: "site", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String)},
	}, nil)
	record, _, err := array.RecordFromJSON(allocator, schema, strings.NewReader(
		`[{"x":1,"y":4,"site":"a","tags":["p"]},{"x":2,"y":5,"site":"b","tags":["q","r"]},{"x":3,"y":6,"site":"a","tags":[]}]`))
	if err != nil {
		t.Fatal(err)
	}
	return record, allocator
}

func TestAClosedQueryHoldsNoneOfTheCallersRecords(t *testing.T) {
	for limit, want := range map[int]string{0: `[1 2 3] [["p"] ["q" "r"] []] b`, 2: `[1 2] [["p"] ["q" "r"]] b`} {
		record, allocator := checkedRecord(t)
		query, err := ingest.OpenQuery(t.Context(), ingest.Records(record), ingest.Columns{X: []string{"x"}}, ingest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		chunk, err := query.Next(t.Context(), limit)
		if err != nil {
			t.Fatal(err)
		}
		_ = query.Close()
		record.Release()
		allocator.AssertSize(t, 0)
		if r := chunk.Record; r.Column(0).String()+" "+r.Column(3).String()+" "+r.Column(2).ValueStr(1) != want {
			t.Errorf("after Close the chunk has %v, want %s", r, want)
		}
	}
}

func TestReadHoldsNoneOfTheCallersRecords(t *testing.T) {
	for _, y := range []string{"y", "absent", "site"} {
		record, allocator := checkedRecord(t)
		_, err := ingest.Read(t.Context(), ingest.Records(record), ingest.Columns{X: []string{"x", "site"}, Y: []string{y}}, ingest.Options{})
		if y == "y" && err != nil {
			t.Fatal(err)
		}
		record.Release()
		allocator.AssertSize(t, 0)
	}
}

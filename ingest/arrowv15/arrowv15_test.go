package arrowv15_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/ingest/arrowv15"
)

func ExampleRecords() {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "day", Type: arrow.FixedWidthTypes.Date32},
		{Name: "site", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "y", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)},
	}, nil)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"day": "2020-01-01", "site": "a", "y": [1, 2]},
		{"day": "2020-01-02", "site": "b", "y": [3, 4.5]}]`))
	if err != nil {
		log.Fatal(err)
	}
	src, err := arrowv15.Records(record.NewSlice(1, 2), record)
	if err != nil {
		log.Fatal(err)
	}
	data, err := ingest.Read(context.Background(), src, ingest.Columns{X: []string{"day", "site"}, Y: []string{"y"}}, ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range data.Table {
		fmt.Println(c.Name, c.Cell(0), c.Cell(1), c.Cell(2))
	}
	// Output:
	// day 2020-01-02 2020-01-01 2020-01-02
	// site b a b
	// y[0] 3 1 3
	// y[1] 4.5 2 4.5
}

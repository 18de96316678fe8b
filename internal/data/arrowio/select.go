package arrowio

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Select returns a few rows of a record, in the given order. A Passed stays one.
func Select(record arrow.RecordBatch, rows []int) (_ arrow.RecordBatch, err error) {
	gather := func(a arrow.Array) arrow.Array {
		if a != nil && err == nil {
			cells := arrays.Map(rows, func(i int) arrow.Array { return array.NewSlice(a, int64(i), int64(i+1)) })
			a, err = array.Concatenate(cells, memory.DefaultAllocator)
		}
		return a
	}
	passed, isPassed := record.(Passed)
	columns, written := arrays.Map(record.Columns(), gather), arrays.Map(passed.Written, gather)
	if err != nil {
		return nil, err
	}
	if record = array.NewRecordBatch(record.Schema(), columns, int64(len(rows))); !isPassed {
		return record, nil
	}
	return Passed{record, slices.Clone(passed.Types), written, passed.Table.Select(rows)}, nil
}

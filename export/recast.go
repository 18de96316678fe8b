package export

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/internal/data/arrowio"
)

// recaster is an encoder that first turns columns into types that its format can hold.
type recaster struct {
	encoder
	schema *arrow.Schema
}

// recastSchema returns the schema with each type replaced by stored(type).
func recastSchema(schema *arrow.Schema, stored func(arrow.DataType) arrow.DataType) *arrow.Schema {
	fields, metadata := schema.Fields(), schema.Metadata()
	for i, f := range fields {
		if fields[i].Type = stored(f.Type); fields[i].Type.ID() != f.Type.ID() {
			fields[i].Metadata = arrowio.WithoutExtension(f.Metadata)
		}
	}
	return arrow.NewSchema(fields, &metadata)
}

func (r recaster) Write(record arrow.RecordBatch) error {
	arrays := make([]arrow.Array, record.NumCols())
	for i, a := range record.Columns() {
		var err error
		if arrays[i], err = recast(a, r.schema.Field(i).Type); err != nil {
			return err
		}
	}
	return writeArrays(r.encoder, r.schema, arrays, record.NumRows())
}

// recast returns a as its values, as the integers that it is made of, or as text.
func recast(a arrow.Array, typ arrow.DataType) (arrow.Array, error) {
	switch {
	case arrow.TypeEqual(a.DataType(), typ):
		return a, nil
	case typ.ID() == arrow.STRING:
		return arrowio.AsText(a), nil
	case typ.ID() == arrow.BINARY:
		b := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
		for i := range a.Len() {
			if a.IsNull(i) {
				b.AppendNull()
			} else {
				b.Append(a.(*array.BinaryView).Value(i))
			}
		}
		return b.NewArray(), nil
	case a.DataType().ID() == arrow.DURATION:
		return arrowio.Retyped(a, typ), nil
	}
	c, err := new(arrowio.Decoder).Decode(a)
	if err != nil {
		return nil, err
	}
	return arrowio.ArrayAs(c, typ), nil
}

// denseType replaces a dictionary by the widest type of its values' kind, or else by text.
func denseType(typ arrow.DataType) arrow.DataType {
	switch values := arrowio.Plain(typ); {
	case values.ID() == arrow.UINT64:
	case arrow.IsInteger(values.ID()):
		return arrow.PrimitiveTypes.Int64
	case arrow.IsFloating(values.ID()):
		return arrow.PrimitiveTypes.Float64
	case values.ID() == arrow.TIMESTAMP, values.ID() == arrow.DATE32, values.ID() == arrow.BOOL:
		return values
	}
	return arrow.BinaryTypes.String
}

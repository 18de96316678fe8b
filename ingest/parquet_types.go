package ingest

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/gpfit/gpfit/internal/data/arrowio"
)

// Arrow's reader loses some of what a Parquet file says of its columns. The functions here recover it.

func isJSON(raw *file.Reader, f pqarrow.SchemaField) bool {
	return len(f.Children) == 0 && f.IsLeaf() && raw.MetaData().Schema.Column(f.ColIndex).LogicalType().Equals(schema.JSONLogicalType{})
}

// withPlainJSON takes the JSON type off a stored schema's fields, where Arrow would refuse the whole file for
// one that has metadata. The Parquet schema marks them too.
func withPlainJSON(stored []byte) ([]byte, error) {
	if !bytes.Contains(stored, []byte("arrow.json")) {
		return stored, nil
	}
	r, err := ipc.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	defer r.Release()
	fields, metadata := r.Schema().Fields(), r.Schema().Metadata()
	for i, f := range fields {
		if _, ok := f.Type.(*extensions.JSONType); ok {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	var plain bytes.Buffer
	err = ipc.NewWriter(&plain, ipc.WithSchema(arrow.NewSchema(fields, &metadata))).Close()
	return plain.Bytes(), err
}

// typeOf returns the type that field i had when it was written.
func (r *parquetReader) typeOf(i int) arrow.DataType {
	f, raw := r.file.Manifest.Fields[i], r.file.ParquetReader()
	read := f.Field.Type
	if isJSON(raw, f) {
		text, _ := extensions.NewJSONType(arrow.BinaryTypes.String) // which takes strings
		return text
	}
	if isSparkTime(raw, f) {
		return arrow.FixedWidthTypes.Timestamp_us
	}
	if r.file.Manifest.OriginSchema == nil {
		return read
	}
	switch origin := r.file.Manifest.OriginSchema.Field(i).Type.(type) {
	case arrow.ExtensionType:
		if arrow.TypeEqual(origin.StorageType(), read) {
			return origin
		}
	case *arrow.TimestampType:
		times, ok := read.(*arrow.TimestampType)
		if ok && (times.TimeZone != "" && origin.TimeZone != "" || raw.MetaData().Schema.Column(f.ColIndex).PhysicalType() == parquet.Types.Int96) {
			return &arrow.TimestampType{Unit: times.Unit, TimeZone: origin.TimeZone}
		}
	}
	return read
}

// restored returns an array in the type that typeOf found, unless that is a dictionary. The caller releases it.
func restored(a arrow.Array, typ arrow.DataType) arrow.Array {
	switch {
	case arrow.TypeEqual(a.DataType(), typ), typ.ID() == arrow.DICTIONARY:
	case typ.ID() == arrow.EXTENSION:
		return array.NewExtensionArrayWithStorage(typ.(arrow.ExtensionType), a)
	case typ.ID() == arrow.DURATION, typ.ID() == arrow.TIMESTAMP:
		return arrowio.Retyped(a, typ)
	}
	a.Retain()
	return a
}

// metadata is the file's own, over that of its stored Arrow schema.
func (r *parquetReader) metadata() arrow.Metadata {
	all := map[string]string{}
	if origin := r.file.Manifest.OriginSchema; origin != nil {
		all = origin.Metadata().ToMap()
	}
	for _, pair := range r.file.ParquetReader().MetaData().KeyValueMetadata() {
		if pair.Key != "ARROW:schema" {
			all[pair.Key] = pair.GetValue()
		}
	}
	return arrow.MetadataFrom(all)
}

// withoutBlankID drops the key that Arrow adds to a field which has no id.
func withoutBlankID(metadata arrow.Metadata) arrow.Metadata {
	const key = "PARQUET:field_id"
	all := metadata.ToMap()
	if all[key] == "-1" {
		delete(all, key)
	}
	return arrow.MetadataFrom(all)
}

// readLevels returns the different dictionary pages of field i, which have a category's levels in their order.
func (r *parquetReader) readLevels(i int, groups []int) (levels []arrow.Array, err error) {
	f, raw, count := r.file.Manifest.Fields[i], r.file.ParquetReader(), 0
	for _, g := range groups {
		pages, err := raw.RowGroup(g).GetColumnPageReader(f.ColIndex)
		if err != nil {
			return nil, err
		}
		page, err := pages.GetDictionaryPage()
		var values arrow.Array
		if page != nil {
			values, err = plainBytes(page.Data(), f.Field.Type.(arrow.BinaryDataType))
		}
		if err = errors.Join(err, pages.Close()); err != nil {
			return nil, err
		}
		if values != nil && (levels == nil || !array.Equal(values, levels[len(levels)-1])) {
			if levels, count = append(levels, values), count+values.Len(); count > maxLevels {
				break
			}
		}
	}
	return levels, nil
}

// plainBytes reads Parquet's plain encoding of byte arrays: each has its length before it.
func plainBytes(data []byte, typ arrow.BinaryDataType) (arrow.Array, error) {
	const lengthBytes = 4
	b := array.NewBinaryBuilder(memory.DefaultAllocator, typ)
	for len(data) >= lengthBytes {
		end := lengthBytes + int64(binary.LittleEndian.Uint32(data))
		if end > int64(len(data)) {
			return nil, errors.New("a length in its dictionary is impossible")
		}
		b.Append(data[lengthBytes:end])
		data = data[end:]
	}
	return arrowio.Retyped(b.NewArray(), typ), nil
}

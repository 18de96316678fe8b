package ingest

import (
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/table"
)

// isSparkTime reports a flat INT96 column that Spark wrote, whose times are whole microseconds. Arrow would
// read them as nanoseconds, which cannot reach a date such as 9999-12-31.
func isSparkTime(raw *file.Reader, f pqarrow.SchemaField) bool {
	return f.Field.Type.ID() == arrow.TIMESTAMP && raw.MetaData().Schema.Column(f.ColIndex).PhysicalType() == parquet.Types.Int96 &&
		raw.MetaData().KeyValueMetadata().FindValue("org.apache.spark.version") != nil
}

// int96Reader reads such a column in microseconds.
type int96Reader struct {
	file   *file.Reader
	leaf   int
	groups []int // that are still to be read
	chunk  *file.Int96ColumnChunkReader
}

func (r *int96Reader) read(rows int) (arrow.Array, error) {
	c := table.Column{Ints: make([]int64, 0, rows), Tick: time.Microsecond}
	values, defined := make([]parquet.Int96, rows), make([]int16, rows)
	for len(c.Ints) < rows {
		if err := r.advance(); err != nil {
			return nil, err
		}
		count, _, err := r.chunk.ReadBatch(int64(rows-len(c.Ints)), values, defined, nil)
		if err != nil || count == 0 {
			return nil, errors.Join(io.ErrUnexpectedEOF, err)
		}
		rest := values
		for _, level := range defined[:count] {
			micros := int64(table.Null)
			if level == r.chunk.Descriptor().MaxDefinitionLevel() {
				micros, rest = sparkMicros(rest[0]), rest[1:]
			}
			c.Ints = append(c.Ints, micros)
		}
	}
	return arrowio.Array(c), nil
}

// sparkMicros joins the nanoseconds of the day and the Julian day. Both are signed, as Spark may let them wrap.
func sparkMicros(v parquet.Int96) int64 {
	const julian1970 = 2440588
	nanos, day := int64(binary.LittleEndian.Uint64(v[:8])), int64(int32(binary.LittleEndian.Uint32(v[8:])))
	return (day-julian1970)*table.Day.Microseconds() + time.Duration(nanos).Microseconds()
}

// advance moves on to a row group that has rows left.
func (r *int96Reader) advance() error {
	for r.chunk == nil || !r.chunk.HasNext() {
		if r.chunk != nil && r.chunk.Err() != nil {
			return r.chunk.Err()
		}
		if len(r.groups) == 0 {
			return io.ErrUnexpectedEOF
		}
		chunk, err := r.file.RowGroup(r.groups[0]).Column(r.leaf)
		if err != nil {
			return err
		}
		r.chunk, r.groups = chunk.(*file.Int96ColumnChunkReader), r.groups[1:]
	}
	return nil
}

package export

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gpfit/gpfit/internal/data/arrowio"
)

// unsettled is a column whose stored type depends on all its rows, though a file must state it first.
type unsettled interface {
	see(arrow.Array)
	settle() arrow.DataType
	convert(arrow.Array) (arrow.Array, error)
}

// categories get one dictionary for the whole file.
type categories struct {
	arrowio.Levels
	typ  arrow.DictionaryType
	last arrow.ArrayData
}

func (c *categories) see(a arrow.Array) {
	if levels := a.Data().Dictionary(); levels != c.last {
		c.Add(a, c.typ.Ordered)
		c.last = levels
	}
}

func (c *categories) settle() arrow.DataType {
	if !c.Fit(c.typ.IndexType) {
		c.typ.IndexType = arrow.PrimitiveTypes.Int32
	}
	return &c.typ
}

func (c *categories) convert(a arrow.Array) (arrow.Array, error) { return c.Encode(a, &c.typ) }

// nanoseconds become microseconds if no row needs more, since Spark refuses a Parquet file that has them.
type nanoseconds struct {
	typ    arrow.DataType
	needed bool
}

func (n *nanoseconds) see(a arrow.Array) { n.needed = n.needed || !arrowio.FitsMicros(a.Data()) }

func (n *nanoseconds) settle() arrow.DataType {
	if n.needed {
		return n.typ
	}
	return arrowio.MicrosType(n.typ)
}

func (n *nanoseconds) convert(a arrow.Array) (arrow.Array, error) {
	if n.needed {
		return a, nil
	}
	return array.MakeFromData(arrowio.InMicros(a.Data())), nil
}

// settler is an encoder that holds all records back, and writes them once their types are known.
type settler struct {
	writer  *Writer
	held    *ipc.Writer
	columns map[int]unsettled
	open    func(*Writer, *arrow.Schema) (encoder, error)
}

// settling returns the encoder that open gives, behind a settler if classify finds any column unsettled.
func settling(w *Writer, schema *arrow.Schema, classify func(arrow.DataType) unsettled, open func(*Writer, *arrow.Schema) (encoder, error)) (encoder, error) {
	columns := map[int]unsettled{}
	for i, f := range schema.Fields() {
		if i < len(w.source.Types) {
			f.Type = w.source.Types[i]
		}
		if c := classify(f.Type); c != nil {
			columns[i] = c
		}
	}
	if len(columns) == 0 {
		return open(w, schema)
	}
	return &settler{w, ipc.NewWriter(&w.spool, ipc.WithSchema(schema)), columns, open}, nil
}

func (s *settler) Write(record arrow.RecordBatch) error {
	for i, c := range s.columns {
		c.see(record.Column(i))
	}
	return s.held.Write(record)
}

func (s *settler) Close() error {
	if err := s.held.Close(); err != nil {
		return err
	}
	held, err := s.writer.spool.reader()
	if err != nil {
		return err
	}
	records, err := ipc.NewReader(held)
	if err != nil {
		return err
	}
	defer records.Release()
	fields, metadata := records.Schema().Fields(), records.Schema().Metadata()
	for i, c := range s.columns {
		fields[i].Type = c.settle()
	}
	schema := arrow.NewSchema(fields, &metadata)
	out, err := s.open(s.writer, schema)
	if err != nil {
		return err
	}
	for records.Next() {
		arrays := slices.Clone(records.RecordBatch().Columns())
		for i, c := range s.columns {
			if arrays[i], err = c.convert(arrays[i]); err != nil {
				return err
			}
		}
		if err := writeArrays(out, schema, arrays, records.RecordBatch().NumRows()); err != nil {
			return err
		}
	}
	return cmp.Or(records.Err(), out.Close())
}

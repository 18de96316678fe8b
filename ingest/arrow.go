package ingest

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
)

// recordReader cuts Arrow records into batches.
type recordReader struct {
	part   *part
	next   func(i int) (arrow.RecordBatch, error) // each is released after use
	taken  int
	record arrow.RecordBatch
	faults []error // of the record's columns
	offset int64   // in the record
	row    int
	// copies says that the records are the caller's, and that the batches outlive them.
	copies bool
}

func newRecordReader(p *part, schema *arrow.Schema, wide []int, next func(int) (arrow.RecordBatch, error)) *recordReader {
	if p.fields == nil {
		for _, f := range schema.Fields() {
			p.fields = append(p.fields, field{name: f.Name, typ: f.Type, required: !f.Nullable, metadata: f.Metadata})
		}
		p.metadata = schema.Metadata()
		p.refuseWide(wide)
	}
	return &recordReader{part: p, next: next}
}

func (p *part) refuseWide(fields []int) {
	for _, i := range fields {
		p.fields[i].fault = message.Errorf("bad-type", "it holds 128-bit integers, which cannot be read: cast it to 64 bits or to text")
	}
}

func openRecords(p *part, s *scan) reader {
	p.rows = 0
	for _, record := range p.records {
		p.rows += record.NumRows()
	}
	p.borrower = newRecordReader(p, p.records[0].Schema(), nil, func(i int) (arrow.RecordBatch, error) {
		if i == len(p.records) {
			return nil, io.EOF
		}
		p.records[i].Retain()
		return p.records[i], nil
	})
	p.borrower.copies = s.query
	return p.borrower
}

func openArrowFile(p *part, content *io.SectionReader, s *scan) (reader, error) {
	file, err := arrowio.OpenFile(content, s.allocator)
	if err != nil {
		return nil, err
	}
	return newRecordReader(p, file.Schema, file.Wide, func(i int) (arrow.RecordBatch, error) {
		if i == file.Len() {
			return nil, io.EOF
		}
		return file.Record(i)
	}), nil
}

func openArrowStream(p *part, r io.Reader, s *scan) (reader, error) {
	stream, err := arrowio.Decoded(func() (*arrowio.Stream, error) { return arrowio.OpenStream(r, s.allocator) })
	if err != nil {
		return nil, err
	}
	return newRecordReader(p, stream.Schema, stream.Wide, func(int) (arrow.RecordBatch, error) {
		record, err := stream.Next()
		if err == io.EOF && !stream.Closed() {
			s.warn("open-stream", "%s stops without an end mark, so its writer may have failed and rows may be missing", p.name)
		}
		return record, err
	}), nil
}

func (r *recordReader) read(_ context.Context, limit int) (*batch, error) {
	for r.record == nil || r.offset >= r.record.NumRows() {
		if err := arrowio.Decoding(r.advance); err != nil {
			return nil, err
		}
	}
	end := min(r.record.NumRows(), r.offset+int64(limit))
	b := newBatch(r.part, int(end-r.offset))
	for i, a := range r.record.Columns() {
		if b.faults[i] = r.faults[i]; r.part.fields[i].column != nil && b.faults[i] == nil {
			b.arrays[i], b.faults[i] = arrowio.Decoded(func() (arrow.Array, error) {
				if r.copies {
					return owned(array.NewSlice(a, r.offset, end)), nil
				}
				return array.NewSlice(a, r.offset, end), nil
			})
		}
	}
	b.places.add(run{part: r.part, number: r.row + 1})
	r.offset, r.row = end, r.row+b.rows
	return b, nil
}

func (r *recordReader) release() {
	if r != nil && r.record != nil {
		r.record.Release()
		r.record = nil
	}
}

// advance takes the next record, and checks that its offsets stay within its buffers.
func (r *recordReader) advance() error {
	r.release()
	record, err := r.next(r.taken)
	if r.record, r.offset, r.taken = record, 0, r.taken+1; err != nil {
		return err
	}
	r.faults = make([]error, record.NumCols())
	for i, a := range record.Columns() {
		if r.faults[i] = r.part.fields[i].fault; r.faults[i] == nil && r.part.fields[i].column != nil && a.DataType().ID() != arrow.NULL {
			r.faults[i] = arrowio.Decoding(func() error { return array.ValidateFull(a) })
		}
	}
	return nil
}

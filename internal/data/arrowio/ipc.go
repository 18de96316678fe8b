package arrowio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// continuation leads each message. Files from before Arrow 0.15 lack it.
const continuation = 0xffffffff

// options lift Arrow's own limit on a batch, which ordinary files exceed: the allocator has one.
func options(a *Allocator) []ipc.Option {
	return []ipc.Option{ipc.WithAllocator(a), ipc.WithBodySizeLimit(0), ipc.WithMetadataSizeLimit(0)}
}

// File is an Arrow IPC file, whose records may be read from many goroutines.
type File struct {
	Schema *arrow.Schema
	// Wide lists the fields that hold 128-bit integers, which cannot be read.
	Wide    []int
	content *io.SectionReader
	reader  *ipc.FileReader
	records []int64 // their offsets
}

// OpenFile reads the footer and dictionaries of a file.
func OpenFile(content *io.SectionReader, a *Allocator) (*File, error) {
	f := &File{content: content}
	return f, Guard(func() error {
		footer, err := readFooter(content)
		if err != nil {
			return err
		}
		var dictionaries []int64
		dictionaries, f.records, f.Wide = checkFooter(footer)
		for _, offset := range dictionaries {
			if err := f.checkBlock(offset); err != nil {
				return err
			}
		}
		if f.reader, err = ipc.NewFileReader(io.NewSectionReader(withFooter{content, footer}, 0, content.Size()), options(a)...); err != nil {
			return err
		}
		f.Schema = f.reader.Schema()
		return nil
	})
}

// withFooter is a file whose footer has been rewritten.
type withFooter struct {
	*io.SectionReader
	footer []byte
}

func (w withFooter) ReadAt(p []byte, at int64) (int, error) {
	n, err := w.SectionReader.ReadAt(p, at)
	if start := w.Size() - int64(4+len(ipc.Magic)+len(w.footer)) - at; start < int64(n) && -start < int64(len(w.footer)) {
		copy(p[max(start, 0):n], w.footer[max(-start, 0):])
	}
	return n, err
}

func readFooter(content *io.SectionReader) ([]byte, error) {
	tail := make([]byte, 4+len(ipc.Magic))
	end := content.Size() - int64(len(tail))
	if _, err := content.ReadAt(tail, end); err != nil || !bytes.HasSuffix(tail, ipc.Magic) {
		return nil, errors.New("its end is missing")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	if size > end {
		return nil, errBadLength
	}
	footer := make([]byte, size)
	_, err := content.ReadAt(footer, end-size)
	return footer, err
}

func (f *File) checkBlock(offset int64) error {
	_, err := readMessage(io.NewSectionReader(f.content, offset, f.content.Size()-offset))
	return noEOF(err)
}

// Len is the number of records.
func (f *File) Len() int { return len(f.records) }

// Record reads record i. The caller may release it.
func (f *File) Record(i int) (arrow.RecordBatch, error) {
	return Guarded(func() (arrow.RecordBatch, error) {
		if err := f.checkBlock(f.records[i]); err != nil {
			return nil, err
		}
		return f.reader.RecordBatchAt(i)
	})
}

// header is the checked bytes before a message's body.
type header struct {
	bytes []byte
	body  int64 // its length, which is -1 at the mark that ends a stream
	wide  []int // of a schema
}

// CheckSchema takes the message that starts a stream, and returns it as Arrow may read it, with File.Wide.
func CheckSchema(message []byte) (checked []byte, wide []int, err error) {
	h, err := Guarded(func() (header, error) { return readMessage(bytes.NewReader(message)) })
	return h.bytes, h.wide, noEOF(err)
}

func readMessage(r io.Reader) (h header, err error) {
	var buffer bytes.Buffer
	var size uint32
	tee := io.TeeReader(r, &buffer)
	if err := binary.Read(tee, binary.LittleEndian, &size); err != nil {
		return h, err
	}
	if size == continuation {
		if err := binary.Read(tee, binary.LittleEndian, &size); err != nil {
			return h, noEOF(err)
		}
	}
	if size == 0 {
		return header{bytes: buffer.Bytes(), body: -1}, nil
	}
	if size > maxMessage {
		return h, errBadLength
	}
	start := buffer.Len()
	if _, err := io.CopyN(&buffer, r, int64(size)); err != nil {
		return h, noEOF(err)
	}
	h.bytes = buffer.Bytes()
	h.body, h.wide = checkMessage(h.bytes[start:])
	return h, nil
}

// noEOF keeps a cut from passing for a proper end.
func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Stream is an Arrow IPC stream.
type Stream struct {
	Schema   *arrow.Schema
	Wide     []int // as in File
	messages checkedMessages
	reader   *ipc.Reader
}

// OpenStream reads the schema of a stream.
func OpenStream(r io.Reader, a *Allocator) (*Stream, error) {
	s := &Stream{messages: checkedMessages{body: io.LimitedReader{R: r}, allocator: a}}
	return s, Guard(func() (err error) {
		if s.reader, err = ipc.NewReader(&s.messages, options(a)...); err != nil {
			return err
		}
		s.Schema, s.Wide = s.reader.Schema(), s.messages.wide
		return nil
	})
}

// Next returns the next record, which the caller may release, or io.EOF.
func (s *Stream) Next() (arrow.RecordBatch, error) {
	return Guarded(func() (arrow.RecordBatch, error) {
		if !s.reader.Next() {
			return nil, cmp.Or(noEOF(s.reader.Err()), io.EOF)
		}
		s.reader.RecordBatch().Retain()
		return s.reader.RecordBatch(), nil
	})
}

// Closed reports whether the stream's writer marked its end.
func (s *Stream) Closed() bool { return s.messages.body.N < 0 }

// checkedMessages passes on a stream, and checks each message before Arrow sees it.
type checkedMessages struct {
	head      bytes.Reader
	body      io.LimitedReader
	allocator *Allocator
	wide      []int
}

func (m *checkedMessages) Read(p []byte) (int, error) {
	if m.head.Len() == 0 && m.body.N == 0 {
		h, err := readMessage(m.body.R)
		if err == nil {
			err = m.allocator.check(h.body) // Arrow would reduce the allocator's panic to text
		}
		if err != nil {
			return 0, err
		}
		m.head.Reset(h.bytes)
		m.body.N, m.wide = h.body, h.wide
	}
	if m.head.Len() > 0 {
		return m.head.Read(p)
	}
	return m.body.Read(p)
}

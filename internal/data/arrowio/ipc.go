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
	Schema  *arrow.Schema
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
		dictionaries, f.records = checkFooter(footer)
		for _, offset := range dictionaries {
			if err := f.checkBlock(offset); err != nil {
				return err
			}
		}
		if f.reader, err = ipc.NewFileReader(content, options(a)...); err != nil {
			return err
		}
		f.Schema = f.reader.Schema()
		return nil
	})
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
	_, _, err := readMessage(io.NewSectionReader(f.content, offset, f.content.Size()-offset))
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

// readMessage returns the checked bytes before a message's body, and the length of that body, which
// is -1 at the mark that ends a stream.
func readMessage(r io.Reader) (head []byte, body int64, err error) {
	var buffer bytes.Buffer
	var size uint32
	tee := io.TeeReader(r, &buffer)
	if err := binary.Read(tee, binary.LittleEndian, &size); err != nil {
		return nil, 0, err
	}
	if size == continuation {
		if err := binary.Read(tee, binary.LittleEndian, &size); err != nil {
			return nil, 0, noEOF(err)
		}
	}
	if size == 0 {
		return buffer.Bytes(), -1, nil
	}
	if size > maxMessage {
		return nil, 0, errBadLength
	}
	start := buffer.Len()
	if _, err := io.CopyN(&buffer, r, int64(size)); err != nil {
		return nil, 0, noEOF(err)
	}
	return buffer.Bytes(), checkMessage(buffer.Bytes()[start:]), nil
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
		s.Schema = s.reader.Schema()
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
}

func (m *checkedMessages) Read(p []byte) (int, error) {
	if m.head.Len() == 0 && m.body.N == 0 {
		head, body, err := readMessage(m.body.R)
		if err == nil {
			err = m.allocator.check(body) // Arrow would reduce the allocator's panic to text
		}
		if err != nil {
			return 0, err
		}
		m.head.Reset(head)
		m.body.N = body
	}
	if m.head.Len() > 0 {
		return m.head.Read(p)
	}
	return m.body.Read(p)
}

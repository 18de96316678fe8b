package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/geo"
	"github.com/gpfit/gpfit/internal/data/workbook"
)

// part is one piece of a table: a file, a stream, or records of one schema.
type part struct {
	name       string // for messages
	path       string
	stream     io.Reader
	records    []arrow.RecordBatch
	partitions []field

	// What follows is known once the part has been opened.
	fields   []field
	rows     int64 // claimed, or estimated, or zero
	metadata arrow.Metadata
	csv      *csvLayout
	sheet    *workbook.Sheet
	skipped  skippedLines
	content  *io.SectionReader // of a stream that had to be read into memory
	live     reader            // of a stream that is being decoded as it arrives
	pipe     *io.PipeReader    // through which a stream arrives, so that waiting for it can be cancelled
	borrower *recordReader     // of the records, one of which it may have retained
	file     *os.File
	info     os.FileInfo // of the file when it was first opened
}

// field is a column of a part.
type field struct {
	name  string
	typ   arrow.DataType // nil for text whose meaning a survey must settle
	fault error          // that keeps it from being read
	// categorical says that its writer had it as a dictionary, which typ may not show.
	categorical bool
	values      int64 // claimed, or zero
	// required and metadata are as a typed file gave them.
	required bool
	metadata arrow.Metadata
	// geometry describes a column of shapes. Until the part is bound, it has only what the type says.
	geometry *geo.Geometry
	// levels are those of a dictionary whose values are read plain, once reading has begun.
	levels []arrow.Array
	// partition is the value in every row, if the column comes from the path.
	partition *string
	column    *column // that it feeds, if any
}

// hasElements reports whether the field is read as several columns, v[0], v[1], ….
func (f field) hasElements() bool { return isList(f.typ) || f.geometry != nil }

func (f field) holdsPeriods() bool {
	extension, _ := f.metadata.GetValue(ipc.ExtensionTypeKeyName)
	return extension == "pandas.period"
}

// reader decodes the rows of a part in order.
type reader interface {
	// read returns from one to limit rows, or io.EOF. It decodes the fields that feed a column.
	read(ctx context.Context, limit int) (*batch, error)
}

// batch is some rows of one part. Its slices go by the part's fields.
type batch struct {
	part   *part
	rows   int
	arrays []arrow.Array
	faults []error // why an array is missing, or nil
	// written has a query's text as arrowio.Passed describes, where there is any.
	written []arrow.Array
	// censored has what table.Column.Censored has, for an array that was parsed from text.
	censored [][]int8
	places   places
}

func newBatch(p *part, rows int) *batch {
	n := len(p.fields)
	return &batch{part: p, rows: rows, arrays: make([]arrow.Array, n), faults: make([]error, n), written: make([]arrow.Array, n), censored: make([][]int8, n)}
}

func (b *batch) release() {
	for _, a := range b.arrays {
		if a != nil {
			a.Release()
		}
	}
}

// releaseNumbers leaves the other arrays, whose copies may share their dictionaries or their text.
func (b *batch) releaseNumbers() {
	for _, a := range b.arrays {
		if a != nil && arrow.IsPrimitive(a.DataType().ID()) {
			a.Release()
		}
	}
}

func (p *part) place(number int) string {
	if p.csv != nil && p.sheet == nil {
		return fmt.Sprintf("%s, line %d", p.name, number)
	}
	return fmt.Sprintf("%s, row %d", p.name, number)
}

// failure puts the part's name before an error, unless the cause is that ctx has ended.
func (p *part) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil || err == nil || err == io.EOF || err == errMisfit {
		return cmp.Or(ctx.Err(), err)
	}
	return message.Errorf("", "%s: %w", p.name, coded(err))
}

// open starts reading the part. The first call also finds its fields.
func (p *part) open(ctx context.Context, s *scan) (r reader, err error) {
	switch {
	case p.live != nil:
		return p.live, nil
	case p.records != nil:
		return openRecords(p, s), nil
	case p.sheet != nil:
		return openCSV(p, io.NewSectionReader(bytes.NewReader(p.sheet.CSV), 0, int64(len(p.sheet.CSV))), s)
	case p.content != nil:
		return p.openContent(ctx, p.content, s)
	case p.stream != nil:
		return p.openStream(ctx, p.stream, s)
	}
	if p.file, err = os.Open(p.path); err != nil {
		return nil, errors.Unwrap(err)
	}
	info, err := p.file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return p.openStream(ctx, p.file, s)
	}
	if p.info == nil {
		p.info = info
	}
	if info.Size() != p.info.Size() || !info.ModTime().Equal(p.info.ModTime()) {
		return nil, errors.New("it changed while it was being read")
	}
	return p.openContent(ctx, io.NewSectionReader(p.file, 0, info.Size()), s)
}

// suspend closes what the next open can open again.
func (p *part) suspend() {
	if p.live == nil {
		p.close()
	}
}

func (p *part) close() {
	p.borrower.release()
	if p.pipe != nil {
		_ = p.pipe.Close() // never fails
	}
	_ = p.file.Close() // it was only read, and may be nil
	p.pipe, p.file = nil, nil
}

// interruptible makes a wait for the part's stream end with ctx, until stop is called.
func (p *part) interruptible(ctx context.Context) (stop func() bool) {
	pipe := p.pipe
	return context.AfterFunc(ctx, func() {
		if pipe != nil {
			_ = pipe.Close() // never fails
		}
	})
}

var arrowStreamMagic = []byte{0xff, 0xff, 0xff, 0xff}

func (p *part) openStream(ctx context.Context, stream io.Reader, s *scan) (r reader, err error) {
	var arriving *io.PipeWriter
	p.pipe, arriving = io.Pipe()
	go func() {
		_, err := io.Copy(arriving, stream)
		_ = arriving.CloseWithError(err) // never fails
	}()
	defer p.interruptible(ctx)()
	buffered := bufio.NewReader(p.pipe)
	if start, _ := buffered.Peek(len(arrowStreamMagic)); bytes.Equal(start, arrowStreamMagic) {
		p.live, err = openArrowStream(p, buffered, s)
		return p.live, err
	}
	content, err := memory.ReadAll("the input", buffered, s.MaxMemory)
	if err != nil {
		return nil, err
	}
	p.content = io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
	return p.openContent(ctx, p.content, s)
}

// foreignFormats says, by their first bytes, what to do with files that are not read.
var foreignFormats = map[string]string{
	"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook: save it as .xlsx with no password, or as CSV",
	"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or use gzip",
	"\xfd7zX":          "compressed with xz: unpack it, or use gzip",
	"\x89HDF":          "HDF5 or NetCDF: save the table as Parquet",
	"FEA1":             "in version 1 of Feather: save it again as version 2",
	"PARE":             "encrypted",
}

func (p *part) openContent(ctx context.Context, content *io.SectionReader, s *scan) (reader, error) {
	content = io.NewSectionReader(content, 0, content.Size())
	start := make([]byte, 8)
	if n, err := content.ReadAt(start, 0); n == 0 && err == io.EOF {
		return nil, errors.New("it is empty")
	}
	var open func(*part, *io.SectionReader, *scan) (reader, error)
	switch magic := string(start[:4]); {
	case foreignFormats[magic] != "":
		return nil, errors.New("it is " + foreignFormats[magic])
	case magic == "PK\x03\x04":
		return openSheet(ctx, p, content, s)
	case magic == "PAR1" && start[4] < ' ' || strings.HasSuffix(p.path, ".parquet"):
		open = openParquet
	case string(start) == "ARROW1\x00\x00":
		open = openArrowFile
	case magic == string(arrowStreamMagic):
		return openArrowStream(p, bufio.NewReader(content), s)
	default:
		return openCSV(p, content, s)
	}
	return arrowio.Decoded(func() (reader, error) { return open(p, content, s) })
}

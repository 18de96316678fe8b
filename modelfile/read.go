package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// container is an open model file, of which only the index has been read.
// Its entries may be read from many goroutines.
type container struct {
	kind  modelKind
	index []indexItem

	file   *os.File // nil if the content is in memory
	path   string
	limit  int64
	reader *arrowio.File
}

// openContainer opens the file at path. The caller closes it.
func openContainer(path string, limit int64) (*container, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	c := &container{file: file, path: path, limit: limit}
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		err = c.readIndex(io.NewSectionReader(file, 0, info.Size()))
	} else {
		err = c.readAll(file)
	}
	if err != nil {
		c.close()
		return nil, c.named(err)
	}
	return c, nil
}

// readContainer reads src into memory. The result needs no closing.
func readContainer(src io.Reader, limit int64) (*container, error) {
	c := &container{limit: limit}
	return c, c.readAll(src)
}

func (c *container) readAll(src io.Reader) error {
	content, err := memory.ReadAll("the model file", src, c.limit)
	if err != nil {
		return err
	}
	return c.readIndex(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

func (c *container) close() {
	if c.file != nil {
		_ = c.file.Close() // it was only read
	}
}

// named puts the file's name before an error.
func (c *container) named(err error) error {
	if err == nil || c.path == "" {
		return err
	}
	return fmt.Errorf("%s: %w", c.path, err)
}

// damaged blames the file for a failure to decode it, unless the memory limit was the cause.
func damaged(err error) error {
	if limit, ok := errors.AsType[*notice.LimitError](err); ok {
		return limit
	}
	return fmt.Errorf("%w (%w)", ErrDamaged, err)
}

func (c *container) readIndex(content *io.SectionReader) (err error) {
	magic := make([]byte, len(ipc.Magic))
	if _, err := content.ReadAt(magic, 0); err != nil || !bytes.Equal(magic, ipc.Magic) {
		return ErrNotModel
	}
	if c.reader, err = arrowio.OpenFile(content, arrowio.NewAllocator(c.limit)); err != nil {
		return damaged(err)
	}
	if c.kind, c.index, err = parseHeader(c.reader.Schema.Metadata()); err != nil {
		return err
	}
	if len(c.index) != c.reader.Len() {
		return damaged(errors.New("its index does not match its entries"))
	}
	return nil
}

func parseHeader(metadata arrow.Metadata) (modelKind, []indexItem, error) {
	header := metadata.ToMap()
	format, kind, indexText := header[formatKey], header[kindKey], header[indexKey]
	if format == "" && kind == "" {
		return "", nil, ErrNotModel
	}
	version, err := strconv.Atoi(format)
	switch {
	case err == nil && version > formatVersion:
		return "", nil, fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewer, version, formatVersion)
	case version < 1, header[checksumKey] != fmt.Sprint(headerChecksum(format, kind, indexText)):
		return "", nil, damaged(errors.New("its description fails its checksum"))
	}
	var index []indexItem
	if err := json.Unmarshal([]byte(indexText), &index); err != nil {
		return "", nil, damaged(err)
	}
	return modelKind(kind), index, nil
}

// expect refuses a file of another kind.
func (c *container) expect(kind modelKind) error {
	if c.kind != kind {
		return c.named(fmt.Errorf("the file holds a model of kind %q, not %q", c.kind, kind))
	}
	return nil
}

// only returns the one entry of a file of the given kind.
func (c *container) only(kind modelKind) (entry, error) {
	if err := c.expect(kind); err != nil {
		return entry{}, err
	}
	if len(c.index) != 1 {
		return entry{}, c.named(damaged(fmt.Errorf("it has %d entries", len(c.index))))
	}
	return c.entry(0)
}

// entry reads and checks the entry at place i of the index, and no other.
func (c *container) entry(i int) (entry, error) {
	item := c.index[i]
	// The batch and its columns are in memory at once.
	need := 2 * 8 * float64(item.Rows) * float64(item.Columns)
	if err := memory.Check(fmt.Sprintf("loading %d rows", item.Rows), need, c.limit); err != nil {
		return entry{}, c.named(err)
	}
	e := entry{key: item.Key}
	err := arrowio.Guard(func() error {
		record, err := c.reader.Record(i)
		if err != nil {
			return err
		}
		defer record.Release()
		e.rows, e.spec, err = decodeEntry(record, item)
		return err
	})
	if err != nil {
		return entry{}, c.named(damaged(err))
	}
	return e, nil
}

func decodeEntry(record arrow.RecordBatch, item indexItem) (table.Table, []byte, error) {
	metadata := record.(arrow.RecordBatchWithMetadata).Metadata().ToMap()
	var notes []columnNote
	if err := json.Unmarshal([]byte(metadata[columnsKey]), &notes); err != nil {
		return nil, nil, err
	}
	if record.NumRows() != item.Rows || len(notes) != item.Columns {
		return nil, nil, errors.New("an entry is not of the size in the index")
	}
	rows := make(table.Table, len(notes))
	for j, note := range notes {
		if note.Field < 0 || note.Field >= int(record.NumCols()) || record.Column(note.Field).Len() != int(item.Rows) {
			return nil, nil, fmt.Errorf("column %q is not there", note.Name)
		}
		c, err := new(arrowio.Decoder).Decode(record.Column(note.Field))
		if err != nil {
			return nil, nil, err
		}
		c.Name, c.Tick, c.Labels = note.Name, note.Tick, note.Labels
		if !wellFormed(c) {
			return nil, nil, fmt.Errorf("column %q does not match its description", note.Name)
		}
		rows[j] = c
	}
	if entryChecksum(metadata[specKey], metadata[columnsKey], rows) != item.Checksum {
		return nil, nil, errors.New("its content fails its checksum")
	}
	return rows, []byte(metadata[specKey]), nil
}

func wellFormed(c table.Column) bool {
	if c.Labels == nil {
		return c.Tick == 0 || c.Tick > 0 && c.Ints != nil
	}
	unknown := func(code int64) bool { return code != table.Null && uint64(code) >= uint64(len(c.Labels)) }
	return c.Tick == 0 && c.Ints != nil && !slices.ContainsFunc(c.Ints, unknown)
}

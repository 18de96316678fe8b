package modelfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// container is an open model file, of which only the index has been read.
// Its entries may be read from many goroutines.
type container struct {
	header
	limit  int64
	reader *arrowio.File
}

// header is what the schema's metadata says.
type header struct {
	version int
	kind    modelKind
	index   []indexItem
}

// restorer rebuilds one kind of model.
type restorer[Model any] func(context.Context, *container, gp.Resources) (Model, error)

// load restores the model at path, and puts that name before any error.
func load[Model any](ctx context.Context, path string, r gp.Resources, restore restorer[Model]) (m Model, err error) {
	file, err := os.Open(path)
	if err != nil {
		return m, err
	}
	defer func() { _ = file.Close() }() // it was only read
	c := &container{limit: r.MaxMemory}
	if info, statErr := file.Stat(); statErr != nil || !info.Mode().IsRegular() {
		m, err = read(ctx, file, r, restore)
	} else if err = c.readIndex(io.NewSectionReader(file, 0, info.Size())); err == nil {
		m, err = restore(ctx, c, r)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return m, err
}

// read takes all of src into memory, and restores its model.
func read[Model any](ctx context.Context, src io.Reader, r gp.Resources, restore restorer[Model]) (m Model, err error) {
	content, err := memory.ReadAll("the model file", src, r.MaxMemory)
	if err != nil {
		return m, err
	}
	c := &container{limit: r.MaxMemory}
	if err := c.readIndex(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))); err != nil {
		return m, err
	}
	return restore(ctx, c, r)
}

// damaged blames the file for a failure to decode it, unless the cause is known.
func damaged(err error) error {
	if limit, ok := errors.AsType[*notice.LimitError](err); ok {
		return limit
	}
	if err == nil || errors.Is(err, ErrNewer) || errors.Is(err, ErrDamaged) {
		return err
	}
	return format.Damaged("%w", err)
}

func (c *container) readIndex(content *io.SectionReader) (err error) {
	magic := make([]byte, len(ipc.Magic))
	if _, err := content.ReadAt(magic, 0); err != nil || !bytes.Equal(magic, ipc.Magic) {
		return ErrNotModel
	}
	if c.reader, err = arrowio.OpenFile(content, arrowio.NewAllocator(c.limit)); err != nil {
		return damaged(err)
	}
	if c.header, err = parseHeader(c.reader.Schema.Metadata()); err != nil {
		return err
	}
	if len(c.index) != c.reader.Len() {
		return format.Damaged("its index does not match its entries")
	}
	return nil
}

func parseHeader(metadata arrow.Metadata) (h header, err error) {
	values := metadata.ToMap()
	version, kind, index := values[formatKey], values[kindKey], values[indexKey]
	h.kind = modelKind(kind)
	switch h.version, err = strconv.Atoi(version); {
	case version == "" && kind == "":
		return h, ErrNotModel
	case err == nil && h.version > format.Newest:
		return h, fmt.Errorf("%w: its format is %d, and this one reads up to %d", ErrNewer, h.version, format.Newest)
	case err != nil, h.version < 1, values[checksumKey] != fmt.Sprint(headerChecksum(version, kind, index)):
		return h, format.Damaged("its description fails its checksum")
	case h.kind != processKind && h.kind != groupsKind && h.kind != learnerKind:
		return h, format.Unknown("kind", kind)
	}
	err = cmp.Or(onlyKeys(metadata, headerKeys...), format.Unmarshal([]byte(index), &h.index))
	return h, err
}

// onlyKeys refuses a key of ours that is unknown or repeated.
func onlyKeys(metadata arrow.Metadata, known ...string) error {
	for i, key := range metadata.Keys() {
		switch {
		case !strings.HasPrefix(strings.ToLower(key), keyPrefix):
		case !slices.Contains(known, key):
			return format.Unknown("key", key)
		case metadata.FindKey(key) != i:
			return format.Damaged("it has the key %q twice", key)
		}
	}
	return nil
}

// expect refuses a file of another kind, or with a number of entries that the kind cannot have.
func (c *container) expect(kind modelKind) error {
	switch {
	case c.kind != kind:
		return message.Errorf("wrong-kind", "the file holds a model of kind %q, not %q", c.kind, kind)
	case len(c.index) == 0 || len(c.index) > 1 && kind != groupsKind:
		return format.Damaged("it has %d entries", len(c.index))
	}
	return nil
}

// model returns the columns of the entry at place i of a file of that kind, and fills in its spec.
func (c *container) model(kind modelKind, i int, spec format.Spec) (table.Table, error) {
	if err := c.expect(kind); err != nil {
		return nil, err
	}
	e, err := c.entry(i)
	if err != nil {
		return nil, err
	}
	if c.version < zonesFormat && hasZone(e.rows) {
		return nil, format.Damaged("format %d cannot hold a column's zone or coordinate system", c.version)
	}
	if c.version >= sidesFormat {
		if e.rows, err = withSidesJoined(e.rows); err != nil {
			return nil, err
		}
	}
	return e.rows, format.Decode(c.version, e.spec, spec)
}

// entry reads and checks the entry at place i of the index, and no other.
func (c *container) entry(i int) (entry, error) {
	item := c.index[i]
	// The batch and its columns are in memory at once.
	need := 2 * 8 * float64(item.Rows) * float64(item.Columns)
	if err := memory.Check(fmt.Sprintf("loading %d rows", item.Rows), need, c.limit); err != nil {
		return entry{}, err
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
	return e, damaged(err)
}

func decodeEntry(record arrow.RecordBatch, item indexItem) (table.Table, []byte, error) {
	all := record.(arrow.RecordBatchWithMetadata).Metadata()
	metadata := all.ToMap()
	var notes []columnNote
	if err := cmp.Or(onlyKeys(all, specKey, columnsKey), format.Unmarshal([]byte(metadata[columnsKey]), &notes)); err != nil {
		return nil, nil, err
	}
	if record.NumRows() != item.Rows || len(notes) != item.Columns {
		return nil, nil, errors.New("an entry is not of the size in the index")
	}
	rows, described := make(table.Table, len(notes)), make([]bool, record.NumCols())
	each := parallel.InTurn
	if item.Rows >= sharedRows {
		each = parallel.For
	}
	err := each(context.Background(), len(notes), func(_, j int) (err error) {
		rows[j], err = decodeColumn(record, notes[j])
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for _, note := range notes {
		described[note.Field] = true
	}
	for k, values := range record.Columns() {
		if !described[k] && values.NullN() != values.Len() {
			return nil, nil, fmt.Errorf("column %q has no description", record.ColumnName(k))
		}
	}
	if entryChecksum(metadata[specKey], metadata[columnsKey], rows) != item.Checksum {
		return nil, nil, errors.New("its content fails its checksum")
	}
	return rows, []byte(metadata[specKey]), nil
}

// sharedRows make a column worth a goroutine.
const sharedRows = 1 << 15

func decodeColumn(record arrow.RecordBatch, note columnNote) (c table.Column, err error) {
	if note.Field < 0 || note.Field >= int(record.NumCols()) || record.Column(note.Field).Len() != int(record.NumRows()) {
		return c, fmt.Errorf("column %q is not there", note.Name)
	}
	if c, err = new(arrowio.Decoder).Decode(record.Column(note.Field)); err != nil {
		return c, err
	}
	c.Name, c.Tick, c.Zone, c.CRS, c.Labels = note.Name, time.Duration(note.Tick), note.Zone, note.CRS, note.Labels
	if _, err := timetext.Location(c.Zone); err != nil {
		return c, format.Unknown("time zone", c.Zone)
	}
	if !wellFormed(c) {
		return c, fmt.Errorf("column %q does not match its description", note.Name)
	}
	return c, nil
}

func wellFormed(c table.Column) bool {
	if c.Labels == nil {
		return c.Tick == 0 || c.Tick > 0 && c.Ints != nil
	}
	unknown := func(code int64) bool { return code != table.Null && uint64(code) >= uint64(len(c.Labels)) }
	return c.Tick == 0 && c.Ints != nil && !slices.ContainsFunc(c.Ints, unknown)
}

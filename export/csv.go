package export

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/spreadsheet"
)

// cellFunc appends one row's value, which is not null.
type cellFunc func(line []byte, row int) []byte

type csvEncoder struct {
	w    io.Writer
	zone *time.Location
	// written marks the columns whose cells are as a text file had them.
	written []arrow.Array
	digits  []int // of a second, by column: the most needed so far, so that a column has one layout
	blocks  [][]byte
}

func newCSV(w *Writer, schema *arrow.Schema) (encoder, error) {
	var header []byte
	for _, field := range schema.Fields() {
		header = append(appendText(header, field.Name), ',')
	}
	_, err := w.out.Write(endLine(header, 0))
	return &csvEncoder{w: w.out, written: w.source.Written, zone: cmp.Or(w.zone, time.UTC), digits: make([]int, schema.NumFields())}, err
}

func (e *csvEncoder) Close() error { return nil }

func (e *csvEncoder) Write(record arrow.RecordBatch) error {
	arrays := slices.Clone(record.Columns())
	cells := make([]cellFunc, len(arrays))
	for j, a := range arrays {
		if id := a.DataType().ID(); id == arrow.DICTIONARY || id == arrow.RUN_END_ENCODED || id == arrow.FLOAT16 {
			var err error
			if arrays[j], err = recast(a, denseType(a.DataType())); err != nil {
				return err
			}
		}
		if j < len(e.written) && e.written[j] != nil {
			cells[j] = func(line []byte, i int) []byte { return appendQuoted(line, a.ValueStr(i)) }
		} else {
			cells[j] = formatter(arrays[j], &e.digits[j], e.zone)
		}
	}
	rows := int(record.NumRows())
	tasks := (rows + csvTaskRows - 1) / csvTaskRows
	e.blocks = slices.Grow(e.blocks[:0], tasks)[:tasks]
	err := parallel.Chunks(context.Background(), rows, csvTaskRows, func(_, lo, hi int) error {
		block := e.blocks[lo/csvTaskRows][:0]
		for row := lo; row < hi; row++ {
			start := len(block)
			for j, a := range arrays {
				if a.IsValid(row) {
					block = cells[j](block, row)
				}
				block = append(block, ',')
			}
			block = endLine(block, start)
		}
		e.blocks[lo/csvTaskRows] = block
		return nil
	})
	for i := 0; i < tasks && err == nil; i++ {
		_, err = e.w.Write(e.blocks[i])
	}
	return err
}

// endLine turns the last comma of the line from start into its end.
func endLine(text []byte, start int) []byte {
	if len(text)-start <= 1 {
		return append(text[:start], "\"\"\n"...) // readers would skip an empty line
	}
	text[len(text)-1] = '\n'
	return text
}

func formatter(a arrow.Array, digits *int, zone *time.Location) cellFunc {
	switch a := a.(type) {
	case *array.Float64:
		return func(line []byte, i int) []byte { return appendFloat(line, a.Value(i), 64) }
	case *array.Float32:
		return func(line []byte, i int) []byte { return appendFloat(line, float64(a.Value(i)), 32) }
	case *array.Int64:
		return func(line []byte, i int) []byte { return strconv.AppendInt(line, a.Value(i), 10) }
	case *array.Timestamp:
		return timeFormatter(a, digits, zone)
	case *array.Duration:
		perSecond := float64(time.Second / a.DataType().(*arrow.DurationType).Unit.Multiplier())
		return func(line []byte, i int) []byte { return appendFloat(line, float64(a.Value(i))/perSecond, 64) }
	case *array.Null:
		return func(line []byte, _ int) []byte { return line }
	}
	return func(line []byte, i int) []byte {
		text, _ := arrowio.Cell(a, i)
		return appendText(line, text)
	}
}

// appendFloat appends the shortest text that reads back as v.
func appendFloat(line []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return line
	case math.IsInf(v, 1):
		return append(line, "inf"...)
	case math.IsInf(v, -1):
		return append(line, "-inf"...)
	case size != 0 && (size < 1e-5 || size >= 1e15):
		return strconv.AppendFloat(line, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(line, v, 'f', -1, bits)
}

// timeFormatter writes ISO 8601: in the given zone if the column has one, and with no zone if it has none.
func timeFormatter(a *array.Timestamp, digits *int, zone *time.Location) cellFunc {
	typ := a.DataType().(*arrow.TimestampType)
	for i, v := range a.Values() {
		for a.IsValid(i) && v.ToTime(typ.Unit).Nanosecond()%int(math.Pow10(9-*digits)) != 0 {
			*digits += 3
		}
	}
	layout := "2006-01-02T15:04:05"
	if *digits > 0 {
		layout += "." + strings.Repeat("0", *digits)
	}
	if typ.TimeZone != "" {
		layout += "Z07:00"
	}
	return func(line []byte, i int) []byte {
		t := a.Value(i).ToTime(typ.Unit)
		// ISO 8601 cannot spell the seconds in the offset of a local mean time.
		if _, offset := t.In(zone).Zone(); typ.TimeZone != "" && offset%60 == 0 {
			t = t.In(zone)
		}
		return t.AppendFormat(line, layout)
	}
}

func appendText(line []byte, text string) []byte { return appendQuoted(line, spreadsheet.Escape(text)) }

// appendQuoted also quotes semicolons and tabs, at which some spreadsheets would start a new cell,
// and text that could pass for a comment.
func appendQuoted(line []byte, text string) []byte {
	if !strings.ContainsAny(text, ",;\"\t\r\n") && !strings.HasPrefix(text, "# ") {
		return append(line, text...)
	}
	line = append(line, '"')
	line = append(line, strings.ReplaceAll(text, `"`, `""`)...)
	return append(line, '"')
}

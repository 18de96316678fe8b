package ingest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpfit/gpfit/internal/memory"
	"github.com/gpfit/gpfit/internal/parallel"
)

const (
	// maxRowBytes bounds a row, which an unclosed quote would stretch to the end of the file.
	maxRowBytes = 16 << 20
	// csvBatchBytes bounds the text of a batch, whatever the width of its rows.
	csvBatchBytes = 4 << 20
)

type csvReader struct {
	part  *part
	lines *lineFeed
	rows  *csv.Reader
	width int        // of the header, less unnamed columns at its end
	cells [][]string // by field
}

func openCSV(p *part, content *io.SectionReader, s *scan) (reader, error) {
	var raw io.Reader = content
	magic := make([]byte, 2)
	_, _ = content.ReadAt(magic, 0) // a shorter file is not gzip
	zipped := string(magic) == "\x1f\x8b"
	if zipped {
		var err error
		if raw, err = gzip.NewReader(content); err != nil {
			return nil, textError(err)
		}
	}
	r := &csvReader{part: p}
	r.lines = &lineFeed{text: bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(unicode.UTF8.NewDecoder())), 1<<16)}
	var text io.Reader = r.lines
	if p.csv == nil {
		start, err := io.ReadAll(io.LimitReader(text, headerBytes))
		if err != nil {
			return nil, textError(err)
		}
		if err := p.describeCSV(start, s.wants); err != nil {
			return nil, err
		}
		if !zipped {
			p.rows = int64(1.02*float64(content.Size())/float64(len(start))*float64(bytes.Count(start, []byte("\n")))) + 1
		}
		text = io.MultiReader(bytes.NewReader(start), text)
	}
	if _, err := io.CopyN(io.Discard, text, int64(p.csv.offset)); err != nil {
		return nil, textError(err)
	}
	r.rows = newCSVReader(bufio.NewReaderSize(text, 1<<16), p.csv.separator)
	r.cells = make([][]string, len(p.csv.names))
	for r.width = len(p.csv.names); r.width > 0 && p.csv.names[r.width-1] == ""; {
		r.width--
	}
	_, err := r.rows.Read() // the header
	return r, r.rowError(err)
}

func (p *part) describeCSV(start []byte, wants []want) (err error) {
	inFile := slices.DeleteFunc(slices.Clone(wants), func(w want) bool {
		return slices.ContainsFunc(p.partitions, func(k partition) bool { return sameName(k.key, w.name) })
	})
	if p.csv, err = findHeader(start, inFile); err != nil {
		return err
	}
	for _, name := range p.csv.names {
		p.fields = append(p.fields, field{name: name})
	}
	return nil
}

func textError(err error) error { return fmt.Errorf("damaged or cut off (%w)", err) }

// lineFeed passes on text with lone carriage returns as line feeds, and bounds the length of a row.
type lineFeed struct {
	text    *bufio.Reader
	pending int // bytes since the last row
}

var errLongRow = fmt.Errorf("a row is longer than %s: is a quote left open?", memory.Format(maxRowBytes))

func (l *lineFeed) Read(p []byte) (int, error) {
	if l.pending > maxRowBytes {
		return 0, errLongRow
	}
	n, err := l.text.Read(p)
	l.pending += n
	for rest := p[:n]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return n, err
		}
		next := rest[i+1:]
		if len(next) == 0 {
			next, _ = l.text.Peek(1) // the next Read meets any error again
		}
		if len(next) == 0 || next[0] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}

func (r *csvReader) rowError(err error) error {
	syntax, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case ok:
		return fmt.Errorf("line %d: a quote is out of place or left open; a cell that holds one must be quoted, with its own quotes doubled",
			r.part.csv.line+syntax.StartLine)
	case err == nil, err == io.EOF, err == errLongRow:
		return err
	}
	return textError(err)
}

// row returns the cells of the next row, valid until the next call, and its line.
// Empty rows and comments are skipped.
func (r *csvReader) row() (cells []string, line int, err error) {
	for {
		r.lines.pending = 0
		if cells, err = r.rows.Read(); err != nil {
			return nil, 0, r.rowError(err)
		}
		line, _ = r.rows.FieldPos(0)
		line += r.part.csv.line
		fits := len(cells) >= r.width && blank(cells[min(len(cells), len(r.cells)):])
		switch {
		case blank(cells), strings.HasPrefix(cells[0], "# ") || !fits && strings.HasPrefix(cells[0], "#"):
			continue
		case !fits:
			return nil, 0, r.widthError(len(cells), line)
		}
		for len(cells) < len(r.cells) {
			cells = append(cells, "")
		}
		return cells[:len(r.cells)], line, nil
	}
}

func (r *csvReader) widthError(cells, line int) error {
	advice := ""
	if cells > r.width && r.part.csv.separator == ',' {
		advice = "; a cell with a comma in it must be quoted"
	}
	return fmt.Errorf("line %d has %d cells, and the header on line %d has %d%s", line, cells, r.part.csv.line+1, r.width, advice)
}

func (r *csvReader) read(ctx context.Context, limit int) (*batch, error) {
	b := newBatch(r.part, 0)
	for i := range r.cells {
		r.cells[i] = r.cells[i][:0]
	}
	for end := r.rows.InputOffset() + csvBatchBytes; b.rows < limit && r.rows.InputOffset() < end; b.rows++ {
		cells, line, err := r.row()
		if err == io.EOF && b.rows > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		b.places.add(run{b.rows, r.part, line})
		for i, text := range cells {
			if r.part.fields[i].column != nil {
				r.cells[i] = append(r.cells[i], text)
			}
		}
	}
	err := parallel.For(ctx, len(r.cells), func(_, i int) (err error) {
		if c := r.part.fields[i].column; c != nil {
			b.arrays[i], err = c.parse(r.cells[i])
		}
		return err
	})
	return b, b.places.locate(err)
}

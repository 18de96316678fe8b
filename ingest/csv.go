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

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/notice"
)

type csvReader struct {
	part  *part
	lines *lineEndReader
	rows  *csv.Reader
	width int // of the header, less unnamed columns at its end

	block, ahead csvBlock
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
	r.lines = &lineEndReader{text: bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), 1<<16)}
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
	for r.width = len(p.csv.names); r.width > 0 && p.csv.names[r.width-1] == ""; {
		r.width--
	}
	_, err := r.rows.Read() // the header
	return r, r.rowError(err)
}

func (p *part) describeCSV(start []byte, wants []want) (err error) {
	inFile := slices.DeleteFunc(slices.Clone(wants), func(w want) bool {
		return slices.ContainsFunc(p.partitions, field{name: w.name}.sameName)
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

// lineEndReader passes on text with lone carriage returns as line feeds, and bounds the length of a row.
type lineEndReader struct {
	text    *bufio.Reader
	pending int // bytes since the last row
}

var errLongRow = message.Errorf(message.PastLimit, "a row is longer than %s: is a quote left open?", notice.Bytes(maxRowBytes))

func (l *lineEndReader) Read(p []byte) (int, error) {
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
		return message.Errorf("bad-line", "line %d: a quote is out of place or left open; a cell that holds one must be quoted, with its own quotes doubled",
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
		fits := len(cells) >= r.width && blank(cells[min(len(cells), len(r.part.csv.names)):])
		switch {
		case blank(cells), strings.HasPrefix(cells[0], "# ") || !fits && strings.HasPrefix(cells[0], "#"):
			continue
		case !fits:
			return nil, 0, r.widthError(len(cells), line)
		}
		for len(cells) < len(r.part.csv.names) {
			cells = append(cells, "")
		}
		return cells[:len(r.part.csv.names)], line, nil
	}
}

func (r *csvReader) widthError(cells, line int) error {
	advice := ""
	if cells > r.width && r.part.csv.separator == ',' {
		advice = "; a cell with a comma in it must be quoted"
	}
	return message.Errorf("bad-line", "line %d does not have the %d cells of the header on line %d, but %d%s", line, r.width, r.part.csv.line+1, cells, advice)
}

// csvBlock is rows that have been split into cells.
type csvBlock struct {
	cells [][]string // by field
	lines []int
	taken int
	err   error // that ended the block
}

func (r *csvReader) split(block *csvBlock) {
	if block.cells == nil {
		block.cells = make([][]string, len(r.part.csv.names))
	}
	for i := range block.cells {
		block.cells[i] = block.cells[i][:0]
	}
	block.lines, block.taken = block.lines[:0], 0
	for end := r.rows.InputOffset() + csvBlockBytes; r.rows.InputOffset() < end; {
		cells, line, err := r.row()
		if block.err = err; err != nil {
			return
		}
		block.lines = append(block.lines, line)
		for i, text := range cells {
			if r.part.fields[i].column != nil {
				block.cells[i] = append(block.cells[i], text)
			}
		}
	}
}

// read parses the columns of one block side by side, while the next is being split.
func (r *csvReader) read(ctx context.Context, limit int) (*batch, error) {
	if r.block.cells == nil {
		r.split(&r.block)
	}
	lo, hi := r.block.taken, min(r.block.taken+limit, len(r.block.lines))
	if lo == hi {
		return nil, r.block.err
	}
	b := newBatch(r.part, hi-lo)
	for row, line := range r.block.lines[lo:hi] {
		b.places.add(run{row, r.part, line})
	}
	advance := hi == len(r.block.lines) && r.block.err == nil
	err := parallel.For(ctx, 1+len(r.block.cells), func(_, task int) (err error) {
		if i := task - 1; i < 0 && advance {
			r.split(&r.ahead)
		} else if i >= 0 && r.part.fields[i].column != nil {
			err = b.parse(i, r.block.cells[i][lo:hi])
		}
		return err
	})
	if r.block.taken = hi; advance {
		r.block, r.ahead = r.ahead, r.block
	}
	return b, err
}

package ingest

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/internal/data/workbook"
)

// csvReader reads the rows of a text file or a sheet.
type csvReader struct {
	rowReader
	block, ahead csvBlock
}

func openCSV(p *part, content *io.SectionReader, s *scan) (_ reader, err error) {
	if p.csv == nil {
		if p.csv, err = s.findLayout(p, content); err != nil {
			return nil, err
		}
		for _, name := range p.csv.names {
			p.fields = append(p.fields, field{name: name})
		}
	}
	above := p.csv.firstLine() - 1
	r := &csvReader{rowReader: rowReader{part: p, unseen: above, last: above, keepEmpty: s.query}}
	if r.ends, _, err = s.openText(p, content); err != nil {
		return nil, err
	}
	r.cells, r.text = newCSVReader(r.ends, p.csv.separator, textBufferBytes)
	return r, r.ends.skipLines(r.text, above)
}

// openSheet turns the part into text, once.
func openSheet(ctx context.Context, p *part, content *io.SectionReader, s *scan) (_ reader, err error) {
	p.sheet, err = arrowio.Guarded(func() (*workbook.Sheet, error) {
		return workbook.Read(ctx, content, workbook.Options{
			Sheet: s.Sheet, SheetIsOptional: s.SharedLayout, DecimalComma: s.given().Has(cell.Comma), MaxMemory: s.MaxMemory,
		})
	})
	if err != nil {
		return nil, err
	}
	return p.open(ctx, s)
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
	for end := r.cells.InputOffset() + csvBlockBytes; r.cells.InputOffset() < end; {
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

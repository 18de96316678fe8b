package ingest

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
)

// rowReader splits the text below a header into rows, and counts the lines that are none.
type rowReader struct {
	part    *part
	ends    *lineEndReader
	text    *bufio.Reader
	cells   *csv.Reader // of text
	unseen  int         // lines that were taken from text before cells saw them
	last    int         // the last line that was taken
	started bool        // a row has been read
	// keepEmpty makes a row of an empty one among others, so that results line up with their query.
	keepEmpty bool

	empty   []lineRun // since the last row with a value
	held    []string  // the row after those
	heldAt  int
	skipped skippedLines
}

// lineRun is a count of lines of one kind, and the first of them.
type lineRun struct{ count, first int }

func (t *lineRun) add(line int) {
	if t.count++; t.count == 1 {
		t.first = line
	}
}

// skippedLines are those among the rows that are not rows.
type skippedLines struct {
	plain         int     // comments and empty lines that cannot be mistaken for rows
	commentedRows lineRun // comments that have the cells of a row
	emptyRows     lineRun // of a query
	headers       lineRun // repeats of the header
	footer        lineRun // notes below the last row
}

// row returns the cells of the next row, valid until the next call, and its line.
func (r *rowReader) row() (cells []string, line int, err error) {
	if r.held == nil {
		if cells, line, err = r.nextFilled(); len(r.empty) == 0 || err != nil {
			return cells, line, err
		}
		r.held, r.heldAt = cells, line
	}
	if len(r.empty) == 0 {
		cells, r.held = r.held, nil
		return cells, r.heldAt, nil
	}
	run := &r.empty[0]
	line = run.first
	if run.first, run.count = run.first+1, run.count-1; run.count == 0 {
		r.empty = r.empty[1:]
	}
	return make([]string, len(r.held)), line, nil
}

// nextFilled returns the next row that is not empty.
func (r *rowReader) nextFilled() (cells []string, line int, err error) {
	layout := r.part.csv
	blankLines := 0  // which count only if a row follows
	var misfit error // of a line that is a note if none does
	for {
		r.ends.pending = 0
		var lead byte
		if start, _ := r.text.Peek(1); len(start) > 0 { // Read meets any error again
			lead = start[0]
		}
		if lead == '\n' || lead == '\r' {
			_, _ = r.text.ReadSlice('\n') // the same
			r.unseen, r.last = r.unseen+1, r.last+1
			blankLines += r.noteEmpty(len(layout.names) == 1)
			continue
		}
		if cells, err = r.cells.Read(); err != nil {
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok && lead == '#' && syntax.StartLine == syntax.Line {
				r.last = r.unseen + syntax.Line
				r.skipped.plain++
				continue
			}
			return nil, 0, r.finish(err)
		}
		line, _ = r.cells.FieldPos(0)
		end, _ := r.cells.FieldPos(len(cells) - 1)
		line, r.last = line+r.unseen, end+r.unseen+strings.Count(cells[len(cells)-1], "\n")
		fits := len(cells) >= layout.width && blank(cells[min(len(cells), len(layout.names)):])
		switch {
		case blank(cells) && (lead != '"' || len(layout.names) > 1 || !r.keepEmpty): // "" is how writers spell a lone missing value
			blankLines += r.noteEmpty(fits)
		case lead != '"' && isComment(cells[0], fits):
			r.noteComment(cells, fits)
		case cells[0] == layout.names[0] && layout.width > 1 && slices.Equal(cells, layout.names):
			r.skipped.headers.add(line)
		case !fits && r.started && !hasValue(cells):
			r.skipped.footer.add(line)
			misfit = cmp.Or(misfit, layout.widthError(len(cells), line, true))
		case misfit != nil:
			return nil, 0, misfit
		case !fits:
			return nil, 0, layout.widthError(len(cells), line, r.started)
		default:
			r.skipped.plain += blankLines
			r.started = true
			for len(cells) < len(layout.names) {
				cells = append(cells, "")
			}
			return cells[:len(layout.names)], line, nil
		}
	}
}

func isComment(first string, fits bool) bool {
	return first != "" && first[0] == '#' && (!fits || strings.HasPrefix(first, "# "))
}

func (r *rowReader) noteComment(cells []string, fits bool) {
	if fits && (r.keepEmpty || cell.IsValue(strings.TrimSpace(cells[0][1:])) || hasValue(cells)) {
		r.skipped.commentedRows.add(r.last)
	} else {
		r.skipped.plain++
	}
}

// noteEmpty keeps an empty line that has a row's cells, if such rows are kept, and otherwise returns 1.
func (r *rowReader) noteEmpty(fits bool) (skipped int) {
	if !fits || !r.keepEmpty {
		return 1
	}
	if n := len(r.empty); n == 0 || r.empty[n-1].first+r.empty[n-1].count != r.last {
		r.empty = append(r.empty, lineRun{})
	}
	r.empty[len(r.empty)-1].add(r.last)
	return 0
}

// finish words the error that ends the rows. At the end of the text it hands over the counts.
func (r *rowReader) finish(err error) error {
	syntax, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case ok:
		return message.Errorf("bad-line", "line %d: a quote is out of place or left open; a cell that holds one must be quoted, with its own quotes doubled",
			r.unseen+syntax.StartLine)
	case err != io.EOF:
		return textError(err)
	}
	for _, run := range r.empty {
		if len(r.part.csv.names) > 1 { // else they are line ends at the end of the file
			r.skipped.emptyRows = lineRun{r.skipped.emptyRows.count + run.count, r.empty[0].first}
		}
	}
	r.empty, r.part.skipped = nil, r.skipped
	return err
}

// warnOfLines reports the skipped lines that might have been meant as rows, and returns the count of
// all that were skipped. Every part must have been read to its end.
func (s *scan) warnOfLines() (skipped int) {
	for _, p := range s.parts {
		if p.csv != nil {
			skipped += p.csv.above - p.csv.headerLines + p.skipped.plain
		}
	}
	for _, kind := range []struct {
		of   func(p *part) lineRun
		what string
	}{
		{func(p *part) lineRun { return p.csv.units }, "words where the rows have values, as a row of units has"},
		{func(p *part) lineRun { return p.skipped.commentedRows }, "the cells of a row, but the # of a comment; quote the first cell of a real row"},
		{func(p *part) lineRun { return p.skipped.emptyRows }, "only empty cells, at the end"},
		{func(p *part) lineRun { return p.skipped.headers }, "the header again"},
		{func(p *part) lineRun { return p.skipped.footer }, "only words, below the last row"},
	} {
		count, first := 0, ""
		for _, p := range s.parts {
			if p.csv != nil && kind.of(p).count > 0 {
				count, first = count+kind.of(p).count, cmp.Or(first, p.place(kind.of(p).first))
			}
		}
		if skipped += count; count == 1 {
			s.warn("skipped-lines", "%s: skipped 1 line with %s", first, kind.what)
		} else if count > 1 {
			s.warn("skipped-lines", "%s: skipped %d lines, from this one, with %s", first, count, kind.what)
		}
	}
	return skipped
}

package ingest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/notice"
)

// openText returns the content as UTF-8 with plain line ends, and whether it was compressed.
func (s *scan) openText(p *part, content *io.SectionReader) (text *lineEndReader, zipped bool, err error) {
	var raw io.Reader = io.NewSectionReader(content, 0, content.Size())
	magic := make([]byte, 2)
	_, _ = content.ReadAt(magic, 0) // a shorter file is not gzip
	if zipped = string(magic) == "\x1f\x8b"; zipped {
		if raw, err = gzip.NewReader(raw); err != nil {
			return nil, true, textError(err)
		}
	}
	if p.sheet == nil {
		decoder, _ := s.decoder() // it has been validated
		raw = transform.NewReader(raw, decoder)
	}
	return &lineEndReader{text: bufio.NewReaderSize(raw, textBufferBytes)}, zipped, nil
}

func textError(err error) error {
	if err == errLongRow {
		return err
	}
	return fmt.Errorf("damaged or cut off (%w)", err)
}

// lineEndReader passes on text with its line ends as package csv needs them, and bounds the length of a row.
type lineEndReader struct {
	text    *bufio.Reader
	pending int // bytes since the last row
}

var errLongRow = message.Errorf(message.PastLimit, "a row is longer than %s: is a quote left open?", notice.Bytes(maxRowBytes))

func (l *lineEndReader) Read(p []byte) (int, error) {
	if l.pending > maxRowBytes {
		return 0, errLongRow
	}
	text, err := l.text.Peek(min(len(p), l.text.Size()))
	if end := bytes.LastIndexByte(text, '\n'); err == nil && end >= 0 {
		text = text[:end+1]
	}
	n, _ := l.text.Discard(copy(p, text)) // it is buffered
	l.pending += n
	return trimAfterQuotes(p[:l.mendReturns(p[:n])]), err
}

// trimAfterQuotes drops the spaces between a quote and the end of its line, and returns the new length.
func trimAfterQuotes(text []byte) int {
	if !bytes.Contains(text, []byte(`" `)) {
		return len(text)
	}
	kept := text[:0]
	for line := range bytes.Lines(text) {
		body := bytes.TrimRight(line, "\r\n")
		if trimmed := bytes.TrimRight(body, " "); len(body) < len(line) && bytes.HasSuffix(trimmed, []byte(`"`)) {
			kept, line = append(kept, trimmed...), line[len(body):]
		}
		kept = append(kept, line...)
	}
	return len(kept)
}

// mendReturns makes line feeds of lone carriage returns, and returns the new length.
func (l *lineEndReader) mendReturns(text []byte) int {
	for rest, end := text, len(text); ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return end
		}
		rest = rest[i:]
		next := rest[1:min(3, len(rest))]
		if len(next) < 2 {
			ahead, _ := l.text.Peek(2) // the next Read meets any error again
			next = slices.Concat(next, ahead)
		}
		switch {
		case bytes.HasPrefix(next, []byte("\r\n")): // a line end that Windows translated twice
			rest, end = rest[:copy(rest, rest[1:])], end-1
			continue
		case len(next) == 0 || next[0] != '\n':
			rest[0] = '\n'
		}
		rest = rest[1:]
	}
}

// skipLines drops up to count lines of text, which reads from l.
func (l *lineEndReader) skipLines(text *bufio.Reader, count int) error {
	for count > 0 {
		switch _, err := text.ReadSlice('\n'); err {
		case nil:
			count, l.pending = count-1, 0
		case io.EOF:
			return nil
		case bufio.ErrBufferFull:
		default:
			return textError(err)
		}
	}
	return nil
}

// tabsAsSpaces reads text whose cells are parted by any white space.
type tabsAsSpaces struct{ io.Reader }

func (t tabsAsSpaces) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\t' {
			p[i] = ' '
		}
	}
	return n, err
}

// newCSVReader also returns the buffer that the reader takes its lines from.
func newCSVReader(text io.Reader, separator rune, bufferBytes int) (*csv.Reader, *bufio.Reader) {
	if separator == ' ' {
		text = tabsAsSpaces{text}
	}
	buffer := bufio.NewReaderSize(text, bufferBytes)
	r := csv.NewReader(buffer)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return r, buffer
}

// firstRow returns the trimmed cells that text starts with, and the number of lines that they take.
// There are none if a quote is out of place.
func firstRow(text []byte, separator rune) (cells []string, lines int) {
	r, _ := newCSVReader(bytes.NewReader(text), separator, 4096) // the least that package csv takes
	cells, err := r.Read()
	if err != nil {
		return nil, 1
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	if separator == ' ' && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, 1 + bytes.Count(text[:r.InputOffset()-1], []byte("\n"))
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(s string) bool { return strings.TrimSpace(s) != "" })
}

func hasValue(cells []string) bool {
	return slices.ContainsFunc(cells, func(s string) bool { return cell.IsValue(strings.TrimSpace(s)) })
}

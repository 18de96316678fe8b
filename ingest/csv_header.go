package ingest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/spreadsheet"
)

// csvLayout is where the table of a text file starts, and how its cells are separated.
type csvLayout struct {
	separator   rune
	names       []string
	width       int // of the names, less unnamed columns at the end
	above       int // lines up to the end of the header
	headerLines int // of those; none if the caller gave the names
	units       lineRun
	notUTF8     bool // the names are not
	// advice is for a file that lacks a wanted column, if its header seems to be no header.
	advice error
}

// head is the start of a text.
type head struct {
	text       []byte
	starts     []int // of the lines, and of the end
	skipped    int   // lines above it
	separators string
}

// separators come in the order of preference. Spaces are last, since they also part the words of a title.
const separators = ",;\t| "

// readHead takes the start of the text after the given lines.
func (s *scan) readHead(p *part, content *io.SectionReader, skip int) (h *head, err error) {
	ends, zipped, err := s.openText(p, content)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReader(ends)
	if err := ends.skipLines(text, skip); err != nil {
		return nil, err
	}
	h = &head{skipped: skip, starts: []int{0}, separators: separators}
	if h.text, err = io.ReadAll(io.LimitReader(text, headerBytes)); err != nil {
		return nil, textError(err)
	}
	if isBinary(h.text[:min(len(h.text), 512)]) {
		return nil, message.Errorf("", "it is not Parquet, Arrow, a workbook or text in UTF-8; UTF-16 with no byte-order mark needs {Options.Encoding=utf-16le}")
	}
	if p.sheet != nil {
		h.separators = ","
	}
	if !zipped && len(h.text) > 0 {
		p.rows = int64(1.02*float64(content.Size())/float64(len(h.text))*float64(bytes.Count(h.text, []byte("\n")))) + 1
	}
	for line := range bytes.Lines(h.text) {
		if h.starts = append(h.starts, h.starts[h.lines()]+len(line)); h.lines() == headerLines {
			break
		}
	}
	return h, nil
}

// isBinary allows the zero bytes that pad the cells of some exports.
func isBinary(start []byte) bool {
	zero := bytes.IndexByte(start, 0)
	return zero >= 0 && (!bytes.Contains(start[:zero], []byte("\n")) || !utf8.Valid(start[:zero]))
}

func (h *head) lines() int        { return len(h.starts) - 1 }
func (h *head) line(i int) []byte { return bytes.TrimRight(h.text[h.starts[i]:h.starts[i+1]], "\r\n") }

func (h *head) cells(i int, separator rune) []string {
	cells, _ := firstRow(h.line(i), separator)
	return cells
}

// findLayout settles how a text file is read.
func (s *scan) findLayout(p *part, content *io.SectionReader) (*csvLayout, error) {
	wants := slices.DeleteFunc(slices.Clone(s.wants), func(w want) bool { return slices.ContainsFunc(p.partitions, field{name: w.name}.sameName) })
	read := func(skip int, names []string) (*csvLayout, error) {
		h, err := s.readHead(p, content, skip)
		if err != nil {
			return nil, err
		}
		return h.layout(names, wants, s.Labels)
	}
	given, err := read(s.SkipLines, s.Names)
	if !s.SharedLayout || len(s.Names) == 0 && (s.SkipLines == 0 || err == nil && given.serves(wants)) {
		return given, err
	}
	own, ownErr := read(0, nil)
	switch {
	case ownErr != nil || !own.serves(wants) || own.advice != nil:
		return given, err
	case own.above <= s.SkipLines && own.width == len(s.Names) && own.moves(wants, s.Names):
		return nil, message.Errorf("ambiguous-column", "line %d names the columns in another order than {Options.Names}, which may be meant "+
			"for another file; read the two files in separate commands", own.above)
	}
	return own, nil
}

func (l *csvLayout) has(w want) bool {
	return indexOf(l.names, w.name) >= 0 || len(w.from) > 0 && !slices.ContainsFunc(w.from, func(name string) bool { return indexOf(l.names, name) < 0 })
}

func indexOf(names []string, name string) int {
	return slices.IndexFunc(names, func(other string) bool { return sameName(name, other) })
}

// serves reports whether the layout has every required column, and one that is wanted at all.
func (l *csvLayout) serves(wants []want) bool {
	return slices.ContainsFunc(wants, l.has) && !slices.ContainsFunc(wants, func(w want) bool { return w.required && !l.has(w) })
}

// moves reports whether the names put a required column in another place.
func (l *csvLayout) moves(wants []want, names []string) bool {
	return slices.ContainsFunc(wants, func(w want) bool {
		i := indexOf(names, w.name)
		return w.required && i >= 0 && i != indexOf(l.names, w.name)
	})
}

func (h *head) layout(names []string, wants []want, labels []string) (l *csvLayout, err error) {
	if len(bytes.TrimSpace(h.text)) == 0 && h.skipped > 0 {
		return nil, message.Errorf("", "it has nothing after the %d lines of {Options.SkipLines}", h.skipped)
	}
	if len(names) > 0 {
		l = &csvLayout{separator: h.findBody(len(names)).separator, names: names, above: h.skipped}
	} else if l = h.findHeader(wants); l == nil {
		return nil, errors.New("it has no header line")
	} else if served := l.serves(wants); !served || len(l.names) == 1 || l.separator == ' ' {
		l = h.reconsider(l, wants, served)
	}
	if len(l.names) == 1 && len(h.separators) > 1 {
		l.separator = '\t' // which leaves decimal commas alone
	}
	for l.width = len(l.names); l.width > 0 && l.names[l.width-1] == "" && l.headerLines > 0; {
		l.width--
	}
	l.units = h.unitRows(l, func(column int) bool {
		return indexOf(labels, l.names[column]) >= 0 || slices.ContainsFunc(wants, func(w want) bool { return w.labels && sameName(w.name, l.names[column]) })
	})
	return l, nil
}

// findHeader returns the line and separator that give most of the wanted columns. Where none gives
// any, it returns the widest, whose names the message will list.
func (h *head) findHeader(wants []want) (best *csvLayout) {
	var bestScore []int
	marks, spaces := strings.CutSuffix(h.separators, " ")
	for pass, tried := range []string{marks, " "} {
		for line := 0; line < h.lines() && (pass == 0 || spaces); line++ {
			complete := false
			for _, separator := range tried {
				if len(h.line(line)) == 0 || separator != ',' && !bytes.ContainsRune(h.line(line), separator) {
					continue
				}
				candidate, commented := h.headerAt(line, separator, wants)
				if candidate == nil {
					continue
				}
				if score := candidate.score(wants, line, commented); slices.Compare(score, bestScore) > 0 {
					best, bestScore, complete = candidate, score, !commented && candidate.serves(wants)
				}
			}
			if complete {
				return best
			}
		}
	}
	return best
}

// headerAt reads a line as names. It may be a comment, as NumPy writes its header.
func (h *head) headerAt(line int, separator rune, wants []want) (l *csvLayout, commented bool) {
	text := h.text[h.starts[line]:]
	names, lines := firstRow(text, separator)
	if blank(names) {
		return nil, false
	}
	l = &csvLayout{separator: separator, above: h.skipped + line + lines, headerLines: lines}
	for _, name := range names {
		l.addName(name)
	}
	if commented = text[0] == '#'; commented && !slices.ContainsFunc(wants, func(w want) bool { return sameName(w.name, l.names[0]) }) {
		if l.names[0] = strings.TrimLeft(l.names[0], "# "); l.names[0] == "" && separator == ' ' {
			l.names = l.names[1:]
		}
	}
	if len(l.names) == 0 {
		return nil, false
	}
	return l, commented
}

func (l *csvLayout) addName(name string) {
	l.notUTF8 = l.notUTF8 || !utf8.ValidString(name)
	l.names = append(l.names, spreadsheet.Unescape(strings.ToValidUTF8(name, "\uFFFD")))
}

// score ranks a header. Of those with the same wanted columns the first wins.
func (l *csvLayout) score(wants []want, line int, commented bool) []int {
	var required, optional, plain, width int
	for _, w := range wants {
		if found := l.has(w); found && w.required {
			required++
		} else if found {
			optional++
		}
	}
	if !commented {
		plain = 1
	}
	if l.separator != ' ' && line < titleLines && required+optional == 0 {
		width = len(l.names)
	}
	return []int{required, optional, plain, width}
}

package ingest

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/data/spreadsheet"
)

// csvLayout is where a CSV file's table starts, and how its cells are separated.
type csvLayout struct {
	separator rune
	names     []string
	offset    int // of the header, in the decoded text
	line      int // the number of lines before it
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord = separator, -1, true
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells
	return r
}

// findHeader returns the line and separator that give most of the wanted columns. Where none gives
// any, it returns the widest, whose names the message will list.
func findHeader(start []byte, wants []want) (*csvLayout, error) {
	if bytes.IndexByte(start[:min(len(start), 512)], 0) >= 0 {
		return nil, errors.New("it is not Parquet, Arrow, or CSV in UTF-8 (or in UTF-16 with a byte-order mark)")
	}
	var best *csvLayout
	var bestScore []int
	// Spaces come last, since they also separate the words of a title.
	for _, separators := range []string{",;\t|", " "} {
		for offset, line := 0, 0; offset < len(start) && line < headerLines; line++ {
			text, _, _ := bytes.Cut(start[offset:], []byte("\n"))
			complete := false
			for _, separator := range separators {
				if separator != ',' && !bytes.ContainsRune(text, separator) {
					continue
				}
				candidate := &csvLayout{separator: separator, offset: offset, line: line}
				score, whole := candidate.judge(start, wants)
				if slices.Compare(score, bestScore) > 0 {
					best, bestScore, complete = candidate, score, whole
				}
			}
			if complete {
				return best.settled(), nil
			}
			offset += len(text) + 1
		}
	}
	if best == nil {
		return nil, errors.New("it has no header line")
	}
	return best.settled(), nil
}

// judge reads the layout's names. It returns a score, and whether no other line need be tried.
func (l *csvLayout) judge(start []byte, wants []want) (score []int, complete bool) {
	text := start[l.offset:]
	commented := text[0] == '#' // as NumPy writes its header
	if text[0] == '\n' || text[0] == '\r' {
		return nil, false
	}
	names, err := newCSVReader(bytes.NewReader(text), l.separator).Read()
	if err != nil || blank(names) {
		return nil, false
	}
	for i, name := range names {
		names[i] = spreadsheet.Unescape(strings.ToValidUTF8(strings.TrimSpace(name), "\uFFFD"))
	}
	if commented && !slices.ContainsFunc(wants, func(w want) bool { return sameName(w.name, names[0]) }) {
		if names[0] = strings.TrimLeft(names[0], "# "); names[0] == "" && l.separator == ' ' {
			names = names[1:]
		}
	}
	l.names, complete = names, !commented
	var required, optional, plain, width int
	for _, w := range wants {
		switch found := slices.ContainsFunc(names, func(name string) bool { return sameName(name, w.name) }); {
		case found && w.required:
			required++
		case found:
			optional++
		case w.required:
			complete = false
		}
	}
	if !commented {
		plain = 1
	}
	if l.separator != ' ' && l.line < titleLines {
		width = len(names)
	}
	if required+optional > 0 {
		width = 0 // the first such line wins
	}
	return []int{required, optional, plain, width}, complete && required+optional > 0
}

// settled gives a file of one column a separator that leaves decimal commas alone.
func (l *csvLayout) settled() *csvLayout {
	if len(l.names) == 1 {
		l.separator = '\t'
	}
	return l
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(s string) bool { return strings.TrimSpace(s) != "" })
}

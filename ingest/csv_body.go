package ingest

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/notice"
)

// body is the rows of values in a text, as far as they show without a header.
type body struct {
	separator rune
	width     int
	start     int // the first line of values in the head, or −1
}

// findBody returns the separator under which most lines have the given width, or any one width if
// that is zero, and most of their cells are values.
func (h *head) findBody(width int) body {
	best, usual := body{separator: ','}, 0 // and its values in a line
	var bestScore []int
	for _, separator := range h.separators {
		type tally struct{ lines, values int }
		tallies := map[int]tally{}
		for line := 0; line < h.lines(); line += h.lines()/bodyLines | 1 { // odd, for a file with every other line empty
			if cells := h.cells(line, separator); !blank(cells) && !strings.HasPrefix(cells[0], "#") {
				n := len(cells)
				if width > 0 && n > width && blank(cells[width:]) {
					n = width
				}
				tallies[n] = tally{tallies[n].lines + 1, tallies[n].values + countValues(cells)}
			}
		}
		for n, t := range tallies {
			fitting := 0
			if n == width {
				fitting = t.lines
			}
			if score := []int{fitting, t.values, t.lines, -n}; slices.Compare(score, bestScore) > 0 {
				best, usual, bestScore = body{separator: separator, width: n}, t.values/t.lines, score
			}
		}
	}
	for best.start = 0; best.start < h.lines(); best.start++ {
		cells := h.cells(best.start, best.separator)
		if len(cells) == best.width && len(cells) > 0 && !strings.HasPrefix(cells[0], "#") && 2*countValues(cells) > usual {
			return best
		}
	}
	best.start = -1
	return best
}

func countValues(cells []string) (n int) {
	for _, text := range cells {
		if cell.IsValue(text) {
			n++
		}
	}
	return n
}

// reconsider looks at the rows below a doubtful header, for a better one or for advice.
func (h *head) reconsider(l *csvLayout, wants []want, served bool) *csvLayout {
	if listed := h.listedNames(); listed != nil && (!served || listed.serves(wants)) {
		return listed
	}
	if served {
		return l
	}
	b := h.findBody(0)
	if b.start < 0 || l.above-h.skipped <= b.start && l.separator == b.separator && len(l.names) == b.width {
		return l
	}
	for line := max(0, b.start-1-maxUnitRows); line < b.start; line++ {
		if other, commented := h.headerAt(line, b.separator, wants); other != nil && !commented && len(other.names) == b.width {
			return other
		}
	}
	if first := h.skipped + b.start; b.start == 0 {
		l.advice = message.Errorf("", "line %d has values, so there seems to be no header: %v", first+1, namesAdvice(first, b.width))
	} else {
		l.advice = message.Errorf("", "the rows start on line %d, and have no header that fits them: %v", first+1, namesAdvice(first, b.width))
	}
	return l
}

func namesAdvice(skip, width int) notice.Notice {
	if skip == 0 {
		return message.New("", "name the %d columns with {Options.Names}", width)
	}
	return message.New("", "give {Options.SkipLines=%d}, and name the %d columns with {Options.Names}", skip, width)
}

// listedNames reads a header that is a count and then one name a line, above rows of that many values.
func (h *head) listedNames() *csvLayout {
	for line := range min(h.lines(), titleLines) {
		first, _, _ := strings.Cut(strings.Join(strings.Fields(string(h.line(line))), " "), " ")
		count, err := strconv.Atoi(first)
		if err != nil || count < 2 || count >= h.lines()-line-1 {
			continue
		}
		end := line + 1 + count
		l := &csvLayout{above: h.skipped + end, headerLines: 1 + count}
		for i := line + 1; i < end; i++ {
			l.addName(strings.TrimSpace(string(h.line(i))))
		}
		if slices.ContainsFunc(l.names, func(name string) bool { return name == "" || cell.IsValue(strings.Fields(name)[0]) }) {
			continue
		}
		for _, l.separator = range " ," {
			if cells := h.cells(end, l.separator); len(cells) == count && countValues(cells) == count {
				return l
			}
		}
	}
	return nil
}

// unitRows finds the lines right below the header that describe the columns: they have no value at
// all, and words where the rows have values. One word among labels may be a spoiled cell, and stays.
func (h *head) unitRows(l *csvLayout, isLabel func(column int) bool) (units lineRun) {
	first, end := l.above-h.skipped, l.above-h.skipped
	for end < h.lines() && !hasValue(h.cells(end, l.separator)) {
		if end++; end > first+maxUnitRows {
			return units
		}
	}
	if end == first {
		return units
	}
	balance := make([]int, len(l.names)) // of values over words
	for line := end; line < min(h.lines(), end+titleLines); line++ {
		cells := h.cells(line, l.separator)
		for i, text := range cells[:min(len(cells), len(balance))] {
			if cell.IsValue(text) && !isLabel(i) {
				balance[i]++
			} else if cell.IsWord(text) {
				balance[i]--
			}
		}
	}
	for line := first; line < end && len(l.names) > 1; line++ {
		cells := h.cells(line, l.separator)
		words, others := 0, 0
		for i, text := range cells {
			switch {
			case cell.IsWord(text) && (len(cells) != len(balance) || balance[i] > 0):
				words++
			case text != "":
				others++
			}
		}
		lone := words == 1 && others == 0 && len(cells) == len(balance) && !strings.ContainsAny(strings.Join(cells, "")[:1], "0123456789")
		if rule := strings.Trim(string(h.line(line)), "-=+|: \t,;") == "" && strings.Contains(string(h.line(line)), "---"); words > 1 || lone || rule {
			units = lineRun{line + 1 - first, l.above + 1}
		} else if !blank(cells) {
			break
		}
	}
	return units
}

// firstLine is the number of the line on which the rows start.
func (l *csvLayout) firstLine() int { return l.above + l.units.count + 1 }

// widthError is for a line with the wrong number of cells. If it is the first, the header may be at fault.
func (l *csvLayout) widthError(cells, line int, afterRows bool) error {
	header := message.New("", "the header on line %d", l.above-l.headerLines+1)
	if l.headerLines == 0 {
		header = message.New("", "{Options.Names}")
	}
	var advice []any
	if cells > l.width && l.separator == ',' {
		advice = append(advice, "a cell with a comma in it must be quoted")
	}
	switch {
	case afterRows:
		advice = append(advice, "a line that is not a row must start with #")
	case l.headerLines == 0:
		advice = append(advice, message.New("", "give a name for each column or, if the line is not a row, {Options.SkipLines=%d}", line))
	case cells < l.width:
		advice = append(advice, l.skipAdvice(line))
		fallthrough
	default:
		advice = append(advice, message.New("", "if the header does not name the columns, %v", namesAdvice(line-1, cells)))
	}
	return message.Errorf("bad-line", "line %d does not have the %d cells of %v, but %d"+strings.Repeat("; %v", len(advice)),
		append([]any{line, l.width, header, cells}, advice...)...)
}

// skipAdvice says how to start the rows below a line.
func (l *csvLayout) skipAdvice(line int) notice.Notice {
	return message.New("", "if the line is not a row, give {Options.SkipLines=%d} and {Options.Names=%q}", line, cell.List(l.names[:l.width]...))
}

// absent says why a text file may lack a wanted column.
func (p *part) absent(name string) error {
	var causes []any
	switch {
	case p.csv == nil:
	case p.csv.notUTF8:
		causes = append(causes, cell.NotUTF8("the file"))
	case p.csv.advice != nil:
		return message.Errorf("no-header", "no column %q: %v%v", message.Column(name), p.csv.advice, p.sheetAdvice())
	}
	return message.Errorf("no-column", "no column %q; the columns are %s"+strings.Repeat("; %v", len(causes))+"%v",
		slices.Concat([]any{message.Column(name), p.fieldNames()}, causes, []any{p.sheetAdvice()})...)
}

func (p *part) sheetAdvice() notice.Notice {
	if p.sheet == nil || len(p.sheet.Others) == 0 {
		return notice.Notice{}
	}
	return message.New("", "; this is sheet %q, and {Options.Sheet} takes another: %s", p.sheet.Name, printable(message.Listed(p.sheet.Others)))
}

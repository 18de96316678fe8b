package app

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/gpfit/gpfit/internal/base/message"
)

// Summary is what a verb has to say: a struct for encoding/json, which Text sets out for people.
type Summary interface{ text(p *page) }

// Text is a summary in aligned columns, and in the host's words.
func Text(s Summary, host Host) string {
	p := &page{host: host}
	p.columns = tabwriter.NewWriter(&p.buffer, 0, 0, 2, ' ', 0)
	s.text(p)
	_ = p.columns.Flush() // to memory
	return strings.Join(each(strings.Split(p.buffer.String(), "\n"), func(line string) string {
		return strings.TrimRight(line, " ")
	}), "\n")
}

// dataSummary says what a model was made from.
type dataSummary struct {
	Inputs       []string `json:"inputs"`
	Outputs      []string `json:"outputs"`
	Rows         int      `json:"rows"`
	SkippedRows  int      `json:"skipped_rows"`
	MissingCells int      `json:"missing_cells"`
}

func (d dataSummary) rowsText() string {
	rows := strconv.Itoa(d.Rows)
	if d.SkippedRows > 0 {
		rows += fmt.Sprintf(", and %d skipped", d.SkippedRows)
	}
	if d.MissingCells > 0 {
		rows += "; " + Counted(d.MissingCells, "missing cell")
	}
	return rows
}

// counts is the summary of a verb whose result is its files. It has no text.
type counts struct {
	Rows  int `json:"rows"`
	Draws int `json:"draws,omitempty"`
}

func (counts) text(*page) {}

// number is null in JSON where it is not finite.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// each maps a list. The result is never nil, so that JSON has an array.
func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

func numbers(values []float64) []number {
	return each(values, func(v float64) number { return number(v) })
}

// page sets text in aligned columns, section by section. Whatever it is given stays plain text.
type page struct {
	host    Host
	buffer  strings.Builder
	columns *tabwriter.Writer
}

func (p *page) word(format string, args ...any) string {
	return p.host.Word(message.New("", format, args...)).Message
}

func (p *page) row(cells ...string) {
	_, _ = fmt.Fprintln(p.columns, strings.Join(each(cells, Printable), "\t")) // to memory
}

// section leaves a blank line, and starts new columns under the headings.
func (p *page) section(headings ...string) {
	p.row()
	p.row(headings...)
}

// list starts a section, unless it would have no rows.
func (p *page) list(rows int, headings ...string) {
	if rows > 0 {
		p.section(headings...)
	}
}

// IsControl reports whether a terminal would act on r, and not show it.
func IsControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Printable writes control codes as escapes, in a form that JSON also reads.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if IsControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Counted is a number with its noun.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// plusMinus writes an estimate to the second digit of its sd, or to five digits if it has none.
func plusMinus(value, sd number) string {
	if !(sd > 0) || math.IsInf(float64(sd), 0) {
		return fmt.Sprintf("%.5g", value)
	}
	last := math.Floor(math.Log10(float64(sd))) - 1
	if size := max(math.Abs(float64(value)), float64(sd)); size > 1e-4 && size < 1e9 && last > -12 {
		if math.Abs(float64(value)) < math.Pow(10, min(last, 0))/2 {
			value = 0 // and not −0
		}
		return fmt.Sprintf("%.[1]*[2]f ± %.[1]*[3]f", int(max(-last, 0)), value, sd)
	}
	digits := math.Floor(math.Log10(math.Abs(float64(value)))) - last + 1
	return fmt.Sprintf("%.*g ± %.2g", int(min(max(digits, 2), 15)), value, sd)
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// result is what a command has to say: a struct whose JSON fields are those of --json, and which can
// also set itself out for people.
type result interface{ text(p *page) }

// runFields are the fields that every --json object ends with.
type runFields struct {
	Warnings []string `json:"warnings"`
	CPU      string   `json:"cpu"`
	Threads  int      `json:"threads"`
	Seconds  float64  `json:"seconds"`
}

func (a *app) runFields() runFields {
	return runFields{a.console.warned(), simd.Active().String(), runtime.GOMAXPROCS(0), secondsSince(a.started)}
}

func secondsSince(start time.Time) float64 { return float64(time.Since(start).Milliseconds()) / 1000 }

// print writes a result to standard output, or to standard error if a table has taken that.
func (a *app) print(r result) error {
	a.console.endProgress()
	if a.json {
		return a.printJSON(r)
	}
	p := newPage()
	r.text(p)
	if a.files.stdout == "" {
		_, err := os.Stdout.WriteString(p.String())
		return err
	}
	if !a.quiet && a.logFormat != "json" {
		_, _ = os.Stderr.WriteString(p.String()) // The table is the result, and it has been written.
	}
	return nil
}

func (a *app) printJSON(r any) error {
	own, err := json.Marshal(r)
	if err != nil {
		return err
	}
	common, err := json.Marshal(a.runFields())
	if err != nil {
		return err
	}
	var object bytes.Buffer
	if err := json.Indent(&object, fmt.Appendf(nil, "%s,%s", own[:len(own)-1], common[1:]), "", "  "); err != nil {
		return err
	}
	_, err = fmt.Println(printableLines(object.String()))
	return err
}

// printFit is print for the summary of work that was just done, which --quiet leaves out.
func (a *app) printFit(r result) error {
	switch {
	case a.json:
		return a.print(r)
	case a.quiet:
		return nil
	}
	return a.print(timed{r, a.runFields()})
}

type timed struct {
	result
	run runFields
}

func (t timed) text(p *page) {
	t.result.text(p)
	p.section()
	p.row(fmt.Sprintf("Done in %.3g s on %s, CPU path %s.", t.run.Seconds, counted(t.run.Threads, "thread"), t.run.CPU))
}

// counts is the --json object of a command whose result is its files.
type counts struct {
	Rows  int `json:"rows"`
	Draws int `json:"draws,omitempty"`
}

func (a *app) printCounts(c counts) error {
	a.console.endProgress()
	if !a.json {
		return nil
	}
	return a.printJSON(c)
}

// describe records the level and the model in a table's metadata. A nil table is skipped.
func describe(out *tableOutput, m model, level float64) error {
	if out == nil {
		return nil
	}
	var description any
	if f, grouped := m.(fleet); grouped {
		description = f.header() // thousands of groups' summaries would outweigh the table
	} else {
		description, _ = m.summary()
	}
	text, err := json.Marshal(description)
	out.Describe(level, string(text))
	return err
}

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
	buffer  strings.Builder
	columns *tabwriter.Writer
}

func newPage() *page {
	p := &page{}
	p.columns = tabwriter.NewWriter(&p.buffer, 0, 0, 2, ' ', 0)
	return p
}

func (p *page) row(cells ...string) {
	_, _ = fmt.Fprintln(p.columns, strings.Join(each(cells, printable), "\t")) // to memory
}

// section leaves a blank line, and starts new columns under the headings, if there are any.
func (p *page) section(headings ...string) {
	if p.row(); headings != nil {
		p.row(headings...)
	}
}

func (p *page) String() string {
	_ = p.columns.Flush() // to memory
	return strings.Join(each(strings.Split(p.buffer.String(), "\n"), func(line string) string {
		return strings.TrimRight(line, " ")
	}), "\n")
}

func counted(n int, noun string) string {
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

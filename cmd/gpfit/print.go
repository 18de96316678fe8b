package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// runFields are the fields that every --json object ends with.
type runFields struct {
	AutoFlags    []string `json:"auto_flags,omitzero"`
	SkippedLines int      `json:"skipped_lines"`
	app.Warnings
	CPU     string  `json:"cpu"`
	Threads int     `json:"threads"`
	Seconds float64 `json:"seconds"`
}

// print writes a summary to standard output, or to standard error if a file has taken that.
func (p *program) print(request app.Request, result app.Result) error {
	p.console.endProgress()
	run := runFields{autoFlags(result.Choice), result.SkippedLines, result.Warnings, simd.Active().String(), runtime.GOMAXPROCS(0), p.console.seconds()}
	if p.run.JSON {
		return printJSON(p.console.streams.Out, result.Summary, run)
	}
	text := app.Text(result.Summary, p.console)
	switch request.(type) {
	case *app.Fit, *app.Update, *app.Learn: // Their summaries only tell of work that was just done.
		if p.quiet {
			return nil
		}
		text += choiceText(result.Choice)
		text += fmt.Sprintf("\nDone in %.3g s on %s, CPU path %s.\n", run.Seconds, app.Counted(run.Threads, "thread"), run.CPU)
	}
	if !result.UsedStdout {
		_, err := strings.NewReader(text).WriteTo(p.console.streams.Out)
		return err
	}
	if !p.quiet && p.logFormat != "json" {
		_, _ = io.WriteString(p.console.streams.Err, text) // The file is the result, and it has been written.
	}
	return nil
}

func printJSON(out io.Writer, summary app.Summary, run runFields) error {
	own, errOwn := json.MarshalIndent(summary, "", "  ")
	if refusal, ok := errors.AsType[*json.MarshalerError](errOwn); ok {
		return refusal.Err
	}
	common, errCommon := json.MarshalIndent(run, "", "  ")
	if err := cmp.Or(errOwn, errCommon); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "%s,%s\n", printableLines(strings.TrimSuffix(string(own), "\n}")), printableLines(string(common[1:])))
	return err
}

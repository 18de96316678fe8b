// Package app has the verbs: fit, predict, sample, check, update, inspect and learn. Each is a plain
// request in a file of its own, which names its files, calls the library and returns a summary.
// Messages name a request's fields as the library's do, and the Host words them.
package app

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/notice"
)

// Host is the program that serves a request.
type Host interface {
	// Progress has the present stage, and the fraction of it that is done. Any goroutine may call it.
	Progress(stage string, fraction float64)
	// Word puts a notice in the terms of the host's users.
	Word(n notice.Notice) Remark
	// Warn has each warning once, as it arises.
	Warn(warning Remark)
	Stdin() io.Reader
	// Stdout is asked for at most once. text says that people may read what is written.
	Stdout(text bool) io.Writer
}

// Request is a verb with its settings. The path - means a standard stream.
type Request interface {
	do(ctx context.Context, r *Run) (Summary, error)
}

// Run serves one request. Its fields are the settings that every verb takes.
type Run struct {
	Host      Host
	Seed      uint64
	MaxMemory int64
	// TimeZone, if nil, is the one that the model was fitted with, if any.
	TimeZone *time.Location
	// JSON keeps standard output free, for the host to write the summary there.
	JSON bool
	// Memory is nil unless models stay in memory between runs.
	Memory *Memory

	files
	skippedLines int
	choice       *gp.Choice
	warnings     []Remark
	// warned has the messages of the warnings, and failed the groups that they name as failed.
	warned, failed map[string]bool
}

// Result is the outcome of a request that succeeded.
type Result struct {
	Summary  Summary
	Warnings Warnings
	// SkippedLines is as in ingest.Data, of the rows that were learned from.
	SkippedLines int
	// MissedGroups says that some groups have no result, and UsedStdout that a file went there.
	MissedGroups, UsedStdout bool
	// Choice is nil unless the model was chosen.
	Choice *gp.Choice
}

// Do serves the request. It leaves no unfinished file, whatever happens.
func (r *Run) Do(ctx context.Context, request Request) (result Result, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = message.Errorf("internal-fault", "a fault in gpfit itself, which is worth reporting: %v", fault)
		}
		r.Abort()
		r.table.abort()
	}()
	r.host, r.memory, r.warnings, r.warned, r.failed = r.Host, r.Memory, []Remark{}, map[string]bool{}, map[string]bool{}
	if r.zone = r.TimeZone; r.JSON {
		r.stdout = "{Run.JSON}"
	}
	summary, err := request.do(ctx, r)
	missed := slices.ContainsFunc(r.warnings, func(w Remark) bool { return w.Code == failedGroup || w.Code == uncheckedGroup })
	return Result{summary, listWarnings(r.warnings), r.skippedLines, missed, !r.JSON && r.stdout != "", r.choice}, err
}

func (r *Run) resources() gp.Resources {
	return gp.Resources{MaxMemory: r.MaxMemory, Progress: r.Host.Progress}
}

// Remark is an error or a warning as a host has worded it, with its data.
type Remark struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Columns []string `json:"columns,omitempty"`
	Rows    []int    `json:"rows,omitempty"` // from 1
	Options []Option `json:"options,omitempty"`
}

// Option is a setting by the host's name for it. Value is the string or bool that is advised, or nil.
type Option struct {
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// Warnings is the JSON form of warnings: their texts, and the same with their data.
type Warnings struct {
	Texts   []string `json:"warnings"`
	Details []Remark `json:"warning_details"`
}

func listWarnings(warnings []Remark) Warnings {
	return Warnings{each(warnings, func(w Remark) string { return w.Message }), warnings}
}

// usagef is a fault in the request itself.
func usagef(format string, args ...any) error {
	return message.Errorf(message.BadOption, format, args...)
}

// noticeOf also serves a warning that has only its text.
func noticeOf(w gp.Warning) notice.Notice {
	if w.Notice.Template == "" {
		return message.New(w.Code, "%s", w.Text)
	}
	return notice.Notice{Code: w.Code, Template: w.Notice.Template}
}

func warningf(code, format string, args ...any) gp.Warning {
	return gp.Warning{Code: code, Notice: message.New(code, format, args...)}
}

func asWarnings(notices []notice.Notice) []gp.Warning {
	return each(notices, func(n notice.Notice) gp.Warning { return gp.Warning{Code: n.Code, Notice: n} })
}

// warnOfTyped takes the warnings of times that were typed, and compared with the model's.
func (r *Run) warnOfTyped(notices []notice.Notice) {
	for _, w := range asWarnings(notices) {
		if w.Code != timetext.MixedZones || !r.zonesUnknown {
			r.warn(w)
		}
	}
}

// warn passes on each warning that is new.
func (r *Run) warn(warnings ...gp.Warning) {
	for _, w := range warnings {
		if worded := r.Host.Word(noticeOf(w)); !r.warned[worded.Message] {
			r.warned[worded.Message], r.warnings = true, append(r.warnings, worded)
			r.Host.Warn(worded)
		}
	}
}

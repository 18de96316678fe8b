// Package app has the verbs: fit, predict, sample, check, update, inspect and learn. Each is a plain
// request in a file of its own, which names its files, calls the library and returns a summary.
// Messages name a request's fields as the library's do, and the Host words them.
package app

import (
	"context"
	"io"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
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
	// JSON keeps standard output free, for the host to write the summary there.
	JSON bool

	files    files
	warnings []Remark
	// warned has the messages of the warnings, and failed the groups that they name as failed.
	warned, failed map[string]bool
}

// Result is the outcome of a request that succeeded.
type Result struct {
	Summary  Summary
	Warnings []Remark
	// MissedGroups says that some groups have no result, and UsedStdout that a file went there.
	MissedGroups, UsedStdout bool
}

// Do serves the request. It leaves no unfinished file, whatever happens.
func (r *Run) Do(ctx context.Context, request Request) (result Result, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = message.Errorf("internal-fault", "a fault in gpfit itself, which is worth reporting: %v", fault)
		}
		r.Abort()
	}()
	r.files.host, r.warnings, r.warned, r.failed = r.Host, []Remark{}, map[string]bool{}, map[string]bool{}
	if r.JSON {
		r.files.stdout = "{Run.JSON}"
	}
	summary, err := request.do(ctx, r)
	missed := slices.ContainsFunc(r.warnings, func(w Remark) bool { return w.Code == failedGroup || w.Code == uncheckedGroup })
	return Result{summary, r.warnings, missed, !r.JSON && r.files.stdout != ""}, err
}

// Abort drops every output that is not yet in place, and refuses any further write. Unlike the end
// of its context, it need not wait for Do, which may be blocked on a pipe.
func (r *Run) Abort() { r.files.abort() }

func (r *Run) resources() gp.Resources {
	return gp.Resources{MaxMemory: r.MaxMemory, Progress: r.Host.Progress}
}

package main

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
)

// stdio is the path that means standard input or output.
const stdio = "-"

var errAborted = errors.New("the run was stopped")

// files are the inputs and outputs of a run. Name the inputs first, so that no output can replace one.
type files struct {
	inputs []input
	// stdin and stdout name the flag or argument that has taken each.
	stdin, stdout string

	// mu lets a signal drop the outputs while they are being written.
	mu      sync.Mutex
	outputs []*output
	aborted bool
}

type input struct {
	role     string
	includes func(path string) bool
	// successor is the role of an output that may replace this input.
	successor string
}

// source names a table to read. role is its flag or argument.
func (f *files) source(role, path string) (ingest.Source, error) {
	if path == stdio {
		return ingest.Stream("standard input", os.Stdin), f.claimStdin(role)
	}
	src := ingest.Path(path)
	f.inputs = append(f.inputs, input{role: role, includes: src.Includes})
	return src, nil
}

// protect names a single file that is read.
func (f *files) protect(role, path string) { f.protectExceptFrom(role, path, "") }

func (f *files) protectExceptFrom(role, path, successor string) {
	if path != stdio {
		f.inputs = append(f.inputs, input{role, func(other string) bool { return atomicfile.Same(path, other) }, successor})
	}
}

func (f *files) claimStdin(role string) error {
	if f.stdin != "" {
		return usagef("%s and %s cannot both come from standard input", f.stdin, role)
	}
	f.stdin = role
	return nil
}

func (f *files) claimStdout(role string) error {
	if f.stdout != "" {
		return usagef("%s and %s cannot both go to standard output; give one of them a file", f.stdout, role)
	}
	f.stdout = role
	return nil
}

// output is a file that appears, whole, when it is committed; or standard output.
type output struct {
	files      *files
	role, path string
	file       *atomicfile.File
}

// create checks that an output can be written and replaces nothing else of this run.
// It returns nil for an empty path.
func (f *files) create(role, path string) (*output, error) {
	o := &output{files: f, role: role, path: path}
	switch path {
	case "":
		return nil, nil
	case stdio:
		return o, f.claimStdout(role)
	}
	for _, in := range f.inputs {
		if in.successor != role && in.includes(path) {
			return nil, usagef("%s %s would overwrite the input %s; choose another name", role, path, in.role)
		}
	}
	return o, f.locked(func() (err error) {
		for _, other := range f.outputs {
			if atomicfile.Same(other.path, path) {
				return usagef("%s and %s both name %s", other.role, role, path)
			}
		}
		if o.file, err = atomicfile.Create(path); err == nil {
			f.outputs = append(f.outputs, o)
		}
		return err
	})
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.file == nil {
		return os.Stdout.Write(p)
	}
	err = o.files.locked(func() error {
		n, err = o.file.Write(p)
		return err
	})
	return n, err
}

// save writes a whole output and puts it in place. A nil output is skipped.
func (o *output) save(write func(io.Writer) error) error {
	if o == nil {
		return nil
	}
	if err := write(o); err != nil {
		return err
	}
	return o.commit()
}

func (o *output) commit() error {
	if o.file == nil {
		return nil
	}
	return o.files.locked(o.file.Commit)
}

// abort drops every output that is not yet in place, and refuses any further write.
func (f *files) abort() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.aborted = true
	for _, o := range f.outputs {
		o.file.Abort()
	}
}

func (f *files) locked(do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.aborted {
		return errAborted
	}
	return do()
}

package app

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
	"github.com/gpfit/gpfit/internal/data/geo"
	"github.com/gpfit/gpfit/notice"
)

// stdio is the path that means standard input or output.
const stdio = "-"

// role names a file in messages, mostly by the mark of its field.
type role string

func (r role) name() notice.Notice { return notice.Notice{Template: string(r)} }

// files are the inputs and outputs of a run. A verb names them all before any work, and the inputs
// first, so that no output can replace one.
type files struct {
	host   Host
	memory *Memory
	// fault is the first in the naming. Run.read and Run.load return it, so a verb need not look.
	fault  error
	inputs []input
	// zone is the run's, or else its model's, or nil.
	zone *time.Location
	// zonesUnknown says that the model's file does not record whether its times had a zone.
	zonesUnknown bool
	// title and crs are those of Results, and rasterInputs the inputs that vary in a GeoTIFF's query.
	title        string
	crs          geo.CRS
	rasterInputs []string
	// stdin and stdout are the files that have taken each.
	stdin, stdout role
	// These are the outputs of Results and Saving, or nil where they are not wanted.
	table, groups  *tableOutput
	picture, model *output

	// mu lets the host drop the outputs while they are being written.
	mu      sync.Mutex
	outputs []*output
	aborted bool
}

type input struct {
	role     role
	includes func(path string) bool
	// successor is an output that may replace this input.
	successor role
}

// refuse keeps a fault, if it is the first. err may be nil.
func (f *files) refuse(err error) { f.fault = cmp.Or(f.fault, err) }

// source names a table to read.
func (f *files) source(as role, path string) ingest.Source {
	if path == stdio {
		return ingest.Stream("standard input", f.claimStdin(as))
	}
	src := ingest.Path(path)
	f.inputs = append(f.inputs, input{role: as, includes: src.Includes})
	return src
}

// readOnce reports whether a path is standard input or another pipe, whose rows cannot be read again.
func readOnce(path string) bool {
	info, err := os.Stat(path)
	return path == stdio || err == nil && info.Mode().Type() == os.ModeNamedPipe
}

// protect names a model that is read. successor may be empty.
func (f *files) protect(model ModelFile, successor role) {
	if model.Path != stdio && !f.memory.gives(model.Path) {
		f.inputs = append(f.inputs, input{"{ModelFile.Path}", func(other string) bool { return atomicfile.Same(model.Path, other) }, successor})
	}
}

// lockIfReplaced takes the lock of a model that is about to be read, if the new model goes to the same file.
func (f *files) lockIfReplaced(ctx context.Context, model ModelFile) {
	if f.fault == nil && f.model != nil && model.Path != stdio && atomicfile.Same(model.Path, f.model.path) {
		f.refuse(f.model.lock(ctx))
	}
}

func (f *files) claimStdin(as role) io.Reader {
	f.refuse(message.Require(f.stdin == "", "%v and %v cannot both come from standard input", f.stdin.name(), as.name()))
	f.stdin = as
	return f.host.Stdin()
}

func (f *files) claimStdout(as role, text bool) *output {
	f.refuse(message.Require(f.stdout == "", "%v and %v cannot both go to standard output; give one of them a file", f.stdout.name(), as.name()))
	if f.stdout = as; f.fault != nil {
		return nil
	}
	return &output{files: f, stdout: f.host.Stdout(text)}
}

// output is a file that appears, whole, when it is committed; or standard output.
type output struct {
	files  *files
	role   role
	path   string
	file   *atomicfile.File
	stdout io.Writer
}

// create checks that an output can be written and replaces nothing else of this run.
// It returns nil for an empty path.
func (f *files) create(as role, path string) *output {
	switch {
	case path == "" || f.fault != nil:
		return nil
	case path == stdio:
		return f.claimStdout(as, false)
	}
	o := &output{files: f, role: as, path: path}
	f.refuse(f.locked(func() (err error) {
		for _, in := range f.inputs {
			if in.successor != as && in.includes(path) {
				return usagef("%v %s would overwrite the input %v; choose another name", as.name(), path, in.role.name())
			}
		}
		for _, other := range f.outputs {
			if atomicfile.Same(other.path, path) {
				return usagef("%v and %v both name %s", other.role.name(), as.name(), path)
			}
		}
		if o.file, err = atomicfile.Create(path); err == nil {
			f.outputs = append(f.outputs, o)
		}
		return err
	}))
	return o
}

func (o *output) Write(p []byte) (n int, err error) {
	if o.file == nil {
		return o.stdout.Write(p)
	}
	err = o.guarded(func() error {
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
	return o.guarded(o.file.Commit)
}

// lock makes other writers of a model wait until this output is in place. A nil output is skipped.
func (o *output) lock(ctx context.Context) error {
	if o == nil || o.file == nil {
		return nil
	}
	return o.guarded(func() error { return o.file.Lock(ctx, o.files.host.Progress) })
}

// guarded keeps Abort from a file that is in use. Abort leaves pipes alone, since they may block.
func (o *output) guarded(do func() error) error {
	if o.file.InPlace() {
		return do()
	}
	return o.files.locked(do)
}

// Abort drops every output that is not yet in place, and refuses any further write to a file. It need not
// wait for the verb, which may be blocked on a pipe. End the context first, or it waits for a model's lock.
func (f *files) Abort() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.aborted = true
	for _, o := range f.outputs {
		if !o.file.InPlace() {
			o.file.Abort()
		}
	}
}

func (f *files) locked(do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.aborted {
		return message.Errorf("stopped", "the run was stopped")
	}
	return do()
}

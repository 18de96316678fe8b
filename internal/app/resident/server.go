// Package resident runs many command lines in one process, side by side, and keeps their models in memory between
// them. Each call has standard streams of its own, which travel in frames over one pair of pipes. The Python client
// is at the other end.
package resident

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/memory"
)

// Streams are a call's own.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Program is one run of the command.
type Program interface {
	// Run reports any failure on its streams, and returns the exit status.
	Run(ctx context.Context, args []string, models *app.Memory) int
	// Fail reports a failure that came from outside Run, and returns the status for it.
	Fail(err error) int
	// Abort removes unfinished files, without waiting for Run.
	Abort()
}

// Server serves one client.
type Server struct {
	start   func(Streams) Program
	waiting chan *call

	// mu orders the keeping of a model with the cancelling of its call, after which the client drops it.
	mu      sync.Mutex
	calls   map[uint64]*call
	models  store
	idle    *time.Timer
	stopped bool

	writing sync.Mutex
	out     io.Writer
}

// New returns a server that answers on out, and has start make the program for each call.
func New(out io.Writer, start func(Streams) Program) *Server {
	s := &Server{start: start, waiting: make(chan *call), out: out, calls: map[uint64]*call{}, models: newStore(memory.Default() / modelShare)}
	s.idle = time.AfterFunc(idleAfter, s.rest)
	return s
}

// Serve returns when in ends, as it does with the client's process, and then stops the server.
func (s *Server) Serve(ctx context.Context, in io.Reader) error {
	defer s.Stop()
	buffered := bufio.NewReaderSize(in, leastPieceBytes)
	for {
		f, err := readFrame(buffered)
		if err == nil {
			err = s.take(ctx, f)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// take never waits for a call, so none can hold up another.
func (s *Server) take(ctx context.Context, f frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c := s.calls[f.number]; f.kind {
	case kindCall:
		return s.begin(ctx, f)
	case kindDrop:
		s.models.drop(f.number)
		s.idle.Reset(idleAfter)
	case kindInput, kindTaken, kindCancel:
		if c != nil { // or else it has just ended
			c.take(f)
		}
	default:
		return fmt.Errorf("%w: a frame of kind %q", errNotAClient, f.kind)
	}
	return nil
}

func (s *Server) begin(ctx context.Context, f frame) error {
	r, err := parseRequest(f.body)
	if err != nil || s.stopped {
		return err
	}
	c := newCall(ctx, s, f.number, r)
	c.models = app.Memory{Given: s.models.use(r.model), Keep: r.keep != 0}
	s.calls[f.number] = c
	select {
	case s.waiting <- c:
	default:
		go s.work(c)
	}
	return nil
}

// work runs a call and waits for more, since growing a new goroutine's stack would be a tenth of a small call.
func (s *Server) work(c *call) {
	for c != nil {
		c.run()
		c = nil // Its model may be dropped during the wait.
		select {
		case c = <-s.waiting:
		case <-time.After(idleAfter):
		}
	}
}

// end keeps the call's model, if it has one.
func (s *Server) end(c *call, made *app.Held) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.calls, c.number); made != nil && c.ctx.Err() == nil {
		s.models.keep(c.keep, made)
	}
	if len(s.calls) == 0 && runtime.GOOS == "windows" {
		_ = os.Chdir(os.TempDir()) // Windows would not let the client delete the folder of its last call.
	}
	s.idle.Reset(idleAfter)
}

func (s *Server) trim() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models.trim()
}

func (s *Server) rest() {
	s.mu.Lock()
	idle, dropped := len(s.calls) == 0, s.models.dropped
	s.models.dropped = dropped && !idle
	s.mu.Unlock()
	if idle {
		giveBack(dropped)
	}
}

// send writes whole frames. If the client has gone, Serve learns of it from its input.
func (s *Server) send(frames []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(frames)
}

// Stop cancels every call and removes their unfinished files. It does not wait for their work, which may be
// blocked on a pipe.
func (s *Server) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	s.idle.Stop()
	for _, c := range s.calls {
		c.cancel()
	}
	for _, c := range s.calls {
		c.program.Abort()
	}
}

package resident

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gpfit/gpfit/internal/app"
)

// call is one request, with its standard streams.
type call struct {
	request
	server  *Server
	number  uint64
	ctx     context.Context
	cancel  context.CancelFunc
	program Program
	models  app.Memory

	// pieces has the answer to the one kindWant that may be open, which wanted tells of.
	pieces chan []byte
	wanted bool
	// untaken has an element for each piece of output that the client has yet to take.
	untaken chan struct{}
	output  []byte
	log     lockedBuffer
}

func newCall(ctx context.Context, s *Server, number uint64, r request) *call {
	c := &call{request: r, server: s, number: number, pieces: make(chan []byte, 1), untaken: make(chan struct{}, piecesAhead)}
	c.ctx, c.cancel = context.WithCancel(ctx)
	streams := Streams{In: c, Out: c, Err: &c.log}
	if !r.more {
		streams.In = bytes.NewReader(r.input) // which is copied with no buffer
	}
	c.program = s.start(streams)
	return c
}

func (c *call) run() {
	defer c.cancel()
	if c.model != 0 && c.models.Given == nil {
		c.server.end(c, nil)
		c.send(kindNotHeld, nil)
		return
	}
	begun := time.AfterFunc(begunAfter, func() { c.send(kindBegun, nil) })
	status := c.work()
	begun.Stop()
	c.server.end(c, c.models.Made)
	if c.ctx.Err() == nil {
		rest := appendFrame(nil, kindRest, c.number, c.output)
		c.server.send(appendFrame(rest, kindEnd, c.number, append([]byte{byte(status)}, c.log.bytes()...)))
	}
	c.server.trim()
}

func (c *call) work() (status int) {
	written := c.models.Given
	if len(c.args) > 0 {
		if err := enter(c.folder); err != nil {
			return c.program.Fail(err)
		}
		status = c.program.Run(c.ctx, c.args, &c.models)
		written = c.models.Made
	}
	if c.write && written != nil {
		file := bufio.NewWriterSize(modelWriter{c}, leastPieceBytes)
		if err := cmp.Or(written.Write(file), file.Flush()); err != nil {
			return c.program.Fail(err)
		}
	}
	return status
}

// enter changes the folder of all calls, which the client sends from one at a time. The process may be in it already,
// though it has been deleted and has no name, or cannot be reached by its name.
func enter(folder string) error {
	err := os.Chdir(folder)
	if err != nil {
		if here, _ := os.Getwd(); folder == "" || here == folder {
			return nil
		}
	}
	return err
}

// take has a frame from the client, and does not wait.
func (c *call) take(f frame) {
	switch f.kind {
	case kindCancel:
		c.cancel()
		go c.program.Abort()
	case kindInput:
		select {
		case c.pieces <- f.body:
		default:
		}
	case kindTaken:
		select {
		case <-c.untaken:
		default:
		}
	}
}

func (c *call) send(kind byte, body []byte) {
	if c.ctx.Err() == nil {
		c.server.send(appendFrame(make([]byte, 0, headerBytes+len(body)), kind, c.number, body))
	}
}

// Read is that of standard input. It asks for each piece while the one before is read.
func (c *call) Read(p []byte) (int, error) {
	if c.want(); len(c.input) == 0 && c.more {
		select {
		case c.input = <-c.pieces:
			c.wanted, c.more = false, len(c.input) > 0
			c.want()
		case <-c.ctx.Done():
			return 0, c.ctx.Err()
		}
	}
	if len(c.input) == 0 {
		return 0, io.EOF
	}
	n := copy(p, c.input)
	c.input = c.input[n:]
	return n, nil
}

func (c *call) want() {
	if c.more && !c.wanted {
		c.wanted = true
		c.send(kindWant, nil)
	}
}

// Write is that of standard output.
func (c *call) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), pieceBytes-len(c.output))
		if c.output, rest = append(c.output, rest[:n]...), rest[n:]; len(c.output) < leastPieceBytes {
			break
		}
		select {
		case c.untaken <- struct{}{}:
			c.send(kindOutput, c.output)
			c.output = c.output[:0]
		case <-c.ctx.Done():
			return 0, c.ctx.Err()
		}
	}
	return len(p), nil
}

// modelWriter need not wait for the client, which wants all of the file.
type modelWriter struct{ *call }

func (w modelWriter) Write(p []byte) (int, error) {
	for piece := range slices.Chunk(p, pieceBytes) {
		w.send(kindModel, piece)
	}
	return len(p), w.ctx.Err()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) bytes() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Bytes()
}

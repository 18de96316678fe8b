package memory

import (
	"context"
	"runtime"
	"sync"
)

// Pool shares one limit among tasks that run side by side, and what they leave behind.
type Pool struct {
	limit int64

	mu    sync.Mutex
	freed *sync.Cond
	// held stays to the end, claimed is the running tasks', and garbage is what large ones have let go of.
	held, claimed, garbage float64
	claims                 int
}

// NewPool starts with some bytes already held.
func NewPool(limit int64, held float64) *Pool {
	p := &Pool{limit: Limit(limit), held: held}
	p.freed = sync.NewCond(&p.mu)
	return p
}

// Claim is one task's share of a pool. Any goroutine of the task may use it.
type Claim struct {
	pool  *Pool
	bytes float64
}

// Claim returns an empty share, which must be ended.
func (p *Pool) Claim() *Claim { return &Claim{pool: p} }

// largeShare is the part of the limit from which a claim is worth a collection of garbage.
const largeShare = 1.0 / 16

// Raise waits until the task may have this many bytes. It fails if that would not fit even alone.
func (c *Claim) Raise(what string, bytes float64) error {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if bytes <= c.bytes {
		return nil
	}
	// A task that waits claims nothing, so no two wait for each other.
	for c.drop(); p.claims > 0 && p.held+p.claimed+bytes > float64(p.limit); c.drop() {
		p.freed.Wait()
	}
	if err := Check(what, p.held+bytes, p.limit); err != nil {
		return err
	}
	c.bytes, p.claimed, p.claims = bytes, p.claimed+bytes, p.claims+1
	if p.garbage > 0 && p.held+p.claimed+p.garbage > float64(p.limit) {
		// Left to itself, the collector would start only once the new arrays lay beside the old.
		p.garbage = 0
		runtime.GC()
	}
	return nil
}

// End gives the share back, but for the bytes that the task's result keeps. It fails if those do not fit.
func (c *Claim) End(what string, kept float64) error {
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.bytes > largeShare*float64(p.limit) {
		p.garbage += max(c.bytes-kept, 0)
	}
	c.drop()
	p.held += kept
	return Check(what, p.held, p.limit)
}

func (c *Claim) drop() {
	if p := c.pool; c.bytes > 0 {
		p.claimed, p.claims, c.bytes = p.claimed-c.bytes, p.claims-1, 0
		p.freed.Broadcast()
	}
}

// Gate is asked before a solver takes its bytes, of which kept are a factor that grows as the square of
// the cells, and stays. It may wait, or refuse.
type Gate func(bytes, kept float64) error

type gateKey struct{}

// WithGate returns a context under which each solver asks the gate first.
func WithGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// GateOf returns the context's gate, or nil.
func GateOf(ctx context.Context) Gate {
	gate, _ := ctx.Value(gateKey{}).(Gate)
	return gate
}

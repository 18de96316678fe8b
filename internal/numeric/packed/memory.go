package packed

import (
	"context"
	"sync"
	"unsafe"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const (
	strip = simd.Strip
	tile  = strip * strip

	// Work on a square matrix up to this size fits in cache and takes a few milliseconds at most,
	// so it stays on the caller's goroutine.
	smallSize = 512
)

func stripsFor(rows int) int { return ceilDiv(rows, strip) }
func padded(rows int) int    { return stripsFor(rows) * strip }
func ceilDiv(a, b int) int   { return (a + b - 1) / b }

// resize returns n elements of undefined value on a cache line's boundary, in store if it has room.
func resize(store []float64, n int) []float64 {
	if n <= cap(store) {
		return store[:n]
	}
	store = memory.Floats(n + strip)
	return store[-uintptr(unsafe.Pointer(&store[0]))/8%strip:][:n]
}

// spread runs the tasks on all processors, or on the caller's goroutine if the work is small.
func spread(ctx context.Context, small bool, tasks int, do func(worker, task int) error) error {
	if !small {
		return parallel.For(ctx, tasks, do)
	}
	for task := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := do(0, task); err != nil {
			return err
		}
	}
	return nil
}

// scratch is one task's memory.
type scratch struct {
	values []float64
	panel  Matrix
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func borrow(values int) *scratch {
	s := scratches.Get().(*scratch)
	s.values = resize(s.values, values)
	return s
}

func (s *scratch) release() { scratches.Put(s) }

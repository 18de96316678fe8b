package packed

import (
	"context"
	"sync"
	"unsafe"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const (
	strip = simd.Strip
	tile  = strip * strip
)

func stripsFor(rows int) int { return arith.CeilDiv(rows, strip) }
func padded(rows int) int    { return stripsFor(rows) * strip }

// resize returns n elements of undefined value on a cache line's boundary, in store if it has room.
func resize(store []float64, n int) []float64 {
	if n <= cap(store) {
		return store[:n]
	}
	store = memory.Floats(n + strip)
	return store[-uintptr(unsafe.Pointer(&store[0]))/8%strip:][:n]
}

// runTasks runs the tasks on all processors, or on the caller's goroutine if the work is small.
func runTasks(ctx context.Context, small bool, tasks int, do func(worker, task int) error) error {
	if small {
		return parallel.InTurn(ctx, tasks, do)
	}
	return parallel.For(ctx, tasks, do)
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

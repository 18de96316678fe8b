// Package arrowio converts between Arrow arrays and table columns, and keeps Arrow's readers within
// a memory limit and their panics away from callers.
package arrowio

import (
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// Guard runs do, and returns its panic as an error: Arrow panics on some damaged files.
func Guard(do func() error) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case error:
			err = p
		default:
			err = fmt.Errorf("%v", p)
		}
	}()
	return do()
}

// Guarded is Guard for a function with a result.
func Guarded[T any](do func() (T, error)) (v T, err error) {
	err = Guard(func() error { v, err = do(); return err })
	return v, err
}

// Decoded is Decoding for a function with a result.
func Decoded[T any](do func() (T, error)) (v T, err error) {
	err = Decoding(func() error { v, err = do(); return err })
	return v, err
}

// Decoding runs do under Guard, and says of a failure that the data are damaged, unless the memory
// limit was the cause. io.EOF itself passes.
func Decoding(do func() error) error {
	err := Guard(do)
	if err == nil || err == io.EOF {
		return err
	}
	if limit, ok := errors.AsType[*notice.LimitError](err); ok {
		return limit
	}
	return message.Errorf("bad-file", "damaged, cut off or not supported (%w)", err)
}

// Allocator is an Arrow allocator that refuses, by a panic for Guard, any buffer above a limit.
// It reuses released buffers, so that reading batch by batch leaves no garbage. An array that is
// never released is collected as usual.
type Allocator struct {
	limit int64
	mu    sync.Mutex
	free  [largestClass + 1][][]byte // by log₂ of the capacity
}

// NewAllocator returns an Allocator with a limit in bytes, where zero means the default.
func NewAllocator(limit int64) *Allocator { return &Allocator{limit: memory.Limit(limit)} }

func sizeClass(size int) int { return max(smallestClass, bits.Len(uint(max(size, 1)-1))) }

func (a *Allocator) check(size int64) error {
	return memory.Check("a block that it claims to hold", float64(size), a.limit)
}

// Allocate returns size zeroed bytes.
func (a *Allocator) Allocate(size int) []byte {
	if err := a.check(int64(size)); err != nil {
		panic(err)
	}
	class := sizeClass(size)
	if class > largestClass {
		return make([]byte, size)
	}
	b := a.take(class)
	if b == nil {
		return make([]byte, size, 1<<class)
	}
	clear(b[:size])
	return b[:size]
}

func (a *Allocator) take(class int) (b []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if last := len(a.free[class]) - 1; last >= 0 {
		b, a.free[class] = a.free[class][last], a.free[class][:last]
	}
	return b
}

// Reallocate returns b at another size.
func (a *Allocator) Reallocate(size int, b []byte) []byte {
	if size <= cap(b) {
		clear(b[min(len(b), size):size])
		return b[:size]
	}
	grown := a.Allocate(size)
	copy(grown, b)
	a.Free(b)
	return grown
}

// Free takes b back.
func (a *Allocator) Free(b []byte) {
	if class := sizeClass(cap(b)); class <= largestClass && cap(b) == 1<<class {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.free[class] = append(a.free[class], b)
	}
}

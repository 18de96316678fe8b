// Package lazy holds values that are computed on first use.
package lazy

import "sync"

// Value is computed on first use. Unlike sync.OnceValues it forgets a failure, so that one caller's
// cancelled context does not spoil a model for the rest.
type Value[T any] struct {
	mu    sync.Mutex
	done  bool
	value T
}

// Get returns the value, and computes it if no call has yet succeeded.
func (l *Value[T]) Get(compute func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done {
		return l.value, nil
	}
	value, err := compute()
	if err == nil {
		l.value, l.done = value, true
	}
	return value, err
}

// Known returns the value if it has been computed.
func (l *Value[T]) Known() (value T, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value, l.done
}

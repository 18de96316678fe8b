package kriging

import "sync"

// lazy is a value computed on first use. Unlike sync.OnceValues it forgets a failure, so that one
// caller's cancelled context does not spoil the model for the rest.
type lazy[T any] struct {
	mu    sync.Mutex
	done  bool
	value T
}

func (l *lazy[T]) get(compute func() (T, error)) (T, error) {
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

// Package parallel spreads independent tasks over the processors.
//
// Results must not depend on the number of threads, so callers cut work into tasks whose bounds
// depend on the problem alone, and add up per-task results in task order.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of goroutines that For uses for this many tasks.
func Workers(tasks int) int {
	return max(1, min(tasks, runtime.GOMAXPROCS(0)))
}

// For runs do for every task in [0, tasks), starting them in order. worker is below
// Workers(tasks), and no two running tasks share one, so it can index scratch space.
// It stops early when ctx ends or a task fails, and returns the error of the first failed task.
// A task's panic is raised again in the caller.
func For(ctx context.Context, tasks int, do func(worker, task int) error) error {
	if Workers(tasks) == 1 {
		return InTurn(ctx, tasks, do)
	}
	r := run{ctx: ctx, tasks: tasks, do: do, failedTask: tasks}
	var wg sync.WaitGroup
	for worker := 1; worker < Workers(tasks); worker++ {
		wg.Go(func() { r.work(worker) })
	}
	r.work(0)
	wg.Wait()
	if r.panicked != nil {
		panic(r.panicked)
	}
	return r.err
}

// InTurn is For on the caller's goroutine alone, as worker 0.
func InTurn(ctx context.Context, tasks int, do func(worker, task int) error) error {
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

// Chunks runs do over [0, n) in ranges of the given size, as For does.
func Chunks(ctx context.Context, n, size int, do func(worker, lo, hi int) error) error {
	return For(ctx, (n+size-1)/size, func(worker, task int) error {
		return do(worker, task*size, min(n, (task+1)*size))
	})
}

type run struct {
	ctx   context.Context
	tasks int
	do    func(worker, task int) error
	next  atomic.Int64

	mu         sync.Mutex
	failedTask int
	err        error
	panicked   any
}

func (r *run) work(worker int) {
	defer func() {
		if p := recover(); p != nil {
			r.next.Store(int64(r.tasks))
			r.mu.Lock()
			defer r.mu.Unlock()
			r.panicked = p
		}
	}()
	for {
		task := int(r.next.Add(1)) - 1
		if task >= r.tasks {
			return
		}
		err := r.ctx.Err()
		if err == nil {
			err = r.do(worker, task)
		}
		if err != nil {
			r.fail(task, err)
		}
	}
}

func (r *run) fail(task int, err error) {
	r.next.Store(int64(r.tasks))
	r.mu.Lock()
	defer r.mu.Unlock()
	if task < r.failedTask {
		r.failedTask, r.err = task, err
	}
}

package memory

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAPoolsTasksNeverPassItsLimitTogether(t *testing.T) {
	pool := NewPool(100, 10)
	var inUse atomic.Int64
	var tasks sync.WaitGroup
	for range 20 {
		tasks.Go(func() {
			claim := pool.Claim()
			for _, bytes := range []int64{20, 50} {
				if err := claim.Raise("a task", float64(bytes)); err != nil {
					t.Error(err)
				}
				if total := inUse.Add(bytes); total > 90 {
					t.Errorf("%d bytes are in use", total)
				}
				runtime.Gosched()
				inUse.Add(-bytes)
			}
			if err := claim.End("a task", 1); err != nil {
				t.Error(err)
			}
		})
	}
	tasks.Wait()
	if pool.Claim().Raise("a task", 71) == nil || pool.Claim().End("a task", 71) == nil {
		t.Error("71 bytes fit beside the 30 that are held")
	}
}

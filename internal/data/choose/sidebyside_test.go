package choose

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestRivalsAndTheirFoldsShareTheMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	for _, room := range []int{1, 3, 4} {
		var mu sync.Mutex
		var running, most, done int
		limit := int64(room) * trialBytes
		fold := func(int) error {
			mu.Lock()
			running++
			most = max(most, running)
			mu.Unlock()
			time.Sleep(time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			running, done = running-1, done+1
			return nil
		}
		err := SideBySide(t.Context(), limit, 4, func(int) error { return SideBySide(t.Context(), limit, 5, fold) })
		if err != nil || done != 20 || most > room {
			t.Errorf("with room for %d fits, %d of 20 were done, and %d at once: %v", room, done, most, err)
		}
	}
}

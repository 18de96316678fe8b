package resident

import (
	"cmp"
	"maps"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"

	"github.com/gpfit/gpfit/internal/app"
)

// store has the client's models. A factored model may be a thousand times its file, so the store may let any go,
// and the client then sends it again.
type store struct {
	models map[uint64]*stored
	uses   uint64
	// budget is for the whole heap, in bytes.
	budget  int64
	dropped bool
}

type stored struct {
	held    *app.Held
	lastUse uint64
}

func newStore(budget int64) store { return store{models: map[uint64]*stored{}, budget: budget} }

// use returns nil for a model that is not there.
func (s *store) use(number uint64) *app.Held {
	m := s.models[number]
	if m == nil {
		return nil
	}
	s.uses++
	m.lastUse = s.uses
	return m.held
}

func (s *store) keep(number uint64, held *app.Held) {
	s.models[number] = &stored{held: held}
	s.use(number)
}

func (s *store) drop(number uint64) {
	s.dropped = s.dropped || s.models[number] != nil
	delete(s.models, number)
}

// trim lets go of the models that were used longest ago, a quarter at a time, until the heap is within its budget.
func (s *store) trim() {
	// The measure is that of the last collection, so it is taken again before any model goes.
	for fresh := false; len(s.models) > leastModels && heapBytes(liveHeap) > s.budget; fresh = true {
		if fresh {
			numbers := slices.SortedFunc(maps.Keys(s.models), func(a, b uint64) int { return cmp.Compare(s.models[a].lastUse, s.models[b].lastUse) })
			for _, number := range numbers[:max(1, len(numbers)/4)] {
				s.drop(number)
			}
		}
		runtime.GC()
	}
}

const liveHeap = "/gc/heap/live:bytes"

func heapBytes(names ...string) (sum int64) {
	for _, name := range names {
		sample := []metrics.Sample{{Name: name}}
		metrics.Read(sample)
		sum += int64(sample[0].Value.Uint64())
	}
	return sum
}

// giveBack returns unused memory to the system, which a process that allocates nothing would do only after minutes.
func giveBack(dropped bool) {
	if dropped || heapBytes("/memory/classes/heap/objects:bytes", "/memory/classes/heap/free:bytes")-heapBytes(liveHeap) > idleBytes {
		runtime.GC() // Pools keep their contents through one collection.
		debug.FreeOSMemory()
	}
}

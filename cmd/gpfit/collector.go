package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Garbage may always reach garbageBytes, within gcPercent, and leastGCPercent of the heap. Beyond that it
// follows what a collection has to scan, which is little in a heap of long columns.
const garbageBytes, leastGCPercent, garbagePerScanned = 96 << 20, 12, 2

// A heap of many small models is dear to scan, so up to garbageBytes, garbage may pass gcPercent for this
// multiple of what is scanned.
const garbagePerPointers = 4

// residentGarbage spares the resident process a collection every few small calls.
const residentGarbage = 16 << 20

// runtimeLeastHeap is the heap that the runtime takes a smaller one for.
const runtimeLeastHeap = 4 << 20

var collector sync.Once

// startCollector lets garbage reach this many bytes however small the heap is. Only its first call counts.
func startCollector(leastGarbage uint64) {
	if os.Getenv("GOGC") == "" {
		collector.Do(func() { paceCollector(leastGarbage) })
	}
}

// liveBytes is the heap that the last collection kept.
func liveBytes() int64 {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	return int64(heap[0].Value.Uint64())
}

// paceCollector sets how far the heap may grow, and does so again after each collection.
func paceCollector(leastGarbage uint64) {
	heap := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	garbage := max(garbageBytes, garbagePerScanned*heap[0].Value.Uint64())
	// Before the first collection nothing counts as live, and a share of that would put the collection off for good.
	live := max(uint64(liveBytes()), heap[0].Value.Uint64(), 1)
	most := max(gcPercent, 100*min(garbagePerPointers*heap[0].Value.Uint64(), garbageBytes)/live)
	most = max(most, 100*leastGarbage/max(live, runtimeLeastHeap))
	debug.SetGCPercent(int(min(max(100*garbage/live, leastGCPercent), most)))
	runtime.AddCleanup(new(*byte), paceCollector, leastGarbage)
}

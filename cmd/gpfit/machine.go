package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/gpfit/gpfit/internal/base/memory"
)

// machine has the settings that hold for a whole process.
var machine struct {
	sync.Mutex
	runs, threads int
	maxMemory     int64
	set           bool
	// ownThreads and ownLimit are those that the process began with.
	ownThreads int
	ownLimit   int64
}

// takeMachine sets the threads and the collector's limit for a run, unless another is at work: its scratch space is
// sized by the threads.
func takeMachine(threads int, maxMemory int64) (release func()) {
	m := &machine
	m.Lock()
	defer m.Unlock()
	if m.runs++; m.runs == 1 && (!m.set || threads != m.threads || maxMemory > 0 || m.maxMemory > 0) {
		if !m.set {
			m.ownThreads, m.ownLimit = runtime.GOMAXPROCS(0), debug.SetMemoryLimit(-1)
		}
		if threads != m.threads {
			runtime.GOMAXPROCS(cmp.Or(threads, m.ownThreads))
		}
		switch {
		case maxMemory > 0:
			debug.SetMemoryLimit(maxMemory + liveBytes()) // The models of other runs are not this one's.
		case os.Getenv("GOMEMLIMIT") == "":
			debug.SetMemoryLimit(memory.Default())
		default:
			debug.SetMemoryLimit(m.ownLimit)
		}
		m.set, m.threads, m.maxMemory = true, threads, maxMemory
	}
	return func() {
		m.Lock()
		defer m.Unlock()
		m.runs--
	}
}

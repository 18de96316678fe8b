package kernel

import (
	"github.com/gpfit/gpfit/internal/kernel/quadrature"
)

// Workspace is scratch memory for one goroutine. Its zero value is ready.
type Workspace struct {
	memory []float64
	used   int
	jets   []jet
	block  []float64 // one summand's k, which may be far larger than a batch
	// integrators holds, by summand, what operators need at the θ last seen.
	integrators []*integrator
	trapezoids  quadrature.Trapezoids
	buckets     []bucket
	nodePoint   [][]float64 // one point, zero except while a bucket is emptied
	stretched   stretched   // the latest columns of a kernel whose length varies
}

// take returns n numbers of no particular value, which are the caller's until release.
func (ws *Workspace) take(n int) []float64 {
	padded := (n + 7) &^ 7 // whole cache lines
	if ws.used+padded > len(ws.memory) {
		// Slices taken earlier keep the old memory alive.
		ws.memory = make([]float64, max(2*(ws.used+padded), 1<<12))
	}
	ws.used += padded
	return ws.memory[ws.used-padded:][:n:n]
}

// zeros is take, cleared.
func (ws *Workspace) zeros(n int) []float64 {
	out := ws.take(n)
	clear(out)
	return out
}

// release gives back all that was taken since ws.used was mark.
func (ws *Workspace) release(mark int) { ws.used = mark }

func fill(dst []float64, v float64) {
	for i := range dst {
		dst[i] = v
	}
}

package model

import (
	"maps"
	"sync"
)

// passes has what was found in passes over a model's first rows. A model with rows appended takes them over, so that
// its summary costs only those rows.
type passes struct {
	mu   sync.Mutex
	made map[any]pass
}

type pass struct {
	rows  int
	found any
}

// follow must be called before p is shared.
func (p *passes) follow(earlier *passes) {
	earlier.mu.Lock()
	defer earlier.mu.Unlock()
	p.made = maps.Clone(earlier.made)
}

// Pass returns what a pass over all the rows finds. resume takes the rows from one on, of which there is at least one,
// and what was found before them, which starts as the zero value and must not be changed. Its result must not depend
// on where the pass was broken off. The key tells the model's passes apart.
func Pass[T any](f *Fitted, key any, resume func(before T, from int) T) T {
	p, rows := &f.passes, f.data.Rows()
	p.mu.Lock()
	last := p.made[key]
	p.mu.Unlock()
	found, _ := last.found.(T)
	if last.rows == rows {
		return found
	}
	found = resume(found, last.rows)
	if rows >= leastKeptPassRows {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.made == nil {
			p.made = map[any]pass{}
		}
		p.made[key] = pass{rows, found}
	}
	return found
}

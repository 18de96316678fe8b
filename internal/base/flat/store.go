package flat

import (
	"strings"
	"sync"
)

// blockBytes is what a Store takes at a time. A value past a sixteenth of that would waste too much of one.
const blockBytes = 256 << 10

// Store keeps many packed values side by side in large blocks, each of which lasts as long as any of its values.
// On their own they would lie scattered among garbage, and each would cost every collection a miss of the cache.
// It is safe for concurrent use. A nil Store keeps each value on its own.
type Store struct {
	mu    sync.Mutex
	block strings.Builder
}

func (s *Store) keep(bytes []byte) string {
	if s == nil || len(bytes) > blockBytes/16 {
		return string(bytes)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.block.Len()+len(bytes) > s.block.Cap() {
		s.block.Reset()
		s.block.Grow(blockBytes)
	}
	s.block.Write(bytes)
	return s.block.String()[s.block.Len()-len(bytes):]
}

package app

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
)

// InMemory stands for a model's path in a run that has a Memory.
const InMemory = "the model"

// Memory takes the place of a run's model files, for a host that serves many requests.
type Memory struct {
	// Given is read as InMemory. It may be nil.
	Given *Held
	// Keep asks for Made: the model that was saved as InMemory, or else the one that was loaded.
	Keep bool
	Made *Held
}

// Held is a model that stays in memory between runs. It is safe for concurrent use.
type Held struct {
	mu    sync.Mutex
	model model
	// maxMemory is that of the run that made the model, which keeps to it.
	maxMemory int64
}

// Write writes the model's file.
func (h *Held) Write(w io.Writer) error {
	h.mu.Lock()
	m := h.model
	h.mu.Unlock()
	return m.write(w)
}

// under returns the model as a run with these resources would load it.
func (h *Held) under(ctx context.Context, resources gp.Resources) (model, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.maxMemory != resources.MaxMemory {
		var file bytes.Buffer
		if err := h.model.write(&file); err != nil {
			return nil, err
		}
		m, err := asModel(modelfile.ReadAny(ctx, &file, resources))
		if err != nil {
			return nil, err
		}
		h.model, h.maxMemory = m, resources.MaxMemory
	}
	return h.model, nil
}

func (m *Memory) gives(path string) bool { return m != nil && m.Given != nil && path == InMemory }

func (m *Memory) takes(path string) bool { return m != nil && m.Keep && path == InMemory }

func (r *Run) keep(m model) {
	if r.Memory != nil && r.Memory.Keep {
		r.Memory.Made = &Held{model: m, maxMemory: r.MaxMemory}
	}
}

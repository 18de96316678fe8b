// Package modelfile saves and loads models.
package modelfile

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/gp"
)

// Kind says what sort of model a file holds.
type Kind string

// Process is the kind of a file with one gp.Posterior.
const Process Kind = "gp"

// KindOf returns the kind of the model file at path.
func KindOf(path string) (Kind, error) { panic("unimplemented") }

// Save writes the model to path, which holds the old file or the whole new one at every moment.
func Save(path string, p *gp.Posterior) error { panic("unimplemented") }

// Write writes the model to w.
func Write(w io.Writer, p *gp.Posterior) error { panic("unimplemented") }

// Load reads the model at path.
func Load(ctx context.Context, path string, r gp.Resources) (*gp.Posterior, error) {
	panic("unimplemented")
}

// Read reads a model from src.
func Read(ctx context.Context, src io.Reader, r gp.Resources) (*gp.Posterior, error) {
	panic("unimplemented")
}

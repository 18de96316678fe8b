// Package modelfile saves and loads models.
//
// A model file is one Arrow IPC file that holds the observations and everything else that fixes the
// predictions. A damaged file, or one of a newer format, is refused.
//
// Of observations given as random vectors a file keeps the joint law, but not the identity of their
// sources. A kernel of your own must be registered before its model is loaded.
package modelfile

import (
	"context"
	"errors"
	"io"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
)

// modelKind says what sort of model a file holds.
type modelKind string

// processKind is the kind of a file with one gp.Posterior.
const processKind modelKind = "gp"

// The causes for which a file is refused, for errors.Is.
var (
	ErrNotModel = errors.New("not a gpfit model file")
	ErrNewer    = errors.New("written by a newer gpfit")
	ErrDamaged  = errors.New("the model file is damaged")
)

// Save writes the model to path, which holds the old file or the whole new one at every moment.
func Save(path string, p *gp.Posterior) error {
	return atomicfile.WriteFile(path, func(w io.Writer) error { return Write(w, p) })
}

// Write writes the model to w.
func Write(w io.Writer, p *gp.Posterior) error {
	rows, spec, err := processCodec.Snapshot(p)
	if err != nil {
		return err
	}
	return writeContainer(w, processKind, []entry{{rows: rows, spec: spec}})
}

// Load reads the model at path.
func Load(ctx context.Context, path string, r gp.Resources) (*gp.Posterior, error) {
	c, err := openContainer(path, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return restore(ctx, c, r)
}

// Read reads a model from src, to its end.
func Read(ctx context.Context, src io.Reader, r gp.Resources) (*gp.Posterior, error) {
	c, err := readContainer(src, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	return restore(ctx, c, r)
}

func restore(ctx context.Context, c *container, r gp.Resources) (*gp.Posterior, error) {
	e, err := c.only(processKind)
	if err != nil {
		return nil, err
	}
	p, err := processCodec.Restore(ctx, e.rows, e.spec, r)
	return p, c.named(err)
}

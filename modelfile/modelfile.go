// Package modelfile saves and loads models.
//
// A model file is one Arrow IPC file that holds the observations and everything else that fixes the
// predictions. It is written in the oldest format that holds the model whole. A damaged file, or one
// with anything that this version does not know, is refused.
//
// Of observations given as random vectors a file keeps the joint law, but not the identity of their
// sources, so an update with more vectors warns. A kernel of your own must be registered before its model is loaded.
package modelfile

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/table"
)

// modelKind says what sort of model a file holds.
type modelKind string

const (
	processKind modelKind = "gp"          // one gp.Posterior
	groupsKind  modelKind = "groups"      // an entry of keys, and then one for each group's model
	learnerKind modelKind = "representer" // one representer.Model
)

var (
	snapshotProcess = format.ProcessCodec.Snapshot.(func(*gp.Posterior) (table.Table, *format.Process, error))
	rebuildProcess  = format.ProcessCodec.Restore.(func(context.Context, table.Table, *format.Process, gp.Resources) (*gp.Posterior, error))
)

// The causes for which a file is refused, for errors.Is.
var (
	ErrNotModel = message.Errorf("not-a-model", "not a gpfit model file")
	ErrNewer    = format.ErrNewer
	ErrDamaged  = format.ErrDamaged
)

// Save writes the model to path, which holds the old file or the whole new one at every moment.
// It waits for any [Update] of that file. To change a model that others may change too, use Update.
func Save(path string, p *gp.Posterior) error {
	return save(path, p, Write)
}

// Write writes the model to w.
func Write(w io.Writer, p *gp.Posterior) error {
	return new(parts).add(snapshotProcess(p)).write(w, processKind)
}

// Load reads the model at path.
func Load(ctx context.Context, path string, r gp.Resources) (*gp.Posterior, error) {
	return load(ctx, path, r, restore)
}

// Read reads a model from src, to its end.
func Read(ctx context.Context, src io.Reader, r gp.Resources) (*gp.Posterior, error) {
	return read(ctx, src, r, restore)
}

// LoadAny reads a model of whatever kind the file holds: a *gp.Posterior, *gp.Groups or *representer.Model.
func LoadAny(ctx context.Context, path string, r gp.Resources) (any, error) {
	return load(ctx, path, r, restoreAny)
}

// ReadAny is LoadAny for src, which it reads to its end.
func ReadAny(ctx context.Context, src io.Reader, r gp.Resources) (any, error) {
	return read(ctx, src, r, restoreAny)
}

func restoreAny(ctx context.Context, c *container, r gp.Resources) (any, error) {
	switch c.kind {
	case groupsKind:
		return restoreGroups(ctx, c, r)
	case learnerKind:
		return restoreLearner(ctx, c, r)
	}
	return restore(ctx, c, r)
}

func restore(ctx context.Context, c *container, r gp.Resources) (*gp.Posterior, error) {
	return restoreProcess(ctx, c, processKind, 0, r)
}

func restoreProcess(ctx context.Context, c *container, kind modelKind, place int, r gp.Resources) (*gp.Posterior, error) {
	var spec format.Process
	rows, err := c.model(kind, place, &spec)
	if err != nil {
		return nil, err
	}
	return rebuildProcess(ctx, rows, &spec, r)
}

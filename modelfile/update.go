package modelfile

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/atomicfile"
)

// Update replaces the model at path with what change makes of it, unless that fails.
//
// It holds the file's lock from the read to the rename, so other updates and saves, in any process,
// wait their turn and none is lost. Readers never wait. Its own wait is reported to r.Progress, and
// ends with ctx. change must not save to path, since it would wait for itself.
func Update[Model *gp.Posterior | *gp.Groups](ctx context.Context, path string, r gp.Resources, change func(Model) (Model, error)) error {
	switch change := any(change).(type) {
	case func(*gp.Groups) (*gp.Groups, error):
		return update(ctx, path, r, restoreGroups, change, WriteGroups)
	default:
		return update(ctx, path, r, restore, change.(func(*gp.Posterior) (*gp.Posterior, error)), Write)
	}
}

func update[Model any](ctx context.Context, path string, r gp.Resources, restore restorer[Model], change func(Model) (Model, error), write func(io.Writer, Model) error) error {
	return atomicfile.WriteLocked(ctx, path, r.Progress, func(w io.Writer) error {
		m, err := load(ctx, path, r, restore)
		if err != nil {
			return err
		}
		if m, err = change(m); err != nil {
			return err
		}
		return write(w, m)
	})
}

// save waits for any update, which would otherwise put the older model back.
func save[Model any](path string, m Model, write func(io.Writer, Model) error) error {
	return atomicfile.WriteLocked(context.Background(), path, nil, func(w io.Writer) error { return write(w, m) })
}

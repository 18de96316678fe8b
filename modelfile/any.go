package modelfile

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/gp"
)

// LoadAny reads a model of whatever kind the file holds: a *gp.Posterior, *gp.Groups or *representer.Model.
func LoadAny(ctx context.Context, path string, r gp.Resources) (any, error) {
	c, err := openContainer(path, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return restoreAny(ctx, c, r)
}

// ReadAny is LoadAny for src, which it reads to its end.
func ReadAny(ctx context.Context, src io.Reader, r gp.Resources) (any, error) {
	c, err := readContainer(src, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	return restoreAny(ctx, c, r)
}

func restoreAny(ctx context.Context, c *container, r gp.Resources) (any, error) {
	switch c.kind {
	case groupsKind:
		return restoreGroups(ctx, c, r)
	case learnerKind:
		return restoreLearner(c)
	}
	return restore(ctx, c, r)
}

package modelfile

import (
	"context"
	"io"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

var (
	snapshotLearner = format.LearnerCodec.Snapshot.(func(*representer.Model) (table.Table, *format.Learner, error))
	rebuildLearner  = format.LearnerCodec.Restore.(func(table.Table, *format.Learner) (*representer.Model, error))
)

// SaveLearner is Save for a model of package representer.
func SaveLearner(path string, m *representer.Model) error {
	return save(path, m, WriteLearner)
}

// WriteLearner is Write for a model of package representer.
func WriteLearner(w io.Writer, m *representer.Model) error {
	return new(parts).add(snapshotLearner(m)).write(w, learnerKind)
}

// LoadLearner is Load for a model of package representer.
func LoadLearner(path string, r representer.Resources) (*representer.Model, error) {
	return load(context.Background(), path, gp.Resources(r), restoreLearner)
}

func restoreLearner(_ context.Context, c *container, _ gp.Resources) (*representer.Model, error) {
	var spec format.Learner
	rows, err := c.model(learnerKind, 0, &spec)
	if err != nil {
		return nil, err
	}
	return rebuildLearner(rows, &spec)
}

package modelfile

import (
	"io"

	"github.com/gpfit/gpfit/internal/data/atomicfile"
	"github.com/gpfit/gpfit/representer"
)

// learnerKind is the kind of a file with one representer.Model.
const learnerKind modelKind = "representer"

// SaveLearner is Save for a model of package representer.
func SaveLearner(path string, m *representer.Model) error {
	return atomicfile.WriteFile(path, func(w io.Writer) error { return WriteLearner(w, m) })
}

// WriteLearner is Write for a model of package representer.
func WriteLearner(w io.Writer, m *representer.Model) error {
	rows, spec, err := learnerCodec.Snapshot(m)
	if err != nil {
		return err
	}
	return writeContainer(w, learnerKind, []entry{{rows: rows, spec: spec}})
}

// LoadLearner is Load for a model of package representer.
func LoadLearner(path string, r representer.Resources) (*representer.Model, error) {
	c, err := openContainer(path, r.MaxMemory)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return restoreLearner(c)
}

func restoreLearner(c *container) (*representer.Model, error) {
	e, err := c.only(learnerKind)
	if err != nil {
		return nil, err
	}
	m, err := learnerCodec.Restore(e.rows, e.spec)
	return m, c.named(err)
}

// Package persist hands package modelfile the functions that take models apart and rebuild them,
// so that the model file is the only saved form that users can rely on.
package persist

import "github.com/gpfit/gpfit/table"

// Codec serves one kind of model. Restore is a function, whose arguments depend on the kind.
type Codec[Model, Restore any] struct {
	Snapshot func(Model) (rows table.Table, description []byte, err error)
	Restore  Restore
}

// New infers a Codec's types.
func New[Model, Restore any](snapshot func(Model) (table.Table, []byte, error), restore Restore) Codec[Model, Restore] {
	return Codec[Model, Restore]{snapshot, restore}
}

// Each is a Codec, which the model's package sets as it starts. That package imports this one, so
// their types cannot be named here.
var Process, Groups, Learner any

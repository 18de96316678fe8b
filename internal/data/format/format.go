// Package format says what a model file stores about a model besides its columns: frozen structs
// for each version, and the migration between them. Other packages see only the newest structs.
// docs/modelfile.md describes the versions.
package format

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	strict "github.com/go-json-experiment/json"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
)

// Newest is the last version that can be read and written.
const Newest = 2

// The causes for which a model is refused.
var (
	ErrNewer   = message.Errorf("newer-model", "written by a newer gpfit")
	ErrDamaged = message.Errorf("damaged-model", "the model file is damaged")
)

// Damaged returns an ErrDamaged with its reason.
func Damaged(reason string, args ...any) error {
	return message.Errorf("", "%w (%w)", ErrDamaged, message.Errorf("", reason, args...))
}

// Unknown returns an ErrNewer for something that cannot be ignored without giving another model.
func Unknown(what, name string) error {
	return message.Errorf("", "%w: this one does not know the %s %.80q", ErrNewer, what, name)
}

// A model's package sets its codec as it starts, and package modelfile calls it, so that the file
// is the only saved form that users can rely on. The functions' types cannot be named down here.
var ProcessCodec, GroupsCodec, LearnerCodec struct {
	Snapshot, Restore any
	// ZonesUnknown takes a model of any kind, and answers for those of its own.
	ZonesUnknown func(model any) bool
}

// ZonesUnknown reports whether a model was loaded from a version that records no zones.
func ZonesUnknown(model any) bool {
	return slices.ContainsFunc([]func(any) bool{ProcessCodec.ZonesUnknown, GroupsCodec.ZonesUnknown, LearnerCodec.ZonesUnknown},
		func(unknown func(any) bool) bool { return unknown != nil && unknown(model) })
}

// Origin is what the version of its file says of a spec. It is not stored.
type Origin struct{ ZonesUnknown bool }

func (o *Origin) origin() *Origin { return o }

// Spec is a *Process, *Groups or *Learner.
type Spec interface {
	// inFormat1 returns a pointer to an empty struct of format 1.
	inFormat1() any
	// upgrade supplies what format 1 fixes and does not store.
	upgrade()
	origin() *Origin
	// terms lists the texts whose meaning depends on the version.
	terms() (kernels []*string, choices []choice)
}

// choice is the value of an enumerated field.
type choice struct{ field, value string }

// Encode returns the first version from oldest on that holds all the specs whole, and their texts in it.
// It respells their kernels, so that those mean the same in any program.
func Encode(oldest int, specs ...Spec) (version int, texts [][]byte, err error) {
	stored := make([]any, len(specs))
	version = oldest
	for i, s := range specs {
		kernels, choices := s.terms()
		need, err := versionFor(choices, Newest)
		if err != nil {
			return 0, nil, message.Errorf("cannot-save", "no format holds the model: %s", err.Error())
		}
		for _, text := range kernels {
			if kernel.NamesLater(*text) {
				need, *text = Newest, kernel.Qualified(*text)
			}
		}
		var whole bool
		if stored[i], whole = downgraded(s); !whole || need > 1 {
			version = Newest
		}
	}
	texts = make([][]byte, len(specs))
	for i := 0; i < len(specs) && err == nil; i++ {
		if version == Newest {
			stored[i] = specs[i]
		}
		texts[i], err = json.Marshal(stored[i])
	}
	return version, texts, err
}

// downgraded returns s in format 1, and whether it would come back from there the same.
func downgraded(s Spec) (old any, whole bool) {
	old, again := s.inFormat1(), reflect.New(reflect.TypeOf(s).Elem()).Interface().(Spec)
	migrate(old, s)
	migrate(again, old)
	again.upgrade()
	*again.origin() = *s.origin()
	return old, reflect.DeepEqual(again, s)
}

// Decode fills an empty spec from its text in the given version.
func Decode(version int, text []byte, s Spec) error {
	if version == 1 {
		old := s.inFormat1()
		if err := Unmarshal(text, old); err != nil {
			return err
		}
		migrate(s, old)
		s.upgrade()
		s.origin().ZonesUnknown = true
	} else if err := Unmarshal(text, s); err != nil {
		return err
	}
	return checkTerms(version, s)
}

// Unmarshal reads JSON in which every name is that of a field, exactly and once.
func Unmarshal(text []byte, into any) error {
	err := strict.Unmarshal(text, into, strict.RejectUnknownMembers(true))
	if fault, ok := errors.AsType[*strict.SemanticError](err); ok && errors.Is(err, strict.ErrUnknownName) {
		return Unknown("field", string(fault.JSONPointer))
	} else if err != nil {
		return Damaged("%w", err)
	}
	return nil
}

// versionFor returns the oldest version that has all the choices, or refuses one that limit lacks.
func versionFor(choices []choice, limit int) (int, error) {
	version := 1
	for _, c := range choices {
		if slices.Contains(choices1[c.field], c.value) {
			continue
		}
		if version = 2; version > limit || !slices.Contains(choices2[c.field], c.value) {
			return 0, Unknown("value of "+c.field, c.value)
		}
	}
	return version, nil
}

// checkTerms refuses a value or a kernel's name that the version does not have.
func checkTerms(version int, s Spec) error {
	kernels, choices := s.terms()
	for _, text := range kernels {
		switch {
		case !kernel.NamesLater(*text):
		case kernel.Qualified(*text) != *text:
			return message.Errorf("unregistered-kernel", "the model's kernel %.200q names one that its program had registered, "+
				"not the built-in kernel of that name; register it with covariance.Register before loading", *text)
		case version == 1:
			return Damaged("format 1 cannot hold the kernel %.200q", *text)
		}
	}
	_, err := versionFor(choices, version)
	return err
}

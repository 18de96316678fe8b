package gp

import (
	"context"
	"sync/atomic"
	"unique"

	"github.com/gpfit/gpfit/internal/base/flat"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
)

// Entry is a [Group] whose model is built only when it is asked for. Thousands of small groups are kept as
// their rows and learned values alone, so going through their entries is far cheaper than [Groups.All].
type Entry struct {
	Key    []string
	Err    error
	Update UpdateCounts

	// At most one is set.
	live   *Posterior
	packed *packedModel
}

// packedModel has what a model file would of a model.
type packedModel struct {
	common *commonParts
	// set is a schema.Dataset without its roles, state a modelState, and warnings a modelWarnings.
	set, state string
	warnings   unique.Handle[string]
	rows       int
	// lent is the model that a caller has been given. Random vectors are correlated only if they come from one model.
	lent atomic.Pointer[Posterior]
}

// commonParts are the same for most groups.
type commonParts struct {
	opts  Options
	roles schema.Roles
}

type modelState struct {
	Learned        model.Learned
	Anchors        schema.Anchors
	Solution       inference.Solution
	Screening      schema.Screening
	Parameters     Parameters
	Update         UpdateCounts
	UpdateWarnings []notice.Notice
}

// modelWarnings are often the same for many groups. Learned are those that the modelState lacks.
type modelWarnings struct{ All, Learned []notice.Notice }

// Rows counts those that the model uses. It is zero if there is no model.
func (e Entry) Rows() int {
	switch {
	case e.live != nil:
		return e.live.set.Table.Rows()
	case e.packed != nil:
		return e.packed.rows
	}
	return 0
}

func (e Entry) fitted() bool { return e.live != nil || e.packed != nil }

// Observations are those of the model, or none.
func (e Entry) Observations() Observations {
	switch {
	case e.live != nil:
		return e.live.Observations()
	case e.packed != nil:
		return (&Posterior{set: e.packed.dataset()}).Observations()
	}
	return Observations{}
}

// Warnings are those of the model, as data.
func (e Entry) Warnings() []notice.Notice {
	switch {
	case e.live != nil:
		return e.live.warnings()
	case e.packed != nil:
		return flat.Unpack[modelWarnings](e.packed.warnings.Value()).All
	}
	return nil
}

// Group returns the entry with its model, which may be a copy that is built for this call and not kept. Random vectors
// from two copies are independent, so take those from [Groups.Model].
func (e Entry) Group() Group { return e.with(e.model(context.Background())) }

func (e Entry) with(p *Posterior, err error) Group {
	if err != nil {
		e.Err = err
	}
	return Group{Key: e.Key, Model: p, Err: e.Err, Update: e.Update}
}

// lend is model, but gives the same one for good.
func (e Entry) lend() (*Posterior, error) {
	p, err := e.model(context.Background())
	if err != nil || e.packed == nil {
		return p, err
	}
	e.packed.lent.CompareAndSwap(nil, p)
	return e.packed.lent.Load(), nil
}

// model is nil if there is none.
func (e Entry) model(ctx context.Context) (*Posterior, error) {
	if e.packed == nil {
		return e.live, nil
	}
	if p := e.packed.lent.Load(); p != nil {
		return p, nil
	}
	s, opts := flat.Unpack[modelState](e.packed.state), e.packed.common.opts
	opts.Parameters, s.Learned.Warnings = s.Parameters, flat.Unpack[modelWarnings](e.packed.warnings.Value()).Learned
	p, err := refit(ctx, e.packed.dataset(), opts, s.Anchors, &s.Learned, &s.Solution)
	if err != nil {
		return nil, err
	}
	p.screening, p.update, p.updateWarnings = s.Screening, s.Update, s.UpdateWarnings
	return p, nil
}

func (m *packedModel) dataset() schema.Dataset {
	set := flat.Unpack[schema.Dataset](m.set)
	set.Roles = m.common.roles
	return *set
}

// bytes is the memory that the group keeps.
func (e Entry) bytes() float64 {
	switch {
	case e.live != nil:
		return groupBytes + e.live.fitted.Bytes()
	case e.packed != nil:
		return entryBytes + float64(len(e.packed.set)+len(e.packed.state))
	}
	return entryBytes
}

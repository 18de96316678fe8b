package modelfile

import (
	"context"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/persist"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

type (
	processRestorer = func(context.Context, table.Table, []byte, gp.Resources) (*gp.Posterior, error)
	groupsRestorer  = func(context.Context, table.Table, []byte, gp.Resources, func(key []string) (*gp.Posterior, error)) (*gp.Groups, error)
	learnerRestorer = func(table.Table, []byte) (*representer.Model, error)
)

var (
	processCodec = persist.Process.(persist.Codec[*gp.Posterior, processRestorer])
	groupsCodec  = persist.Groups.(persist.Codec[*gp.Groups, groupsRestorer])
	learnerCodec = persist.Learner.(persist.Codec[*representer.Model, learnerRestorer])
)

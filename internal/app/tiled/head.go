package tiled

import (
	"bytes"
	"context"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/numeric/nearby"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/table"
)

// head is an ordinary model of a sample, which every process loads. It fixes how rows become numbers, the trend's columns,
// the inducing points and the parameters.
type head struct {
	*model.Divided
	content   []byte
	posterior *gp.Posterior
	schema    *schema.Schema
	fitted    *model.Fitted
	shape     shape
}

// newHead gives a sample's model other parameters. The result has been through its file, as the workers' has.
func newHead(ctx context.Context, sample *gp.Posterior, found *model.Learned, r gp.Resources) (*head, error) {
	refitted, err := inside.Refit(ctx, sample, found, auto.Divisible().Name)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := modelfile.Write(&file, refitted.(*gp.Posterior)); err != nil {
		return nil, err
	}
	return loadHead(ctx, file.Bytes(), r)
}

func loadHead(ctx context.Context, content []byte, r gp.Resources) (h *head, err error) {
	h = &head{content: content}
	if h.posterior, err = modelfile.Read(ctx, bytes.NewReader(content), r); err != nil {
		return nil, err
	}
	h.schema, h.fitted = inside.Parts(h.posterior)
	if h.Divided, err = h.fitted.Divide(); err != nil {
		return nil, err
	}
	first, _, err := h.schema.Read(h.dataset(h.posterior.Observations().Table.Slice(0, 1)))
	h.shape = shapeOf(first, h.HasStandins())
	return h, err
}

func (h *head) dataset(t table.Table) schema.Dataset {
	return schema.Dataset{Table: t, Roles: h.schema.Roles}
}

// usable returns those of a table's rows that are, with their keys.
func (h *head) usable(s *schema.Schema, t table.Table) (rows model.Rows, keys []float64, screening schema.Screening, err error) {
	key, err := t.Column(KeyColumn)
	if err != nil {
		return rows, nil, screening, err
	}
	if rows, screening, err = s.Read(h.dataset(t)); err != nil || screening.Kept == nil {
		return rows, key.Floats, screening, err
	}
	return rows.Selected(screening.Kept, h.shape.q), table.Table{key}.Select(screening.Kept)[0].Floats, screening, nil
}

// placed returns embedded sites as points in a metric.
func placed(sites *kernel.Sites, metric [][]float64) nearby.Points {
	p := nearby.Points{Dims: len(metric), X: make([]float64, sites.Len()*len(metric))}
	for d, row := range metric {
		for c, weight := range row {
			for i := 0; weight != 0 && i < sites.Len(); i++ {
				p.X[i*p.Dims+d] += float64(weight * sites.X[c][i])
			}
		}
	}
	return p
}

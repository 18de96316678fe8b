package tiled

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/numeric/cuts"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// version is that of the structs here and of the records, which docs/spark.md describes. Each stored part
// is two frames, of which the first is JSON.
const version = 1

// common1 precedes the head's model file.
type common1 struct {
	Version   int         `json:"Version"`
	Metric    [][]float64 `json:"Metric"`
	Cuts      []cut1      `json:"Cuts"`
	Neighbors int         `json:"Neighbors"`
	Inducing  []int32     `json:"Inducing"`
	Carried   int         `json:"Carried"`
	Starts    []float64   `json:"Starts"`
	Gram      []float64   `json:"Gram"`
	Jitter    []float64   `json:"Jitter"`
}

type cut1 struct {
	Axis  int     `json:"Axis"`
	At    float64 `json:"At"`
	Below int     `json:"Below"`
	Above int     `json:"Above"`
}

// tile1 precedes a tile's records, which run from coarse to fine.
type tile1 struct {
	Version int         `json:"Version"`
	Tile    int         `json:"Tile"`
	Rule    format.Rule `json:"Rule"`
}

func store(header any, body []byte) ([]byte, error) {
	text, err := json.Marshal(header)
	return framed(text, body), err
}

func unstore(content []byte, header any) (body []byte, err error) {
	text, body, err := unframed(content)
	if err != nil {
		return nil, err
	}
	var stated struct{ Version int }
	if json.Unmarshal(text, &stated) == nil && stated.Version > version {
		return nil, format.Unknown("version of tiles", strconv.Itoa(stated.Version))
	}
	return body, format.Unmarshal(text, header)
}

func (h *head) storeCommon(a *atlas, c solver.Common, all model.PieceSums, jitter []float64) ([]byte, error) {
	sides := arrays.Map(a.Tiles, func(c cuts.Cut) cut1 { return cut1(c) })
	return store(common1{version, a.Metric, sides, c.Final.Neighbors, c.Inducing, c.Carried, h.Starts(), all.Gram, jitter}, h.content)
}

func (h *head) storeTile(tile int, rows model.Rows, finished model.Finished) ([]byte, error) {
	header := tile1{Version: version, Tile: tile}
	if err := format.Copy(&header.Rule, &finished.Rule); err != nil {
		return nil, err
	}
	write, body := h.shape.writer(rows), make([]byte, 0, len(finished.Order)*h.shape.width()*numberBytes)
	for _, row := range finished.Order {
		body = write(body, int(row))
	}
	return store(header, body)
}

// Model is what all the tiles of a stored model share.
type Model struct {
	head   *head
	stored common1
	tiles  cuts.Tree
}

// Open reads Result.Common.
func Open(ctx context.Context, common []byte, r gp.Resources) (*Model, error) {
	m := new(Model)
	file, err := unstore(common, &m.stored)
	if err != nil {
		return nil, err
	}
	if m.head, err = loadHead(ctx, file, r); err != nil {
		return nil, err
	}
	s, coordinates := &m.stored, len(m.head.fitted.Sites().X)
	m.tiles = arrays.Map(s.Cuts, func(c cut1) cuts.Cut { return cuts.Cut(c) })
	if len(s.Metric) == 0 || slices.ContainsFunc(s.Metric, func(row []float64) bool { return len(row) != coordinates }) ||
		!m.tiles.Valid(len(s.Metric)) || len(s.Jitter) != m.head.shape.q || !m.head.StartFrom(s.Starts) {
		return nil, format.Damaged("what the tiles share does not fit the model")
	}
	return m, nil
}

// Sample reads queries, and names the columns of answers, as the tiles do. Its numbers are not the model's.
func (m *Model) Sample() *gp.Posterior { return m.head.posterior }

// Locate returns the tile that answers each row of a query. Any answers a row that has no place.
func (m *Model) Locate(at table.Table) ([]int64, error) {
	q, err := m.head.schema.ReadQuery(at, schema.Question{})
	if err != nil {
		return nil, err
	}
	sites, err := m.head.schema.Space.Embed(q.Sites)
	if err != nil {
		return nil, err
	}
	tiles, points := make([]int64, at.Rows()), placed(sites, m.stored.Metric)
	for i := range points.Len() {
		row := i
		if q.Kept != nil {
			row = q.Kept[i]
		}
		tiles[row] = int64(m.tiles.Find(points.At(int32(i))))
	}
	return tiles, nil
}

// Tile returns the model that answers the queries which Locate gives to a stored tile. Only its Predict may be used,
// with options that CheckBands allows.
func (m *Model) Tile(ctx context.Context, content []byte) (*gp.Posterior, error) {
	var header tile1
	var rule solver.Rule
	body, err := unstore(content, &header)
	if err = cmp.Or(err, format.Copy(&rule, &header.Rule)); err != nil {
		return nil, err
	}
	h, s := m.head, &m.stored
	stored := records{body, h.shape.width()}
	if !stored.whole() || header.Tile < 0 || header.Tile >= m.tiles.Cells() {
		return nil, format.Damaged("tile %d does not fit the model", header.Tile)
	}
	rows := h.shape.rows(stored, arrays.Sequence[int32](stored.len()))
	if slices.ContainsFunc(rows.Label, func(code int32) bool { return code < 0 || int(code) >= len(h.schema.NoiseLabels) }) {
		return nil, format.Damaged("tile %d has a label that the model lacks", header.Tile)
	}
	common := solver.Common{Final: solver.Neighbourhood{Neighbors: s.Neighbors}, Inducing: s.Inducing, Carried: s.Carried}
	fitted, err := h.Restore(ctx, common, rows, rule, solver.Totals{Gram: s.Gram}, s.Jitter)
	if err != nil {
		return nil, err
	}
	return inside.With(h.posterior, fitted).(*gp.Posterior), nil
}

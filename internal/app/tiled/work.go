package tiled

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// Pass is a kind of work that a cluster does on all of the rows.
type Pass string

// The first two take parts of the user's table, and the others each tile's records.
const (
	Survey Pass = "survey" // picks rows for the driver
	Route  Pass = "route"  // gives each tile some records
	Settle Pass = "settle" // gives sums, and records to take the place of the tile's
	Learn  Pass = "learn"  // gives sums
	Finish Pass = "finish" // gives sums, and the tile to store
)

// Reading is how to read the user's table.
type Reading struct {
	// Columns keep KeyColumn. Like has a row of the kinds that they must have.
	Columns            gp.Columns
	Like               table.Table
	Missing            []string
	DateOrder, Decimal string
}

// Job is all that a worker needs for a pass, besides its rows.
type Job struct {
	Pass    Pass
	Reading Reading
	Survey  *survey
	Head    []byte
	Atlas   *atlas
	Common  solver.Common
	At      model.Point
}

// Done is what a worker gives back.
type Done struct {
	Picks []Pick `json:"picks,omitempty"`
	// Sums are for Add, and for the driver. Those of several workers are joined as they are.
	Sums []byte `json:"sums,omitempty"`
	// Parts go to tiles, and Incomplete and Unsound count the rows that went to none.
	Parts      []Part `json:"parts,omitempty"`
	Incomplete int    `json:"incomplete"`
	Unsound    int    `json:"unsound"`
	// Held counts the rows in the parts.
	Held int `json:"held"`
}

// Part is some of a tile.
type Part struct {
	Tile    int    `json:"tile"`
	Bytes   int    `json:"bytes"`
	Content []byte `json:"-"`
}

func newPart(tile int, content []byte) Part { return Part{tile, len(content), content} }

// ReadJob reads one that Fit has given to its cluster.
func ReadJob(content []byte) (*Job, error) {
	j := new(Job)
	if err := decodeNext(bytes.NewReader(content), j); err != nil {
		return nil, message.Errorf(message.BadData, "this is not a job of this version of gpfit: %s", err.Error())
	}
	return j, nil
}

// OnRows does a pass of Survey or Route, on some rows that were read as the job says.
func (j *Job) OnRows(ctx context.Context, obs gp.Observations, r gp.Resources) (done Done, err error) {
	if j.Pass == Survey {
		// Numbers that the kernel takes for labels may be rare too.
		labels := slices.DeleteFunc(slices.Clone(j.Reading.Like), func(c table.Column) bool { return c.Labels == nil })
		obs.Table = schema.AsLabels(obs.Table, labels.Names())
		done.Picks, err = j.Survey.picks(obs)
		return done, err
	}
	h, err := loadHead(ctx, j.Head, r)
	if err != nil {
		return done, err
	}
	rows, keys, screening, err := h.usable(h.schema, obs.Table)
	if err != nil {
		return done, err
	}
	sites, err := h.schema.Space.Embed(rows.Sites)
	if err != nil {
		return done, err
	}
	points, write, parts := placed(sites, j.Atlas.Metric), h.shape.writer(rows), make([][]byte, j.Atlas.Tiles.Cells())
	var tiles []int
	var record []byte
	gaps := make([]float64, points.Dims)
	for i, key := range keys {
		point := points.At(int32(i))
		tiles = j.Atlas.tilesOf(tiles[:0], point, key, gaps)
		record = write(appendNumbers(record[:0], j.Atlas.turn(point, key), float64(tiles[0])), i)
		for _, tile := range tiles {
			parts[tile] = append(parts[tile], record...)
		}
		done.Held += len(tiles)
	}
	for tile, content := range parts {
		if content != nil {
			done.Parts = append(done.Parts, newPart(tile, content))
		}
	}
	done.Incomplete, done.Unsound = screening.Incomplete, screening.Unsound
	return done, nil
}

// OnTile does any other pass, on all of a tile's parts, joined in any order.
func (j *Job) OnTile(ctx context.Context, tile int, content []byte, r gp.Resources) (done Done, err error) {
	h, err := loadHead(ctx, j.Head, r)
	if err != nil {
		return done, err
	}
	tagged := records{content, tagNumbers + h.shape.width()}
	if !tagged.whole() || tagged.len() <= max(j.Common.Plain.Neighbors, j.Common.Final.Neighbors) {
		return done, errChanged
	}
	piece, order := h.shape.piece(tagged, tile)
	var sums model.PieceSums
	switch j.Pass {
	case Settle:
		if piece.Standins, sums, err = h.Settle(ctx, piece, j.At.Beta); err == nil {
			write, out := h.shape.writer(piece.Rows), make([]byte, 0, len(content))
			for i, row := range order {
				out = write(appendNumbers(out, tagged.at(row, 0), tagged.at(row, 1)), i)
			}
			done.Parts = []Part{newPart(tile, out)}
		}
	case Learn:
		sums, err = h.Differentiate(ctx, j.Common, piece, j.At)
	case Finish:
		var finished model.Finished
		if finished, err = h.Finish(ctx, j.Common, piece, j.At); err == nil {
			piece.Standins, sums = finished.Standins, finished.PieceSums
			content, err = h.storeTile(tile, piece.Rows, finished)
			done.Parts = []Part{newPart(tile, content)}
		}
	default:
		return done, format.Unknown("pass", string(j.Pass))
	}
	// Whether to add jitter or to take a shorter step is for the driver to say, for all tiles alike.
	if errors.Is(err, solver.ErrSingular) && j.Pass != Settle {
		sums, err = model.PieceSums{Singular: true}, nil
	}
	if err == nil {
		done.Sums, err = encoded(sums)
	}
	return done, err
}

var errChanged = message.Errorf("changing-rows", "the table gave other rows each time that it was read; save or checkpoint it first")

func addAll(r io.Reader) (all model.PieceSums, err error) {
	for {
		var next model.PieceSums
		if err := decodeNext(r, &next); err == io.EOF {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all.Add(next)
	}
}

// Add returns the sum of some workers' sums, so that the driver need not see each.
func Add(sums []byte) (done Done, err error) {
	all, err := addAll(bytes.NewReader(sums))
	if err == nil {
		done.Sums, err = encoded(all)
	}
	return done, err
}

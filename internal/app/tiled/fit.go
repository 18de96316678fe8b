// Package tiled fits one model to more rows than a machine holds. It does the driver's part and the workers', and leaves
// all moving, scheduling and retrying to a Cluster. docs/spark.md describes the method.
//
// Every result depends on the rows and their keys alone, and not on how a cluster parts them or in what order it works.
package tiled

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/inside"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

// KeyColumn has a number from 0 up to 1 for each row, which looks random, and which the row's contents fix.
const KeyColumn = "_gpfit_key"

// Cluster holds the rows, and runs jobs on them.
type Cluster interface {
	// Sample gathers on the driver the rows whose keys are below a share, in order of key.
	Sample(share float64) error
	// Survey gathers, after those and in order of key, the best of each group that the job's workers pick, up to a limit.
	Survey(job []byte, limit int) error
	// Gathered reads those rows.
	Gathered(columns gp.Columns, opts gp.Options) (gp.Observations, error)
	// Route gives each of so many tiles its parts, and adds up the workers' counts.
	Route(job []byte, tiles int) (Done, error)
	// Sum runs a job on each tile, and returns the workers' sums in the order of the tiles.
	Sum(pass Pass, job []byte) (io.ReadCloser, error)
}

// Request is a fit in tiles.
type Request struct {
	Reading
	Options gp.Options
	// Choosing is nil unless the model is to be chosen.
	Choosing *gp.ChooseOptions
	// Rows counts all, and TileRows is about as many as a tile owns. Zero chooses.
	Rows, TileRows int
}

// Result is a model whose tiles the cluster has stored.
type Result struct {
	// Common is what those share, for Open.
	Common []byte
	// Summary is of all the rows, and Sample has the columns and the options.
	Summary  gp.Summary
	Sample   *gp.Posterior
	Warnings []notice.Notice
	Choice   *gp.Choice
	// Held counts the rows of all Tiles with their halos, and Passes those over the tiles.
	Tiles, Held, Passes int
}

type driver struct {
	Request
	Result
	cluster Cluster
	head    *head
	even    evenSample
	common  solver.Common
	atlas   *atlas
	// wanted is the dense halo that the atlas was meant to have, and routed counts the rows that it took and left.
	wanted float64
	routed Done
	at     model.Point
	// anchors are the sample's.
	anchors []model.Anchor
}

// Fit learns from a sample, and then from all the rows.
func Fit(ctx context.Context, cluster Cluster, r Request) (*Result, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	d := &driver{Request: r, cluster: cluster}
	d.TileRows = cmp.Or(r.TileRows, max(defaultTileCells/len(r.Columns.Y), leastTileRows))
	if d.Rows/d.TileRows >= maxTiles {
		return nil, message.Errorf(message.PastLimit, "%d rows in tiles of %d are past the limit of %d tiles; take larger ones", d.Rows, d.TileRows, maxTiles)
	}
	d.Options.Parameters = gp.Best
	if err := d.start(ctx); err != nil {
		return nil, err
	}
	if err := d.learn(ctx); err != nil {
		return nil, err
	}
	return &d.Result, d.finish(ctx)
}

// agree follows each new head.
func (d *driver) agree(ctx context.Context) (err error) {
	d.common, err = d.head.Agree(ctx, d.usableRows())
	for _, n := range []*solver.Neighbourhood{&d.common.Plain, &d.common.Final} {
		n.Neighbors = min(n.Neighbors, len(d.even.keys)-1) // only the even sample is sure to be in every tile
	}
	return err
}

// usableRows is exact where the sample shows no others.
func (d *driver) usableRows() int { return int(math.Ceil(float64(d.Rows) * d.even.usable)) }

func (d *driver) learn(ctx context.Context) error {
	d.at = d.head.Start()
	evaluations := 0
	for round, cut := 1, true; ; round++ {
		if cut {
			if err := d.cut(ctx); err != nil {
				return err
			}
		}
		held := d.at.Beta
		found, moved, err := d.descend(ctx)
		if err != nil {
			return err
		}
		var trendMoved float64
		if d.head.HasStandins() {
			d.at.Beta, trendMoved = d.head.StepTrend(held, d.at.Beta)
		}
		evaluations += found.Evaluations
		found.Evaluations = evaluations
		if d.head, err = newHead(ctx, d.head.posterior, found, d.Options.Resources); err != nil {
			return err
		}
		if err := d.agree(ctx); err != nil {
			return err
		}
		if cut, err = d.head.outgrown(ctx, d.even, d.common, d.atlas, d.wanted); err != nil {
			return err
		}
		if unsettled := cut || d.head.HasStandins() && moved > settledMove; !unsettled && trendMoved <= settledTrend {
			return nil
		} else if round == mostTrendRounds || round >= mostRounds && trendMoved <= settledTrend {
			d.Warnings = append(d.Warnings, message.New("not-converged", "the parameters were still moving after %d rounds of learning; "+
				"simplify the kernel, or give starts with key~value", round))
			return nil
		}
	}
}

// cut charts the tiles in the present metric, and has the rows sent there.
func (d *driver) cut(ctx context.Context) (err error) {
	if d.atlas, d.wanted, err = d.head.chart(ctx, d.even, d.common, d.usableRows(), d.TileRows); err != nil {
		return err
	}
	job, err := encoded(Job{Pass: Route, Reading: d.readingOf(d.head.posterior.Observations()), Head: d.head.content, Atlas: d.atlas})
	if err != nil {
		return err
	}
	d.Tiles = d.atlas.Tiles.Cells()
	d.routed, err = d.cluster.Route(job, d.Tiles)
	d.Held = d.routed.Held
	return err
}

// descend holds the stand-ins, if there are any, at those of the present parameters.
func (d *driver) descend(ctx context.Context) (_ *model.Learned, moved float64, err error) {
	var settled model.PieceSums
	if d.head.HasStandins() {
		if settled, err = d.sum(Settle, d.at); err != nil {
			return nil, 0, err
		}
	}
	tolerance := max(leastGain, gainPerCell*float64(d.usableRows()*d.head.shape.q))
	settings := newton.Settings{Tolerance: tolerance, Evaluations: mostPasses, TryBounds: true, Leap: true}
	return d.head.Learn(ctx, &d.at, settled.Scores, settings, func(at model.Point) (model.PieceSums, error) { return d.sum(Learn, at) })
}

func (d *driver) sum(pass Pass, at model.Point) (all model.PieceSums, err error) {
	job, err := encoded(Job{Pass: pass, Head: d.head.content, Common: d.common, At: at})
	if err != nil {
		return all, err
	}
	sums, err := d.cluster.Sum(pass, job)
	if err != nil {
		return all, err
	}
	defer sums.Close() //nolint:errcheck // It is only read.
	d.Passes++
	switch all, err = addAll(sums); {
	case err != nil:
		return all, err
	case all.Singular:
		return all, solver.ErrSingular
	case all.Rows+d.routed.Incomplete+d.routed.Unsound != d.Rows:
		return all, errChanged
	}
	all.Hold(d.anchors)
	return all, nil
}

func (d *driver) finish(ctx context.Context) error {
	h := d.head
	all, err := h.Conclude(&d.at, func(at model.Point) (model.PieceSums, error) { return d.sum(Finish, at) })
	if err != nil {
		return err
	}
	described, err := h.Described(ctx, all, d.at.Jitter)
	if err != nil {
		return err
	}
	d.Sample = h.posterior
	d.summarise(described, all)
	d.Common, err = h.storeCommon(d.atlas, d.common, all, d.at.Jitter)
	return err
}

// summarise puts what is true of all the rows in the place of what is true of the sample.
func (d *driver) summarise(described *model.Fitted, all model.PieceSums) {
	s := inside.With(d.Sample, described).(*gp.Posterior).Summary()
	s.Rows, s.SkippedRows = all.Rows, d.routed.Incomplete+d.routed.Unsound
	s.MissingCells, s.CensoredCells = all.Rows*d.head.shape.q-int(math.Round(all.Cells)), all.Censored
	s.SolverNote = fmt.Sprintf("in %d tile(s); %d neighbours, %d inducing points", d.Tiles, d.common.Final.Neighbors, len(d.common.Inducing))
	coefficients, cov := all.Trend(described)
	for j, c := range coefficients {
		s.Trend[j] = gp.Coefficient(c)
	}
	warnings := schema.Screening{Incomplete: d.routed.Incomplete, Unsound: d.routed.Unsound}.Warnings(d.Options.Log)
	if s.MissingCells > 0 {
		warnings = append(warnings, message.New("missing-cells", "%d output cell(s) are missing; the rest of their rows was used", s.MissingCells))
	}
	for _, w := range s.Warnings {
		switch {
		case w.Code == "missing-cells":
		case len(w.Notice.Rows()) > 0:
			warnings = append(warnings, message.New(w.Code, "in a sample of the rows, by which these are counted: %s", w.Notice))
		default:
			warnings = append(warnings, w.Notice)
		}
	}
	if d.Tiles > 1 && d.atlas.Dense < d.wanted {
		warnings = append(warnings, message.New("thin-halo", "about %.0f rows bear on each place, but there is room for only %.0f around the border of a tile, "+
			"where the bands are wider for that, and may show a step; take larger tiles", d.wanted, d.atlas.Dense))
	}
	s.TrendCov, s.Warnings = cov, nil
	d.Summary, d.Warnings = s, slices.Concat(warnings, d.Warnings)
}

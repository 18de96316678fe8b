package app

import (
	"cmp"
	"context"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/table"
)

// Suggest writes the rows to measure next, with their bands and scores. With no result named, it prints CSV.
type Suggest struct {
	Model ModelFile
	// Candidates, if its At is given, has the rows to choose from.
	Candidates Query
	Options    gp.SuggestOptions
	Results    Results
}

func (s Suggest) do(ctx context.Context, r *Run) (Summary, error) {
	r.protect(s.Model, "")
	s.Candidates.name(&r.files)
	r.createResultsOrPrint(s.Results)
	r.refuse(message.Require(!r.table.isRaster(), "suggestions are a few rows, so {Results.Out} cannot be a GeoTIFF"))
	p, err := r.loadSingle(ctx, s.Model, "suggestions")
	if err != nil {
		return nil, err
	}
	var candidates chunk
	if s.Candidates.given() {
		q, err := r.openFile(ctx, s.Candidates, p.Observations())
		if err != nil {
			return nil, err
		}
		if candidates, err = q.whole(ctx); err != nil {
			return nil, err
		}
	}
	if r.Host.Progress("searching", 0); r.zone != nil {
		s.Options.TimeZone = r.zone.String()
	}
	s.Options.Seed, s.Options.Candidates = r.Seed, candidates.table
	found, err := p.Suggest(ctx, s.Options)
	if err != nil {
		return nil, candidates.locate(err)
	}
	r.warn(found.Warnings...)
	chosen := chunk{table: found.Rows}
	if candidates.file != nil {
		chosen.file = &ingest.Chunk{}
		chosen.file.Record, err = arrowio.Select(candidates.file.Record, found.Picked)
	}
	if err = cmp.Or(err, r.table.describe(p, found.Bands.Level)); err != nil {
		return nil, err
	}
	if err := chosen.writeTo(r.table, append(found.Bands.Table(), table.Column{Name: "score", Floats: found.Scores})); err != nil {
		return nil, err
	}
	return counts{Rows: len(found.Scores)}, r.table.commit()
}

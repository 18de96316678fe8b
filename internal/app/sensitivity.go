package app

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
)

// Sensitivity divides the variance of a saved model's outputs among its inputs.
type Sensitivity struct {
	Model   ModelFile
	Options gp.SensitivityOptions
	Results Results
}

func (s Sensitivity) do(ctx context.Context, r *Run) (Summary, error) {
	r.protect(s.Model, "")
	r.createResults(s.Results)
	r.refuse(message.Require(!r.table.isRaster(), "the indices are no map, so {Results.Out} cannot be a GeoTIFF"))
	p, err := r.loadSingle(ctx, s.Model, "the indices")
	if err != nil {
		return nil, err
	}
	if r.Host.Progress("dividing the variance", 0); r.zone != nil {
		s.Options.TimeZone = r.zone.String()
	}
	s.Options.Seed = r.Seed
	found, err := p.Sensitivity(ctx, s.Options)
	if err != nil {
		return nil, err
	}
	r.warn(found.Warnings...)
	if err := cmp.Or(r.table.describe(p, found.Level), chunk{}.writeTo(r.table, found.Table())); err != nil {
		return nil, err
	}
	return newSensitivitySummary(found), r.finish(func() (*plot.Figure, error) { return plot.Sensitivity(found) })
}

// sensitivitySummary is the result of sensitivity.
type sensitivitySummary struct {
	Level   number                             `json:"level"`
	Outputs map[string]map[string]sobolIndices `json:"outputs"`

	// order has the indices in the order of the fit.
	order []gp.SobolIndices
}

type sobolIndices struct {
	First      number `json:"first"`
	FirstLower number `json:"first_lower"`
	FirstUpper number `json:"first_upper"`
	Total      number `json:"total"`
	TotalLower number `json:"total_lower"`
	TotalUpper number `json:"total_upper"`
}

func newSensitivitySummary(found *gp.Sensitivity) *sensitivitySummary {
	s := &sensitivitySummary{number(found.Level), map[string]map[string]sobolIndices{}, found.Indices}
	for _, x := range found.Indices {
		if s.Outputs[x.Output] == nil {
			s.Outputs[x.Output] = map[string]sobolIndices{}
		}
		s.Outputs[x.Output][x.Input] = sobolIndices{
			number(x.First), number(x.FirstLower), number(x.FirstUpper), number(x.Total), number(x.TotalLower), number(x.TotalUpper),
		}
	}
	return s
}

func (s *sensitivitySummary) text(p *page) {
	p.row("Shares of the variance: first is an input's alone, and total adds its interactions.")
	limits := fmt.Sprintf("%.6g%% limits", 100*s.Level)
	for k, x := range s.order {
		if k == 0 || x.Output != s.order[k-1].Output {
			p.section(x.Output, "First", limits, "Total", limits)
		}
		if math.IsNaN(x.Total) {
			p.row("  "+x.Input, "none", "", "none")
			continue
		}
		p.row("  "+x.Input, fmt.Sprintf("%.3f", x.First), fmt.Sprintf("%.3f to %.3f", x.FirstLower, x.FirstUpper),
			fmt.Sprintf("%.3f", x.Total), fmt.Sprintf("%.3f to %.3f", x.TotalLower, x.TotalUpper))
	}
}

package gp

import (
	"fmt"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model/score"
	"github.com/gpfit/gpfit/table"
)

// column returns one of the trial's rows. An interval counts by its start.
func (t *trial) column(s *schema.Schema, name string) (table.Column, error) {
	if v, ok := s.Interval(name); ok && t.rows.Has(v.From) {
		name = v.From
	}
	return t.rows.Column(name)
}

func facetOf(s *schema.Schema, c table.Column) score.Facet {
	name := c.Name
	f := score.Facet{Name: name, Cell: c.Cell, InNoise: name == s.NoiseBy || name == s.Derivative || slices.Contains(s.NoiseVaries, name)}
	a := schema.NewAxis(c, table.Day)
	if name == s.NoiseBy || slices.Contains(s.LabelNames(), name) {
		a = schema.LabelAxis(c)
	}
	if f.Values, _ = a.Coordinates(c); a.Labels != nil { // the axis was made for the column
		f.Kind = score.Label
	} else if c.Floats != nil {
		f.Cell = func(row int) string { return fmt.Sprintf("%.6g", c.Floats[row]) }
	}
	return f
}

// facets are the columns that the model reads to make a row's band.
func (t *trial) facets(s *schema.Schema) (facets []score.Facet) {
	names := slices.Concat(s.X, s.Factors(), s.NoiseVaries, []string{s.NoiseBy, s.Derivative})
	for k, name := range names {
		if name == "" || slices.Index(names, name) < k {
			continue
		}
		if c, err := t.column(s, name); err == nil {
			facets = append(facets, facetOf(s, c))
		}
	}
	return facets
}

// facet parts rows by their groups.
func (g *Groups) facet(rows table.Table) score.Facet {
	parts, _, _, _ := schema.Partition(rows, g.columns.roles(), g.labels.Respelled) // they have been parted before
	f := score.Facet{Kind: score.Group, Values: arrays.NaNs(rows.Rows())}
	for k, p := range parts {
		for _, i := range p.Rows {
			f.Values[i] = float64(k)
		}
	}
	f.Cell = func(row int) string { return g.name(parts[int(f.Values[row])].Key) }
	return f
}

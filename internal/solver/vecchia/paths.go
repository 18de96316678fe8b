package vecchia

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// paths are scalar draws at some sites. They lie in panels, each of which is one task's, with a row of its paths
// for each site. Rows are in the order in which they are drawn, so that a site's neighbours are mostly in the cache.
type paths struct {
	count, width int
	panels       [][]float64
}

// reset keeps what memory it can. Values are undefined.
func (p *paths) reset(sites, count int) {
	if p.count, p.width = count, min(count, pathsPerTask); 2*p.width >= simd.Strip {
		p.width = arith.CeilDiv(p.width, simd.Strip) * simd.Strip
	}
	for k := range p.used() {
		if k == len(p.panels) {
			p.panels = append(p.panels, nil)
		}
		if len(p.panels[k]) < sites*p.width {
			p.panels[k] = memory.Floats(sites * p.width)
		}
	}
}

// used counts the panels that hold paths.
func (p *paths) used() int { return arith.CeilDiv(p.count, p.width) }

func (p *paths) row(panel int, row int32) []float64 {
	return p.panels[panel][int(row)*p.width:][:p.width]
}

// set takes a value for each path.
func (p *paths) set(row int32, values []float64) {
	for k := range p.used() {
		to := p.row(k, row)
		clear(to[copy(to, values[k*p.width:]):])
	}
}

// addTo adds a path to each column, times loading[o·q] for output o. rows has each site's.
func (p *paths) addTo(ctx context.Context, columns [][]float64, rows []int32, loading []float64, q int) error {
	return parallel.Chunks(ctx, len(rows), rangeRows, func(_, lo, hi int) error {
		for j, column := range columns {
			path := p.panels[j/p.width][j%p.width:]
			for o := range q {
				factor, cells := loading[o*q], column[lo*q+o:]
				for i, row := range rows[lo:hi] {
					cells[i*q] += factor * path[int(row)*p.width]
				}
			}
		}
		return nil
	})
}

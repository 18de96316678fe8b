package tiled

import (
	"cmp"
	"reflect"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// Check refuses what a model in tiles cannot have. It needs no rows.
func (r Request) Check() error {
	c, o, require := r.Columns, r.Options, message.Require
	return cmp.Or(
		require(len(c.By) == 0, "a model in tiles is one model, and takes no {Columns.By}; fit_groups makes one for each group"),
		require(!o.Robust, "a model in tiles takes no {Options.Robust}; filter the outliers first, or give the rows errors of their own with {Columns.SD}"),
		require(o.Lambda == 0, "a model in tiles takes no {Options.Lambda}: its variances would need a solve with all the rows"),
		require(len(o.Increasing)+len(o.Decreasing) == 0, "a model in tiles takes neither {Options.Increasing} nor {Options.Decreasing}, which tie all the rows together"),
		require(len(c.Intervals) == 0, "a model in tiles takes no {Columns.Intervals}, since a row might span tiles"),
		require(c.Derivative == "", "a model in tiles takes no {Columns.Derivative}"),
		require(o.Parameters != gp.Averaged, "a model in tiles takes its parameters as known, and not {Options.Parameters=averaged}"),
		require(cmp.Or(o.Solver, gp.Auto) == gp.Auto || string(o.Solver) == auto.Divisible().Name,
			"a model in tiles needs {Options.Solver=%s}, whose evidence is a sum over the rows", auto.Divisible().Name),
		require(r.TileRows == 0 || r.TileRows >= leastTileRows, "a tile must have at least %d rows, and not %d", leastTileRows, r.TileRows),
	)
}

// CheckBands refuses what needs more than the tile of each row.
func CheckBands(o gp.BandOptions) error {
	require := message.Require
	allowed := gp.BandOptions{Bands: o.Bands, Level: o.Level, Derivative: o.Derivative, Exceed: o.Exceed, Components: o.Components, Seed: o.Seed}
	return cmp.Or(
		require(o.Bands&gp.Propagated == 0, "a model in tiles has no {BandOptions.Bands=propagated}, which needs a solve with all the rows"),
		require(!o.Simultaneous, "a model in tiles has no {BandOptions.Simultaneous} band, which needs the whole query in one process"),
		require(len(o.Intervals) == 0, "a model in tiles takes no {BandOptions.Intervals}, since a query might span tiles"),
		require(reflect.DeepEqual(o, allowed), "a model in tiles answers each row by itself, and takes only {BandOptions.Bands}, {BandOptions.Level}, "+
			"{BandOptions.Derivative}, {BandOptions.Exceed} and {BandOptions.Components}"),
	)
}

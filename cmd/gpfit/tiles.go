package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/internal/app"
)

// newTilesCommand has the verbs that gpfit.spark runs. They are no part of the command's promises, since a job
// takes its own binary along.
func newTilesCommand(p *program) *cobra.Command {
	cmd := &cobra.Command{Use: "tiles", Short: "Serve gpfit.spark with one model in tiles", Hidden: true}
	cmd.AddCommand(newFitTilesCommand(p), newTileWorkCommand(p), newPredictTileCommand(p))
	return cmd
}

func newFitTilesCommand(p *program) *cobra.Command {
	var t app.FitTiles
	cmd := &cobra.Command{Use: "fit FOLDER", Short: "Drive a fit, by asking a cluster for each pass"}
	columnFlags(cmd, &t.Fit)
	modelFlags(cmd, &t.Fit)
	autoFlag(cmd, &t.Fit)
	readingFlags(cmd, &t.Fit.Query.Reading)
	t.Fit.Options.Parameters = "" // so that only a request for the average is refused
	parsedFlag(cmd.Flags(), &t.TileRows, "tile-rows", "give each tile about `N` rows", parseCount)
	return p.command(cmd, &t, &t.Folder)
}

func newTileWorkCommand(p *program) *cobra.Command {
	var w app.TileWork
	cmd := &cobra.Command{Use: "work INPUT OUTPUT", Short: "Do one task of a pass"}
	fileFlag(cmd, &w.Job, "job", "the `FILE` that the driver wrote for the pass (default: add sums)")
	cmd.Flags().IntVar(&w.Tile, "tile", 0, "the number `N` of the input's tile")
	return p.command(cmd, &w, &w.Input, &w.Output)
}

func newPredictTileCommand(p *program) *cobra.Command {
	var t app.PredictTile
	cmd := &cobra.Command{Use: "predict COMMON", Short: "Find the tiles of a query's rows, or answer those of one"}
	predictionFlags(cmd, &t.Prediction)
	intervalFlag(cmd, &t.Query)
	fileFlag(cmd, &t.Tile, "tile", "answer from the tile in `FILE`")
	cmd.Flags().BoolVar(&t.Locate, "locate", false, "give each row's tile in place of its bands")
	return p.command(cmd, &t, &t.Common)
}

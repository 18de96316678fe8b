package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/internal/app"
)

func newSensitivityCommand(p *program) *cobra.Command {
	var s app.Sensitivity
	cmd := &cobra.Command{
		Use:   "sensitivity MODEL",
		Short: "Say how much of each output's variance is due to each input",
		Long: `Say how much of each output's variance is due to each input, as Sobol indices with limits from the posterior.
The first index is an input's share alone, and the total adds its interactions.
The inputs are taken as independent and uniform within the bounds.`,
		Example: `  gpfit sensitivity runs.gpfit --plot shares.png
  gpfit sensitivity runs.gpfit --bounds 'temperature=40..90,catalyst=A|B,minutes=30' --json`,
	}
	boundsFlag(cmd, &s.Options.Bounds)
	levelFlag(cmd.Flags(), &s.Options.Level)
	fileFlag(cmd, &s.Results.Out, "out", "write the indices to `FILE`: .parquet, .arrow, .csv, or - for an Arrow stream", tableExtensions...)
	pictureFlags(cmd, &s.Results, "the indices")
	savedModelFlags(cmd, &s.Model)
	return p.command(cmd, &s, &s.Model.Path)
}

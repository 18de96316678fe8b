package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/app"
)

func newSuggestCommand(p *program) *cobra.Command {
	var s app.Suggest
	cmd := &cobra.Command{
		Use:   "suggest MODEL --goal min|max|explore",
		Short: "Choose the rows to measure next",
		Long: `Choose the rows to measure next, within bounds or among candidates, and write them with their bands and score.
The score is the logarithm of the expected improvement or, for explore, the mean fall in variance.
Without --out, they go to standard output as CSV.`,
		Example: `  gpfit suggest runs.gpfit --goal max --bounds 'temperature=40..90,catalyst=A|B,minutes=30'
  gpfit suggest soil.gpfit --goal explore --at sites.csv --count 10 --out visit.csv`,
	}
	flags, o := cmd.Flags(), &s.Options
	parsedFlag(flags, &o.Goal, "goal", "the `WORD` min or max seeks that value of the output, and explore narrows the bands", func(text string) (gp.Goal, error) {
		if goal := gp.Goal(text); goal == gp.Minimize || goal == gp.Maximize || goal == gp.Explore {
			return goal, nil
		}
		return "", errors.New("the choices are min, max, explore")
	})
	require(cmd, "goal")
	boundsFlag(cmd, &o.Bounds)
	fileFlag(cmd, &s.Candidates.At, "at", "choose among the rows of `FILE`, and keep their other columns")
	exclusive(cmd, "bounds", "at")
	parsedFlag(flags, &o.Count, "count", "the number `N` of rows, to be measured together (default 1)", parseCount)
	flags.StringVar(&o.Output, "y", "", "the output `COL` that the goal is for, if the model has several")
	fileFlag(cmd, &s.Results.Out, "out", "write the rows to `FILE`: .parquet, .arrow, .csv, or - for an Arrow stream", tableExtensions...)
	levelFlag(flags, &o.Level)
	readingFlags(cmd, &s.Candidates.Reading)
	savedModelFlags(cmd, &s.Model)
	return p.command(cmd, &s, &s.Model.Path)
}

func boundsFlag(cmd *cobra.Command, bounds *string) {
	parsedFlag(cmd.Flags(), bounds, "bounds", "the inputs' ranges, as a `SPEC` such as x=0..10,site=a|b,z=3 (default: the data's)", func(text string) (string, error) {
		if text == "" {
			return "", errors.New("the bounds are empty; leave them out to take the data's ranges")
		}
		return text, nil
	})
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/internal/app"
)

var tableExtensions = []string{"parquet", "arrow", "csv"}

// readingFlags are those of every command that reads a table.
func readingFlags(cmd *cobra.Command, r *app.Reading) {
	add := func(value *string, name, usage string) {
		cmd.Flags().Func(name, usage, func(text string) error {
			*value = text
			return r.Validate()
		})
	}
	add(&r.DateOrder, "date-order", "read dates such as 03/04/2020 in the `ORDER` dmy, mdy or ymd")
	add(&r.Decimal, "decimal", "read numbers such as 1,234 with the decimal `MARK` point or comma")
}

func queryFlags(cmd *cobra.Command, q *app.Query) {
	fileFlag(cmd, &q.At, "at", "answer at the rows of `FILE`, whose columns are matched by name")
	cmd.Flags().StringVar(&q.Grid, "grid", "", "answer on a grid `SPEC` such as x=0..10/0.5,y=3 or date=end..end+1y/1mo (default: over the data)")
	exclusive(cmd, "at", "grid")
	readingFlags(cmd, &q.Reading)
}

// intervalFlag is for commands in which --interval does not describe the training rows.
func intervalFlag(cmd *cobra.Command, q *app.Query) {
	listFlag(cmd.Flags(), &q.Intervals, "interval", "`X=FROM:TO` asks for the mean of f between two columns of --at", parseInterval)
}

func resultFlags(cmd *cobra.Command, r *app.Results, what string) {
	fileFlag(cmd, &r.Out, "out", "write "+what+" to `FILE`: .parquet, .arrow, .csv, or - for an Arrow stream", tableExtensions...)
	fileFlag(cmd, &r.Plot, "plot", "draw "+what+" in `FILE`: .png, .svg or .pdf", "png", "svg", "pdf")
}

func savingFlags(cmd *cobra.Command, s *app.Saving) {
	fileFlag(cmd, &s.Model, "model", "save the model to `FILE`")
	groupsFlag(cmd, &s.Groups)
}

// byFlag lets a command that reads a model repeat the --by of its fit.
func byFlag(cmd *cobra.Command, m *app.ModelFile) {
	columnsFlag(cmd.Flags(), &m.By, "by", "the `COLS` of the model's groups; they are known from the model, and only checked")
}

func groupsFlag(cmd *cobra.Command, path *string) {
	fileFlag(cmd, path, "groups", "write each group's parameters, trend, evidence and warnings to `FILE`", tableExtensions...)
}

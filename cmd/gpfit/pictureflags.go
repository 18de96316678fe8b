package main

import (
	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/internal/app"
)

func pictureFlags(cmd *cobra.Command, r *app.Results, what string) {
	fileFlag(cmd, &r.Plot, "plot", "draw "+what+" in `FILE`: .png, .svg or .pdf", "png", "svg", "pdf")
	cmd.Flags().StringVar(&r.Title, "title", "", "the `TEXT` above the plot")
}

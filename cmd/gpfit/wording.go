package main

import (
	"strings"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
)

// flagOf has the flag for each Go field that a message may name, with any value that sets the field.
var flagOf = map[string]string{
	"MaxMemory": "--max-memory",

	"Columns.X": "--x", "Columns.Y": "--y", "Columns.By": "--by", "Columns.Keep": "--keep-columns",
	"Columns.SD": "--y-sd", "Columns.Var": "--y-var", "Columns.Corr": "--y-corr", "Columns.Cov": "--y-cov",
	"Columns.Covariates": "--covariates", "Columns.Intervals": "--interval", "Columns.Derivative": "--derivative-column",
	"Columns.NoiseBy": "--noise-by", "Columns.NoiseVaries": "--noise-varies",

	"Options.Kernel": "--kernel", "Options.Outputs": "--outputs", "Options.Log": "--log", "Options.Lambda": "--lambda",
	"Options.Mean": "--mean", "Options.Steps": "--step", "Options.Seasons": "--season",
	"Options.NoiseVar": "--noise-var", "Options.Robust": "--robust",
	"Options.ErrorScale": "--error-scale", "Options.LearnErrorScale": "--error-scale learn",
	"Options.TimeUnit": "--time-unit", "Options.LonLat": "--lonlat", "Options.SkipBadRows": "--skip-bad-rows",
	"Options.Solver": "--solver", "Options.Neighbors": "--neighbors", "Options.Inducing": "--inducing",
	"Options.StandardErrors": "--std-errors", "Options.Seed": "--seed", "Options.MaxMemory": "--max-memory",
	"Options.DateOrder": "--date-order", "Options.Decimal": "--decimal",

	"BandOptions.Bands": "--bands", "BandOptions.Level": "--level", "BandOptions.Simultaneous": "--simultaneous",
	"BandOptions.Derivative": "--derivative", "BandOptions.Intervals": "--interval",
	"BandOptions.Exceed": "--exceed", "BandOptions.Components": "--components", "BandOptions.Seed": "--seed",

	"SampleOptions.Draws": "--draws", "SampleOptions.Noise": "--noise", "SampleOptions.Seed": "--seed",
	"SampleOptions.Derivative": "--derivative", "SampleOptions.Intervals": "--interval",

	"CheckOptions.HeldOut": "--at", "CheckOptions.Last": "--holdout", "CheckOptions.Folds": "--folds",
	"CheckOptions.Level": "--level", "CheckOptions.Bands": "--bands",

	"UpdateOptions.Relearn": "--relearn", "UpdateOptions.Keep": "--keep",
	"UpdateOptions.OnDuplicate": "--on-duplicate", "UpdateOptions.SkipBadRows": "--skip-bad-rows",

	"Data.X": "--x", "Data.Y": "--y", "Data.Derivative": "--derivative-column", "PredictOptions.Derivative": "--derivative",
	"Options.Features": "--features", "Options.Loss": "--loss", "Options.Penalty": "--penalty",
	"Options.Layers": "--layers", "Options.Activation": "--activation",
	"Options.NoIntercept": "--intercept=false", "Options.NoStandardize": "--standardize=false",
	"Options.Tolerance": "--tolerance", "Options.MaxIterations": "--max-iterations",
}

// asFlag spells an option as it is typed. One that only Go has keeps its name.
func asFlag(o notice.Option) string {
	flag, ok := flagOf[o.Field]
	if !ok {
		return o.String()
	}
	return strings.TrimSpace(flag + " " + o.Value)
}

func errorText(err error) string { return notice.Of(err).Worded(asFlag) }

func warningText(w gp.Warning) string {
	if w.Notice.Template == "" {
		return w.Text
	}
	return w.Notice.Worded(asFlag)
}

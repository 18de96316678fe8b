package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

// flagOf has the flag or argument for each Go field that a message may name. A switch, or a word that
// sets the field, is given with its value.
var flagOf = map[string]string{
	"MaxMemory": "--max-memory", "Choose": "--auto=true",

	"Columns.X": "--x", "Columns.Y": "--y", "Columns.By": "--by", "Columns.Keep": "--keep-columns",
	"Columns.SD": "--y-sd", "Columns.Var": "--y-var", "Columns.Corr": "--y-corr", "Columns.Cov": "--y-cov",
	"Columns.Covariates": "--covariates", "Columns.Intervals": "--interval", "Columns.Derivative": "--derivative-column",
	"Columns.Exposure": "--exposure", "Columns.Trials": "--trials", "Columns.Censored": "--censored", "Options.Likelihood": "--likelihood",
	"Columns.NoiseBy": "--noise-by", "Columns.NoiseVaries": "--noise-varies",

	"Options.Kernel": "--kernel", "Options.Outputs": "--outputs", "Options.Log": "--log=true", "Options.Lambda": "--lambda",
	"Options.Mean": "--mean", "Options.Steps": "--step", "Options.Seasons": "--season",
	"Options.Increasing": "--increasing", "Options.Decreasing": "--decreasing",
	"Options.NoiseVar": "--noise-var", "Options.Robust": "--robust=true",
	"Options.ErrorScale": "--error-scale", "Options.LearnErrorScale": "--error-scale=learn",
	"Options.TimeUnit": "--time-unit", "Options.LonLat": "--lonlat", "Options.SkipBadRows": "--skip-bad-rows=true",
	"Options.Parameters": "--parameters", "ModelFile.Parameters": "--parameters",
	"Options.Solver": "--solver", "Options.Neighbors": "--neighbors", "Options.Inducing": "--inducing",
	"Options.StandardErrors": "--std-errors=true", "Options.Seed": "--seed", "Options.MaxMemory": "--max-memory",
	"Options.DateOrder": "--date-order", "Options.Decimal": "--decimal",
	"Options.Missing": "--missing", "Options.Encoding": "--encoding", "Options.Sheet": "--sheet",
	"Options.SkipLines": "--skip-lines", "Options.Names": "--names", "Options.TimeZone": "--time-zone", "Columns.TimeZone": "--time-zone",
	"Data.TimeZone": "--time-zone",

	"BandOptions.Bands": "--bands", "BandOptions.Level": "--level", "BandOptions.Simultaneous": "--simultaneous=true",
	"BandOptions.Derivative": "--derivative", "BandOptions.Intervals": "--interval",
	"BandOptions.Exceed": "--exceed", "BandOptions.Components": "--components=true", "BandOptions.Seed": "--seed",

	"BandOptions.Terms": "--terms=true", "Question.Population": "--population", "Question.Contrast": "--contrast",
	"Question.TotalBy": "--total-by", "Question.AverageBy": "--average-by", "Question.Weights": "--weights",

	"SampleOptions.Draws": "--draws", "SampleOptions.Noise": "--noise=true", "SampleOptions.Seed": "--seed",
	"SampleOptions.Derivative": "--derivative", "SampleOptions.Intervals": "--interval",

	"SuggestOptions.Goal": "--goal", "SuggestOptions.Output": "--y", "SuggestOptions.Count": "--count",
	"SuggestOptions.Bounds": "--bounds", "SuggestOptions.Candidates": "--at",

	"SampleOptions.Functions": "--functions=true", "BandOptions.InputSD": "--x-sd",
	"SensitivityOptions.Bounds": "--bounds", "SensitivityOptions.Level": "--level",

	"CheckOptions.HeldOut": "--at", "CheckOptions.Last": "--holdout", "CheckOptions.Folds": "--folds",
	"CheckOptions.Level": "--level", "CheckOptions.Bands": "--bands", "CheckOptions.Refit": "--refit=true",
	"CheckOptions.Blocks": "--folds=blocks:K", "CheckOptions.Forecasts": "--holdout=rolling:D:N",

	"UpdateOptions.Relearn": "--relearn=true", "UpdateOptions.Keep": "--keep",
	"UpdateOptions.OnDuplicate": "--on-duplicate", "UpdateOptions.SkipBadRows": "--skip-bad-rows=true",

	"Data.X": "--x", "Data.Y": "--y", "Data.Derivative": "--derivative-column", "PredictOptions.Derivative": "--derivative",
	"Options.Features": "--features", "Options.Loss": "--loss", "Options.Penalty": "--penalty",
	"Options.Layers": "--layers", "Options.Activation": "--activation",
	"Options.NoIntercept": "--intercept=false", "Options.NoStandardize": "--standardize=false",
	"Options.Tolerance": "--tolerance", "Options.MaxIterations": "--max-iterations",

	"Run.JSON": "--json=true", "Run.Seed": "--seed", "ModelFile.Path": "MODEL", "ModelFile.By": "--by",
	"Query.At": "--at", "Query.Grid": "--grid", "Query.Intervals": "--interval",
	"Results.Out": "--out", "Results.Plot": "--plot", "Results.CRS": "--crs", "Results.Title": "--title",
	"Saving.Model": "--model", "Saving.Groups": "--groups",
	"Fit.Data": "DATA", "Learn.Data": "DATA", "Update.Data": "NEW_DATA", "Check.Folds": "--folds", "Predict.Covariance": "--covariance",
	"Inspect.Coefficients": "--coefficients", "Inspect.Covariance": "--coefficient-covariance", "Inspect.Groups": "--groups",
}

// flagField is the field of a mark that names a flag itself, by its value.
const flagField = "Flag"

// flagMarks names flags in a message.
func flagMarks(names ...string) notice.Notice {
	return notice.Notice{Template: "{" + flagField + "=" + strings.Join(names, "} and {"+flagField+"=") + "}"}
}

// wording spells options as flags or, for the Python client, as its keyword arguments.
type wording struct{ keywords bool }

// Word gives a notice's text and data in the user's terms.
func (w wording) Word(n notice.Notice) app.Remark {
	r := app.Remark{Code: n.Code, Message: n.Worded(w.spell), Columns: n.Columns()}
	for _, row := range n.Rows() {
		r.Rows = append(r.Rows, row+1)
	}
	for _, o := range n.Options() {
		if option, ok := w.option(o); ok && !slices.Contains(r.Options, option) {
			r.Options = append(r.Options, option)
		}
	}
	return r
}

// option returns the flag or keyword for a field, if it has one.
func (w wording) option(o notice.Option) (option app.Option, ok bool) {
	flag, ok := strings.CutPrefix(flagOf[o.Field], "--")
	if o.Field == flagField {
		flag, ok, o.Value = o.Value, true, ""
	}
	name, value, _ := strings.Cut(flag, "=")
	switch value = cmp.Or(o.Value, value); value {
	case "":
	case "true", "false":
		option.Value = value == "true"
	default:
		option.Value = value
	}
	if option.Name = name; w.keywords {
		option.Name = keyword(name)
	}
	return option, ok
}

func keyword(flag string) string {
	if flag == "lambda" { // Python has that word itself.
		return "lambda_"
	}
	return strings.ReplaceAll(flag, "-", "_")
}

// spell writes an option as it is typed. A field that only Go has keeps its name.
func (w wording) spell(o notice.Option) string {
	option, ok := w.option(o)
	word, isWord := option.Value.(string)
	switch {
	case !ok:
		return cmp.Or(flagOf[o.Field], o.String())
	case isWord && w.keywords:
		return option.Name + "=" + strconv.Quote(word)
	case isWord:
		return "--" + option.Name + " " + shellWord(word)
	case w.keywords:
		return option.Name + "=" + map[any]string{true: "True", false: "False"}[option.Value]
	case option.Value == false:
		return "--" + option.Name + "=false"
	}
	return "--" + option.Name
}

var plainWord = regexp.MustCompile(`^[\pL\pN_.,=+/:-]+$`)

// shellWord quotes a value so that it can be pasted into a command.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// usageError turns a refusal by cobra or pflag into a notice, whose flags are data.
func (w wording) usageError(cmd *cobra.Command, err error) error {
	var missing []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Annotations[cobra.BashCompOneRequiredFlag] != nil && !f.Changed {
			missing = append(missing, f.Name)
		}
	})
	var invalid *pflag.InvalidValueError
	var unknown *pflag.NotExistError
	switch {
	case errors.As(err, &invalid):
		format := map[bool]string{false: `invalid argument %q for "%v" flag: %w`, true: "invalid value %q for %v: %w"}[w.keywords]
		err = message.Errorf("", format, invalid.GetValue(), flagMarks(invalid.GetFlag().Name), invalid.Unwrap())
	case w.keywords && errors.As(err, &unknown):
		// Programs written for the first release match the library's words.
		err = fmt.Errorf("%s takes no keyword %s= (%w)", cmd.Name(), keyword(unknown.GetSpecifiedName()), err)
	case w.keywords && missing != nil:
		err = message.Errorf("", "%v must be given", flagMarks(missing...))
	}
	if w.keywords {
		return message.Errorf(message.BadOption, "%w", err)
	}
	return message.Errorf(message.BadOption, "%w\nSee %s --help.", err, cmd.CommandPath())
}

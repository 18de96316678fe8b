package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/message"
)

var tableExtensions = []string{"parquet", "arrow", "csv"}

// readingFlags are those of every command that reads a table.
func readingFlags(cmd *cobra.Command, r *ingest.Options) {
	add := func(value *string, name, usage string) {
		cmd.Flags().Func(name, usage, func(text string) error {
			*value = text
			return r.Validate()
		})
	}
	add(&r.DateOrder, "date-order", "read dates such as 03/04/2020 in the `ORDER` dmy, mdy or ymd")
	add(&r.Decimal, "decimal", "read numbers such as 1,234 with the decimal `MARK` point or comma")
	add(&r.Encoding, "encoding", "the `NAME` of a text file's encoding, such as latin1 (default UTF-8)")
	add(&r.Sheet, "sheet", "the `NAME` of a workbook's sheet (default the first)")
	flags := cmd.Flags()
	flags.IntVar(&r.SkipLines, "skip-lines", 0, "ignore the first `N` lines of a text file or a sheet")
	columnsFlag(flags, &r.Names, "names", "the file has no header, and these are its `COLS`")
	flags.Func("missing", "further `MARKS` for a missing cell, such as -999,ND; COL=V is for one column", func(text string) error {
		reader := csv.NewReader(strings.NewReader(text))
		reader.LazyQuotes = true
		marks, err := reader.Read()
		if r.Missing = append(r.Missing, marks...); err == io.EOF { // an empty cell is missing in any case
			return nil
		}
		return err
	})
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
	fileFlag(cmd, &r.Out, "out", "write "+what+" to `FILE`: .parquet, .arrow, .csv, .tif, or - for an Arrow stream", append([]string{"tif"}, tableExtensions...)...)
	cmd.Flags().StringVar(&r.CRS, "crs", "", "the inputs' coordinate system, as `EPSG:N`, for GeoTIFF and GeoParquet output")
	pictureFlags(cmd, r, what)
}

func savingFlags(cmd *cobra.Command, s *app.Saving) {
	fileFlag(cmd, &s.Model, "model", "save the model to `FILE`")
	groupsFlag(cmd, &s.Groups)
}

// byFlag lets a command that reads a model repeat the --by of its fit.
func savedModelFlags(cmd *cobra.Command, m *app.ModelFile) {
	parametersFlag(cmd, &m.Parameters)
	m.Parameters = "" // the model's own
	columnsFlag(cmd.Flags(), &m.By, "by", "the `COLS` of the model's groups; they are known from the model, and only checked")
}

func parametersFlag(cmd *cobra.Command, how *gp.Parameters) {
	choiceFlag(cmd.Flags(), how, "parameters", "whether bands carry the uncertainty of learned parameters, or take the best as known", gp.Averaged, gp.Best)
}

func groupsFlag(cmd *cobra.Command, path *string) {
	fileFlag(cmd, path, "groups", "write each group's parameters, trend, evidence and warnings to `FILE`", tableExtensions...)
}

// predictionFlags are those of predict, which fit also takes.
func predictionFlags(cmd *cobra.Command, p *app.Prediction) {
	resultFlags(cmd, &p.Results, "the bands")
	queryFlags(cmd, &p.Query)
	flags, o := cmd.Flags(), &p.Bands
	bandFlags(flags, &o.Bands, &o.Level)
	flags.BoolVar(&o.Simultaneous, "simultaneous", false, "make the limits hold at all query rows at once, per output")
	derivativeFlag(flags, &o.Derivative)
	listFlag(flags, &o.Exceed, "exceed", "add the chance of being above `T[,T...]`: one threshold, or one per output", app.ParseNumber)
	flags.BoolVar(&o.Components, "components", false, "add the mean and sd of the trend and of each summand of the kernel")
	flags.BoolVar(&o.Terms, "terms", false, "add each part of the trend and each summand, centred, with its band and its share of the variance")
	questionFlags(flags, &o.Question)
}

func derivativeFlag(flags *pflag.FlagSet, input *string) {
	flags.StringVar(input, "derivative", "", "answer for the slope along the input `X` in place of f")
}

func bandFlags(flags *pflag.FlagSet, bands *gp.Band, level *float64) {
	names := map[string]gp.Band{"latent": gp.Latent, "predictive": gp.Predictive, "propagated": gp.Propagated, "none": gp.NoBands}
	usage := "a `LIST` of latent, predictive and propagated; or none (default latent,predictive)"
	listFlag(flags, new([]gp.Band), "bands", usage, func(name string) (gp.Band, error) {
		*bands |= names[name]
		if names[name] == 0 || *bands > gp.NoBands {
			return 0, errors.New("it must be some of latent, predictive and propagated, or none alone")
		}
		return names[name], nil
	})
	levelFlag(flags, level)
}

func levelFlag(flags *pflag.FlagSet, level *float64) {
	*level = app.DefaultLevel
	parsedFlag(flags, level, "level", fmt.Sprintf("the probability `P` that a band holds (default %v)", app.DefaultLevel), func(text string) (float64, error) {
		p, err := app.ParseNumber(text)
		if err != nil || p <= 0 || p >= 1 {
			return 0, errors.New("it must lie between 0 and 1, as 0.95 does")
		}
		return p, nil
	})
}

func parseDraws(text string) (int, error) {
	n, err := parseCount(text)
	if err == nil && n > gp.MaxDraws {
		err = message.Errorf(message.PastLimit, "one run makes at most %d draws; use several, each with its own {Run.Seed}", gp.MaxDraws)
	}
	return n, err
}

func parseHoldout(text string) (length gp.Span, forecasts int, err error) {
	switch parts := strings.Split(text, ":"); {
	case len(parts) == 2 && parts[0] == "last":
		length, err = parseSpan(parts[1])
	case len(parts) == 3 && parts[0] == "rolling":
		// Past the range of an int, the count is the largest, which the library refuses.
		if forecasts, _ = strconv.Atoi(parts[2]); forecasts < 1 {
			return length, 0, errors.New("the N of rolling:D:N must be a whole number from 1 up")
		}
		length, err = parseSpan(parts[1])
	default:
		err = errors.New("it must be last:D, as in last:2y or last:10, or rolling:D:N, as in rolling:7d:20")
	}
	return length, forecasts, err
}

package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/timetext"
)

// parsedFlag adds a flag whose text parse turns into *value.
func parsedFlag[T any](flags *pflag.FlagSet, value *T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) (err error) {
		*value, err = parse(text)
		return err
	})
}

// listFlag adds a flag that takes items with commas between them, and that may be repeated.
func listFlag[T any](flags *pflag.FlagSet, values *[]T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) error {
		items, err := parseList(text, parse)
		*values = append(*values, items...)
		return err
	})
}

func parseList[T any](text string, parse func(string) (T, error)) (values []T, err error) {
	for item := range strings.SplitSeq(text, ",") {
		value, err := parse(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// columnsFlag adds a list of columns or expressions. A name that has a comma goes in double quotes, as in CSV.
func columnsFlag(flags *pflag.FlagSet, names *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		list := expr.Split(text)
		if slices.Contains(list, "") {
			return errors.New("it must be names of columns, with commas between them")
		}
		*names = append(*names, list...)
		return nil
	})
}

// choiceFlag adds a flag that takes one of a few words, of which the first is its default.
func choiceFlag[T ~string](flags *pflag.FlagSet, value *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	*value = choices[0]
	list := strings.Join(words, ", ")
	parsedFlag(flags, value, name, fmt.Sprintf("%s, as a `WORD`: %s (default %s)", usage, list, words[0]), func(text string) (T, error) {
		if !slices.Contains(words, text) {
			return choices[0], fmt.Errorf("the choices are %s", list)
		}
		return T(text), nil
	})
	must(flags.SetAnnotation(name, choicesKey, words))
}

// fileFlag adds a flag that names a file, for which the shell offers these extensions.
func fileFlag(cmd *cobra.Command, path *string, name, usage string, extensions ...string) {
	parsedFlag(cmd.Flags(), path, name, usage, func(text string) (string, error) {
		if text == "" {
			return "", errors.New("the name is empty")
		}
		return text, nil
	})
	must(cmd.MarkFlagFilename(name, extensions...))
}

func require(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		must(cmd.MarkFlagRequired(name))
	}
}

// exclusive allows at most one of these flags. cobra's own refusal could not be worded with keywords.
func exclusive(cmd *cobra.Command, names ...string) {
	cmd.MarkFlagsMutuallyExclusive(names...) // for completions
	cmd.PreRunE = func(*cobra.Command, []string) error {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
		return message.Require(len(given) <= 1, "give only one of %v", flagMarks(given...))
	}
}

// must guards calls that fail only through a mistake in this program.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func parsePositive(text string) (float64, error) {
	v, err := app.ParseNumber(text)
	if err == nil && v <= 0 {
		err = errors.New("it must be positive")
	}
	return v, err
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("it must be a whole number from 1 up")
	}
	return n, nil
}

// parseSpan reads a distance along the first input: a number, or a duration such as 90d.
func parseSpan(text string) (gp.Span, error) {
	count, unit, err := timetext.Split(text)
	switch {
	case err != nil:
		return gp.Span{}, err
	case count <= 0:
		return gp.Span{}, errors.New("it must be positive")
	case unit == 0:
		return gp.Span{Length: count}, nil
	}
	duration, err := timetext.Scale(count, unit)
	return gp.Span{Duration: max(duration, 1)}, err
}

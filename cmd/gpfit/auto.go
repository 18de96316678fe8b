package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/base/arrays"
)

func autoFlag(cmd *cobra.Command, f *app.Fit) {
	flags := cmd.Flags()
	flags.BoolVar(&f.Auto, "auto", false, "choose what the other flags leave open, for the query if there is one: kernel, trend, seasons, logarithms and noise")
	// A flag that is given fixes its part of the model, even at its default.
	cmd.PersistentPreRun = func(*cobra.Command, []string) {
		if f.Choosing.NoLog, f.Choosing.NoRobust = flags.Changed("log"), flags.Changed("robust"); !flags.Changed("mean") {
			f.Options.Mean = ""
		}
	}
}

// autoFlags are the arguments that stand for --auto, or nil if there was no choice.
func autoFlags(choice *gp.Choice) []string {
	if choice == nil {
		return nil
	}
	arguments := []string{}
	for _, setting := range choice.Settings {
		flag, _, isSwitch := strings.Cut(flagOf[setting.Field], "=")
		if arguments = append(arguments, flag); !isSwitch {
			arguments = append(arguments, setting.Value)
		}
	}
	return arguments
}

func choiceText(choice *gp.Choice) string {
	if choice == nil {
		return ""
	}
	flags := cmp.Or(strings.Join(arrays.Map(autoFlags(choice), shellWord), " "), "(no flags)")
	return fmt.Sprintf("\nChosen:  %s\nJudged:  %s\nTo repeat it, put this in the place of --auto:\n  %s\n",
		app.Printable(choice.Changes), app.Printable(choice.Method), app.Printable(flags))
}

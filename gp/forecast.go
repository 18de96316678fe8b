package gp

import (
	"context"
	"math"
	"runtime"
	"strconv"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
)

const (
	// A core does about this many of a solver's operations a second, and more than mostUsefulCores add little.
	operationsPerSecond, mostUsefulCores = 5e10, 8
	// longFit is the seconds from which a user would wonder whether to wait.
	longFit = 10
)

// forewarning returns a context under which a fit warns if it will be long, and again only if the wait doubles.
// It takes Forewarn out of the options, which the model keeps.
func forewarning(ctx context.Context, opts *Options) context.Context {
	warn, least := opts.Forewarn, float64(longFit)
	if opts.Forewarn = nil; warn == nil {
		return ctx
	}
	return model.WithForecast(ctx, func(left model.Work, advice notice.Notice) {
		seconds := (left.Serial + left.Shared/float64(min(runtime.GOMAXPROCS(0), mostUsefulCores))) / operationsPerSecond
		if seconds >= least {
			least = 2 * seconds
			warn(warningsOf(message.New("long-fit", "this fit will take roughly %s; %s", roughly(seconds), advice))[0])
		}
	})
}

// roughly spells a time to one digit.
func roughly(seconds float64) string {
	unit := "seconds"
	if seconds >= 2*3600 {
		seconds, unit = seconds/3600, "hours"
	} else if seconds >= 2*60 {
		seconds, unit = seconds/60, "minutes"
	}
	step := math.Pow(10, math.Floor(math.Log10(seconds)))
	return strconv.FormatFloat(math.Round(seconds/step)*step, 'f', 0, 64) + " " + unit
}

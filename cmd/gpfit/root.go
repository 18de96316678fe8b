package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpfit/gpfit/internal/app"
	"github.com/gpfit/gpfit/internal/app/resident"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const (
	// maxThreads is past any machine, and refuses a slip before the runtime allocates for it.
	maxThreads = 4096
	// gcPercent is low since the heap is columns without pointers: collecting it early costs little
	// and lowers the peak.
	gcPercent = 50
	// barSteps is finer than any terminal, and barRedraw about as fast as the eye follows.
	barSteps, barRedraw = 1000, 100 * time.Millisecond
)

// program has the flags that every command takes, and the state of its one run.
type program struct {
	run            app.Run
	quiet, verbose bool
	logFormat      string
	threads        int

	console *console
	// running is set once the command line has been accepted.
	running, missedGroups bool
	// server is set in the resident process, whose calls each have a program of their own.
	server atomic.Pointer[resident.Server]
}

func newProgram() *program {
	return newProgramOn(resident.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
}

func newProgramOn(streams resident.Streams) *program {
	c := newConsole(streams)
	return &program{run: app.Run{Host: c}, console: c}
}

type verb func(*program) *cobra.Command

// verbs are in the order of the help.
var verbs = []verb{
	newFitCommand, newPredictCommand, newSampleCommand, newCheckCommand,
	newUpdateCommand, newSuggestCommand, newSensitivityCommand, newInspectCommand, newLearnCommand, newTilesCommand,
}

func init() { cobra.EnableCommandSorting = false }

func newRootCommand(p *program) *cobra.Command { return newRootWith(p, verbs...) }

func newRootWith(p *program, verbs ...verb) *cobra.Command {
	root := &cobra.Command{
		Use:   "gpfit",
		Short: "Fit a smooth function, with honest bands, to a table of noisy measurements",
		Example: `  gpfit fit co2.csv --x date --y co2 --model co2.gpfit --plot co2.png
  gpfit predict co2.gpfit --grid date=end..end+1y/1mo
  gpfit check co2.gpfit`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&p.run.JSON, "json", false, "print the result as one JSON object")
	flags.BoolVarP(&p.quiet, "quiet", "q", false, "show no progress and no summary of a fit; warnings and errors remain")
	flags.BoolVarP(&p.verbose, "verbose", "v", false, "log each stage with the time at which it starts")
	choiceFlag(flags, &p.logFormat, "log-format", "the form of what goes to standard error", "text", "json")
	flags.IntVar(&p.threads, "threads", 0, "use `N` threads (default: all cores)")
	flags.Uint64Var(&p.run.Seed, "seed", 0, "start the random numbers from `N`")
	parsedFlag(flags, &p.run.MaxMemory, "max-memory", "refuse work that needs more than `SIZE`, such as 2GB (default: 3/4 of the machine's)", memory.Parse)
	parsedFlag(flags, &p.run.TimeZone, "time-zone",
		"the `ZONE` of times that have none, calendar functions, grids and CSV output, such as Europe/Berlin (default: the model's)", timetext.Location)

	root.SetOut(p.console.streams.Out)
	root.SetErr(p.console.streams.Err)
	for _, v := range verbs {
		root.AddCommand(v(p))
	}
	return root
}

// command completes a command that serves a request. Its arguments go to these fields, and have the
// names that follow the verb in cmd.Use.
func (p *program) command(cmd *cobra.Command, request app.Request, arguments ...*string) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(arguments):
			return fmt.Errorf("%s is missing", strings.Fields(cmd.Use)[1+len(args)])
		case len(args) > len(arguments):
			return fmt.Errorf("unexpected argument %q; put a glob or a kernel in quotes", args[len(arguments)])
		}
		for i, arg := range args {
			*arguments[i] = arg
		}
		return message.Require(p.threads >= 0 && p.threads <= maxThreads, "%v must be from 1 to %d", flagMarks("threads"), maxThreads)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p.console.configure(p.logFormat == "json", p.quiet, p.verbose)
		p.running = true
		defer takeMachine(p.threads, p.run.MaxMemory)()
		startCollector(0)
		result, err := p.run.Do(cmd.Context(), request)
		if err != nil {
			return err
		}
		p.missedGroups = result.MissedGroups
		return p.print(request, result)
	}
	return cmd
}

// choicesKey is the annotation of a flag that has the words which it takes.
const choicesKey = "gpfit_choices"

// withCompletions lets a shell offer those words. cobra keeps such flags for good, so the resident process does without.
func withCompletions(cmd *cobra.Command) *cobra.Command {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if words := f.Annotations[choicesKey]; words != nil {
			must(cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
		}
	})
	for _, sub := range cmd.Commands() {
		withCompletions(sub)
	}
	return cmd
}

var version = sync.OnceValue(func() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("%s, %s, %s/%s, CPU path %s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Active())
})

package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

const maxThreads = 4096

// app is one run of the program: the flags that every command takes, its files and its messages.
type app struct {
	json, quiet, verbose bool
	logFormat            string
	threads              int
	seed                 uint64
	maxMemory            int64
	// by is the --by of a command that reads a model.
	by []string

	started time.Time
	// running is set once the command line has been accepted.
	running bool
	console *console
	files   *files
}

func newApp() *app {
	return &app{started: time.Now(), console: newConsole(), files: &files{}}
}

func newRootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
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
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress and no summary of a fit; warnings and errors remain")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log each stage with the time at which it starts")
	choiceFlag(root, flags, &a.logFormat, "log-format", "the form of what goes to standard error", "text", "json")
	flags.IntVar(&a.threads, "threads", 0, "use `N` threads (default: all cores)")
	flags.Uint64Var(&a.seed, "seed", 0, "start the random numbers from `N`")
	parsedFlag(flags, &a.maxMemory, "max-memory", "refuse work that needs more than `SIZE`, such as 2GB (default: 3/4 of the machine's)", memory.Parse)

	root.AddCommand(
		newFitCommand(a), newPredictCommand(a), newSampleCommand(a), newCheckCommand(a),
		newUpdateCommand(a), newInspectCommand(a), newLearnCommand(a),
	)
	return root
}

// command completes a command that takes the named arguments.
func (a *app) command(cmd *cobra.Command, arguments []string, run func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.Flags().SortFlags = false
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(arguments):
			return fmt.Errorf("%s is missing", arguments[len(args)])
		case len(args) > len(arguments):
			return fmt.Errorf("unexpected argument %q; put a glob or a kernel in quotes", args[len(arguments)])
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.start(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
	return cmd
}

func (a *app) start() error {
	a.console.configure(a.logFormat == "json", a.quiet, a.verbose)
	if a.threads < 0 || a.threads > maxThreads {
		return fmt.Errorf("--threads must be from 1 to %d", maxThreads)
	}
	a.running = true
	runtime.GOMAXPROCS(a.threads)
	if a.maxMemory > 0 || os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memory.Limit(a.maxMemory))
	}
	// The heap is columns without pointers, so collecting it early costs little and lowers the peak.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	if a.json {
		return a.files.claimStdout("--json")
	}
	return nil
}

func (a *app) resources() gp.Resources {
	return gp.Resources{MaxMemory: a.maxMemory, Progress: a.console.progress}
}

func version() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("%s, %s, %s/%s, CPU path %s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH, simd.Active())
}

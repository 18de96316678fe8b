// Gpfit fits Gaussian processes to tables of noisy measurements, and writes bands, draws, checks and
// plots. Run gpfit --help, or see docs/command.md.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gpfit/gpfit/internal/base/message"
)

// The exit statuses.
const (
	statusDone       = 0
	statusFailed     = 1
	statusUsage      = 2
	statusSomeGroups = 3
	// statusSignal is added to the number of the signal that stopped the run, as shells do.
	statusSignal = 128
)

func main() { os.Exit(run()) }

func run() int {
	// A closed pipe then fails its write, and unfinished files are removed as after any error.
	signal.Ignore(syscall.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, stopSignals()...)

	p := newProgram()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		if slices.Equal(os.Args[1:], serveArgs) {
			done <- p.serve(ctx)
			return
		}
		done <- p.execute(ctx, withCompletions(newRootCommand(p)), os.Args[1:])
	}()

	select {
	case err := <-done:
		return p.exit(err)
	case s := <-stop:
		// The work is not waited for, since it may be blocked on a pipe.
		cancel()
		p.Abort()
		signal.Stop(stop) // only now, since a terminal that closes sends two
		p.console.fail(message.Errorf("stopped", "stopped by a signal; no unfinished file was kept"))
		return dieOf(s)
	}
}

func (p *program) execute(ctx context.Context, root *cobra.Command, args []string) error {
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !p.running {
		p.console.configure(p.logFormat == "json", p.quiet, p.verbose)
		return p.console.usageError(cmd, err)
	}
	return err
}

// exit reports an error, and returns the status for it.
func (p *program) exit(err error) int {
	switch {
	case err == nil && p.missedGroups:
		return statusSomeGroups
	case err == nil:
		return statusDone
	case isBrokenPipe(err):
		p.console.endProgress()
		return statusSignal + int(syscall.SIGPIPE)
	}
	if p.console.fail(err); message.IsUsage(err) {
		return statusUsage
	}
	return statusFailed
}

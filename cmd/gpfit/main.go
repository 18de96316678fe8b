// Gpfit fits Gaussian processes to tables of noisy measurements, and writes bands, draws, checks and
// plots. Run gpfit --help, or see docs/command.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/gpfit/gpfit/gp"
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
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM)

	a := newApp()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- a.execute(ctx, os.Args[1:]) }()

	select {
	case err := <-done:
		a.files.abort()
		return a.exit(err)
	case s := <-stop:
		// The work is not waited for, since it may be blocked on a pipe.
		signal.Stop(stop)
		cancel()
		a.files.abort()
		a.console.fail("stopped by a signal; no unfinished file was kept")
		return statusSignal + int(s.(syscall.Signal))
	}
}

func (a *app) execute(ctx context.Context, args []string) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a fault in gpfit itself, which is worth reporting: %v", fault)
		}
	}()
	root := newRootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.running {
		return usageError{fmt.Errorf("%w\nSee %s --help.", err, cmd.CommandPath())} //nolint:staticcheck // The end of a message.
	}
	return err
}

// exit reports an error, and returns the status for it.
func (a *app) exit(err error) int {
	var option *gp.OptionError
	switch {
	case err == nil && a.console.missedGroups():
		return statusSomeGroups
	case err == nil:
		return statusDone
	case errors.As(err, new(usageError)), errors.As(err, &option), message.IsUsage(err):
		a.console.fail(printableLines(errorText(err)))
		return statusUsage
	}
	a.console.fail(printable(errorText(err)))
	return statusFailed
}

// usageError is a fault in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

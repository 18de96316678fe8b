package main

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// interruptWasIgnored is so in a script's background jobs. It cannot be asked once the signal has been caught.
var interruptWasIgnored = signal.Ignored(os.Interrupt)

// stopSignals are those that end a run once it has cleaned up.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// dieOf ends the process by a signal that it no longer catches, since only that stops a shell's loop.
// Where it cannot, it returns the status that a shell would report: on Windows, as a container's
// first process, or if the signal is ignored.
func dieOf(s os.Signal) int {
	ignored := s == os.Interrupt && interruptWasIgnored
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Pid != 1 && !ignored && self.Signal(s) == nil {
		time.Sleep(time.Second) // Another thread may be the one to take it.
	}
	return statusSignal + int(s.(syscall.Signal))
}

// isBrokenPipe reports whether an output's reader has gone.
func isBrokenPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	return errors.Is(err, syscall.EPIPE) || runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData))
}

package testenv

import (
	"runtime/debug"
	"slices"
	"testing"
)

// CountsAllocations skips the test under the race detector, where pools drop their items at random.
func CountsAllocations(tb testing.TB) {
	tb.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		tb.Skip("the race detector changes what is allocated")
	}
}

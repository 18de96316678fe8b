// Package testenv holds what tests share: data that the project may not ship, and records of its API.
package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file under $GPFIT_SHARED, and skips the test where that is unset.
func Shared(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("GPFIT_SHARED")
	if root == "" {
		tb.Skipf("GPFIT_SHARED is unset, so %s is not at hand", filepath.Join(elem...))
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

//go:build !unix && !windows

package atomicfile

import "os"

func acquire(string) (*os.File, error) { return nil, nil }

func release(*os.File) {}

func requireReplaceable(string) error { return nil }

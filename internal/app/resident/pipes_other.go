//go:build !unix

package resident

import "os"

// Pipes returns standard input and output.
func Pipes() (in, out *os.File, err error) { return os.Stdin, os.Stdout, nil }

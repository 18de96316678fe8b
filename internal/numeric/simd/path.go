// Package simd holds the vector kernels: generated assembly, each routine with a portable twin.
//
// The best path that the processor supports is chosen at start-up. GPFIT_CPU=avx2 or portable forces
// a lower one, and the build tag purego leaves the assembly out. Paths agree to rounding, not to the bit.
//
// To regenerate the assembly, run `go generate ./...` in the gen folder, which is a module of its own.
package simd

import (
	"os"
	"slices"
)

// Path is a family of instructions.
type Path uint8

// The paths.
const (
	Portable Path = iota
	AVX2
	AVX512
	NEON // for TileSub and Exp; the other routines run their twins
)

// String is the path's name, as GPFIT_CPU spells it.
func (p Path) String() string { return [...]string{"portable", "avx2", "avx512", "neon"}[p] }

var (
	available = upTo(os.Getenv("GPFIT_CPU"), supported())
	active    = available[len(available)-1]
)

// upTo drops the paths above the named one. A name that is not among them drops none.
func upTo(name string, paths []Path) []Path {
	for i, p := range paths {
		if p.String() == name {
			return paths[:i+1]
		}
	}
	return paths
}

// Active is the path in use.
func Active() Path { return active }

// Available lists the paths that the processor and GPFIT_CPU allow, slowest first.
func Available() []Path { return slices.Clone(available) }

// Use switches to an available path. It is for tests: no routine may be running meanwhile.
func Use(p Path) {
	if !slices.Contains(available, p) {
		panic("simd: path " + p.String() + " is not available")
	}
	active = p
}

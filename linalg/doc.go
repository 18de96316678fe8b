// Package linalg provides blocked, threaded Cholesky factorisations, solves and products for gonum's
// matrices, on vector instructions chosen at run time.
//
// The destination comes first. As in gonum, an empty one is given the right size, and one of another
// size causes a panic. A destination may be one of the sources. Long calls use GOMAXPROCS threads,
// whose number changes no bit of the result; if the context ends, they return its error and leave the
// destination undefined. Results below the smallest normal number, 2.2e-308, may become zero.
package linalg

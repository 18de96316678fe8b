// Package randvec holds Gaussian random vectors.
package randvec

// Vector is a Gaussian random vector.
type Vector struct{}

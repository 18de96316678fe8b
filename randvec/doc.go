// Package randvec holds Gaussian random vectors as immutable values of a Hilbert space.
//
// A [Vector] is a mean plus loadings on independent sources of randomness. Sums, scalings and
// linear maps keep track of shared sources, so cross-covariances are exact. The inner product is
//
//	⟨a,b⟩ = E[aᵀb] = āᵀb̄ + tr Cov(a,b)
//
// and a equals b when ‖a−b‖ = 0. So v−v is zero, two independent vectors with the same law are not
// equal, and a singular covariance is ordinary.
//
// Mismatched dimensions are a programmer's mistake, and panic.
package randvec

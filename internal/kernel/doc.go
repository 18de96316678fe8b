// Package kernel evaluates prior covariances K(x,x′) = Σ_c B_c·k_c(x,x′) and their gradients.
// Package covariance is its public face.
//
// Parse turns text into an Expr. Bind ties that to data and lays out θ: each kernel named in the
// text becomes a leaf. A Model holds a factor for each leaf at one θ, and multiplies them out into
// Summands, which solvers evaluate on Sites.
package kernel

// Package kernel ties a prior covariance K(x,x′) = Σ_c B_c·k_c(x,x′) to data, and evaluates it and
// its gradient. Package covariance is its public face.
//
// Each kernel is one kind, in the file of its name, and is listed in kinds.go. Parse turns text into
// an Expr. Bind ties that to data and lays out θ: each kernel named in the text becomes a leaf. A
// Model holds a factor for each leaf at one θ, and multiplies them out into Summands, which solvers
// evaluate on Sites.
package kernel

// Package covariance describes priors: kernels, their sums and products, their text form, and the
// linear operators through which a function is observed or queried.
//
// A Kernel comes from constructors or from text, and the two are the same:
//
//	covariance.Product(covariance.Periodic(covariance.Fixed("period", 1)), covariance.RBF())
//	covariance.MustParse("periodic(period=1) * rbf")
//
// Register adds a kernel of your own.
package covariance

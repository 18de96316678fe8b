// Package gp fits Gaussian processes to noisy measurements, and answers questions about them.
//
// [Fit] takes [Observations], learns whatever the [Options] leave free, and returns an immutable
// [Posterior]. Ask it for bands over a table with [Posterior.Predict], or for random vectors with
// [Posterior.At] and [Posterior.Joint]. [FitGroups] does the same for a model per group.
//
// Observation i has mean ȳ_i = L_i f + noise, with noise covariance N. The fit is f = Σ L_i* z_i,
// where (K+Λ)z̄ = ȳ, and Λ is λI if a ridge is given and otherwise N. It has three variances:
//
//   - latent: how far the true f(x) may be from the fit;
//   - predictive: where a new measurement will fall;
//   - propagated: how much the fit would move if the measurements were repeated. It falls to zero
//     far from the data, so it is no error bar.
//
// Everything is in the data's own units. The same input, seed and CPU give the same bits, whatever
// the number of threads, which is GOMAXPROCS.
package gp

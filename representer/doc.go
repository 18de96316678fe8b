// Package representer learns a function by minimising
//
//	J(f) = Σ_i loss(y_i, L_i f + b) + λ·Ω(f)
//
// as in Diwale and Jones, "A Generalized Representer Theorem for Hilbert Space-Valued Functions".
// Operators L_i, a loss and a penalty Ω go in. The penalty's subspace-valued map says where a
// minimiser lies, and a solver that suits the loss finds it there.
//
// The operators are values, derivatives or means of f, which lies in the space of a kernel, in the
// span of explicit [Features], or in ℓ2 of the [Integers]. For the penalty ‖f‖² the map is S_ℝ, and
// f = Σ L_i* z_i. For ‖w‖₁ and ‖w‖₁² it is S_proj, which keeps the features that some row can see.
//
// Kernel ridge regression, support vector machines, logistic regression, the lasso and deep kernel
// networks are all settings of [Options] for [Learn].
package representer

package learn

import "github.com/gpfit/gpfit/internal/kernel"

// forgetful is a solver or an objective that can say that it keeps nothing of the kernels that it evaluates.
type forgetful interface{ ForgetsKernels() bool }

// passingKernel serves one evaluation after another. On a handful of rows a new model would cost as much as
// the evaluation, so where its user allows, the last one is overwritten.
type passingKernel struct{ last *kernel.Model }

// at is kernelAt, for a solver or an objective.
func (k *passingKernel) at(l *learner, user any, theta []float64) *kernel.Model {
	if f, ok := user.(forgetful); !ok || !f.ForgetsKernels() {
		return l.kernelAt(theta)
	}
	return k.glance(l, theta)
}

// glance is kernelAt, until the next call.
func (k *passingKernel) glance(l *learner, theta []float64) *kernel.Model {
	k.last = l.Kernel.Reusing(k.last, theta[:len(l.params)])
	return k.last
}

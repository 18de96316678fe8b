package randvec

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// origin is what terms must have in common to be correlated: a process, or a standard source.
func (t term) origin() any {
	if t.source.process != nil {
		return t.source.process
	}
	return t.source
}

// CrossCov returns Cov(v,w), with a row for each component of v.
func (v Vector) CrossCov(w Vector) *mat.Dense {
	cov := mat.NewDense(v.Len(), w.Len(), nil)
	others := map[any][]term{}
	for _, t := range w.terms {
		others[t.origin()] = append(others[t.origin()], t)
	}
	for _, left := range groupBy(v.terms, term.origin) {
		right := others[left[0].origin()]
		switch {
		case right == nil:
		case left[0].source.process != nil:
			left[0].source.process.addCov(cov, left, right)
		default:
			a, b := left[0], right[0]
			addAt(cov, a.row, b.row, product(a.block(0, a.rows()), b.block(0, b.rows()).T()))
		}
	}
	return cov
}

// Cov returns the covariance of v.
func (v Vector) Cov() *mat.SymDense {
	if v.Len() == 0 {
		return &mat.SymDense{}
	}
	cov := v.CrossCov(v)
	for i := range v.Len() {
		// A difference of a process's values can round below zero.
		cov.Set(i, i, max(cov.At(i, i), 0))
	}
	return mat.NewSymDense(v.Len(), cov.RawMatrix().Data)
}

// SD returns each component's standard deviation.
func (v Vector) SD() []float64 {
	cov, sd := v.Cov(), make([]float64, v.Len())
	for i := range sd {
		sd[i] = math.Sqrt(cov.At(i, i))
	}
	return sd
}

// Inner returns ⟨v,w⟩ = E[vᵀw].
func (v Vector) Inner(w Vector) float64 {
	mustMatch(v.Len(), w.Len())
	if v.Len() == 0 {
		return 0
	}
	return floats.Dot(v.mean, w.mean) + v.CrossCov(w).Trace()
}

// Norm returns ‖v‖ = √⟨v,v⟩.
func (v Vector) Norm() float64 { return math.Hypot(floats.Norm(v.mean, 2), floats.Norm(v.SD(), 2)) }

// Equal reports whether ‖v−w‖ is zero to within rounding, component by component: that is, whether
// v and w take the same value with probability one.
func (v Vector) Equal(w Vector) bool {
	if v.Len() != w.Len() {
		return false
	}
	difference := v.Sub(w)
	vSD, wSD := v.SD(), w.SD()
	for i, sd := range difference.SD() {
		spread := vSD[i] + wSD[i]
		size := math.Abs(v.mean[i]) + math.Abs(w.mean[i]) + spread
		if !(math.Abs(difference.mean[i]) <= meanTolerance*size && sd <= sdTolerance*spread) {
			return false
		}
	}
	return true
}

// Disjoint reports whether no two of the vectors share a source, which makes them independent.
// It costs no arithmetic.
func Disjoint(vectors ...Vector) bool {
	owner := map[any]int{}
	for i, v := range vectors {
		for _, t := range v.terms {
			if first, seen := owner[t.origin()]; seen && first != i {
				return false
			}
			owner[t.origin()] = i
		}
	}
	return true
}

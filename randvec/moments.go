package randvec

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// origin is what terms must have in common to be correlated: a process, or a standard source.
func (t term) origin() any {
	if t.source.process != nil {
		return t.source.process
	}
	return t.source
}

// CrossCov returns Cov(v,w), with a row for each component of v. It is empty if either has none.
func (v Vector) CrossCov(w Vector) *mat.Dense {
	if v.Len() == 0 || w.Len() == 0 {
		return &mat.Dense{}
	}
	cov := mat.NewDense(v.Len(), w.Len(), nil)
	others := byOrigin(w.terms)
	for _, left := range groupBy(v.terms, term.origin) {
		right := others[left[0].origin()]
		switch {
		case right == nil:
		case left[0].source.process != nil:
			left[0].source.process.addCov(cov, left, right)
		default:
			right[0].addProduct(cov, left[0].row, left[0].matrix(), 0)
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

// SD returns each component's standard deviation. It finds no covariance that those do not need.
func (v Vector) SD() []float64 {
	sd := v.diagonalCov(v)
	for i, variance := range sd {
		sd[i] = math.Sqrt(max(variance, 0))
	}
	return sd
}

// diagonalCov returns the covariance of each component of v with the same one of w.
func (v Vector) diagonalCov(w Vector) []float64 {
	diagonal, others := make([]float64, v.Len()), byOrigin(w.terms)
	for _, left := range groupBy(v.terms, term.origin) {
		right := others[left[0].origin()]
		if right == nil {
			continue
		}
		if a, b := left[0], right[0]; a.source.process == nil {
			for i := max(a.row, b.row); i < min(a.end(), b.end()); i++ {
				diagonal[i] += a.dot(i-a.row, b, i-b.row)
			}
			continue
		}
		for _, run := range overlaps(left, right) {
			cov := mat.NewDense(run.hi-run.lo, run.hi-run.lo, nil)
			left[0].source.process.addCov(cov, run.left, run.right)
			for i := range run.hi - run.lo {
				diagonal[run.lo+i] += cov.At(i, i)
			}
		}
	}
	return diagonal
}

// An overlap is components lo to hi, and all the terms of two lists that reach them, with rows counted from lo.
type overlap struct {
	lo, hi      int
	left, right []term
}

// overlaps cuts the components wherever no term spans the cut, and returns the parts that both lists reach.
func overlaps(left, right []term) (runs []overlap) {
	all := slices.Concat(left, right)
	order := arrays.Sequence[int](len(all))
	slices.SortStableFunc(order, func(a, b int) int { return all[a].row - all[b].row })
	for _, k := range order {
		t := all[k]
		if len(runs) == 0 || t.row >= runs[len(runs)-1].hi {
			runs = append(runs, overlap{lo: t.row})
		}
		run := &runs[len(runs)-1]
		if run.hi = max(run.hi, t.end()); k < len(left) {
			run.left = append(run.left, t.at(t.row-run.lo))
		} else {
			run.right = append(run.right, t.at(t.row-run.lo))
		}
	}
	return slices.DeleteFunc(runs, func(run overlap) bool { return run.left == nil || run.right == nil })
}

func byOrigin(terms []term) map[any][]term {
	groups := map[any][]term{}
	for _, t := range terms {
		groups[t.origin()] = append(groups[t.origin()], t)
	}
	return groups
}

// Inner returns ⟨v,w⟩ = E[vᵀw].
func (v Vector) Inner(w Vector) float64 {
	mustMatch(v.Len(), w.Len())
	return floats.Dot(v.mean, w.mean) + floats.Sum(v.diagonalCov(w))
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

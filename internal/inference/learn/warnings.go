package learn

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
)

// closeEvidence is a difference in log evidence too small to choose between two models.
const closeEvidence = 2

func (l *learner) warnings(best *optimum, r *Result) []Warning {
	if !l.informative() {
		return []Warning{{"all-noise", "the trend takes up every observation, so nothing could be learned: the kernel and noise keep their starting values, and the bands are a guess"}}
	}
	var out []Warning
	add := func(code, text string) {
		if text != "" {
			out = append(out, Warning{code, text})
		}
	}
	add("short-length", l.shortLength(r.Kernel))
	if len(out) == 0 {
		add("all-noise", l.allNoise(best, r))
	}
	// Parameters mean little in a fit that found nothing, so their bounds and rivals are no news.
	if len(out) == 0 {
		add("at-bound", l.atBound(best.X))
		add("rival-optimum", l.rivalOptimum(best))
	}
	if best.status == newton.Exhausted {
		add("not-converged", "learning stopped while the evidence was still rising; simplify the kernel, or give starts with key~value")
	}
	return out
}

func (l *learner) atBound(theta []float64) string {
	var notes []string
	for i, p := range l.params {
		switch side := l.bound(theta, i); {
		case side > 0 && p.Role == kernel.Length && theta[i] > math.Log(10*p.Span):
			notes = append(notes, p.Name+" is at its upper bound, so f hardly varies on that scale")
		case side > 0:
			notes = append(notes, p.Name+" is at its upper bound")
		case side < 0:
			notes = append(notes, p.Name+" is at its lower bound")
		}
	}
	for j, p := range l.family.Params() {
		switch side := l.bound(theta, len(l.params)+j); {
		case side == 0, p.Role == noise.Shape, p.Role == noise.Stiffness:
		case side > 0:
			notes = append(notes, p.Name+" is at its upper bound")
		case p.Role == noise.ErrorScale:
			notes = append(notes, p.Name+" is at its lower bound, so the rows' own errors are ignored")
		case l.Rows.Own == nil && l.Rows.Full == nil:
			notes = append(notes, p.Name+" is at its lower bound, so the fit passes through the data")
		}
	}
	return strings.Join(notes, "; ")
}

// allNoise names the outputs in which the kernel finds next to nothing.
func (l *learner) allNoise(best *optimum, r *Result) string {
	if !slices.ContainsFunc(l.params, func(p kernel.Param) bool { return p.Role == kernel.Variance }) {
		return ""
	}
	var names []string
	white := r.Noise.Variances()
	for o, variance := range l.probe.variances(r.Kernel) {
		if variance < 1e-3*white[o] || variance < 1e-10*l.Setting.Variance[o] {
			names = append(names, l.Setting.Outputs[o])
		}
	}
	if len(names) == 0 && l.Rows.Full == nil && l.whiteEvidence(r.Noise) > -best.Value-closeEvidence {
		names = l.Setting.Outputs
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("the kernel explains %s no better than the trend and white noise alone; if there is a signal, it needs more rows or another kernel", strings.Join(names, ", "))
}

// whiteEvidence returns the log evidence of independent cells about the least-squares trend, each
// with its own error and, where σ² is learned, the white noise that makes up the output's variance.
// It is -Inf where the noise has so much structure that this is no fair rival.
func (l *learner) whiteEvidence(learned *noise.Model) float64 {
	if l.Rows.Along != nil || l.Noise.Spec.Fixed != nil {
		return math.Inf(-1)
	}
	q, scales, evidence := l.Data.Q, learned.ErrorScales(), 0.0
	for o := range q {
		var cells, squares, owns float64
		for i := range l.Rows.N {
			if y := l.Data.Y[i*q+o]; !math.IsNaN(y) {
				cells, squares = cells+1, squares+y*y
				if l.Rows.Own != nil {
					owns += l.Rows.Own[(i*q+o)*q+o] * scales[o] * scales[o]
				}
			}
		}
		white := max((squares-owns)/cells, 1e-12*l.Setting.Variance[o])
		if l.Rows.Own == nil {
			evidence -= (squares/white + cells*math.Log(2*math.Pi*white)) / 2
			continue
		}
		for i := range l.Rows.N {
			if y := l.Data.Y[i*q+o]; !math.IsNaN(y) {
				variance := white + l.Rows.Own[(i*q+o)*q+o]*scales[o]*scales[o]
				evidence -= (y*y/variance + math.Log(2*math.Pi*variance)) / 2
			}
		}
	}
	return evidence
}

// shortLength warns if most rows are all but uncorrelated with every other.
func (l *learner) shortLength(m *kernel.Model) string {
	short, theta := false, m.Theta()
	for i, p := range l.params {
		if p.Role == kernel.Length && p.Span > 0 {
			shortest, _ := l.lengthRange(p)
			short = short || theta[i] < shortest+1
		}
	}
	if !short {
		return ""
	}
	probes, isolated := evenly(l.Data.Rows(), 15), 0
	for _, i := range probes {
		if !l.hasNeighbour(m, int(i)) {
			isolated++
		}
	}
	if 2*isolated <= len(probes) {
		return ""
	}
	return "the learned length is shorter than the gaps between rows, so the fit is the trend with a spike at each row; add rows, or bound the length as in length~2[1:10]"
}

// hasNeighbour reports whether a row has a prior correlation of at least 0.3 with a row at another site.
func (l *learner) hasNeighbour(m *kernel.Model, row int) bool {
	const chunk = 4096
	sites, q, ws := l.Data.Sites, m.Q(), &l.probe.ws
	here := sites.Slice(row, row+1)
	covariances := func(others *kernel.Sites) []float64 {
		sum, k := make([]float64, others.Len()), make([]float64, others.Len())
		for _, c := range m.Summands() {
			c.Block(k, len(k), here, others, ws)
			for o := range q {
				for j, v := range k {
					sum[j] += v * c.B[o*q+o] / l.Setting.Variance[o]
				}
			}
		}
		return sum
	}
	own, chunks := covariances(here)[0], (sites.Len()+chunk-1)/chunk
	for step := range chunks {
		lo := (row/chunk + step) % chunks * chunk
		for j, v := range covariances(sites.Slice(lo, min(lo+chunk, sites.Len()))) {
			if math.Abs(v) > 0.3*own && !samePlace(sites, row, lo+j) {
				return true
			}
		}
	}
	return false
}

func samePlace(s *kernel.Sites, i, j int) bool {
	a, _ := s.Atoms(i)
	b, _ := s.Atoms(j)
	return !slices.ContainsFunc(s.X, func(x []float64) bool { return x[a] != x[b] })
}

// rivalOptimum describes an optimum of nearly the same evidence whose period or length is another.
func (l *learner) rivalOptimum(best *optimum) string {
	for _, rival := range best.rivals {
		deficit := rival.Value - best.Value
		if i := l.tellingDifference(best, rival); deficit < closeEvidence && i >= 0 {
			return fmt.Sprintf("another optimum is only %.2g lower in log evidence, with %s = %.5g in place of %.5g; the data hardly tells them apart, so give a start or bounds if you know better",
				max(deficit, 0), l.params[i].Name, math.Exp(rival.X[i]), math.Exp(best.X[i]))
		}
	}
	return ""
}

// tellingDifference returns a period of the rival, or else the length of a kernel of one summand,
// that the best optimum does not have, or -1. Summands that merely swap places are no rivals, nor
// are lengths beyond the data.
func (l *learner) tellingDifference(best, rival *optimum) int {
	vars := l.variables(best.X)
	for i, p := range l.params {
		matched := false
		for j, other := range l.params {
			matched = matched || other.Role == p.Role && math.Abs(rival.X[i]-best.X[j]) < 2*vars[j].Step
		}
		if p.Role == kernel.Period && !matched {
			return i
		}
	}
	if l.complexity() > 1 {
		return -1
	}
	for i, p := range l.params {
		if p.Role == kernel.Length && math.Abs(rival.X[i]-best.X[i]) > 1 && max(rival.X[i], best.X[i]) < math.Log(p.Span) &&
			math.Abs(rival.Value-best.Value) > 1e-3 {
			return i
		}
	}
	return -1
}

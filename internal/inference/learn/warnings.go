package learn

import (
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/notice"
)

func (l *learner) warnings(best *optimum, r *Result) (out []notice.Notice) {
	if !l.informative() {
		return warning("all-noise", l.Setting.Outputs, "the trend takes up every observation, so nothing could be learned: the kernel and noise keep their starting values, and the bands are a guess")
	}
	if out = l.shortLength(r.Kernel); out == nil {
		out = l.allNoise(best, r)
	}
	// Parameters mean little in a fit that found nothing, so their bounds and rivals are no news.
	if out == nil {
		out = append(l.atBound(best.X), l.rivalOptimum(best)...)
	}
	out = append(l.fewValues(), out...)
	if best.status == newton.Exhausted {
		out = append(out, message.New("not-converged", "learning stopped while the evidence was still rising; simplify the kernel, or give starts with key~value"))
	}
	return out
}

// warning returns one notice, with the columns that it concerns as data alone.
func warning(code string, columns []string, format string, args ...any) []notice.Notice {
	return []notice.Notice{message.New(code, format+"%.0s", append(args, message.Columns(columns))...)}
}

// columns names the input and the output, if any, that element i of θ belongs to.
func (l *learner) columns(i int) (names []string) {
	if i < len(l.params) && l.params[i].Input >= 0 {
		names = append(names, l.Setting.Space.Inputs[l.params[i].Input].Name)
	}
	if o := l.outputs[i]; o >= 0 {
		names = append(names, l.Setting.Outputs[o])
	}
	return names
}

func (l *learner) atBound(theta []float64) []notice.Notice {
	var notes, columns []string
	add := func(i int, lower, upper string) {
		if note := [...]string{lower, "", upper}[1+l.bound(theta, i)]; note != "" {
			notes, columns = append(notes, note), append(columns, l.columns(i)...)
		}
	}
	for i, p := range l.params {
		upper := p.Name + " is at its upper bound"
		if p.Role == kernel.Length && theta[i] > math.Log(flatSpans*p.Span) {
			upper += ", so f hardly varies on that scale"
		}
		add(i, p.Name+" is at its lower bound", upper)
	}
	if l.determined {
		notes = append(notes, "some outputs follow from the others more exactly than the bound on correlations allows, so the log evidence is too low; leave them out")
	}
	for j, p := range l.Noise.Params() {
		add(len(l.params)+j, p.AtLower, p.AtUpper)
	}
	if notes == nil {
		return nil
	}
	return warning("at-bound", columns, "%s", strings.Join(notes, "; "))
}

// allNoise names the outputs in which the kernel finds next to nothing.
func (l *learner) allNoise(best *optimum, r *Result) []notice.Notice {
	if !slices.ContainsFunc(l.params, func(p kernel.Param) bool { return p.Role == kernel.Variance }) {
		return nil
	}
	var names []string
	white := r.Noise.Variances()
	for o, variance := range l.prior.variances(r.Kernel) {
		if variance < leastOverNoise*white[o] || variance < leastOverData*l.Setting.Variance[o] {
			names = append(names, l.Setting.Outputs[o])
		}
	}
	if len(names) == 0 && l.Noise.WhiteEvidence(best.X[len(l.params):], l.Data.Y) > energy(l.userPriors, best.X, nil)-best.Value-closeEvidence {
		names = l.Setting.Outputs
	}
	if len(names) == 0 {
		return nil
	}
	return warning("all-noise", names, "the kernel explains %s no better than the trend and white noise alone; if there is a signal, it needs more rows or another kernel", strings.Join(names, ", "))
}

// shortLength warns if most rows are all but uncorrelated with every other.
func (l *learner) shortLength(m *kernel.Model) []notice.Notice {
	var columns []string
	short, theta := false, m.Theta()
	for i, p := range l.params {
		if p.Role == kernel.Length && p.Span > 0 && theta[i] < l.scales.Length(p, 0)+1 {
			short, columns = true, append(columns, l.columns(i)...)
		}
	}
	if !short {
		return nil
	}
	probes, isolated := evenly(l.Data.Rows(), isolationProbes), 0
	for k := 0; k < len(probes) && 2*max(isolated, k-isolated) <= len(probes); k++ { // until one side has most
		if !l.hasNeighbour(m, int(probes[k])) {
			isolated++
		}
	}
	if 2*isolated <= len(probes) {
		return nil
	}
	return warning("short-length", columns, "the learned length is shorter than the gaps between rows, so the fit is the trend with a spike at each row; add rows, or bound the length as in length~2[1:10]")
}

// hasNeighbour reports whether a row has a notable prior correlation with a row at another site.
func (l *learner) hasNeighbour(m *kernel.Model, row int) bool {
	sites, q, ws := l.Data.Sites, m.Q(), workspaces.Get().(*kernel.Workspace)
	defer workspaces.Put(ws)
	here := sites.Slice(row, row+1)
	covariances := func(others *kernel.Sites) []float64 {
		room := make(arrays.Slab, 2*others.Len())
		sum, k := room.Take(others.Len()), room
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
	own, chunks := covariances(here)[0], (sites.Len()+chunkRows-1)/chunkRows
	for step := range chunks {
		lo := (row/chunkRows + step) % chunks * chunkRows
		for j, v := range covariances(sites.Slice(lo, min(lo+chunkRows, sites.Len()))) {
			if math.Abs(v) > neighbourCorrelation*own && comparePlaces(sites, row, lo+j) != 0 {
				return true
			}
		}
	}
	return false
}

// rivalOptimum describes an optimum of nearly the same evidence whose period or length is another.
func (l *learner) rivalOptimum(best *optimum) []notice.Notice {
	for _, rival := range best.rivals {
		deficit := rival.Value - best.Value
		if i := l.tellingDifference(best, rival); deficit < closeEvidence && i >= 0 {
			return warning("rival-optimum", l.columns(i), "another optimum is only %.2g lower in log evidence, with %s = %.5g in place of %.5g; the data hardly tells them apart, so give a start or bounds if you know better",
				max(deficit, 0), l.params[i].Name, math.Exp(rival.X[i]), math.Exp(best.X[i]))
		}
	}
	return nil
}

// tellingDifference returns a period of the rival, or else the length of a kernel of one summand,
// that the best optimum does not have, or -1. Summands that merely swap places are no rivals, nor
// are lengths beyond the data.
func (l *learner) tellingDifference(best, rival *optimum) int {
	vars := l.variables(best.X)
	for i, p := range l.params {
		matched := false
		for j, other := range l.params {
			matched = matched || other.Role == p.Role && math.Abs(rival.X[i]-best.X[j]) < distinctSteps*vars[j].Step
		}
		if p.Role == kernel.Period && !matched {
			return i
		}
	}
	if l.scales.Complexity() > 1 {
		return -1
	}
	for i, p := range l.params {
		if p.Role == kernel.Length && math.Abs(rival.X[i]-best.X[i]) > 1 && max(rival.X[i], best.X[i]) < math.Log(p.Span) &&
			math.Abs(rival.Value-best.Value) > ridgeEvidence {
			return i
		}
	}
	return -1
}

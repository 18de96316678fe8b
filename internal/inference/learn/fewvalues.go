package learn

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/notice"
)

// fewValues names the inputs that have a length or period to learn, and too few values to show it. One value shows
// no distance, and two show only one. A slope or an interval may tell more, and so does a user's prior.
func (l *learner) fewValues() (out []notice.Notice) {
	if !l.Data.Sites.Plain() {
		return nil
	}
	var named [leastValues]message.Columns // by the number of values
	for _, p := range l.params {
		if p.Role != kernel.Length && p.Role != kernel.Period || p.Slope || p.Prior.Given() {
			continue
		}
		count := l.distinctPlaces(p.Inputs, p.Output)
		for _, d := range p.Inputs {
			if name := l.Setting.Space.Inputs[d].Name; count < leastValues && !slices.Contains(named[count], name) {
				named[count] = append(named[count], name)
			}
		}
	}
	if named[1] != nil {
		out = append(out, message.New("few-values", "only one value of %s occurs, which cannot give a length, so predictions at any other "+
			"are arbitrary; leave it out of {Columns.X}, or fix its length", named[1]))
	}
	if named[2] != nil {
		out = append(out, message.New("few-values", "only two values of %s occur, too few to give a length, so predictions at any other are a guess; "+
			"for a label, use the category kernel or {Columns.Covariates}, or else fix its length", named[2]))
	}
	return out
}

// distinctPlaces counts, up to leastValues, the places along some inputs at which an output is observed, or any is.
func (l *learner) distinctPlaces(inputs []int, output int) int {
	var seen []int
	x, q := l.Data.Sites.X, l.Data.Q
rows:
	for i := 0; i < l.Data.Rows() && len(seen) < leastValues; i++ {
		if output >= 0 && math.IsNaN(l.Data.Y[i*q+output]) {
			continue
		}
		for _, j := range seen {
			if !slices.ContainsFunc(inputs, func(d int) bool { return x[d][i] != x[d][j] }) {
				continue rows
			}
		}
		seen = append(seen, i)
	}
	return len(seen)
}

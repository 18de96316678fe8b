package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/notice"
)

// logNormal is log y = f + noise.
type logNormal struct{ Likelihood }

var errLogOperator = message.Errorf(message.BadOption,
	"{Options.Log} takes no intervals or derivatives, since the logarithm of a mean or slope is not that of log y")

// noLogarithm is a value. It is worded only if it is reported, as a column may have millions.
type noLogarithm float64

func (y noLogarithm) Error() string { return y.Notice().String() }

func (y noLogarithm) Notice() notice.Notice {
	return message.New(message.BadCell, "%g has no logarithm, which {Options.Log} needs; add an offset, such as 1 to counts, or leave out "+
		"{Options.Log}, since dropping the lowest values biases the fit upward", float64(y))
}

func (logNormal) Check(y float64) error {
	if y <= 0 {
		return noLogarithm(y)
	}
	return nil
}

func (logNormal) Linear() error             { return errLogOperator }
func (logNormal) Link(y float64) float64    { return math.Log(max(y, 0)) }
func (logNormal) Inverse(f float64) float64 { return math.Exp(f) }
func (logNormal) Unit(output string) string { return "log(" + output + ")" }

// Observe carries a row's own errors over by the delta method: sd(log y) = sd(y)/y.
func (logNormal) Observe(y, own []float64, q int) (logJacobian float64) {
	noise.Rescale(own, q, func(cell int) float64 { return y[cell] })
	for cell, v := range y {
		if arrays.Observed(v) {
			y[cell] = math.Log(v)
			logJacobian -= y[cell]
		}
	}
	return logJacobian
}

func (logNormal) Centre(f, sd []float64) (mean, median []float64) {
	mean, median = make([]float64, len(f)), make([]float64, len(f))
	for i, m := range f {
		mean[i], median[i] = math.Exp(m+sd[i]*sd[i]/2), math.Exp(m)
	}
	return mean, median
}

// Spreads uses Cov(a,b) = E[a]·E[b]·(exp(Cov(log a, log b)) − 1), where E[a] = exp(f + sd²/2).
func (logNormal) Spreads(f [][]float64, spreads []*Spread) {
	// Later outputs go first, since they need the earlier ones' sds on the log scale.
	for o, s := range slices.Backward(spreads) {
		for k, cov := range s.Cov[:o] {
			for i, c := range cov {
				sd, otherSD := s.SD[i], spreads[k].SD[i]
				cov[i] = math.Exp(f[o][i]) * math.Exp(f[k][i]) * math.Exp((sd*sd+otherSD*otherSD)/2) * math.Expm1(c)
			}
		}
		for i, sd := range s.SD {
			s.SD[i] = math.Exp(f[o][i]) * math.Exp(sd*sd/2) * math.Sqrt(math.Expm1(sd*sd))
			s.Lower[i], s.Upper[i] = math.Exp(s.Lower[i]), math.Exp(s.Upper[i])
		}
	}
}

func (l logNormal) Score(y, mean, sd float64) Score {
	s, cdf := l.Likelihood.Score(math.Log(y), mean, sd), distuv.UnitNormal.CDF
	s.NLL += math.Log(y)
	s.CRPS = y*(2*cdf(s.Z)-1) - 2*math.Exp(mean+sd*sd/2)*(cdf(s.Z-sd)+cdf(sd/math.Sqrt2)-1)
	return s
}

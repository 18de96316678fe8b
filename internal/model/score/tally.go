package score

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// tally sums the standardised errors z of some rows.
type tally struct {
	rows, misses float64
	// smaller counts the errors below the median size of all.
	smaller                    float64
	sum, sizes, squares, cubes float64
	ties, squareTies           float64
}

func (t *tally) add(u *tally) {
	t.rows, t.misses, t.smaller = t.rows+u.rows, t.misses+u.misses, t.smaller+u.smaller
	t.sum, t.sizes, t.squares, t.cubes = t.sum+u.sum, t.sizes+u.sizes, t.squares+u.squares, t.cubes+u.cubes
	t.ties, t.squareTies = t.ties+u.ties, t.squareTies+u.squareTies
}

func (t *tally) size() float64 { return math.Sqrt(t.squares / t.rows) }

func (t *tally) bias() float64 { return t.sum / t.rows }

func (t *tally) inside() float64 { return 1 - t.misses/t.rows }

// independent is the number of independent errors that would say as much of their size:
// Var Σz² = 2·Σρ², which for ν of them scaled to the same mean is 2·rows²/ν.
func (t *tally) independent() float64 { return max(t.rows*t.rows/t.squareTies, 1) }

// fault is a way for bands to be wrong.
type fault int

const (
	narrow fault = iota
	wide
	biased
)

// faultTests counts the tests that worst makes.
const faultTests = 4

// worst returns the fault beyond the tolerance that chance explains least, and that chance. It is 1 if there is none.
func (t *tally) worst(allowed tolerance, level float64) (found fault, chance float64) {
	chance = 1
	test := func(f fault, p float64) {
		if p < chance {
			found, chance = f, p
		}
	}
	n, size, missed := t.independent(), t.size(), 1-t.inside()
	if size > allowed.large {
		test(narrow, distuv.ChiSquared{K: n}.Survival(n*size*size))
	}
	if missed > allowed.misses*(1-level) {
		test(narrow, mathext.RegIncBeta(n*missed, n*(1-missed)+1, 1-level)) // the binomial's upper tail
	}
	if size < allowed.small && missed < 1-level {
		test(wide, distuv.ChiSquared{K: n}.CDF(n*size*size))
	}
	if bias := math.Abs(t.bias()); bias > allowed.bias {
		p := 2 * distuv.UnitNormal.CDF(-bias*math.Sqrt(max(t.rows*t.rows/t.ties, 1)))
		// Large errors have a large mean by chance, and a large mean makes large errors.
		if found == narrow && chance < 1 && 2*bias*bias > size*size {
			return biased, min(p, chance)
		} else if found != narrow || chance == 1 {
			test(biased, p)
		}
	}
	return found, chance
}

// shapeTests counts heavy and skewed.
const shapeTests = 2

// heavy is the chance of Gaussian errors having so low a ratio of mean size to rms (Geary's test), or 1.
func (t *tally) heavy() float64 {
	ratio := t.sizes / t.rows / t.size()
	if !(ratio < heavyRatio) || t.independent() < leastErrors {
		return 1
	}
	return distuv.UnitNormal.CDF((ratio - math.Sqrt(2/math.Pi)) * math.Sqrt(t.independent()/(1-3/math.Pi)))
}

func (t *tally) skewness() float64 {
	mean, square := t.bias(), t.squares/t.rows
	return (t.cubes/t.rows - 3*mean*square + 2*mean*mean*mean) / math.Pow(square-mean*mean, 1.5)
}

// skewed is the chance of Gaussian errors being so lopsided, or 1.
func (t *tally) skewed() float64 {
	skewness := math.Abs(t.skewness())
	if !(skewness > mostSkewness) || t.independent() < leastErrors {
		return 1
	}
	return 2 * distuv.UnitNormal.CDF(-skewness*math.Sqrt(t.independent()/6))
}

// supports reports whether the errors are enough to show that the bands are not much too narrow.
func (t *tally) supports() bool {
	n := t.independent()
	return n >= leastErrors && distuv.ChiSquared{K: n}.CDF(n*math.Pow(t.size()/mostSize, 2)) < 1-supportLevel
}

// uneven reports whether the errors' size differs between parts. Mood's test, of the share below the
// median, is not misled by outliers.
func uneven(parts []part) bool {
	statistic := 0.0
	for _, p := range parts {
		excess := 2*p.smaller/p.rows - 1
		statistic += p.independent() * excess * excess
	}
	return len(parts) > 1 && distuv.ChiSquared{K: float64(len(parts) - 1)}.Survival(statistic) < unevenChance
}

// drift is the chance of the errors' size rising or falling so steadily through parts in order. It is the
// score test of a line in the log of their variance, and finds a slow change that no one part shows.
func drift(parts []part, size float64) float64 {
	var total, centre, score, information float64
	for k, p := range parts {
		total, centre = total+p.independent(), centre+float64(k)*p.independent()
	}
	for k, p := range parts {
		place := float64(k) - centre/total
		score += p.independent() * place * (math.Pow(p.size()/size, 2) - 1)
		information += 2 * p.independent() * place * place
	}
	if !(size > 0) {
		return 1
	}
	return 2 * distuv.UnitNormal.CDF(-math.Abs(score)/math.Sqrt(information))
}

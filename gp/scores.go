package gp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// Scores judge one output's predictive bands. They are NaN if Count is zero.
type Scores struct {
	Name                 string
	Count                int
	MAE, RMSE, NLL, CRPS float64
	// Coverage is the share of rows inside the band at the level asked for.
	Coverage float64
	// Levels has the coverage at several levels, and Along that in stretches of each input.
	Levels []LevelCoverage
	Along  []StretchCoverage
	// Z has each row's error over its predictive sd, or NaN.
	Z []float64
	// Surprising indexes the Report's rows with the largest |Z|, largest first.
	Surprising []int
	// Verdict says in a sentence whether the bands are too narrow, too wide, or right.
	Verdict string
}

// LevelCoverage is the share of rows inside the band of one level.
type LevelCoverage struct{ Level, Coverage float64 }

// StretchCoverage is the share of rows inside the band, among those in one stretch of an input.
type StretchCoverage struct {
	Input, From, To string
	Count           int
	Coverage        float64
}

const (
	surprisingRows = 10
	stretches      = 5
)

var reportedLevels = []float64{0.5, 0.8, 0.9, 0.95, 0.99}

func (t *trial) report(s *schema, log bool) (*Report, error) {
	r := &Report{Method: t.method, Rows: t.rows, Bands: t.bands}
	total := 0
	for o, name := range s.Y {
		scores := t.scores(o, log)
		scores.Name, total = name, total+scores.Count
		scores.judge(t.bands.Level)
		for _, input := range s.X {
			scores.Along = append(scores.Along, s.coverageAlong(input, t.rows, scores.Z, t.bands.Level)...)
		}
		r.Outputs = append(r.Outputs, scores)
	}
	if total == 0 {
		return nil, errors.New("there is nothing to score: no row has both a measurement and a prediction")
	}
	lost := 0
	for row := range slices.Chunk(t.mean, len(s.Y)) {
		if !slices.ContainsFunc(row, observed) {
			lost++
		}
	}
	if lost > 0 {
		r.Bands.Warnings = append(r.Bands.Warnings, Warning{Code: "skipped-rows", Text: fmt.Sprintf("%d row(s) are not scored: "+
			"they lack a value or a fold, or need a label or trend term that only they have", lost)})
	}
	return r, nil
}

// scores takes MAE about the median and RMSE about the mean, which differ only for logarithms.
func (t *trial) scores(o int, log bool) Scores {
	q, out := len(t.bands.Outputs), t.bands.Outputs[o]
	s := Scores{Z: nans(len(t.y) / q)}
	for i := range s.Z {
		y, mean := t.y[i*q+o], t.mean[i*q+o]
		if !observed(y) || !observed(mean) {
			continue
		}
		// A band of no width would make every score infinite; none is narrower than rounding.
		sd := max(t.sd[i*q+o], 0x1p-52*math.Abs(mean), 0x1p-500)
		z, median, jacobian := (y-mean)/sd, mean, 0.0
		if log {
			z, median, jacobian = (math.Log(y)-mean)/sd, out.Median[i], math.Log(y)
			s.CRPS += logNormalCRPS(y, out.Mean[i], sd, z)
		} else {
			s.CRPS += sd * (z*math.Erf(z/math.Sqrt2) + 2*distuv.UnitNormal.Prob(z) - 1/math.SqrtPi)
		}
		s.Z[i] = z
		s.Count++
		s.MAE += math.Abs(y - median)
		s.RMSE += (y - out.Mean[i]) * (y - out.Mean[i])
		s.NLL += z*z/2 + math.Log(sd*math.Sqrt(2*math.Pi)) + jacobian
	}
	n := float64(s.Count)
	s.MAE, s.RMSE, s.NLL, s.CRPS = s.MAE/n, math.Sqrt(s.RMSE/n), s.NLL/n, s.CRPS/n
	return s
}

// logNormalCRPS takes the law's own mean, and the sd and z-score of the logarithm.
func logNormalCRPS(y, mean, sd, z float64) float64 {
	cdf := distuv.UnitNormal.CDF
	return y*(2*cdf(z)-1) - 2*mean*(cdf(z-sd)+cdf(sd/math.Sqrt2)-1)
}

// coverage returns the share of scored rows inside the band, and their number.
func coverage(z []float64, level float64) (share float64, count int) {
	limit, inside := pointwise(level, 1)[Latent][0], 0
	for _, v := range z {
		if observed(v) {
			count++
		}
		if math.Abs(v) <= limit {
			inside++
		}
	}
	return float64(inside) / float64(count), count
}

// judge sets all that follows from the z-scores.
func (s *Scores) judge(level float64) {
	s.Coverage, _ = coverage(s.Z, level)
	for _, l := range reportedLevels {
		share, _ := coverage(s.Z, l)
		s.Levels = append(s.Levels, LevelCoverage{l, share})
	}
	var square float64
	bySurprise := func(i int, size float64) int { return cmp.Compare(size, math.Abs(s.Z[i])) }
	for i, z := range s.Z {
		if !observed(z) {
			continue
		}
		square += z * z / float64(s.Count)
		if place, _ := slices.BinarySearchFunc(s.Surprising, math.Abs(z), bySurprise); place < surprisingRows {
			s.Surprising = slices.Insert(s.Surprising, place, i)[:min(len(s.Surprising)+1, surprisingRows)]
		}
	}
	s.Verdict = s.verdict(level, math.Sqrt(square))
}

// verdict calls bands wrong only if the gap is both beyond chance and large enough to matter.
func (s *Scores) verdict(level, rms float64) string {
	if s.Count == 0 {
		return "No row of this output could be scored."
	}
	n := float64(s.Count)
	inside := distuv.Binomial{N: n, P: level}
	tooFew := inside.CDF(math.Round(s.Coverage*n)) < 0.005 && 1-s.Coverage > 1.3*(1-level)
	tooSmall := distuv.ChiSquared{K: n}.CDF(n*rms*rms) < 0.005 && rms < 0.85 && s.Coverage > level
	finding := "about right"
	if tooFew {
		finding = "too narrow"
	} else if tooSmall {
		finding = "too wide"
	}
	return fmt.Sprintf("The bands are %s: the %g%% band holds %.1f%% of %d rows, and errors are %.2f times the size predicted.",
		finding, math.Round(level*1e6)/1e4, 100*s.Coverage, s.Count, rms)
}

// coverageAlong cuts an input into stretches with equal numbers of rows.
func (s *schema) coverageAlong(input string, rows table.Table, z []float64, level float64) (out []StretchCoverage) {
	name := input
	if v, ok := s.interval(input); ok && rows.Has(v.From) {
		name = v.From
	}
	c, err := rows.Column(name)
	if err != nil {
		return nil
	}
	x, _ := newAxis(c, table.Day).coordinates(c) // the axis was made for the column
	order := rowsWhere(len(z), func(i int) bool { return observed(z[i]) })
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	for k, lo := 1, 0; lo < len(order); k++ {
		hi := max(lo+1, len(order)*k/stretches)
		for hi < len(order) && x[order[hi]] == x[order[hi-1]] {
			hi++
		}
		if hi-lo < len(order)/(2*stretches) && hi < len(order) {
			continue
		}
		share, count := coverage(arrays.GatherRows(z, order[lo:hi], 1), level)
		out, lo = append(out, StretchCoverage{input, c.Cell(order[lo]), c.Cell(order[hi-1]), count, share}), hi
	}
	return out
}

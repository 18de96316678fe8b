package acquire

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/inference"
)

// Improvement is the expected improvement E(sign·f(x) − τ)₊. Each part of a mixture has its own τ, which is the best of
// its means at the incumbents, and so no lucky measurement. A site of the batch counts as known, and raises τ by its own
// expected improvement.
type Improvement struct {
	batch
	sign float64
	// By part: τ, and the variance that counts as none.
	threshold, floor []float64
}

// NewImprovement seeks high values for a sign of 1, and low ones for −1. If the incumbents are exact, what variance a
// part has at them is put down to its allowance for noise, so that none of them is worth measuring again.
func NewImprovement(ctx context.Context, a *inference.Average, output int, sign float64, incumbents Sites, exact bool) (*Improvement, error) {
	w := a.Watch(output, false)
	c := &Improvement{batch: batch{before: w, watch: w}, sign: sign}
	law, err := c.gains(ctx, incumbents)
	for _, p := range law {
		best, floor := floats.MaxIdx(p.Mean), 0.0
		if exact {
			floor = max(p.Var[best], 0)
		}
		c.threshold, c.floor = append(c.threshold, p.Mean[best]+leastGain), append(c.floor, floor)
	}
	return c, err
}

// gains returns the law of sign·f.
func (c *Improvement) gains(ctx context.Context, at Sites) ([]inference.Part, error) {
	law, err := c.at(ctx, at.Query)
	for _, p := range law {
		floats.Add(p.Mean, at.Offset)
		floats.Scale(c.sign, p.Mean)
	}
	return law, err
}

// terms visits the Gaussians that make up one part of the law of sign·f − τ at a site.
func (c *Improvement) terms(law []inference.Part, k, site int, visit func(weight, mean, sd float64)) {
	p := law[k]
	for _, s := range p.Scales {
		visit(s.Weight, p.Mean[site]-c.threshold[k], math.Sqrt(max(s.Factor*(p.Var[site]-c.floor[k]), leastVariance)))
	}
}

// Scores adds the terms as they are, and takes their logarithms first only where they would underflow.
func (c *Improvement) Scores(ctx context.Context, at Sites) ([]float64, error) {
	law, err := c.gains(ctx, at)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(at.Offset))
	var logs []float64
	for i := range scores {
		var sum float64
		for k := range law {
			c.terms(law, k, i, func(weight, mean, sd float64) { sum += weight * sd * excess(mean/sd) })
		}
		if scores[i] = math.Log(sum); sum > leastPlainSum {
			continue
		}
		logs = logs[:0]
		for k := range law {
			c.terms(law, k, i, func(weight, mean, sd float64) { logs = append(logs, math.Log(weight*sd)+logExcess(mean/sd)) })
		}
		scores[i] = floats.LogSumExp(logs)
	}
	return scores, nil
}

// Add raises each τ to E max(τ, sign·f) at the site.
func (c *Improvement) Add(ctx context.Context, at Sites) error {
	law, err := c.gains(ctx, at)
	if err != nil {
		return err
	}
	for k := range law {
		var gain, total float64
		c.terms(law, k, 0, func(weight, mean, sd float64) { gain, total = gain+weight*sd*excess(mean/sd), total+weight })
		if total > 0 {
			c.threshold[k] += gain/total + leastGain
		}
	}
	return c.add(ctx, at.Query, law, 0)
}

// excess is E(z + e)₊ = φ(z) + z·Φ(z), for a standard Gaussian e. It is zero beyond the tail.
func excess(z float64) float64 {
	if z < -tail {
		return 0
	}
	return math.Exp(-z*z/2)/math.Sqrt(2*math.Pi) + z*math.Erfc(-z/math.Sqrt2)/2
}

// logExcess takes the tail by the series φ(z)/z²·(1 − 3/z² + 15/z⁴ − 105/z⁶ + 945/z⁸).
func logExcess(z float64) float64 {
	if z >= -tail {
		return math.Log(excess(z))
	}
	s := 1 / (z * z)
	return -z*z/2 + math.Log(s/math.Sqrt(2*math.Pi)) + math.Log1p(s*(-3+s*(15+s*(-105+s*945))))
}

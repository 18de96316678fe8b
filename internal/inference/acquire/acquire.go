// Package acquire says what measuring at a site is worth, and finds the sites that are worth most. A batch is chosen
// one site at a time, each given those before it. Everything is in the model's units.
package acquire

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
)

// Sites are places at which one output could be measured.
type Sites struct {
	kriging.Query
	// Offset is added to the posterior's means, and Noise is the variance of a measurement. Improvement reads
	// only the first, and Exploration only the second.
	Offset, Noise []float64
}

// Criterion is for one goroutine at a time.
type Criterion interface {
	// Scores returns the logarithm of what each site is worth.
	Scores(ctx context.Context, at Sites) ([]float64, error)
	// Add puts a single site into the batch.
	Add(ctx context.Context, at Sites) error
}

// batch gives the law that will hold once some sites are measured, if each comes out at its mean.
type batch struct {
	// before has the anchors of the criterion itself, of which there are own, and watch the batch's too.
	before, watch *inference.Watch
	own           int
	sites         []kriging.Query
	// steps has, for each part of the law, one for each site.
	steps [][]step
}

// step is a site's row of the Cholesky factor of the batch's covariance, noise included.
type step struct {
	// earlier has the entries for the sites before it. perSD is one over the diagonal's, or zero if it adds nothing.
	earlier []float64
	perSD   float64
	// anchors has the covariance of each of the criterion's own with the site's standardised surprise.
	anchors []float64
}

// at returns the law at some sites. In its Cov, the batch's anchors give way to their standardised surprises.
func (b *batch) at(ctx context.Context, query kriging.Query) ([]inference.Part, error) {
	parts, err := b.watch.At(ctx, query)
	for k := 0; err == nil && k < len(b.steps); k++ {
		p := parts[k]
		surprises := p.Cov[b.own:]
		for j, s := range b.steps[k] {
			u := surprises[j]
			for before, l := range s.earlier {
				floats.AddScaled(u, -l, surprises[before])
			}
			floats.Scale(s.perSD, u)
			for i, v := range u {
				p.Var[i] -= v * v
			}
			for anchor, l := range s.anchors {
				floats.AddScaled(p.Cov[anchor], -l, u)
			}
		}
	}
	return parts, err
}

// add takes a site whose law at has given.
func (b *batch) add(ctx context.Context, site kriging.Query, law []inference.Part, noise float64) (err error) {
	if b.steps == nil {
		b.steps = make([][]step, len(law))
	}
	for k, p := range law {
		cov := arrays.Map(p.Cov, func(c []float64) float64 { return c[0] })
		s := step{earlier: cov[b.own:], anchors: cov[:b.own]}
		// What the earlier sites leave of a variance may be only rounding, which must not be magnified.
		if left := p.Var[0] + noise; left > leastPivot*floats.Dot(s.earlier, s.earlier)+leastPivotVariance {
			s.perSD = 1 / math.Sqrt(left)
		}
		floats.Scale(s.perSD, s.anchors)
		b.steps[k] = append(b.steps[k], s)
	}
	b.sites = append(b.sites, site)
	b.watch, err = b.before.With(ctx, kriging.Concat(b.sites))
	return err
}

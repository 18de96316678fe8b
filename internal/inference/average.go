package inference

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/solver"
)

// Average is the process given the observations, with its parameters uncertain. The mean is that of the
// best parameters. Covariances are second moments about it: Σ w_k (s̄_k·C_k + d_k·d_kᵀ), where d_k is member
// k's mean less the best one. With no members it is the best posterior alone.
type Average struct {
	Best    *Posterior
	Members []Member
	// Mixed says that the law is the mixture of the members'. Otherwise it is the best one plus an
	// independent Gaussian along each d_k, and the members' own covariances play no part.
	Mixed  bool
	scales *scaleLaw
}

// Member is the posterior at another value of the parameters.
type Member struct {
	*Posterior
	Weight float64
	// size times the mixture's scales gives the factors s on its K and N that it stands for.
	size float64
}

// Mix returns the mixture of members that were drawn with these logs of weight ÷ likelihood, so that on
// other rows each is weighed again by its likelihood there. scaled says that each stands for all scales.
func Mix(best *Posterior, posteriors []*Posterior, logRatios []float64, scaled bool) *Average {
	a := mix(best, arrays.Map(posteriors, func(post *Posterior) solver.Restricted { return post.restricted }), logRatios, scaled)
	for k, post := range posteriors {
		a.Members[k].Posterior = post
	}
	return a
}

// mix is Mix, but leaves the members without posteriors.
func mix(best *Posterior, likelihoods []solver.Restricted, logRatios []float64, scaled bool) *Average {
	a, logs := &Average{Best: best, Mixed: true, Members: make([]Member, len(likelihoods))}, slices.Clone(logRatios)
	for k, r := range likelihoods {
		logs[k] += r.LogLikelihood(scaled)
	}
	total, freedom := floats.LogSumExp(logs), 0
	if scaled {
		freedom = max(likelihoods[0].Freedom, 2)
	}
	a.scales = scaleLawOf(freedom)
	for k, r := range likelihoods {
		if a.Members[k] = (Member{Weight: math.Exp(logs[k] - total), size: 1}); scaled {
			a.Members[k].size = r.Misfit
		}
	}
	return a
}

// ownShare is w·s̄, the weight of a member's own covariance in a mixture.
func (a *Average) ownShare(m Member) float64 { return m.Weight * m.size * a.scales.mean }

// inTurnPairs, of a query's cell and the model's, are answered sooner than a thread starts.
const inTurnPairs = 1000

// Ask gives the answers of a member, or for -1 of the best posterior. One that is asked without variances need give only its mean.
type Ask = func(member int, post *Posterior, variances bool) (Marginals, error)

// Marginals averages the answers of the best posterior and of each member.
func (a *Average) Marginals(ctx context.Context, ask Ask) (Marginals, error) {
	law, err := ask(-1, a.Best, true)
	if err != nil || len(a.Members) == 0 {
		return law, err
	}
	law.members = make([]Marginals, len(a.Members))
	each := parallel.For
	if len(law.Mean)*len(a.Best.Data.Y) < inTurnPairs {
		each = parallel.InTurn
	}
	err = each(ctx, len(a.Members), func(_, k int) (err error) {
		law.members[k], err = ask(k, a.Members[k].Posterior, a.Mixed)
		return err
	})
	if err == nil {
		law.pool(a)
	}
	return law, err
}

// MixedMarginals is the Marginals of Mix, for members that are made in turn, each perhaps in the memory of the last.
func MixedMarginals(best *Posterior, member func(k int) (*Posterior, error), logRatios []float64, scaled bool, ask Ask) (Marginals, error) {
	law, err := ask(-1, best, true)
	if err != nil {
		return law, err
	}
	likelihoods := make([]solver.Restricted, len(logRatios))
	law.members = make([]Marginals, len(logRatios))
	for k := range logRatios {
		post, err := member(k)
		if err != nil {
			return law, err
		}
		likelihoods[k] = post.restricted
		if law.members[k], err = ask(k, post, true); err != nil {
			return law, err
		}
	}
	law.pool(mix(best, likelihoods, logRatios, scaled))
	return law, nil
}

// pool turns the best posterior's answers into the average's, and the members' means into shifts.
func (m *Marginals) pool(a *Average) {
	m.average = a
	for k := range m.members {
		floats.Sub(m.members[k].Mean, m.Mean)
	}
	q := a.Best.Data.Q
	for _, v := range []Variance{Latent, Predictive} {
		blocks := m.Blocks[v]
		if a.Mixed {
			clear(blocks)
		}
		for k := 0; blocks != nil && k < len(a.Members); k++ {
			if a.Mixed {
				floats.AddScaled(blocks, a.ownShare(a.Members[k]), m.members[k].Blocks[v])
			}
			shift, weight := m.members[k].Mean, a.Members[k].Weight
			if q == 1 {
				for i, d := range shift {
					if square := weight * d * d; !math.IsNaN(square) {
						blocks[i] += square
					}
				}
				continue
			}
			for cell, d := range shift {
				for o, other := range shift[cell-cell%q:][:q] {
					// A missing cell's NaN must not spread to the variances of the row's other cells.
					if product := weight * d * other; !math.IsNaN(product) {
						blocks[cell*q+o] += product
					}
				}
			}
		}
	}
}

// Covariance averages one between two sets of quantities. ask returns it, unless it is not wanted, and
// the means of both sets.
func (a *Average) Covariance(ask func(post *Posterior, cov, means bool) (c *mat.Dense, left, right []float64, err error)) (*mat.Dense, error) {
	cov, left, right, err := ask(a.Best, true, len(a.Members) > 0)
	if err != nil {
		return nil, err
	}
	if a.Mixed {
		cov.Zero()
	}
	for _, m := range a.Members {
		own, ownLeft, ownRight, err := ask(m.Posterior, a.Mixed, true)
		if err != nil {
			return nil, err
		}
		if a.Mixed {
			own.Scale(a.ownShare(m), own)
			cov.Add(cov, own)
		}
		shift := func(own, best []float64) mat.Vector {
			return mat.NewVecDense(len(own), floats.SubTo(make([]float64, len(own)), own, best))
		}
		cov.RankOne(cov, m.Weight, shift(ownLeft, left), shift(ownRight, right))
	}
	return cov, nil
}

// Latent returns the latent covariance of the cells of f with those of g.
func (a *Average) Latent(ctx context.Context, f, g kriging.Query) (*mat.Dense, error) {
	return a.Covariance(func(post *Posterior, cov, means bool) (c *mat.Dense, left, right []float64, err error) {
		mean := func(query kriging.Query) []float64 {
			moments, failure := post.Moments(ctx, query, false, false)
			if err = cmp.Or(err, failure); err != nil {
				return nil
			}
			return moments.Mean
		}
		if cov {
			c, err = post.Latent(ctx, f, g)
		}
		if means {
			left, right = mean(f), mean(g)
		}
		return c, left, right, err
	})
}

// TrendCov returns Cov β.
func (a *Average) TrendCov(ctx context.Context) (*mat.Dense, error) {
	return a.Covariance(func(post *Posterior, _, _ bool) (*mat.Dense, []float64, []float64, error) {
		cov, err := post.TrendCov(ctx)
		return mat.NewDense(len(post.Beta), len(post.Beta), cov), post.Beta, post.Beta, err
	})
}

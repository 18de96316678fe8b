package choose

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/likelihood"
)

// This file has the decisions about the likelihood.

// The names of the families.
const (
	binomial = "binomial"
	poisson  = "poisson"
	negbin   = "negbin"
	gamma    = "gamma"
	tweedie  = "tweedie"
)

// support is the kind of values that an output takes.
type support int

const (
	anyNumbers  support = iota
	outcomes            // 0 and 1, or two labels
	smallCounts         // whole numbers, of which some are near zero
	largeCounts
	withZeros // amounts, of which many are exactly zero
	amounts   // positive
)

func (s support) isWhole() bool { return s == outcomes || s == smallCounts || s == largeCounts }

// supports look at the whole table, since one value that a likelihood cannot take would end the fit.
func supports(set schema.Dataset) []support {
	return arrays.Map(set.Roles.Y, func(name string) support {
		c, absent := set.Table.Column(name)
		values, err := c.Reals()
		if absent == nil && err != nil && len(label.InUse(c)) == 2 {
			return outcomes
		}
		var count, zeros, fractions float64
		lowest, highest := math.Inf(1), math.Inf(-1)
		for _, v := range values {
			if arrays.Observed(v) {
				count, lowest, highest = count+1, min(lowest, v), max(highest, v)
				if v == 0 {
					zeros++
				} else if v != math.Trunc(v) {
					fractions++
				}
			}
		}
		switch {
		case err != nil || c.Censored != nil || !(lowest >= 0 && highest > lowest):
			return anyNumbers
		case fractions == 0 && highest == 1:
			return outcomes
		case fractions == 0 && lowest <= smallCount:
			return smallCounts
		case fractions == 0:
			return largeCounts
		case zeros >= leastZeros*count:
			return withZeros
		case zeros == 0:
			return amounts
		}
		return anyNumbers
	})
}

// FirstLikelihoods names the one to start from for each output, or is nil if all are Gaussian. Near zero a Gaussian
// band would hold values that cannot be, so there it is the Gaussian that must prove itself.
func FirstLikelihoods(set schema.Dataset) []string {
	roles := set.Roles
	return unlessGaussian(arrays.Map(supports(set), func(s support) string {
		switch {
		case roles.Trials != "" && (s != withZeros && s != amounts || len(roles.Y) == 1), s == outcomes && roles.Exposure == "":
			return binomial
		case s == smallCounts && set.Table.Rows() >= leastRows, s.isWhole() && roles.Exposure != "":
			return poisson
		case s == amounts && roles.Exposure != "":
			return gamma
		case s == withZeros && set.Table.Rows() >= leastRows, roles.Exposure != "":
			return tweedie
		}
		return likelihood.Gaussian
	}))
}

func unlessGaussian(names []string) []string {
	if !slices.ContainsFunc(names, func(name string) bool { return name != likelihood.Gaussian }) {
		return nil
	}
	return names
}

func (c candidate) withLikelihoods(names []string) candidate {
	if c.Likelihoods = unlessGaussian(names); c.Likelihoods == nil {
		if !c.has("family") {
			c.family = c.usualFamily()
		}
		return c.without("likelihood")
	}
	c.Log = false
	return c.without("log").saying("likelihood", "the likelihood %s", strings.Join(slices.Compact(slices.Clone(names)), ", "))
}

// likelihoodOf names an output's.
func (c candidate) likelihoodOf(o int) string {
	if c.Likelihoods == nil {
		return likelihood.Gaussian
	}
	return c.Likelihoods[o]
}

// changeLikelihoods makes a rival of each name that the rule gives to an output. Outputs of one kind change together.
func (d *data) changeLikelihoods(r *result, rule func(s support, now string) []string) (rivals []candidate) {
	isSized := d.Set.Roles.Exposure != ""
	for o, s := range d.supports {
		if !d.Open.Likelihood || slices.Index(d.supports, s) < o || r.likelihoodOf(o) == binomial {
			continue
		}
		for _, name := range rule(s, r.likelihoodOf(o)) {
			names := arrays.Map(arrays.Sequence[int](len(d.supports)), r.likelihoodOf)
			for k := range names {
				if d.supports[k] == s {
					names[k] = name
				}
			}
			if name != r.likelihoodOf(o) && (name != likelihood.Gaussian || !isSized) {
				rivals = append(rivals, r.withLikelihoods(names))
			}
		}
	}
	return rivals
}

// nearZero tries the others that suit values near zero.
func (d *data) nearZero(r *result) []candidate {
	return d.changeLikelihoods(r, func(s support, now string) []string {
		switch {
		case now == poisson || now == negbin || s == smallCounts:
			return []string{poisson, negbin, likelihood.Gaussian}
		case s == withZeros:
			return []string{tweedie, likelihood.Gaussian}
		}
		return nil
	})
}

// farFromZero tries those that differ little from a Gaussian or its logarithm, and only where the errors grow with the mean.
func (d *data) farFromZero(r *result) []candidate {
	return d.changeLikelihoods(r, func(s support, now string) []string {
		switch {
		case now != likelihood.Gaussian || !d.Open.Log || !r.Log && !slices.ContainsFunc(r.near[0], losses.changeWithTheMean):
		case s == largeCounts && floats.Min(observed(slices.Concat(d.outputs...))) <= middlingCount:
			return []string{poisson, negbin}
		case s == largeCounts:
			return []string{poisson}
		case s == amounts && r.Log && slices.ContainsFunc(r.near[0], losses.areWide):
			return []string{gamma}
		}
		return nil
	})
}

// areWide reports whether errors of logarithms are large enough for a gamma law to differ from theirs.
func (l losses) areWide() bool {
	sds := observed(l.sd)
	return len(sds) > 0 && holdout.Quantile(sds, 0.5) > leastGammaSD
}

// changeWithTheMean reports whether the errors' sizes do.
func (l losses) changeWithTheMean() bool {
	means := slices.Clone(l.mean)
	if known := observed(means); len(known) < len(means) {
		for i, v := range means {
			if math.IsNaN(v) {
				means[i] = floats.Sum(known) / float64(max(len(known), 1))
			}
		}
	}
	return unevenness(l.z, column{values: means}.classes()) < unevenChance
}

// findsClumps reports whether negbin should be preferred to poisson. Where the evidence ties and yet negbin finds much
// scatter, poisson has bent f to every count, and would be far too sure at new rows.
func (r *result) findsClumps(plain *result) bool {
	gained, scatter, fits := r.evidence-plain.evidence, 0.0, 0.0
	for k, learned := range r.learned {
		sizes := slices.DeleteFunc(slices.Clone(learned.Parameters), func(p model.Parameter) bool { return !strings.HasPrefix(p.Name, negbin+".size") })
		for j, o := range arrays.Where(len(r.Likelihoods), func(o int) bool { return r.Likelihoods[o] == negbin }) {
			scatter, fits = scatter+holdout.Quantile(append(observed(r.near[k][o].mean), 0), 0.5)/sizes[j].Value, fits+1
		}
	}
	return gained > overdispersed || gained > -overdispersed && scatter > muchScatter*fits
}

// meritOfLikelihood is merit for a change of that. All are scored by the chance that they give to the same events.
func (d *data) meritOfLikelihood(old, next *result) float64 {
	fit, price := eventScore.gain(old.near, next.near).less(d.optimism(old, next)), leastFit
	// Its fit takes several times as long. Beside logarithms it is so alike that chance gives small gains with small errors.
	if old.Likelihoods == nil && (d.isDear() || d.isLong() || old.Log) {
		price = dearSkill
	}
	square, far := squaredError.gain(old.near, next.near), gain{}
	if old.isShaped() && next.isShaped() {
		far = eventScore.gain(old.far, next.far)
	}
	// Between two laws of counts the evidence is that of the same events too, and is the keener test.
	switch {
	case slices.Contains(old.Likelihoods, poisson) && slices.Contains(next.Likelihoods, negbin) && next.findsClumps(old):
		return max(fit.mean, leastFit)
	case slices.Contains(old.Likelihoods, negbin) && slices.Contains(next.Likelihoods, poisson) && !old.findsClumps(next):
		return leastFit
	}
	if far.mean < -far.se || old.Likelihoods == nil && square.mean < -square.se || !fit.beyond(nearErrors, price) {
		return 0
	}
	return fit.mean
}

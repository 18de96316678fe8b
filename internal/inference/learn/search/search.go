// Package search finds a kernel for the data, among sums and products of the built-in ones.
package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/inference/learn/starts"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// searcher grows a kernel greedily on a sample of the rows. It scores by the Bayesian information
// criterion: the log evidence, less ½·log(cells) for each parameter.
type searcher struct {
	ctx         context.Context
	whole       learn.Problem
	sample      learn.Problem
	grammar     grammar
	rng         *rand.Rand
	tried       map[string]bool
	evaluations int
}

// candidate is a sum of products with its parameters learned on the sample.
type candidate struct {
	terms  sum
	kernel *kernel.Model
	noise  learn.NoiseModel
	cost   float64 // the negative of the score
}

// Fit is learn.Fit for a problem with no Kernel.
func Fit(ctx context.Context, p learn.Problem) (*learn.Result, error) {
	s := &searcher{ctx: ctx, whole: p, grammar: newGrammar(p), rng: rand.New(rand.NewPCG(p.Seed, 0x6175746f)), tried: map[string]bool{}}
	s.sample = p.Subsample(s.rng)
	if p.Tails != nil {
		if err := s.discountOutliers(); err != nil {
			return nil, err
		}
	}
	best := &candidate{cost: math.Inf(1)}
	for range maxRounds {
		next, err := s.bestOf(s.grammar.moves(best.terms), best)
		if err != nil {
			return nil, err
		}
		if next.cost > best.cost-leastGain {
			break
		}
		best = next
	}
	found, err := s.conclude(best)
	if err != nil || p.Earlier == nil {
		return found, err
	}
	return s.challenge(found)
}

// challenge returns the earlier kernel, learned again, unless the one that was found scores better.
func (s *searcher) challenge(found *learn.Result) (*learn.Result, error) {
	p := s.whole
	p.Kernel, p.Noise, p.Warm, p.Progress = p.Earlier.Kernel, p.Noise.StartedAt(p.Earlier.Noise), true, nil
	kept, err := learn.Fit(s.ctx, p)
	if err != nil {
		return nil, err
	}
	cost := func(r *learn.Result) float64 { return r.Loss + bicPenalty(len(p.Data.Y), r.Kernel) }
	evaluations := found.Evaluations + kept.Evaluations
	if cost(found) < cost(kept)-leastGain {
		kept = found
	}
	kept.Evaluations = evaluations
	return kept, nil
}

// discountOutliers gives the sample the weights of a robust fit of the plainest kernel.
func (s *searcher) discountOutliers() error {
	p := s.sample
	var err error
	if p.Kernel, err = bind(s.grammar.plain(), p.Setting); err != nil {
		return err
	}
	p.Tails = s.whole.Tails
	r, err := learn.Fit(s.ctx, p)
	if err == nil {
		s.sample.Noise, s.evaluations = p.Noise.Weighted(r.Weight), r.Evaluations
	}
	return err
}

func bind(terms sum, setting kernel.Setting) (*kernel.Model, error) {
	expr, err := kernel.Parse(terms.String())
	if err != nil {
		return nil, err
	}
	return kernel.Bind(expr, setting)
}

// bestOf returns the best of the parent and the moves from it.
func (s *searcher) bestOf(moves []sum, parent *candidate) (*candidate, error) {
	best := parent
	var refusal error
	for _, terms := range moves {
		if s.tried[terms.key()] || len(s.tried) >= maxCandidates {
			continue
		}
		s.tried[terms.key()] = true
		m, err := s.admit(terms)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		if report := s.whole.Progress; report != nil {
			report("searching for a kernel", searchShare*float64(len(s.tried))/maxCandidates)
		}
		c, err := s.try(terms, m, parent)
		if errors.Is(err, solver.ErrSingular) {
			refusal = cmp.Or(refusal, err)
		} else if err != nil {
			return nil, err
		} else if c.cost < best.cost {
			best = c
		}
	}
	if best.terms == nil {
		return nil, message.Errorf("no-kernel", "no kernel suits the data: %w", refusal)
	}
	return best, nil
}

// admit binds a kernel to the sample, unless the operators or the choice of solver rule it out.
func (s *searcher) admit(terms sum) (*kernel.Model, error) {
	m, err := bind(terms, s.sample.Setting)
	if err != nil {
		return nil, err
	}
	if err := m.Check(s.whole.Data.Sites); err != nil {
		return nil, err
	}
	_, err = s.whole.Choose(m)
	return m, err
}

// try learns a candidate roughly. It starts from the parent, with the best of some draws for the rest.
func (s *searcher) try(terms sum, m *kernel.Model, parent *candidate) (*candidate, error) {
	p := s.sample
	var inherited []bool
	p.Kernel, inherited = inherit(m, terms, parent)
	if parent.terms != nil {
		p.Noise = p.Noise.StartedAt(parent.noise)
	}
	kernelStarts := [][]float64{s.draw(0, p.Kernel, terms, inherited, parent)}
	for k := 1; k < draws && slices.Contains(inherited, false); k++ {
		kernelStarts = append(kernelStarts, s.draw(k, p.Kernel, terms, inherited, parent))
	}
	r, err := learn.Roughly(s.ctx, p, kernelStarts)
	s.evaluations += r.Evaluations
	// Where the trend takes up every cell, all kernels tie and the first stays.
	if cells := p.Cells(); cells > len(p.Data.H) {
		r.Loss += bicPenalty(cells, m)
	}
	return &candidate{terms, r.Kernel, r.Noise, r.Loss}, err
}

func bicPenalty(cells int, m *kernel.Model) float64 {
	return float64(len(m.Params())) * math.Log(float64(cells)) / 2
}

// draw returns start number k, with the lengths and variances that are not inherited drawn anew.
// The lengths of all the draws form a Latin hypercube.
func (s *searcher) draw(k int, m *kernel.Model, terms sum, inherited []bool, parent *candidate) []float64 {
	scales := starts.Scales{Data: s.sample.Data, Setting: s.sample.Setting, Kernel: m}
	theta, reach, size := m.Theta(), map[[2]int]float64{}, map[int]float64{}
	for i, p := range m.Params() {
		switch f := [2]int{p.Summand, p.Factor}; {
		case inherited[i]:
		case p.Role == kernel.Length:
			if _, drawn := reach[f]; !drawn {
				reach[f] = maxReach * (float64((k+3*len(reach))%draws) + s.rng.Float64()) / draws
				if terms[p.Summand%len(terms)].factors[p.Factor].long {
					reach[f] = longReach + reach[f]/4
				}
			}
			theta[i] = scales.Length(p, reach[f])
		case p.Role == kernel.Variance && (parent.terms != nil || p.Summand%len(terms) > 0):
			if _, drawn := size[p.Summand]; !drawn {
				size[p.Summand] = math.Log(leastVariance) * s.rng.Float64()
			}
			theta[i] += size[p.Summand]
		}
	}
	return theta
}

// inherit starts a model from the parent's parameters, wherever the same factor of the same term
// has the same kind of parameter. It says which those are.
func inherit(m *kernel.Model, terms sum, parent *candidate) (*kernel.Model, []bool) {
	theta, inherited := m.Theta(), make([]bool, len(m.Params()))
	if parent.terms == nil {
		return m, inherited
	}
	from, values := parent.terms.places(parent.kernel), parent.kernel.Theta()
	for i, place := range terms.places(m) {
		if j := slices.Index(from, place); j >= 0 {
			p := m.Params()[i]
			theta[i], inherited[i] = min(max(values[j], p.Lower), p.Upper), true
		}
	}
	return m.With(theta), inherited
}

// conclude learns the winner on all rows. A small sample cannot see the finest structure, so then
// the winner with a further rough term competes too.
func (s *searcher) conclude(winner *candidate) (*learn.Result, error) {
	finalists := []sum{winner.terms}
	if s.whole.Data.Rows() > sparseSample*s.sample.Data.Rows() {
		finer := s.grammar.finer(winner.terms)
		if _, err := s.admit(finer); err == nil {
			finalists = append(finalists, finer)
		}
	}
	var best *learn.Result
	least := math.Inf(1)
	for k, terms := range finalists {
		p, err := s.finalist(terms, winner)
		if err != nil {
			return nil, err
		}
		if report := s.whole.Progress; report != nil {
			p.Progress = func(stage string, fraction float64) {
				report(stage, searchShare+(1-searchShare)*(float64(k)+fraction)/float64(len(finalists)))
			}
		}
		r, err := learn.Fit(s.ctx, p)
		if err != nil {
			return nil, err
		}
		s.evaluations += r.Evaluations
		if cost := r.Loss + bicPenalty(len(p.Data.Y), r.Kernel); cost < least {
			best, least = r, cost
		}
	}
	best.Evaluations = s.evaluations
	return best, nil
}

// finalist returns the problem on all rows, started from the winner. A new term starts short and small.
func (s *searcher) finalist(terms sum, winner *candidate) (learn.Problem, error) {
	p := s.whole
	m, err := bind(terms, p.Setting)
	if err != nil {
		return p, err
	}
	m, inherited := inherit(m, terms, winner)
	theta, white := m.Theta(), winner.noise.Variances()
	for i, param := range m.Params() {
		switch o := max(param.Output, 0); {
		case inherited[i]:
		case param.Role == kernel.Length:
			gap := param.Span * math.Pow(float64(s.sample.Data.Rows()), -1/float64(len(p.Setting.Space.Inputs)))
			theta[i] = max(math.Log(gap/2), param.Lower)
		case param.Role == kernel.Variance:
			theta[i] = math.Log(max(white[o]/2, leastVariance*p.Setting.Variance[o]))
		}
	}
	p.Kernel, p.Warm, p.Noise = m.With(theta), true, p.Noise.StartedAt(winner.noise)
	return p, nil
}

package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
)

// The bounds of the search for a kernel.
const (
	searchRounds     = 8
	searchCandidates = 60
	// draws is the number of starts screened for the new part of a candidate.
	draws = 10
)

// searcher grows a kernel greedily on a sample of the rows. It scores by the Bayesian information
// criterion: the log evidence, less ½·log(cells) for each parameter.
type searcher struct {
	ctx         context.Context
	whole       Problem
	sample      Problem
	grammar     grammar
	rng         *rand.Rand
	tried       map[string]bool
	evaluations int
	progress    progress
}

// candidate is a sum of products with its parameters learned on the sample.
type candidate struct {
	terms  sum
	kernel *kernel.Model
	noise  *noise.Model
	cost   float64 // the negative of the score
}

func search(ctx context.Context, p Problem) (*Result, error) {
	s := &searcher{ctx: ctx, whole: p, grammar: newGrammar(p), rng: rand.New(rand.NewPCG(p.Seed, 0x6175746f)), tried: map[string]bool{}}
	s.progress.report = p.Progress
	s.progress.begin("searching for a kernel", 0.7, searchCandidates/2)
	var err error
	if s.sample, err = sampleOf(p, s.rng); err != nil {
		return nil, err
	}
	if p.Tails != nil {
		if err := s.discountOutliers(); err != nil {
			return nil, err
		}
	}
	best := &candidate{cost: math.Inf(1)}
	for range searchRounds {
		next, err := s.bestOf(s.grammar.moves(best.terms), best)
		if err != nil {
			return nil, err
		}
		if next.cost > best.cost-0.5 {
			break
		}
		best = next
	}
	return s.conclude(best)
}

// discountOutliers gives the sample the weights of a robust fit of the plainest kernel.
func (s *searcher) discountOutliers() error {
	p := s.sample
	var err error
	if p.Kernel, err = bind(s.grammar.plain(), p.Setting); err != nil {
		return err
	}
	p.Tails = s.whole.Tails
	r, _, err := fit(s.ctx, p)
	if err == nil {
		s.sample.Rows.Weight, s.evaluations = r.Weight, r.Evaluations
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
		if s.tried[terms.key()] || len(s.tried) >= searchCandidates {
			continue
		}
		s.tried[terms.key()] = true
		m, err := s.admit(terms)
		if err != nil {
			refusal = cmp.Or(refusal, err)
			continue
		}
		s.progress.tick()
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
		return nil, fmt.Errorf("no kernel suits the data: %w", refusal)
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
	p.Warm, p.Previous = parent.terms != nil, parent.noise
	l, err := newLearner(s.ctx, p)
	if err != nil {
		return nil, err
	}
	if !l.informative() {
		return &candidate{terms, m, p.Noise, 0}, nil
	}
	defer func() { s.evaluations += l.evaluations }()
	var stage solver.Stage
	for level := 0; !stage.Last; level++ {
		if stage, err = l.solver.Stage(s.ctx, level, p.Kernel); err != nil {
			return nil, err
		}
	}
	start, err := s.screen(l, stage, terms, inherited)
	if err != nil {
		return nil, err
	}
	o := startingAt(start)
	if err := l.descend(o, stage, descent{Settings: newton.Settings{Tolerance: 0.05, Evaluations: 25 + len(l.vars)}, tethered: true}); err != nil {
		return nil, err
	}
	c := &candidate{terms: terms, cost: o.Value + price(l.cells, p.Kernel)}
	c.kernel, c.noise = l.models(o.X)
	return c, nil
}

func price(cells int, m *kernel.Model) float64 {
	return float64(len(m.Params())) * math.Log(float64(cells)) / 2
}

// screen returns the best of some starts that differ in the lengths and variances not inherited.
func (s *searcher) screen(l *learner, stage solver.Stage, terms sum, inherited []bool) ([]float64, error) {
	best, least, loss := l.start, math.Inf(1), l.loss(stage)
	for draw := range draws {
		theta, reach := slices.Clone(l.start), map[factor]float64{}
		size := map[int]float64{}
		for i, p := range l.params {
			f := factor{p.Summand, p.Factor}
			switch {
			case inherited[i]:
			case p.Role == kernel.Length:
				if _, drawn := reach[f]; !drawn {
					reach[f] = 1.2 * (float64((draw+3*len(reach))%draws) + s.rng.Float64()) / draws
					if terms[p.Summand%len(terms)].pieces[p.Factor].long {
						reach[f] = 0.9 + reach[f]/4
					}
				}
				shortest, longest := l.lengthRange(p)
				theta[i] = shortest + reach[f]*(longest-shortest)
			case p.Role == kernel.Variance && (l.Warm || p.Summand%len(terms) > 0):
				if _, drawn := size[p.Summand]; !drawn {
					size[p.Summand] = math.Log(1e-4) * s.rng.Float64()
				}
				theta[i] += size[p.Summand]
			}
		}
		value, err := loss(l.clamped(theta), nil)
		if err != nil {
			return nil, err
		}
		if value < least {
			best, least = theta, value
		}
		if !slices.Contains(inherited, false) {
			break
		}
	}
	return best, nil
}

// inherit starts a model from the parent's parameters, wherever the same piece of the same term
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
func (s *searcher) conclude(winner *candidate) (*Result, error) {
	finalists := []sum{winner.terms}
	if s.whole.Rows.N > 4*s.sample.Rows.N {
		finer := s.grammar.finer(winner.terms)
		if _, err := s.admit(finer); err == nil {
			finalists = append(finalists, finer)
		}
	}
	var best *Result
	least := math.Inf(1)
	for k, terms := range finalists {
		p, err := s.finalist(terms, winner)
		if err != nil {
			return nil, err
		}
		if report := s.whole.Progress; report != nil {
			p.Progress = func(stage string, fraction float64) {
				report(stage, 0.7+0.3*(float64(k)+fraction)/float64(len(finalists)))
			}
		}
		r, loss, err := fit(s.ctx, p)
		if err != nil {
			return nil, err
		}
		s.evaluations += r.Evaluations
		if cost := loss + price(len(p.Data.Y), r.Kernel); cost < least {
			best, least = r, cost
		}
	}
	best.Evaluations = s.evaluations
	return best, nil
}

// finalist returns the problem on all rows, started from the winner. A new term starts short and small.
func (s *searcher) finalist(terms sum, winner *candidate) (Problem, error) {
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
			gap := param.Span * math.Pow(float64(s.sample.Rows.N), -1/float64(len(p.Setting.Space.Inputs)))
			theta[i] = max(math.Log(gap/2), param.Lower)
		case param.Role == kernel.Variance:
			theta[i] = math.Log(max(white[o]/2, 1e-4*p.Setting.Variance[o]))
		}
	}
	p.Kernel, p.Warm, p.Previous = m.With(theta), true, winner.noise
	return p, nil
}

package choose

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/choose/holdout"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/table"
)

// Problem is a table, and the means to try models on it.
type Problem struct {
	Set     schema.Dataset
	Reading schema.Options
	// Query has some rows of the query, or none.
	Query table.Table
	Open  Open
	// Population and Contrast are the labels that the query names. AsIs are inputs that options need as the numbers
	// that they are, and Monotone those that need only their order.
	Population, AsIs, Monotone []string
	Contrast                   string
	Seed                       uint64
	MaxMemory                  int64
	// Try learns a model roughly, and predicts rows as the plan says. An error rules the model out. Calls may overlap.
	Try func(ctx context.Context, t Trial) (Outcome, error)
	// Progress may be nil.
	Progress func(fraction float64)
}

// Trial is one model on the rows of one group.
type Trial struct {
	Model
	Rows schema.Dataset
	Plan holdout.Plan
	// From, unless it is nil, is what a like model learned from those rows.
	From *model.Learned
	// Own asks for no learning: the model has been fitted to all rows, and keeps those parameters.
	Own bool
}

// Choice is a model, with what it changes and how that was judged, in words.
type Choice struct {
	Model
	Changes, Method string
}

// decision returns the rivals of a model in one respect.
type decision func(r *result) []candidate

func newData(p Problem) *data {
	return &data{Problem: p, rng: rand.New(rand.NewPCG(p.Seed, 0x63686f6f7365)), rows: p.Set.Table.Rows(), supports: supports(p.Set)}
}

// Best returns the model that the decisions lead to. Where models cannot be compared, it is the one to start from,
// and the fit will say what is wrong. It fails only if ctx ends.
func Best(ctx context.Context, p Problem) (Choice, error) {
	d := newData(p)
	first, surveyed := d.prepare(ctx)
	var s search
	if surveyed {
		s = d.newSearch(ctx, first)
	}
	if s.best == nil {
		return d.choice(first, "the rows are too few, or too faulty, to compare models"), ctx.Err()
	}
	decisions, last := append(d.structure(), d.revisions()...), []decision{d.nearZero, d.farFromZero, d.censoredScale, d.shrunkHarmonics, d.unevenNoise, d.heavyTails}
	for k, decide := range slices.Concat(decisions, last) {
		if p.Progress != nil {
			p.Progress(float64(k) / float64(len(decisions)+len(last)))
		}
		// The likelihood and the noise are always looked at, however many models the rest has taken.
		if s.most = mostModels; k < len(decisions) {
			s.most -= lastModels
		}
		for s.improve(ctx, decide(s.best)) {
		}
	}
	choice := d.choice(s.best.candidate, fmt.Sprintf("%d models were compared on %s", len(s.results), d.method()))
	choice.Kernel = d.startedKernel(s.best)
	return choice, ctx.Err()
}

// prepare settles which columns are labels, plans the comparisons, and returns the model to start from.
func (d *data) prepare(ctx context.Context) (first candidate, surveyed bool) {
	survey := func(codes []string) bool {
		d.codes = codes
		return d.survey(d.model(d.start(codes)), poolRows, d.budget) == nil
	}
	if !survey(d.namedCodes()) {
		return d.start(d.codes), false
	}
	if codes := d.findCodes(ctx); len(codes) > len(d.codes) && !survey(codes) {
		return d.start(d.codes), false
	}
	d.Open.Log, d.cycles = d.Open.Log && d.positive(), d.findCycles()
	first = d.start(d.codes)
	// Below a detection limit, a Gaussian would put many values under zero and lose no score by it.
	if logged := d.logarithm(&result{candidate: first}); logged != nil && d.isCensored() {
		first = logged[0]
	}
	// Counts and outcomes have no noise to stand for what the rows of one place share.
	if levels := d.ownLevels(&result{candidate: first}); levels != nil && first.Likelihoods != nil {
		first = levels[0]
	}
	return d.withTreatments(first), true
}

// search has the result of each model that was tried, which is nil if it failed, and those that were once the best.
type search struct {
	*data
	best    *result
	results map[string]*result
	held    map[*result]bool
	// most is the number of results past which no model is tried.
	most int
}

// newSearch has no best if the first model fails.
func (d *data) newSearch(ctx context.Context, first candidate) search {
	best := d.try(ctx, first, nil)
	return search{d, best, map[string]*result{d.key(first): best}, map[*result]bool{best: true}, mostModels}
}

func (d *data) key(c candidate) string { return fmt.Sprintf("%#v", d.model(c)) }

// improve takes the best of some rivals, if any should take the place of the best so far.
func (s *search) improve(ctx context.Context, rivals []candidate) bool {
	winner := s.winner(ctx, rivals)
	// A length that shrinks where the noise is large gives bands as fair as varying noise does, but passes that noise off as f.
	if winner.has("varies") && !s.best.has("varies") {
		if noisy := s.winner(ctx, s.unevenNoise(s.best)); noisy != s.best && s.merit(noisy, winner) <= 0 {
			winner = noisy
		}
	}
	improved := winner != s.best
	s.best, s.held[winner] = winner, true
	return improved
}

// winner returns the rival of most merit, or the best so far if none has any.
func (s *search) winner(ctx context.Context, rivals []candidate) *result {
	s.tryNew(ctx, rivals)
	winner, most := s.best, 0.0
	for _, c := range rivals {
		r := s.results[s.key(c)]
		if r == nil || s.held[r] {
			continue
		}
		if merit := s.merit(s.best, r); merit > most {
			winner, most = r, merit
		}
	}
	return winner
}

// tryNew records the results of those rivals that have none, while there is room. A small fit keeps to one
// thread, so they run side by side.
func (s *search) tryNew(ctx context.Context, rivals []candidate) {
	var fresh []candidate
	for _, c := range rivals {
		if _, tried := s.results[s.key(c)]; !tried && len(s.results) < s.most && s.affords(c) {
			fresh, s.results[s.key(c)] = append(fresh, c), nil
		}
	}
	found := make([]*result, len(fresh))
	_ = SideBySide(ctx, s.MaxMemory, len(fresh), func(k int) error { // Best reports the end of ctx
		found[k] = s.try(ctx, fresh[k], s.best)
		return nil
	})
	for k, c := range fresh {
		s.results[s.key(c)] = found[k]
	}
}

// affords reports whether the rows can bear a candidate's trend, and the memory can hold it.
func (d *data) affords(c candidate) bool {
	q := len(d.outputs)
	return c.columns*rowsPerColumn <= len(d.parts[len(d.parts)-1].plan.Learn) && c.columns*q <= mostColumns && c.columns*q*q*d.rows <= mostTrendCells
}

// try returns nil if the model fails on any group. Starting from its parent, which may be nil, keeps the two
// from differing by the luck of their starts.
func (d *data) try(ctx context.Context, c candidate, parent *result) *result {
	r := &result{candidate: c}
	for k, p := range d.parts {
		if c.sampled = len(p.plan.Near); p.plan.Folds != nil {
			c.sampled = len(p.plan.Folds[0].Given)
		}
		t := Trial{Model: d.model(c), Rows: p.set, Plan: p.plan, Own: c.own}
		if parent != nil && parent.Log == c.Log && slices.Equal(parent.Likelihoods, c.Likelihoods) && len(parent.Inputs) == len(c.Inputs) && len(parent.LogInputs) == len(c.LogInputs) {
			t.From = parent.learned[k]
		}
		if c.Robust {
			// Each fold would need weights of its own, and nearby rows show outliers best.
			t.Plan.Folds = nil
		}
		o, err := d.Try(ctx, t)
		if err != nil {
			return nil
		}
		r.add(o, d.supports, p.plan)
	}
	return r
}

func (r *result) add(o Outcome, supports []support, plan holdout.Plan) {
	var near, far []losses
	for k, held := range o.Near {
		near, r.lacksCRPS = append(near, lossesOf(held, o.Likelihood, supports[k], plan.NearBlock)), r.lacksCRPS || held.NLL != nil
	}
	for k, held := range o.Far {
		far = append(far, lossesOf(held, o.Likelihood, supports[k], plan.FarBlock))
	}
	r.learned, r.near, r.far = append(r.learned, o.Learned), append(r.near, near), append(r.far, far)
	r.evidence += o.Evidence
	free := slices.DeleteFunc(slices.Clone(o.Learned.Parameters), func(p model.Parameter) bool { return p.Fixed })
	r.parameters = len(free) + curveParameters*len(r.NoiseVaries)*len(near)
}

func (d *data) choice(c candidate, method string) Choice {
	changes := strings.Join(arrays.Map(c.changes, func(c change) string { return c.words }), "; ")
	if changes == "" {
		changes = "no change"
	}
	if len(c.codes) > 0 {
		changes = strings.Join(c.codes, " and ") + " as labels; " + changes
	}
	return Choice{d.model(c), changes, method}
}

func (d *data) method() string {
	plan := d.parts[0].plan
	text := map[holdout.Shape]string{
		holdout.Among:    "rows left out one at a time",
		holdout.Forecast: fmt.Sprintf("%d forecasts", len(plan.Folds)),
		holdout.NewSites: "whole sites or labels left out",
		holdout.Onward:   "the last rows of labels or sites",
		holdout.Gaps:     "gaps like the query's",
	}[plan.Shape]
	if len(d.Set.Roles.By) > 0 {
		text += fmt.Sprintf(", in %d of the groups", len(d.parts))
	}
	return text
}

// Package grouped is the solver for rows that fall into many small groups, or onto few distinct sites. It writes
//
//	K + Λ = D + W·G·Wᵀ.
//
// D is block-diagonal: it has the ridge, and the local summands, which carry the finest labels. The other summands are
// shared. G is their covariance at a few nodes, and the sparse W takes the nodes' values to the rows. It picks them,
// where the nodes are the distinct sites, or interpolates them, where each subject has its own days. Woodbury's
// identity then leaves only the blocks and a problem of the nodes' size, so the cost is linear in the rows.
package grouped

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Method is the grouped solver.
var Method = settings{cheapest, forAnswers}.method(solver.Method{
	Name: "grouped", Suits: "the rows fall into small groups, or onto few sites", Exact: true, Structured: true,
	Check: check,
})

// Coarse is the same on coarser grids, for shared summands that are too rough for Method.
var Coarse = settings{cheapest, forCoarseAnswers}.method(solver.Method{
	Name: "grouped-coarse", Suits: "the rows fall into small groups, and what they share is too rough for an exact grid", Structured: true,
	Check: checkCoarse,
})

// settings tell the methods apart.
type settings struct {
	choose  chooser
	answers accuracy
}

// method completes a description.
func (s settings) method(m solver.Method) solver.Method {
	m.Cost, m.Simulate = s.cost, s.simulate
	m.New = func(d *solver.Data, o solver.Options) solver.Solver { return &grouped{s, d, o.Seed, new(known)} }
	return m
}

func checkSites(d *solver.Data, m *kernel.Model) error {
	if d.Sites.First != nil {
		return errors.New("the grouped solver takes no rows that are sums, such as slopes on the globe")
	}
	return m.Check(d.Sites)
}

func check(d *solver.Data, m *kernel.Model) error {
	if err := checkSites(d, m); err != nil {
		return err
	}
	serves := func(s *split) bool {
		_, ok := s.resolve(hoped(m), forAnswers)
		return ok && !s.whole()
	}
	if d.Sites.Len() > mostNodes && !slices.ContainsFunc(survey(d.Sites, m), serves) {
		return errors.New("the grouped solver needs a category that cuts the rows into small groups, or few distinct sites; " +
			"and each summand that the groups share must have few sites, or be smooth along its one input of many values")
	}
	return nil
}

func checkCoarse(d *solver.Data, m *kernel.Model) error {
	if err := checkSites(d, m); err != nil {
		return err
	}
	p := cheapest(survey(d.Sites, m), hoped(m), forCoarseAnswers)
	if !slices.ContainsFunc(p.levels, func(level int) bool { return level != atSites }) || p.gridNodes() > forCoarseAnswers.ample ||
		p.cubes > mostCoarseBlock*mostCoarseBlock*float64(p.rows) {
		return errors.New("the grouped-coarse solver needs a category that cuts the rows into small groups, " +
			"and a summand that they share along one input of many values, whose length is not far below that input's span")
	}
	return nil
}

func (s settings) cost(d *solver.Data, m *kernel.Model, o solver.Options) (bytes, operations float64) {
	p, a := plan{split: wholeSplit(d.Sites.Len(), m), q: d.Q}, s.answers
	if !o.Final && a.limit < forLearning.limit {
		a = forLearning.within()
	}
	if d.Sites.Len()*d.Q > smallCells {
		p = s.choose(survey(d.Sites, m), hoped(m), a)
	}
	nodes, _, _ := p.sizes()
	distances := costPerCoordinate * float64(len(d.Sites.X)*len(m.Summands())) * (p.squares + nodes*nodes/float64(d.Q*d.Q))
	return p.bytes(len(d.H) + len(m.Params())), p.operations() + distances + costOfChoosing
}

// hoped raises the lengths that are still at their default starts. Those are short in later summands only to set
// them apart, and would have a solver refused for a grid that learning will not need.
func hoped(m *kernel.Model) *kernel.Model {
	theta, changed := m.Theta(), false
	for i, p := range m.Params() {
		if p.Role == kernel.Length && !p.Started && theta[i] == p.Typical && p.Span > 0 {
			theta[i], changed = min(max(theta[i], math.Log(hopedLength*p.Span)), p.Upper), true
		}
	}
	if !changed {
		return m
	}
	return m.With(theta)
}

// grouped is the Solver.
type grouped struct {
	settings
	data *solver.Data
	seed uint64
	*known
}

// known is what the latest kernel taught of the sites. It only saves work: no answer depends on it.
type known struct {
	sync.Mutex
	shapes [][]int
	splits []*split
	layout *layout
}

func (s *grouped) Reobserved(d *solver.Data) solver.Solver {
	return &grouped{s.settings, d, s.seed, s.known}
}

// plan returns the best one for all the rows.
func (s *grouped) plan(m *kernel.Model, a accuracy) plan {
	var shapes [][]int
	for _, c := range active(m) {
		shapes = append(shapes, []int{c}, m.Summands()[c].Coords(), m.Summands()[c].Labels())
	}
	s.Lock()
	defer s.Unlock()
	if s.splits == nil || !slices.EqualFunc(shapes, s.shapes, slices.Equal) {
		s.shapes, s.splits = shapes, survey(s.data.Sites, m)
	}
	return s.choose(s.splits, m, a)
}

// layOut arranges all the rows.
func (s *grouped) layOut(p plan) *layout {
	s.Lock()
	defer s.Unlock()
	if l := s.layout; l == nil || l.split != p.split || !slices.Equal(l.levels, p.levels) {
		s.layout = newLayout(p, s.data.Sites, nil, s.data.Y)
	}
	return s.layout
}

func (s *grouped) Keeps(m *kernel.Model) float64 { return s.plan(m, s.answers).keptBytes() }

func (s *grouped) Condition(ctx context.Context, m *kernel.Model, ridge *solver.Noise) (solver.Conditional, error) {
	c := &conditional{data: s.data}
	if err := c.factorise(ctx, s.layOut(s.plan(m, s.answers)), m, ridge); err != nil {
		return nil, err
	}
	c.halves = nil // the first lives on as C
	var err error
	c.solved, err = c.solve(ctx, c.gather(s.data.Columns()), true)
	return c, err
}

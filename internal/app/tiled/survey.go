package tiled

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/expr"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/table"
)

// A survey finds what an even sample misses: all the rows of a few patches, a few of each label, each column's extremes,
// and some of a rare output. Each of those is a group, which keeps the rows of the lowest score, and then key. So the
// best of all parts' best rows do not depend on the parts.
type survey struct {
	// Axes and Scales take the inputs to where a patch is a ball.
	Axes          []schema.Axis
	Scales, Radii []float64
	Centres       [][]float64
}

// Pick is a row that a group would keep, if it is among the group's best Quota.
type Pick struct {
	Row   int     `json:"row"`
	Group string  `json:"group"`
	Score float64 `json:"score"`
	Quota int     `json:"quota"`
}

// newSurvey takes an even sample with a share of the rows, and puts patches around its first ones.
func newSurvey(sample gp.Observations, share float64) (*survey, error) {
	s, rows := new(survey), complete(sample)
	for _, name := range sample.Columns.X {
		c, _ := sample.Table.Column(name) // it was read by these names
		s.Axes = append(s.Axes, schema.NewAxis(c, time.Hour))
	}
	x, err := s.coordinates(sample.Table)
	if err != nil || len(rows) == 0 {
		return s, err
	}
	rows = slices.DeleteFunc(rows, func(row int) bool {
		return slices.ContainsFunc(x, func(column []float64) bool { return !arith.Finite(column[row]) })
	})
	for _, column := range x {
		scale := 1 / stat.StdDev(arrays.Gather(column, rows), nil)
		if !arith.Finite(scale) {
			scale = 0
		}
		s.Scales = append(s.Scales, scale)
	}
	wanted := patchMargin * patchRows * share
	for patch, first := range rows[:min(patches, len(rows))] {
		s.Centres = append(s.Centres, arrays.Map(x, func(column []float64) float64 { return column[first] }))
		distances := slices.Sorted(slices.Values(arrays.Map(rows, func(row int) float64 { return s.distance(x, row, patch) })))
		count := min(max(int(wanted), patchProbes), len(rows))
		s.Radii = append(s.Radii, distances[count-1]*math.Pow(wanted/float64(count), 1/float64(len(x))))
	}
	return s, nil
}

func (s *survey) coordinates(t table.Table) (x [][]float64, err error) {
	for _, a := range s.Axes {
		c, _ := t.Column(a.Name)
		values, fault := a.Coordinates(c)
		x, err = append(x, values), cmp.Or(err, fault)
	}
	return x, err
}

func (s *survey) distance(x [][]float64, row, patch int) float64 {
	sum := 0.0
	for d, centre := range s.Centres[patch] {
		gap := (x[d][row] - centre) * s.Scales[d]
		sum += float64(gap * gap)
	}
	return math.Sqrt(sum)
}

func factors(c gp.Columns) [][]string {
	return arrays.Map(c.Covariates, expr.Set(c.Expressions).Factors)
}

func named(t table.Table, names ...string) table.Table {
	return slices.DeleteFunc(slices.Clone(t), func(c table.Column) bool { return !slices.Contains(names, c.Name) })
}

// complete lists the rows that have all that places them, and some output.
func complete(obs gp.Observations) []int {
	c := obs.Columns
	needed := named(obs.Table, slices.Concat(c.X, slices.Concat(factors(c)...), c.NoiseVaries, []string{c.NoiseBy, c.Exposure, c.Trials})...)
	outputs := named(obs.Table, c.Y...)
	return arrays.Where(obs.Table.Rows(), func(row int) bool {
		return !slices.ContainsFunc(needed, func(c table.Column) bool { return c.Missing(row) }) &&
			slices.ContainsFunc(outputs, func(c table.Column) bool { return !c.Missing(row) })
	})
}

// picks returns the best rows of each group among these.
func (s *survey) picks(obs gp.Observations) ([]Pick, error) {
	key, err := obs.Table.Column(KeyColumn)
	if err != nil {
		return nil, err
	}
	x, err := s.coordinates(obs.Table)
	if err != nil {
		return nil, err
	}
	p := picker{keys: key.Floats, rows: complete(obs), groups: map[string]*group{}}
	for patch, radius := range s.Radii {
		g := p.group(fmt.Sprint("patch ", patch), patchRows)
		for _, row := range p.rows {
			if distance := s.distance(x, row, patch); distance <= radius {
				g.offer(row, distance)
			}
		}
	}
	c := obs.Columns
	for _, column := range named(obs.Table, slices.Concat(c.X, c.Y, slices.Concat(factors(c)...), c.NoiseVaries)...) {
		p.rareValues(column, slices.Contains(c.Y, column.Name))
	}
	labels := slices.Concat(factors(c), arrays.Map(slices.Concat(c.X, c.Y), func(name string) []string { return []string{name} }))
	for _, names := range labels {
		err = cmp.Or(err, p.eachLabel(slices.DeleteFunc(named(obs.Table, names...), func(c table.Column) bool { return c.Labels == nil })))
	}
	for _, column := range named(obs.Table, c.NoiseBy, c.Censored) {
		err = cmp.Or(err, p.eachLabel(table.Table{column.AsText()}))
	}
	var all []Pick
	for _, name := range slices.Sorted(maps.Keys(p.groups)) {
		all = append(all, p.groups[name].prune()...)
	}
	return all, err
}

type picker struct {
	keys   []float64
	rows   []int
	groups map[string]*group
}

type group struct {
	Pick
	keys []float64
	best []Pick
	full bool // and then best has its worst at the quota
}

func (p *picker) group(name string, quota int) *group {
	if p.groups[name] == nil {
		p.groups[name] = &group{Pick: Pick{Group: name, Quota: quota}, keys: p.keys}
	}
	return p.groups[name]
}

func (g *group) compare(a, b Pick) int {
	return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(g.keys[a.Row], g.keys[b.Row]))
}

func (g *group) offer(row int, score float64) {
	if g.Row, g.Score = row, score; g.full && g.compare(g.Pick, g.best[g.Quota-1]) >= 0 {
		return
	}
	if g.best = append(g.best, g.Pick); len(g.best) >= 2*g.Quota {
		g.best, g.full = g.prune(), true
	}
}

func (g *group) prune() []Pick {
	slices.SortFunc(g.best, g.compare)
	return g.best[:min(len(g.best), g.Quota)]
}

// rareValues offers a column's extremes. An output may also be rarely there, or rarely censored.
func (p *picker) rareValues(c table.Column, output bool) {
	if c.Labels != nil {
		return
	}
	least, most := p.group("least "+c.Name, 1), p.group("most "+c.Name, 1)
	present, censored := p.group("some "+c.Name, patchProbes), p.group("censored "+c.Name, rareRows)
	for _, row := range p.rows {
		if c.Missing(row) {
			continue
		}
		var v float64
		if c.Ints != nil {
			v = float64(c.Ints[row])
		} else {
			v = min(max(c.Floats[row], -math.MaxFloat64), math.MaxFloat64)
		}
		least.offer(row, v)
		if most.offer(row, -v); output {
			present.offer(row, 0)
		}
		if c.Censored != nil && c.Censored[row] != 0 {
			censored.offer(row, 0)
		}
	}
}

// eachLabel offers the rows to a group for each combination of some columns' labels.
func (p *picker) eachLabel(t table.Table) error {
	if len(t) == 0 {
		return nil
	}
	// A combination is numbered by the number of its first labels and the code of the next.
	numbers, groups := map[[2]int64]int64{}, map[int64]*group{}
	for _, row := range p.rows {
		var number int64
		for _, c := range t {
			pair := [2]int64{number, c.Ints[row]}
			if number = numbers[pair]; number == 0 {
				number = int64(len(numbers) + 1)
				numbers[pair] = number
			}
		}
		if groups[number] == nil {
			if len(groups) == maxLabels {
				return errManyLabels(t.Names())
			}
			groups[number] = p.group(fmt.Sprintf("label %q %q", strings.Join(t.Names(), ":"), schema.RowKey(t, row)), rareRows)
		}
		groups[number].offer(row, 0)
	}
	return nil
}

func errManyLabels(names []string) error {
	return message.Errorf(message.PastLimit, "%s has more than %d labels, past the limit for a model in tiles; fit a model to each group of rows",
		message.Columns(names), maxLabels)
}

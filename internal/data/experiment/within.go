package experiment

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/box"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference/acquire"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// search is one within a box, whose points are those of the unit cube.
type search struct {
	*Plan
	box  box.Box
	cube acquire.Cube
	rng  *rand.Rand
	// finest is the shortest distance over which scores are taken to vary.
	finest float64
	// rough guides the search, and exact judges what it finds.
	rough, exact *model.Worth
	chosen       [][]float64
}

// Within chooses from all the rows of a box.
func (p *Plan) Within(ctx context.Context, b box.Box) (*Choice, error) {
	s := &search{Plan: p, box: p.withNoiseInputs(b), rng: p.newRand()}
	size, sloped := 1.0, 0.0
	for _, side := range s.box {
		s.cube = append(s.cube, acquire.Side{Cells: float64(side.Count()), Ordered: side.Range})
		if size *= float64(side.Count()); side.Range {
			sloped++
		}
	}
	if size > 0 && size < float64(p.Count) {
		return nil, message.Errorf(message.BadOption, "{SuggestOptions.Count} is %d, but {SuggestOptions.Bounds} hold only %g distinct row(s)", p.Count, size)
	}
	s.finest = finestShare * math.Pow(float64(p.Data.Rows()), -1/max(sloped, 1))
	// A fault at the edge is reported whether or not the search would go there.
	if _, err := s.read([][]float64{make([]float64, len(s.cube)), slices.Repeat([]float64{1}, len(s.cube))}); err != nil {
		return nil, err
	}
	switch complete := size > 0 && size <= mostContenders; {
	case complete && p.surveys():
		return s.among(ctx, s.everyPoint(int(size)))
	case complete:
		return s.choose(ctx, s.everyPoint(int(size)), true)
	case p.surveys():
		return s.among(ctx, s.lattice(surveyedPoints))
	}
	return s.choose(ctx, s.spread(spreadPoints+spreadPointsPerSide*int(sloped)), false)
}

// among takes some points for candidates. Their warnings are left to the rows that are chosen.
func (s *search) among(ctx context.Context, points [][]float64) (*Choice, error) {
	choice, err := s.Among(ctx, s.rows(points))
	if err != nil {
		return nil, err
	}
	return &Choice{Rows: choice.Rows, Scores: choice.Scores}, nil
}

// withNoiseInputs holds at its median any column that only the noise varies with, unless the box has it.
func (p *Plan) withNoiseInputs(b box.Box) box.Box {
	for _, name := range p.Schema.NoiseVaries {
		has := func(name string) bool {
			return slices.ContainsFunc(b, func(s box.Side) bool { return s.Values.Name == name })
		}
		if !p.Schema.Expressions.Available(name, has) {
			c := p.Schema.Span(p.Data, name)
			values, _ := schema.NewAxis(c, table.Day).Coordinates(c) // the axis was made for the column
			b = append(slices.Clip(b), box.Side{Values: table.Table{c}.Select(ranked(values)[len(values)/2:][:1])[0]})
		}
	}
	return b
}

// choose takes the best of some points that are all there are, or else climbs from the best.
func (s *search) choose(ctx context.Context, points [][]float64, complete bool) (*Choice, error) {
	basis, leaders, err := s.basis(ctx, points, complete)
	if err != nil {
		return nil, err
	}
	if s.exact, err = s.Fitted.Worth(ctx, s.Aim, basis, -1); err != nil {
		return nil, err
	}
	worths, contenders := []*model.Worth{s.exact}, 1
	if s.rough = s.exact; !complete {
		if s.rough, err = s.Fitted.Worth(ctx, s.Aim, basis, roughMembers); err != nil {
			return nil, err
		}
		points, worths, contenders = append(points, s.around(leaders)...), append(worths, s.rough), startContenders
	}
	pool, choice := acquire.NewPool(len(points), func(which []int) ([]float64, error) {
		return s.score(ctx, s.rough, arrays.Gather(points, which), !complete)
	}), &Choice{}
	for round := range s.Count {
		best, scores, err := pool.Best(contenders)
		if err != nil || len(best) == 0 {
			return nil, noScore(err)
		}
		peak := acquire.Peak{X: points[best[0]], Score: scores[0]}
		if !complete {
			if peak, err = s.highest(ctx, arrays.Gather(points, best), scores); err != nil {
				return nil, err
			}
		}
		s.chosen = append(s.chosen, peak.X)
		s.record(choice, peak.Score)
		row, err := s.read([][]float64{peak.X})
		for k := 0; err == nil && round < s.Count-1 && k < len(worths); k++ {
			err = worths[k].Add(ctx, row)
		}
		if err != nil {
			return nil, err
		}
	}
	choice.Rows = s.rows(s.chosen)
	return choice, nil
}

// highest climbs from those of some points, in order of their rough scores, that lie apart.
func (s *search) highest(ctx context.Context, points [][]float64, scores []float64) (acquire.Peak, error) {
	var peaks []acquire.Peak
	apart := startGap * math.Sqrt(float64(len(s.cube)))
	for i, x := range points {
		if len(peaks) < mostStarts && !slices.ContainsFunc(peaks, func(p acquire.Peak) bool { return floats.Distance(p.X, x, 2) < apart }) {
			peaks = append(peaks, acquire.Peak{X: x, Score: scores[i]})
		}
	}
	climb := func(worth *model.Worth, peaks []acquire.Peak, stride float64, steps int) error {
		score := func(points [][]float64) ([]float64, error) { return s.score(ctx, worth, points, true) }
		return acquire.Climber{Cube: s.cube, Score: score, Delta: deltaShare * s.finest, Stride: stride * s.finest, Steps: steps}.Climb(peaks)
	}
	if err := climb(s.rough, peaks, roughStride, roughSteps); err != nil {
		return acquire.Peak{}, err
	}
	points = append(arrays.Map(peaks, func(p acquire.Peak) []float64 { return p.X }), points[:min(len(points), exactContenders)]...)
	scores, err := s.score(ctx, s.exact, points, true)
	if err != nil {
		return acquire.Peak{}, err
	}
	best := ranked(scores)[0]
	peaks = []acquire.Peak{{X: points[best], Score: scores[best]}}
	err = climb(s.exact, peaks, exactStride, exactSteps)
	return peaks[0], err
}

// score gives −∞ to the points of the batch and, if spaced, to those that all but repeat one.
func (s *search) score(ctx context.Context, worth *model.Worth, points [][]float64, spaced bool) ([]float64, error) {
	rows, err := s.read(points)
	if err != nil {
		return nil, err
	}
	scores, err := s.scores(ctx, worth, rows)
	gap := 0.0
	if spaced {
		gap = min(batchGap, batchCover/2/float64(s.Count))
	}
	for i := range scores {
		if slices.ContainsFunc(s.chosen, func(x []float64) bool { return s.within(gap, x, points[i]) }) {
			scores[i] = math.Inf(-1)
		}
	}
	return scores, err
}

func (s *search) within(gap float64, a, b []float64) bool {
	for j, side := range s.cube {
		if a[j] != b[j] && (!side.Sloped() || math.Abs(a[j]-b[j]) > gap) {
			return false
		}
	}
	return true
}

func (s *search) rows(points [][]float64) table.Table {
	sides := arrays.Zeros(len(s.cube), len(points))
	for i, x := range points {
		for j, u := range x {
			sides[j][i] = u
		}
	}
	return s.box.Rows(sides)
}

func (s *search) read(points [][]float64) (model.Rows, error) {
	q, err := s.Plan.read(s.rows(points))
	if cell, ok := errors.AsType[*table.CellError](err); ok {
		reason := message.New("", "%s", cell.Reason)
		if cell.Err != nil {
			reason = notice.Of(cell.Err)
		}
		reason.Template, _, _ = strings.Cut(reason.Template, "; ") // what follows is advice on a file
		return q.Rows, message.Errorf(message.BadOption, "{SuggestOptions.Bounds} hold a row that the model cannot take, by its %q: %s", message.Column(cell.Column), reason)
	}
	if err == nil && q.Kept != nil {
		err = message.Errorf(message.BadOption, "{SuggestOptions.Bounds} hold rows at which an input has no value")
	}
	return q.Rows, err
}

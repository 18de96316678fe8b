package acquire

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Cube is the unit cube, with a side for each input.
type Cube []Side

// Side is a continuum, or else is cut into so many cells, each of which stands for one value.
type Side struct {
	Cells float64
	// Ordered says that neighbouring cells are alike.
	Ordered bool
}

// Sloped reports whether a side is fine enough to climb along.
func (s Side) Sloped() bool { return s.Cells == 0 || s.Ordered && s.Cells > mostSwapped }

// Snap moves a point into the cube, and to the middle of its cells. It returns the point.
func (c Cube) Snap(x []float64) []float64 {
	for j, s := range c {
		if x[j] = min(max(x[j], 0), 1); s.Cells > 0 {
			x[j] = (min(math.Floor(x[j]*s.Cells), s.Cells-1) + 0.5) / s.Cells
		}
	}
	return x
}

// Peak is a point with its score.
type Peak struct {
	X     []float64
	Score float64
}

// Climber raises scores by the BFGS method on differences, and by trying the other values of each coarse side.
// All its climbs go in step, since many points cost little more to score than one.
type Climber struct {
	Cube
	Score func(points [][]float64) ([]float64, error)
	// Delta is the step of a difference, and Stride the length of a climb's first step.
	Delta, Stride float64
	Steps         int
}

// Climb moves each peak up in place.
func (c Climber) Climb(peaks []Peak) error {
	moving := make([]*Peak, len(peaks))
	for i := range peaks {
		moving[i] = &peaks[i]
	}
	for round := 0; round < mostSwapRounds && len(moving) > 0; round++ {
		if err := c.ascend(moving); err != nil {
			return err
		}
		gains, err := c.try(moving, func(i int) [][]float64 { return c.swaps(moving[i].X) })
		if err != nil {
			return err
		}
		moving = arrays.Gather(moving, arrays.Where(len(moving), func(i int) bool { return gains[i] > 0 }))
	}
	return nil
}

// scoreEach scores the points that each of some climbs asks for.
func (c Climber) scoreEach(climbs int, ask func(i int) [][]float64) (points [][][]float64, scores [][]float64, err error) {
	points, scores = arrays.Map(arrays.Sequence[int](climbs), ask), make([][]float64, climbs)
	all := slices.Concat(points...)
	if len(all) == 0 {
		return points, scores, nil
	}
	flat, err := c.Score(all)
	for i := 0; err == nil && i < climbs; i++ {
		scores[i], flat = flat[:len(points[i])], flat[len(points[i]):]
	}
	return points, scores, err
}

// try moves each peak to the best of the points that it asks for, if that is higher.
func (c Climber) try(peaks []*Peak, ask func(i int) [][]float64) (gains []float64, err error) {
	points, scores, err := c.scoreEach(len(peaks), ask)
	gains = make([]float64, len(peaks))
	for i, p := range peaks {
		for k, score := range scores[i] {
			if score > p.Score {
				gains[i] += score - p.Score
				*p = Peak{points[i][k], score}
			}
		}
	}
	return gains, err
}

// swaps returns the points that differ from x on one coarse side.
func (c Climber) swaps(x []float64) (points [][]float64) {
	for j, s := range c.Cube {
		for cell := 0.0; !s.Sloped() && cell < min(s.Cells, mostLabels); cell++ {
			other := slices.Clone(x)
			if other[j] = (cell + 0.5) / s.Cells; other[j] != x[j] {
				points = append(points, other)
			}
		}
	}
	return points
}

func (c Climber) ascend(peaks []*Peak) error {
	sides := arrays.Where(len(c.Cube), func(j int) bool { return c.Cube[j].Sloped() })
	climbs := arrays.Map(peaks, func(p *Peak) *climb { return &climb{Peak: p, sides: sides, stride: c.Stride} })
	for step := 0; step < c.Steps && len(climbs) > 0 && len(sides) > 0; step++ {
		beside, scores, err := c.scoreEach(len(climbs), func(i int) [][]float64 { return c.beside(climbs[i].X, sides) })
		if err != nil {
			return err
		}
		gains, err := c.try(arrays.Map(climbs, func(b *climb) *Peak { return b.Peak }), func(i int) [][]float64 {
			climbs[i].learn(beside[i], scores[i])
			return arrays.Map(climbs[i].ahead(), c.Snap)
		})
		if err != nil {
			return err
		}
		climbs = arrays.Gather(climbs, arrays.Where(len(climbs), func(i int) bool { return climbs[i].goesOn(gains[i]) }))
	}
	return nil
}

// beside returns a point next to x along each of the sides.
func (c Climber) beside(x []float64, sides []int) [][]float64 {
	return arrays.Map(sides, func(j int) []float64 {
		next, delta := slices.Clone(x), c.Delta
		if cells := c.Cube[j].Cells; cells > 0 {
			delta = max(delta, 1/cells)
		}
		next[j] += math.Copysign(delta, 0.5-x[j])
		return c.Snap(next)
	})
}

// climb is the state of one, with vectors over its sides.
type climb struct {
	*Peak
	sides  []int
	stride float64
	// slope is that at from, with zeros where it points out of the cube.
	from, slope []float64
	// inverse estimates that of the curvature. It is nil until a step has shown some.
	inverse [][]float64
	failed  bool
}

// learn takes the scores beside the peak.
func (b *climb) learn(beside [][]float64, scores []float64) {
	from, slope := arrays.Gather(b.X, b.sides), make([]float64, len(b.sides))
	for k, j := range b.sides {
		g := (scores[k] - b.Score) / (beside[k][j] - b.X[j])
		if outward := from[k] == 0 && g < 0 || from[k] == 1 && g > 0; !outward && g-g == 0 {
			slope[k] = g
		}
	}
	if b.from != nil {
		s, y := floats.SubTo(b.from, from, b.from), floats.SubTo(b.slope, b.slope, slope)
		for k := range y {
			if slope[k] == 0 {
				s[k], y[k] = 0, 0
			}
		}
		b.update(s, y)
	}
	b.from, b.slope = from, slope
}

// update is that of BFGS, for a step s over which the slope fell by y.
func (b *climb) update(s, y []float64) {
	sy := floats.Dot(s, y)
	if !(sy > 0) {
		return
	}
	if b.inverse == nil {
		b.inverse = arrays.Zeros(len(s), len(s))
		for k, row := range b.inverse {
			row[k] = sy / floats.Dot(y, y)
		}
	}
	hy := b.times(y)
	along := (1 + floats.Dot(y, hy)/sy) / sy
	for k, row := range b.inverse {
		floats.AddScaled(row, along*s[k]-hy[k]/sy, s)
		floats.AddScaled(row, -s[k]/sy, hy)
	}
}

func (b *climb) times(v []float64) []float64 {
	return arrays.Map(b.inverse, func(row []float64) float64 { return floats.Dot(row, v) })
}

// ahead returns the points to try next.
func (b *climb) ahead() [][]float64 {
	direction, length := b.slope, b.stride
	if b.inverse != nil {
		direction = b.times(b.slope)
		length = min(floats.Norm(direction, 2), longestStep)
	}
	norm := floats.Norm(direction, 2)
	if !(norm > 0) || math.IsInf(norm, 0) {
		return nil
	}
	return arrays.Map(stepFactors, func(factor float64) []float64 {
		x := slices.Clone(b.X)
		for k, j := range b.sides {
			if b.slope[k] != 0 {
				x[j] += factor * length * direction[k] / norm
			}
		}
		return x
	})
}

// goesOn gives a climb that has failed one more try, straight up and with a shorter step.
func (b *climb) goesOn(gain float64) bool {
	if gain > 0 {
		return gain > leastStepGain || b.inverse == nil
	}
	again := !b.failed && b.inverse == nil
	b.failed, b.stride = true, b.stride*shorterStride
	return again
}

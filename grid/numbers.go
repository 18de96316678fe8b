package grid

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/gpfit/gpfit/table"
)

var errNotWhole = errors.New("not a whole number")

func (t term) numberRange(from, to, step string, points int) (axis, error) {
	kind := table.Column{Name: t.data.Name}
	if ends, err := parseEach([]string{from, to}, t.integer); err == nil {
		if by, err := strconv.ParseInt(step, 10, 64); err == nil {
			return wholeSteps(kind, ends[0], ends[1], by)
		}
		if step == "" && max(-ends[0], ends[1]) > exactFloats {
			return wholeSpread(kind, ends[0], ends[1], points)
		}
	}
	ends, err := parseEach([]string{from, to}, t.number)
	switch {
	case err != nil:
		return axis{}, err
	case ends[1] < ends[0]:
		return axis{}, errBackwards
	case math.IsInf(ends[1]-ends[0], 0):
		return axis{}, errors.New("the range is too wide")
	case step == "":
		return realSpread(kind, ends[0], ends[1], points), nil
	}
	by, err := finite(step)
	if err != nil {
		return axis{}, err
	}
	return realSteps(kind, ends[0], ends[1], by)
}

// integer reads a value of a column of whole numbers exactly.
func (t term) integer(text string) (int64, error) {
	row, offset, err := t.anchor(text)
	if err != nil || t.data.Ints == nil {
		return 0, errNotWhole
	}
	var base int64
	if row >= 0 {
		base, text = t.data.Ints[row], offset
	}
	v, err := strconv.ParseInt(text, 10, 64)
	if err != nil || (base+v > base) != (v > 0) || base+v == table.Null {
		return 0, errNotWhole
	}
	return base + v, nil
}

func (t term) number(text string) (float64, error) {
	row, offset, err := t.anchor(text)
	if err != nil {
		return 0, err
	}
	if row < 0 {
		return finite(text)
	}
	base, _ := table.Table{t.data}.Slice(row, row+1)[0].Reals() // the column holds numbers
	v, err := finite(offset)
	if err == nil && math.IsInf(base[0]+v, 0) {
		err = fmt.Errorf("%s is not finite", text)
	}
	return base[0] + v, err
}

func finite(text string) (float64, error) {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%q is not a number, and the column holds numbers", text)
	}
	return v, nil
}

func wholeSteps(kind table.Column, from, to, step int64) (axis, error) {
	switch {
	case to < from:
		return axis{}, errBackwards
	case step <= 0:
		return axis{}, errStep
	}
	steps := uint64(to-from) / uint64(step)
	if steps >= MaxPoints {
		return axis{}, errTooLarge
	}
	return axis{kind: kind, count: int(steps) + 1, whole: func(i int) int64 { return from + int64(i)*step }}, nil
}

func wholeSpread(kind table.Column, from, to int64, points int) (axis, error) {
	span := uint64(to - from)
	if to < from || span < uint64(points) {
		return wholeSteps(kind, from, to, 1)
	}
	return axis{kind: kind, count: points, whole: func(i int) int64 {
		hi, lo := bits.Mul64(span, uint64(i))
		offset, _ := bits.Div64(hi, lo, uint64(points-1))
		return from + int64(offset)
	}}, nil
}

func realSteps(kind table.Column, from, to, step float64) (axis, error) {
	if step <= 0 {
		return axis{}, errStep
	}
	// The slack keeps an end that rounding puts a hair short of a whole step.
	slack := min(4e-16*max(math.Abs(from), math.Abs(to))/step, 0.5)
	steps := math.Floor((to-from)/step + slack)
	if steps >= MaxPoints {
		return axis{}, errTooLarge
	}
	value := decimalSteps(from, to, step)
	return axis{kind: kind, count: int(steps) + 1, real: func(i int) float64 { return min(value(i), to) }}, nil
}

func realSpread(kind table.Column, from, to float64, points int) axis {
	if from == to {
		points = 1
	}
	value := decimalSteps(from, to, (to-from)/float64(max(points-1, 1)))
	return axis{kind: kind, count: points, real: func(i int) float64 {
		if i == points-1 {
			return to
		}
		return value(i)
	}}
}

// decimalSteps returns from + i·step. Short decimals are added as such, so that three steps of 0.1
// are 0.3, and the output can be joined with other tables on them.
func decimalSteps(from, to, step float64) func(i int) float64 {
	for scale := 1.0; scale <= 1e22 && max(math.Abs(from), math.Abs(to), step)*scale < exactFloats/2; scale *= 10 {
		if f, s := math.Round(from*scale), math.Round(step*scale); f/scale == from && s/scale == step {
			return func(i int) float64 { return (f + float64(i)*s) / scale }
		}
	}
	return func(i int) float64 { return from + float64(i)*step }
}

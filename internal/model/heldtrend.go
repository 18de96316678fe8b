package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/model/trend"
)

// This file has the trend of a Divided. Its pieces find their stand-ins with the trend held, so that only the sums over
// all of them can move it, or keep it from drifting.

// An Anchor is a weak prior on the trend, as one more row of ỹ and H with this precision.
type Anchor struct {
	Row       []float64
	Precision float64
}

// Anchors has those of a fresh fit, where the trend alone could fit some rows ever better. What parts the outcomes of
// all the rows also parts a sample's, so a sample has each anchor that they need.
func (f *Fitted) Anchors() (anchors []Anchor) {
	for i, cell := range f.notes.anchored {
		guess, _ := f.measured.Edge(cell)
		row := append([]float64{guess}, arrays.Map(f.data.H, func(h []float64) float64 { return h[cell] })...)
		anchors = append(anchors, Anchor{row, f.notes.anchors[i]})
	}
	return anchors
}

// Hold adds anchors to the sums of all pieces.
func (s *PieceSums) Hold(anchors []Anchor) {
	size := int(math.Sqrt(float64(len(s.Gram))))
	for _, a := range anchors {
		for i := 0; i < len(a.Row) && size > 0; i++ {
			floats.AddScaled(s.Gram[i*size:][:len(a.Row)], a.Precision*a.Row[i], a.Row)
		}
	}
}

// StepTrend takes the trend that stand-ins were found at, and that which they then gave. It returns the next to hold, and
// the most that one coefficient would move f: on the link's scale, or else in the model's unit.
func (d *Divided) StepTrend(held, found []float64) (next []float64, moved float64) {
	f, next := d.sample, slices.Clone(found)
	for j, c := range f.columns {
		step := found[j] - held[j]
		size := math.Abs(step) * floats.Norm(f.data.H[j], math.Inf(1))
		if f.Family(c.Output) != nil {
			// The step is Newton's, which for a rate that is r times too low is r − 1, where log r is due.
			if size *= f.unit; size > 1 {
				next[j] = held[j] + step*(1+math.Log(size))/size
			}
		}
		moved = max(moved, size)
	}
	return next, moved
}

// Starts has the coefficients that were taken out of y, and so out of every Gram matrix.
func (d *Divided) Starts() []float64 {
	return arrays.Map(d.sample.columns, func(c trend.Column) float64 { return c.Start })
}

// StartFrom makes Restore follow the Starts of stored totals, and reports whether they fit the trend.
// The sample's own answers are then of no use.
func (d *Divided) StartFrom(starts []float64) bool {
	if len(starts) != len(d.sample.columns) {
		return false
	}
	for j, start := range starts {
		d.sample.columns[j].Start = start
	}
	return true
}

package model

import (
	"context"
	"fmt"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/notice"
)

// Functions are draws of f given the data, which can be evaluated anywhere. A draw's value at a place does not depend,
// beyond rounding, on what else is asked. They are immutable and safe for concurrent use.
type Functions struct {
	fitted *Fitted
	drawn  *inference.Functions
	count  int
	seed   uint64
}

// keptFunctionBytes are the most that a model holds on to for the next caller of Functions.
const keptFunctionBytes = 256 << 20

// Functions draws so many. Each depends on the seed and on its own number alone.
func (f *Fitted) Functions(ctx context.Context, count int, seed uint64) (*Functions, error) {
	if last, ok := f.lastFunctions.Load().(*Functions); ok && last.count == count && last.seed == seed {
		return last, nil
	}
	if err := f.RequireFree("{SampleOptions.Functions}"); err != nil {
		return nil, err
	}
	a, err := f.average(ctx)
	if err != nil {
		return nil, err
	}
	drawn, err := a.Functions(ctx, count, seed, func(bytes float64) error {
		return memory.Check(fmt.Sprintf("%d draws as functions", count), bytes+f.Bytes(), f.spec.MaxMemory)
	})
	if err != nil {
		return nil, err
	}
	functions := &Functions{f, drawn, count, seed}
	if !f.frugal && drawn.Bytes <= min(keptFunctionBytes, float64(memory.Limit(f.spec.MaxMemory))/8) {
		f.lastFunctions.Store(functions)
	}
	return functions, nil
}

// At returns a column for each draw, with the query's cells on the data's scale, and the query's warnings.
func (d *Functions) At(ctx context.Context, at Rows) ([][]float64, []notice.Notice, error) {
	query, err := d.fitted.queryAt(at)
	if err != nil || query.Sites.Len() == 0 {
		return make([][]float64, d.count), nil, err
	}
	draws, err := d.drawn.At(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	for _, draw := range draws {
		d.fitted.toDataScale(draw, query, at.Sizes)
	}
	return draws, d.fitted.farWarnings(query.Sites), nil
}

// Each is At in the form of Fitted.Sample.
func (d *Functions) Each(ctx context.Context, at Rows, use func(index int, draw []float64)) ([]notice.Notice, error) {
	draws, warnings, err := d.At(ctx, at)
	for index, draw := range draws {
		use(index, draw)
	}
	return warnings, err
}

// Centre is At for the function about which the draws lie, which is f's mean taken to the data's scale.
func (d *Functions) Centre(ctx context.Context, at Rows) ([]float64, error) {
	query, err := d.fitted.queryAt(at)
	if err != nil {
		return nil, err
	}
	moments, err := d.fitted.post.Moments(ctx, query, false, false)
	if err != nil {
		return nil, err
	}
	d.fitted.toDataScale(moments.Mean, query, at.Sizes)
	return moments.Mean, nil
}

// toDataScale takes values of f in the model's units, in place.
func (f *Fitted) toDataScale(values []float64, query kriging.Query, sizes Sizes) {
	if f.toDataUnits(values, query); f.spec.Likelihood.Linear() != nil {
		(&Law{fitted: f, sizes: sizes}).onDataScale(values, nil)
	}
}

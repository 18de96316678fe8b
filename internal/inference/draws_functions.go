package inference

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/spectral"
)

// Functions are draws of f, with the law that Draw gives, which can be evaluated anywhere. They are immutable and
// safe for concurrent use.
type Functions struct {
	// Bytes is about the memory that they hold.
	Bytes   float64
	average *Average
	count   int
	// families has one for each member of a mixture, and otherwise the best posterior's alone.
	families []family
	// steps has, for each draw, its multiple of each member's shift, unless the members are mixed.
	steps [][]float64
}

// family is the draws from one posterior.
type family struct {
	*kriging.Functions
	post    *Posterior
	prior   *spectral.Prior
	indices []int
	scales  []float64
}

// heldColumns, of the rows' cells, are a draw's residuals and what a solver makes of them.
const heldColumns = 3

// Functions draws so many, once admit has passed the bytes that they need. Each depends on the seed and on its own number alone.
func (a *Average) Functions(ctx context.Context, count int, seed uint64, admit func(bytes float64) error) (*Functions, error) {
	f := &Functions{average: a, count: count, Bytes: 8 * heldColumns * float64(count) * float64(len(a.Best.Data.Y))}
	f.deal(seed)
	for k := range f.families {
		if own := &f.families[k]; own.indices != nil {
			var err error
			if own.prior, err = spectral.New(own.post.Model, own.post.Data.Sites); err != nil {
				return nil, err
			}
			f.Bytes += own.prior.Bytes(len(own.indices))
		}
	}
	if err := admit(f.Bytes); err != nil {
		return nil, err
	}
	return f, f.eachFamily(ctx, func(k int, own *family) (err error) {
		own.Functions, err = own.post.Functions(ctx, own.prior, own.scales, newRand(seed, memberStream+uint64(k)).Uint64())
		return err
	})
}

// deal gives each draw its parameters.
func (f *Functions) deal(seed uint64) {
	a, choices := f.average, newRand(seed, choiceStream)
	if f.families = []family{{post: a.Best}}; a.Mixed {
		f.families = arrays.Map(a.Members, func(m Member) family { return family{post: m.Posterior} })
	}
	for index := range f.count {
		own, root := &f.families[0], 1.0
		if a.Mixed {
			k := choose(choices, a.Members, func(m Member) float64 { return m.Weight })
			own, root = &f.families[k], a.drawRoot(a.Members[k], choices)
		} else if a.Members != nil {
			f.steps = append(f.steps, arrays.Map(a.Members, func(m Member) float64 { return math.Sqrt(m.Weight) * choices.NormFloat64() }))
		}
		own.indices, own.scales = append(own.indices, index), append(own.scales, root)
	}
}

func (f *Functions) eachFamily(ctx context.Context, do func(k int, own *family) error) error {
	return parallel.For(ctx, len(f.families), func(_, k int) error {
		if f.families[k].indices == nil {
			return nil
		}
		return do(k, &f.families[k])
	})
}

// At returns a column for each draw, with an entry for each cell of the query.
func (f *Functions) At(ctx context.Context, query kriging.Query) ([][]float64, error) {
	draws := make([][]float64, f.count)
	err := f.eachFamily(ctx, func(_ int, own *family) error {
		columns, err := own.At(ctx, query)
		for i, column := range columns {
			draws[own.indices[i]] = column
		}
		return err
	})
	if err != nil || f.steps == nil {
		return draws, err
	}
	law, err := f.average.Marginals(ctx, func(_ int, post *Posterior, _ bool) (Marginals, error) {
		moments, err := post.Moments(ctx, query, false, false)
		if err != nil {
			return Marginals{}, err
		}
		return MarginalsOf(moments), nil
	})
	for index := 0; err == nil && index < f.count; index++ {
		for k, step := range f.steps[index] {
			floats.AddScaled(draws[index], step, law.members[k].Mean)
		}
	}
	return draws, err
}

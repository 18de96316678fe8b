package vecchia

import (
	"context"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/numeric/simd"
)

// sparse is the factor U of a plan over all rows.
type sparse struct {
	plan plan
	q    int
	// values holds, by chunk, a row of U for each target cell, over its neighbourhood's cells.
	// Rows and columns of missing cells are zero.
	values [][]float64
}

func (s *system) sparseFactor(ctx context.Context) (*sparse, error) {
	u := &sparse{plan: s.plan, q: s.data.Q, values: make([][]float64, len(s.plan))}
	for i, c := range s.plan {
		u.values[i] = make([]float64, c.count()*c.targets*c.size*u.q*u.q)
	}
	_, err := (&pass{system: s, factor: u}).run(ctx, new([]*batch), nil)
	return u, err
}

// precision returns UᵀU·x. Missing cells of x must be finite.
func (u *sparse) precision(x []float64) []float64 {
	q, out := u.q, make([]float64, len(x))
	var in, sums, near, update []float64
	for i, c := range u.plan {
		in, sums = arrays.GatherRowsInto(in, x, c.rows, q), arrays.Zeroed(sums, len(c.rows)*q)
		near, update = arrays.Resized(near, c.size*q), arrays.Resized(update, c.size*q)
		values := u.values[i]
		for n := range c.count() {
			members := c.neighbourhood(n)
			for o := range q {
				for j, place := range members {
					near[j*q+o] = in[int(place)*q+o]
				}
			}
			clear(update)
			for range c.targets * q {
				row := values[:len(near)]
				simd.Axpy(update, simd.Dot(row, near), row)
				values = values[len(near):]
			}
			for o := range q {
				for j, place := range members {
					sums[int(place)*q+o] += update[j*q+o]
				}
			}
		}
		for place, row := range c.rows {
			for o := range q {
				out[int(row)*q+o] += sums[place*q+o]
			}
		}
	}
	return out
}

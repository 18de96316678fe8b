package noise

import "github.com/gpfit/gpfit/internal/base/arrays"

// Rescale divides each row's q×q covariance by the scale of both its cells.
func Rescale(own []float64, q int, scale func(cell int) float64) {
	for cell := range len(own) / q {
		for p := range q {
			if v := &own[cell*q+p]; *v != 0 {
				*v = *v / scale(cell) / scale(cell-cell%q+p)
			}
		}
	}
}

// Appended returns the rows followed by more, as arrays.Append does. Neither may have Full.
func (r *Rows) Appended(more *Rows, inPlace bool) *Rows {
	return &Rows{
		N: r.N + more.N, Own: arrays.Append(r.Own, more.Own, inPlace), Label: arrays.Append(r.Label, more.Label, inPlace),
		Varies: arrays.AppendEach(r.Varies, more.Varies, inPlace), Weight: arrays.Append(r.Weight, more.Weight, inPlace),
		Along: arrays.Append(r.Along, more.Along, inPlace), Standin: arrays.Append(r.Standin, more.Standin, inPlace), Silent: r.Silent,
	}
}

func (r *Rows) silent(o int) bool { return r.Silent != nil && r.Silent[o] }

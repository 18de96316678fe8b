package score

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// Facet is something known of each row beforehand. Right bands hold whatever its value.
type Facet struct {
	Name string
	Kind Kind
	// Values are numbers, or the codes of labels from 0. NaN is in no part.
	Values []float64
	// Cell spells a row's value.
	Cell func(row int) string
	// InNoise says that the model's noise already depends on it.
	InNoise bool
}

// Kind says how a facet parts the rows, and what would mend a fault along it.
type Kind int

// The kinds. The last two come from the predictions themselves.
const (
	Number Kind = iota
	Label
	Group
	prediction
	reach
)

// part is the rows of one label or stretch.
type part struct {
	tally
	// first and last are the rows with its lowest and highest value.
	first, last int
}

func (f Facet) ordered() bool { return f.Kind != Label && f.Kind != Group }

// cuts lists the numbers of stretches for so many rows. Labels are parted in one way.
func (f Facet) cuts(rows float64) []int {
	if f.Kind == Number && rows >= fineRows {
		return []int{stretches, fineStretches}
	}
	return []int{stretches}
}

// parts tallies the errors by label, or in about so many stretches that part no equal values.
func (f Facet) parts(e *errorList, count int) []part {
	place := func(v float64) int { return int(v) }
	if f.ordered() {
		starts := quantiles(f.Values, e.rows, count)
		place = func(v float64) (k int) {
			for k < len(starts) && starts[k] <= v {
				k++
			}
			return k
		}
	}
	var parts []part
	for _, i := range e.rows {
		v := f.Values[i]
		if !arrays.Observed(v) {
			continue
		}
		k := place(v)
		if k >= len(parts) {
			parts = append(parts, make([]part, k+1-len(parts))...)
		}
		p, one := &parts[k], e.tally(i)
		if p.rows == 0 || v < f.Values[p.first] {
			p.first = i
		}
		if p.rows == 0 || v > f.Values[p.last] {
			p.last = i
		}
		p.add(&one)
	}
	return slices.DeleteFunc(parts, func(p part) bool { return p.rows == 0 })
}

// quantiles returns the values that cut the rows into about equal shares.
func quantiles(values []float64, rows []int, shares int) (cuts []float64) {
	sample := slices.DeleteFunc(arrays.Gather(values, arrays.Gather(rows, Sample(len(rows), cutRows))), math.IsNaN)
	slices.Sort(sample)
	for k := 1; k < shares && len(sample) > 0; k++ {
		cuts = append(cuts, sample[len(sample)*k/shares])
	}
	return cuts
}

// Sample returns all of n rows, or so many at random, in order. They are the same each time.
func Sample(n, most int) []int {
	if n <= most {
		return arrays.Sequence[int](n)
	}
	rng, taken, rows := rand.New(rand.NewPCG(1, 2)), make(map[int]bool, most), make([]int, 0, most)
	for len(rows) < most {
		if i := rng.IntN(n); !taken[i] {
			taken[i], rows = true, append(rows, i)
		}
	}
	slices.Sort(rows)
	return rows
}

// predictionFacet orders the rows by what was predicted, blurred by its sd. Where f is flat, a left-out
// row's prediction falls as its own value rises, and the bare order would be that of the errors.
func (h Held) predictionFacet() Facet {
	return blurred(prediction, len(h.F), func(i int, blur float64) float64 { return h.F[i] + h.SD[i]*blur })
}

// reachFacet orders the rows by their bands' width, blurred likewise: the larger a fold's errors, the less
// noise the other rows seem to have, and the narrower its bands.
func (h Held) reachFacet() Facet {
	return blurred(reach, len(h.SD), func(i int, blur float64) float64 { return math.Log(h.SD[i]) + widthBlur*blur })
}

func blurred(kind Kind, rows int, value func(row int, blur float64) float64) Facet {
	rng, f := rand.New(rand.NewPCG(3, uint64(kind))), Facet{Kind: kind, Values: make([]float64, rows)}
	for i := range rows {
		f.Values[i] = value(i, rng.NormFloat64())
	}
	return f
}

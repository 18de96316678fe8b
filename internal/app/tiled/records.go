package tiled

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/radix"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/solver"
)

// A record is one row as 8-byte floats, so that those from any number of processes can simply be joined. Between passes
// it follows its turn and the tile that owns it, which together are its tag.
const numberBytes, tagNumbers = 8, 2

// shape says what a model's records hold.
type shape struct {
	q, inputs, covariates, varies             int
	label, exposure, trials, errors, standins bool
}

func shapeOf(r model.Rows, standins bool) shape {
	return shape{
		q: len(r.Y) / r.Sites.Len(), inputs: len(r.Sites.X), covariates: len(r.Covariates), varies: len(r.Varies),
		label: r.Label != nil, exposure: r.Exposure != nil, trials: r.Trials != nil, errors: r.Own != nil, standins: standins,
	}
}

// A field is some adjacent numbers of each record.
type field struct {
	values *[]float64
	width  int
}

// flat is rows whose every part is floats.
type flat struct {
	model.Rows
	label, censored, standins []float64
}

// fields lists those of a record in order, which the stored format fixes.
func (s shape) fields(r *flat) (fields []field) {
	add := func(present bool, values *[]float64, width int) {
		if present {
			fields = append(fields, field{values, width})
		}
	}
	for _, columns := range [][][]float64{r.Sites.X, r.Covariates, r.Varies} {
		for j := range columns {
			add(true, &columns[j], 1)
		}
	}
	add(s.label, &r.label, 1)
	add(s.exposure, &r.Exposure, 1)
	add(s.trials, &r.Trials, 1)
	add(true, &r.Y, s.q)
	add(s.errors, &r.Own, s.q*s.q)
	add(s.standins, &r.censored, s.q)
	add(s.standins, &r.standins, 2*s.q)
	return fields
}

func (s shape) empty() *flat {
	columns := func(count int) [][]float64 { return append([][]float64(nil), make([][]float64, count)...) }
	return &flat{Rows: model.Rows{Places: model.Places{Sites: &kernel.Sites{X: columns(s.inputs)}, Covariates: columns(s.covariates), Varies: columns(s.varies)}}}
}

// width counts the numbers of a record.
func (s shape) width() (width int) {
	for _, f := range s.fields(s.empty()) {
		width += f.width
	}
	return width
}

// writer returns what appends the record of one of these rows.
func (s shape) writer(rows model.Rows) func(out []byte, row int) []byte {
	r := &flat{Rows: rows, label: arrays.Map(rows.Label, func(code int32) float64 { return float64(code) })}
	if s.standins {
		r.censored, r.standins = make([]float64, len(rows.Y)), make([]float64, 2*len(rows.Y))
		for cell, side := range rows.Censored {
			r.censored[cell] = float64(side)
		}
		for cell, standin := range rows.Standins {
			r.standins[2*cell], r.standins[2*cell+1] = standin.Y, standin.Var
		}
	}
	fields := s.fields(r)
	return func(out []byte, row int) []byte {
		for _, f := range fields {
			out = appendNumbers(out, (*f.values)[row*f.width:][:f.width]...)
		}
		return out
	}
}

func appendNumbers(out []byte, values ...float64) []byte {
	for _, v := range values {
		out = binary.LittleEndian.AppendUint64(out, math.Float64bits(v))
	}
	return out
}

// records are so many numbers each.
type records struct {
	content []byte
	width   int
}

func (r records) len() int { return len(r.content) / numberBytes / r.width }

func (r records) whole() bool { return r.len() > 0 && len(r.content)%(numberBytes*r.width) == 0 }

func (r records) at(row int32, place int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(r.content[(int(row)*r.width+place)*numberBytes:]))
}

func (r records) column(order []int32, place, width int) []float64 {
	values := make([]float64, 0, len(order)*width)
	for _, row := range order {
		for k := range width {
			values = append(values, r.at(row, place+k))
		}
	}
	return values
}

// rows reads records in some order. They may be tagged.
func (s shape) rows(from records, order []int32) model.Rows {
	r, place := s.empty(), from.width-s.width()
	for _, f := range s.fields(r) {
		*f.values, place = from.column(order, place, f.width), place+f.width
	}
	r.Label = arrays.Map(r.label, func(code float64) int32 { return int32(code) })
	r.Censored = arrays.Map(r.censored, func(side float64) int8 { return int8(side) })
	for pair := range slices.Chunk(r.standins, 2) {
		r.Standins = append(r.Standins, ep.Standin{Y: pair[0], Var: pair[1]})
	}
	return r.Rows
}

// piece puts tagged records in the order that all tiles share: by turn, and then by all else. So nothing depends on how they
// came. It also returns where each was.
func (s shape) piece(from records, tile int) (model.Piece, []int32) {
	turns, order := radix.Sort(from.column(arrays.Sequence[int32](from.len()), 0, 1), 0)
	for lo, hi := 0, 1; lo < len(turns); lo, hi = hi, hi+1 {
		for hi < len(turns) && turns[hi] == turns[lo] {
			hi++
		}
		slices.SortFunc(order[lo:hi], func(a, b int32) (sign int) {
			for place := 1; sign == 0 && place < from.width; place++ {
				sign = cmp.Compare(from.at(a, place), from.at(b, place))
			}
			return sign
		})
	}
	p := solver.Piece{First: tile == 0, Owner: make([]int8, len(order))}
	for i, row := range order {
		p.Owner[i] = int8(cmp.Compare(int(from.at(row, 1)), tile))
	}
	for below := 1.0; len(p.Levels) < levels; below /= 4 {
		count, _ := slices.BinarySearch(turns, below)
		p.Levels = append(p.Levels, count)
	}
	return model.Piece{Rows: s.rows(from, order), Order: p}, order
}

// levels each have a quarter of the last one's density, and so reach from 10¹¹ even rows down to a hundred.
const levels = 16

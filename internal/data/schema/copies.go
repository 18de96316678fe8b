package schema

import (
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// CopiedRows counts the rows that repeat others exactly, unless chance or rounding explains them. A fit takes
// them for measurements that agree, which is evidence of no noise. source is as for ExtremeValues.
func (s *Schema) CopiedRows(t table.Table, fitted *model.Fitted, source func(row int) message.Row) []notice.Notice {
	sites := fitted.Sites()
	if sites.Plain() && rising(fitted) || fitted.Standins() != nil { // counts and limits agree by chance
		return nil
	}
	rows := rowHashes{sites: sites, tags: columnsNamed(t, slices.Concat(s.Factors(), []string{s.NoiseBy})), outputs: columnsNamed(t, s.Y)}
	every := uint64(1 + sites.Len()/copySample)
	found := rows.census(every)
	if !found.suspect(fitted.Interpolates()) {
		return nil
	}
	if every > 1 {
		found = rows.census(1)
	}
	effect := "the bands are too narrow"
	if fitted.Interpolates() {
		effect = "the noise has fallen to nothing and the fit passes through every row"
	}
	return []notice.Notice{message.New("copied-rows", "%d row(s) are exact copies of earlier ones, as row %d is of row %d; they count as new "+
		"measurements of %s that agree perfectly, so %s: remove the copies", found.copies, source(found.copy), source(found.original), message.Columns(s.Y), effect)}
}

// rising reports whether each row's first input is past that of the row before.
func rising(fitted *model.Fitted) bool {
	x := fitted.Sites().X[0]
	return !model.Pass(fitted, "falls", func(fell bool, from int) bool {
		for i := max(from, 1); !fell && i < len(x); i++ {
			fell = x[i] <= x[i-1]
		}
		return fell
	})
}

func columnsNamed(t table.Table, names []string) table.Table {
	return slices.DeleteFunc(slices.Clone(t), func(c table.Column) bool { return !slices.Contains(names, c.Name) })
}

// rowHashes compares rows by 64 bits each. A row's place is its site and its tags, such as covariates.
type rowHashes struct {
	sites         *kernel.Sites
	tags, outputs table.Table
}

func mix(hash, bits uint64) uint64 {
	hash = (hash ^ bits ^ bits>>32) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func mixCells(hash uint64, columns table.Table, row int) uint64 {
	for j := range columns {
		if c := &columns[j]; c.Floats != nil {
			hash = mix(hash+1, math.Float64bits(c.Floats[row]))
		} else {
			hash = mix(hash+1, uint64(c.Ints[row]))
		}
	}
	return hash
}

func (r *rowHashes) place(row int) (hash uint64) {
	s := r.sites
	for a, end := s.Atoms(row); a < end; a++ {
		for d, x := range s.X {
			if hash = mix(hash+1, math.Float64bits(x[a])); s.To != nil {
				hash = mix(hash, math.Float64bits(s.Upper(d)[a]))
			}
		}
		if s.Along != nil {
			hash = mix(hash, uint64(s.Along[a]))
		}
		if s.Weight != nil {
			hash = mix(hash, math.Float64bits(s.Weight[a]))
		}
	}
	return mixCells(hash, r.tags, row)
}

// census describes the rows at some of the places.
type census struct {
	// repeats have the place of an earlier row, and copies its outputs too.
	rows, repeats, copies int
	// copy is the first of those, and original its like.
	copy, original int
	// multiple divides the number of times that each row occurs.
	multiple int
	// alike is the chance that two rows, copies aside, have equal outputs.
	alike float64
}

// census takes one place in every so many. A sample of places that proves to hold a great many rows is given up.
func (r *rowHashes) census(every uint64) (c census) {
	type seen struct{ first, count int }
	places, rows, limit := map[uint64]bool{}, map[uint64]seen{}, math.MaxUint64/every
	for i := range r.sites.Len() {
		place := r.place(i)
		if place > limit {
			continue
		}
		if c.rows++; every > 1 && c.rows > mostCopySample {
			return census{}
		}
		key := mixCells(place, r.outputs, i)
		earlier, copied := rows[key]
		if !copied {
			earlier.first = i
		} else if c.copies++; c.copies == 1 {
			c.copy, c.original = i, earlier.first
		}
		places[place], rows[key] = true, seen{earlier.first, earlier.count + 1}
	}
	if c.repeats = c.rows - len(places); c.copies == 0 {
		return c
	}
	values, pairs := map[uint64]int{}, 0
	for _, row := range rows {
		for rest := row.count; rest > 0; {
			c.multiple, rest = rest, c.multiple%rest
		}
		key := mixCells(0, r.outputs, row.first)
		pairs += values[key]
		values[key]++
	}
	c.alike = 2 * float64(pairs) / float64(max(len(rows)*(len(rows)-1), 1))
	return c
}

// suspect reports whether the copies are more than chance. Where the fit has no noise left, one is enough.
func (c census) suspect(interpolates bool) bool {
	switch {
	case c.copies == 0:
		return false
	case interpolates:
		return true
	case c.multiple > 1 && c.rows-c.copies >= leastCopies && c.repeats > c.copies:
		return true
	}
	copies := float64(c.copies)
	return c.copies >= leastCopies && copies >= leastCopyShare*float64(c.rows) && copies >= copyAgreement*float64(c.repeats) && c.alike < mostAlike
}

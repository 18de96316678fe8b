package schema

import (
	"context"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/table"
)

// A Loan says what becomes of the caller's columns in Screen.
type Loan uint8

const (
	// Lent columns are shared as they are, so nothing may be appended to them in place.
	Lent Loan = iota
	// Clipped ones are shared without the capacity beyond their rows, which is the caller's.
	Clipped
	// Copied ones have room for further rows, unless they are too few to need it or too many to copy.
	Copied
)

// A fit copies a table of leastCopiedRows or more, and up to mostCopiedBytes. That bounds what a model that never grows pays.
const leastCopiedRows, mostCopiedBytes = 4096, 32 << 20

func (l Loan) take(t table.Table) table.Table {
	if l == Lent {
		return t
	}
	t = slices.Clone(t)
	for j, c := range t {
		t[j].Ints, t[j].Floats, t[j].Censored = slices.Clip(c.Ints), slices.Clip(c.Floats), slices.Clip(c.Censored)
	}
	if l == Copied && t.Rows() >= leastCopiedRows && 8*t.Rows()*len(t) <= mostCopiedBytes {
		_ = parallel.For(context.Background(), len(t), func(_, j int) error { // nothing fails
			t[j].Ints, t[j].Floats = arrays.WithRoom(t[j].Ints), arrays.WithRoom(t[j].Floats)
			return nil
		})
	}
	return t
}

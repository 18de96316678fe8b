package ingest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/table"
)

// settleType finds the one type that holds the column's fields in all parts.
func (c *column) settleType() {
	c.typ = arrow.Null
	for _, p := range slices.SortedFunc(maps.Keys(c.fieldIn), func(a, b *part) int { return cmp.Compare(a.name, b.name) }) {
		typ := p.fields[c.fieldIn[p]].typ
		if typ == nil {
			typ = c.textType()
		}
		if own, ok := typ.(*arrow.DictionaryType); ok { // the levels of several files may outgrow a narrow index
			common := *arrowio.Category
			if common.Ordered = own.Ordered; !arrowio.IsText(own.ValueType) {
				common.ValueType = own.ValueType
			}
			typ = &common
		}
		if c.typ = join(c.typ, typ); c.typ == nil {
			return
		}
	}
}

// kindOf returns an empty column of the kind that a type decodes to, if it is flat.
func kindOf(typ arrow.DataType) (c table.Column, flat bool) {
	switch typ = arrowio.Plain(typ); typ.(type) {
	case nil:
		return c, false
	case arrow.DecimalType: // whole or not, as its values turn out
		return c, true
	case *arrow.Float64Type: // The trial below would take much of the time of a query of one row.
		return table.Column{Floats: []float64{}}, true
	}
	c, err := arrowio.Guarded(func() (table.Column, error) {
		return new(arrowio.Decoder).Decode(array.MakeArrayOfNull(memory.DefaultAllocator, typ, 0))
	})
	return c, err == nil
}

// join returns a type that holds the values of both, or nil. Unlike kinds meet as text.
func join(a, b arrow.DataType) arrow.DataType {
	switch {
	case a.ID() == arrow.NULL:
		return b
	case b.ID() == arrow.NULL, arrow.TypeEqual(a, b):
		return a
	case a.ID() == arrow.DICTIONARY && b.ID() == arrow.DICTIONARY && arrow.TypeEqual(arrowio.Plain(a), arrowio.Plain(b)):
		return &arrow.DictionaryType{IndexType: arrowio.Category.IndexType, ValueType: arrowio.Plain(a)}
	}
	x, flatX := kindOf(a)
	y, flatY := kindOf(b)
	switch {
	case !flatX || !flatY:
		return nil
	case x.Labels != nil, y.Labels != nil, (x.Tick > 0) != (y.Tick > 0):
		return arrow.BinaryTypes.String
	case x.Tick > 0:
		typ := arrowio.TypeOf(table.Column{Tick: min(x.Tick, y.Tick)})
		if times, ok := typ.(*arrow.TimestampType); ok && (x.Zone == y.Zone || x.Zone == "" || y.Zone == "") {
			times.TimeZone = cmp.Or(x.Zone, y.Zone)
		}
		return typ
	case x.Ints != nil && y.Ints != nil && a.ID() != arrow.UINT64 && b.ID() != arrow.UINT64:
		return arrow.PrimitiveTypes.Int64
	}
	return arrow.PrimitiveTypes.Float64
}

func isList(typ arrow.DataType) bool {
	if extension, ok := typ.(arrow.ExtensionType); ok {
		typ = extension.StorageType()
	}
	_, ok := typ.(arrow.ListLikeType)
	return ok && typ.ID() != arrow.MAP
}

// conform returns the values of a in the type that settleType found. A nil a has no values.
func conform(a arrow.Array, typ arrow.DataType, rows int) (arrow.Array, error) {
	switch {
	case a == nil || a.DataType().ID() == arrow.NULL:
		return array.MakeArrayOfNull(memory.DefaultAllocator, typ, rows), nil
	case arrow.TypeEqual(a.DataType(), typ):
		return a, nil
	case typ.ID() == arrow.STRING && arrowio.IsText(arrowio.Plain(a.DataType())): // a column would take "" for missing
		return arrowio.AsText(a), nil
	}
	kind, _ := kindOf(typ)
	values := newValues(kind, rows)
	c, err := new(arrowio.Decoder).Decode(a)
	if err == nil {
		err = values.add(c)
	}
	if err != nil {
		return nil, err
	}
	if kind.Ints == nil && values.Ints != nil {
		values.Floats, err = values.Reals()
		values.Ints = nil
	}
	return arrowio.ArrayAs(values.Column, typ), err
}

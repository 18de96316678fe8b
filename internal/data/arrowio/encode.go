package arrowio

import (
	"bytes"
	"cmp"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/table"
)

// Category is the type in which dictionaries of text are passed on, but for being ordered or not.
var Category = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// TypeOf is the type that Array gives c: text, dates, timestamps in its zone or else UTC, int64 or float64.
func TypeOf(c table.Column) arrow.DataType {
	switch {
	case c.Labels != nil:
		return arrow.BinaryTypes.String
	case c.Tick == table.Day && cmp.Or(c.Zone, "UTC") == "UTC":
		return arrow.FixedWidthTypes.Date32
	case c.Tick > 0:
		unit := arrow.Second
		for c.Tick%unit.Multiplier() != 0 {
			unit++
		}
		return &arrow.TimestampType{Unit: unit, TimeZone: cmp.Or(c.Zone, "UTC")}
	case c.Ints != nil:
		return arrow.PrimitiveTypes.Int64
	}
	return arrow.PrimitiveTypes.Float64
}

// Plain is the type of the values in a dictionary or a run-end encoding. Other types are their own.
func Plain(typ arrow.DataType) arrow.DataType {
	switch typ := typ.(type) {
	case *arrow.DictionaryType:
		return Plain(typ.ValueType)
	case *arrow.RunEndEncodedType:
		return Plain(typ.Encoded())
	}
	return typ
}

// Array returns c with nulls for its missing values. It may share c's memory, and needs no Release.
func Array(c table.Column) arrow.Array { return ArrayAs(c, TypeOf(c)) }

// ArrayAs is Array for a type other than TypeOf(c): booleans for 0 and 1, or
// timestamps in another zone or a finer unit.
func ArrayAs(c table.Column, typ arrow.DataType) arrow.Array {
	switch typ := typ.(type) {
	case *arrow.StringType:
		return stringArray(c)
	case *arrow.BooleanType:
		values := make([]byte, bitutil.BytesForBits(int64(c.Len())))
		for i, v := range c.Ints {
			bitutil.SetBitTo(values, i, v == 1)
		}
		return flatArray(c, typ, values)
	case *arrow.Date32Type:
		return flatArray(c, typ, arrow.GetBytes(convert[int32](nil, c.Ints)))
	case *arrow.TimestampType:
		return flatArray(c, typ, arrow.GetBytes(scaled(c.Ints, c.Tick/typ.Unit.Multiplier())))
	case *arrow.Int64Type:
		return flatArray(c, typ, arrow.GetBytes(c.Ints))
	}
	return flatArray(c, typ, arrow.GetBytes(c.Floats))
}

// Retyped returns a flat array under another type of the same width.
func Retyped(a arrow.Array, typ arrow.DataType) arrow.Array {
	data := array.NewData(typ, a.Len(), a.Data().Buffers(), nil, a.NullN(), a.Data().Offset())
	defer data.Release()
	return array.MakeFromData(data)
}

func scaled(ticks []int64, ratio time.Duration) []int64 {
	if ratio == 1 {
		return ticks
	}
	out := make([]int64, len(ticks))
	for i, v := range ticks {
		out[i] = v * int64(ratio)
	}
	return out
}

func flatArray(c table.Column, typ arrow.DataType, values []byte) arrow.Array {
	var valid *memory.Buffer
	nulls := 0
	ints, floats := c.Ints, c.Floats // Missing would copy c for each row
	for i := range c.Len() {
		if ints != nil && ints[i] != table.Null || ints == nil && !math.IsNaN(floats[i]) {
			continue
		}
		if nulls++; valid == nil {
			valid = memory.NewBufferBytes(bytes.Repeat([]byte{0xff}, int(bitutil.BytesForBits(int64(c.Len())))))
		}
		bitutil.ClearBit(valid.Bytes(), i)
	}
	buffers := []*memory.Buffer{valid, memory.NewBufferBytes(values)}
	return array.MakeFromData(array.NewData(typ, c.Len(), buffers, nil, nulls, 0))
}

func stringArray(c table.Column) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.Reserve(len(c.Ints))
	for _, code := range c.Ints {
		if code == table.Null {
			b.AppendNull()
		} else {
			b.Append(c.Labels[code])
		}
	}
	return b.NewArray()
}

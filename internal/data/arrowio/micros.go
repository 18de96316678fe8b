package arrowio

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const nanosPerMicro = 1000

func isNanos(typ arrow.DataType) bool {
	times, ok := typ.(*arrow.TimestampType)
	return ok && times.Unit == arrow.Nanosecond
}

// MicrosType returns a type with microseconds for each timestamp of nanoseconds in it.
func MicrosType(typ arrow.DataType) arrow.DataType {
	inner := func(f arrow.Field) arrow.Field {
		f.Type = MicrosType(f.Type)
		return f
	}
	switch t := typ.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: min(t.Unit, arrow.Microsecond), TimeZone: t.TimeZone}
	case *arrow.ListType:
		return arrow.ListOfField(inner(t.ElemField()))
	case *arrow.LargeListType:
		return arrow.LargeListOfField(inner(t.ElemField()))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), inner(t.ElemField()))
	case *arrow.MapType:
		m := arrow.MapOfFields(inner(t.KeyField()), inner(t.ItemField()))
		m.KeysSorted = t.KeysSorted
		return m
	case *arrow.StructType:
		fields := t.Fields()
		for i, f := range fields {
			fields[i] = inner(f)
		}
		return arrow.StructOf(fields...)
	}
	return typ
}

// FitsMicros reports whether InMicros would lose nothing.
func FitsMicros(data arrow.ArrayData) bool {
	for _, child := range data.Children() {
		if !FitsMicros(child) {
			return false
		}
	}
	if !isNanos(data.DataType()) {
		return true
	}
	times := array.NewTimestampData(data)
	defer times.Release()
	for i, v := range times.Values() {
		if v%nanosPerMicro != 0 && times.IsValid(i) {
			return false
		}
	}
	return true
}

// InMicros returns an array in its MicrosType.
func InMicros(data arrow.ArrayData) arrow.ArrayData {
	typ := MicrosType(data.DataType())
	if arrow.TypeEqual(typ, data.DataType()) {
		return data
	}
	buffers, children := data.Buffers(), make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = InMicros(child)
	}
	if isNanos(data.DataType()) {
		micros := make([]int64, data.Offset()+data.Len())
		for i, v := range array.NewTimestampData(data).Values() {
			micros[data.Offset()+i] = int64(v / nanosPerMicro)
		}
		buffers = []*memory.Buffer{buffers[0], memory.NewBufferBytes(arrow.GetBytes(micros))}
	}
	return array.NewData(typ, data.Len(), buffers, children, data.NullN(), data.Offset())
}

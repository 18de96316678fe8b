package ingest

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

// owned releases an array of the caller's, and returns a copy that shares nothing with it and needs no Release.
func owned(a arrow.Array) arrow.Array {
	defer a.Release()
	// This cuts a slice's buffers down to its own rows, but keeps sharing any dictionary.
	if compact, err := array.Concatenate([]arrow.Array{a}, memory.DefaultAllocator); err == nil {
		defer compact.Release()
		return array.MakeFromData(cloned(compact.Data()))
	}
	return array.MakeFromData(cloned(a.Data()))
}

func cloned(d arrow.ArrayData) arrow.ArrayData {
	buffers := arrays.Map(d.Buffers(), func(b *memory.Buffer) *memory.Buffer {
		if b == nil {
			return nil
		}
		return memory.NewBufferBytes(bytes.Clone(b.Bytes()))
	})
	out := array.NewData(d.DataType(), d.Len(), buffers, arrays.Map(d.Children(), cloned), d.NullN(), d.Offset())
	if dictionary, ok := d.Dictionary().(*array.Data); ok && dictionary != nil {
		out.SetDictionary(cloned(dictionary))
	}
	return out
}

package export

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func newArrowStream(w *Writer, schema *arrow.Schema) (encoder, error) {
	return ipc.NewWriter(w.out, ipc.WithSchema(schema)), nil
}

// newArrowFile settles dictionaries first, since a file cannot change one between chunks.
func newArrowFile(w *Writer, schema *arrow.Schema) (encoder, error) {
	classify := func(typ arrow.DataType) unsettled {
		if dictionary, ok := typ.(*arrow.DictionaryType); ok {
			return &categories{typ: *dictionary}
		}
		return nil
	}
	return settling(w, schema, classify, func(w *Writer, schema *arrow.Schema) (encoder, error) {
		return ipc.NewFileWriter(w.out, ipc.WithSchema(schema))
	})
}

package export

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func newArrowStream(w io.Writer, schema *arrow.Schema) (encoder, error) {
	return ipc.NewWriter(w, ipc.WithSchema(schema)), nil
}

// newArrowFile writes dictionaries as their values, since a file cannot change one between chunks.
func newArrowFile(w io.Writer, schema *arrow.Schema) (encoder, error) {
	schema = recastSchema(schema, func(typ arrow.DataType) arrow.DataType {
		if typ.ID() == arrow.DICTIONARY {
			return denseType(typ)
		}
		return typ
	})
	file, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	return recaster{file, schema}, err
}

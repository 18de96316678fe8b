// Package arrowv15 reads the in-memory records of programs that use version 15 of Arrow for Go.
// It is a package of its own so that other programs need not link that version.
package arrowv15

import (
	"bytes"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/arrowio"
)

// Records is like ingest.Records, for records of one schema. It copies them into an IPC stream, so
// the caller may release them at once, and the result can be read once.
func Records(records ...arrow.Record) (ingest.Source, error) {
	if len(records) == 0 {
		return ingest.Source{}, message.Errorf(message.BadData, "there are no records to read")
	}
	var stream bytes.Buffer
	err := arrowio.Guard(func() error {
		w := ipc.NewWriter(&stream, ipc.WithSchema(records[0].Schema()))
		for _, record := range records {
			if err := w.Write(record); err != nil {
				return err
			}
		}
		return w.Close()
	})
	if err != nil {
		return ingest.Source{}, message.Errorf(message.BadData, "cannot hand over the records: %w", err)
	}
	return ingest.Stream("records", &stream), nil
}

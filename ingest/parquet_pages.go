package ingest

import (
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

// checkPages verifies the checksums of a column chunk's pages, which Arrow's reader ignores.
// It stops at the first page that has none, or whose header Arrow will refuse.
func checkPages(ctx context.Context, content io.ReaderAt, chunk *metadata.ColumnChunkMetaData) error {
	start := chunk.DataPageOffset()
	if chunk.HasDictionaryPage() && chunk.DictionaryPageOffset() > 0 {
		start = min(start, chunk.DictionaryPageOffset())
	}
	pages := bufio.NewReader(io.NewSectionReader(content, start, chunk.TotalCompressedSize()))
	protocol := thrift.NewTCompactProtocolConf(&thrift.StreamTransport{Reader: pages}, nil)
	for ctx.Err() == nil {
		size, want, ok := readPageHeader(ctx, protocol)
		if !ok {
			return nil
		}
		sum := crc32.NewIEEE()
		if _, err := io.CopyN(sum, pages, size); err != nil || sum.Sum32() != want {
			return errors.New("a page fails its checksum")
		}
	}
	return ctx.Err()
}

// readPageHeader returns the page's stored size and its checksum, if it has one.
func readPageHeader(ctx context.Context, p *thrift.TCompactProtocol) (size int64, sum uint32, ok bool) {
	const sizeField, sumField = 3, 4 // of PageHeader, in parquet.thrift
	_, err := p.ReadStructBegin(ctx)
	for err == nil {
		var typ thrift.TType
		var id int16
		var v int32
		switch _, typ, id, err = p.ReadFieldBegin(ctx); {
		case err != nil:
		case typ == thrift.STOP:
			return size, sum, p.ReadStructEnd(ctx) == nil && ok
		case id == sizeField && typ == thrift.I32:
			v, err = p.ReadI32(ctx)
			size = int64(v)
		case id == sumField && typ == thrift.I32:
			v, err = p.ReadI32(ctx)
			sum, ok = uint32(v), true
		default:
			err = p.Skip(ctx, typ)
		}
	}
	return 0, 0, false
}

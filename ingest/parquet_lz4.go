package ingest

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// hadoopLZ4 decodes Parquet's older LZ4, which Spark still writes and Arrow for Go lacks.
type hadoopLZ4 struct{ compress.Codec } // of raw blocks

func init() {
	raw, err := compress.GetCodec(compress.Codecs.Lz4Raw)
	if _, missing := compress.GetCodec(compress.Codecs.Lz4); missing != nil && err == nil {
		compress.RegisterCodec(compress.Codecs.Lz4, hadoopLZ4{raw})
	}
}

// Decode takes blocks that are each led by their plain and stored sizes, or else one bare block,
// which some writers put under the same name.
func (c hadoopLZ4) Decode(dst, src []byte) []byte {
	done, rest := 0, src
	for len(rest) >= 8 {
		plain, stored := int64(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))
		if plain > int64(len(dst)-done) || stored > int64(len(rest)-8) {
			break
		}
		block, err := compress.Decode(c.Codec, dst[done:], rest[8:8+stored])
		if err != nil || int64(len(block)) != plain {
			break
		}
		done, rest = done+len(block), rest[8+stored:]
	}
	if len(rest) == 0 {
		return dst[:done]
	}
	return c.Codec.Decode(dst, src)
}

package tiled

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"io"

	"github.com/gpfit/gpfit/internal/data/format"
)

// A frame is a length of 8 bytes, least significant first, and then so many bytes.
const lengthBytes = 8

func framed(parts ...[]byte) (out []byte) {
	for _, part := range parts {
		out = append(binary.LittleEndian.AppendUint64(out, uint64(len(part))), part...)
	}
	return out
}

// unframed takes exactly two frames.
func unframed(content []byte) (first, second []byte, err error) {
	var parts [2][]byte
	for i := range parts {
		if len(content) < lengthBytes || binary.LittleEndian.Uint64(content) > uint64(len(content)-lengthBytes) {
			return nil, nil, format.Damaged("it is cut short")
		}
		end := lengthBytes + binary.LittleEndian.Uint64(content)
		parts[i], content = content[lengthBytes:end], content[end:]
	}
	if len(content) > 0 {
		return nil, nil, format.Damaged("it has bytes past its end")
	}
	return parts[0], parts[1], nil
}

// encoded is for values that pass between the processes of one fit, which all run the same binary.
func encoded(value any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(value)
	return framed(b.Bytes()), err
}

// decodeNext reads one such value, and returns io.EOF if there is none left.
func decodeNext(r io.Reader, into any) error {
	var length uint64
	if err := binary.Read(r, binary.LittleEndian, &length); err != nil {
		return err
	}
	return gob.NewDecoder(io.LimitReader(r, int64(length))).Decode(into)
}

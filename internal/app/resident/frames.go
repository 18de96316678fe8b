package resident

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A frame is a byte for its kind, a number in 8 bytes, the length of its body in 4, and the body. Numbers are
// little-endian. The client numbers its calls and its models, from 1.
type frame struct {
	kind   byte
	number uint64
	body   []byte
}

const headerBytes = 13

// The client's frames.
const (
	kindCall   = 'C' // a request
	kindInput  = 'I' // answers kindWant with more standard input, or with none at its end
	kindTaken  = 'T' // makes room for another piece of output
	kindCancel = 'X' // after which the call sends nothing
	kindDrop   = 'D' // its number is a model's
)

// The server's frames.
const (
	// kindBegun is sent by a call that takes a while. The client may repeat a call of which it heard nothing before
	// the process ended, since that may have happened first.
	kindBegun   = 'B'
	kindWant    = 'W'
	kindOutput  = 'O' // a piece of standard output, which waits for kindTaken
	kindRest    = 'R' // the last piece, which does not
	kindModel   = 'M' // a piece of a model's file
	kindEnd     = 'E' // the exit status in a byte, and standard error
	kindNotHeld = 'N' // ends a call, before it reads any input, since its model is not here
)

func appendFrame(to []byte, kind byte, number uint64, body []byte) []byte {
	to = binary.LittleEndian.AppendUint64(append(to, kind), number)
	return append(binary.LittleEndian.AppendUint32(to, uint32(len(body))), body...)
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	size := binary.LittleEndian.Uint32(header[9:])
	if size > maxBodyBytes {
		return frame{}, fmt.Errorf("%w: a frame of %d bytes", errNotAClient, size)
	}
	f := frame{header[0], binary.LittleEndian.Uint64(header[1:]), make([]byte, size)}
	_, err := io.ReadFull(r, f.body)
	return f, err
}

var errNotAClient = errors.New("standard input is not from gpfit's Python client")

// request is the body of a call: model and keep in 8 bytes each, write and more in one each, the length of a text
// in 4, the text, and input. The text has folder and args, with a zero byte between each two.
type request struct {
	// model is the one that the call reads, and keep the number for the one that it makes or loads. Zero is none.
	model, keep uint64
	// write asks for the file of the model that is kept, or with no args for that of model.
	write bool
	// input starts standard input, and more says that it goes on.
	input  []byte
	more   bool
	folder string
	args   []string
}

func parseRequest(body []byte) (request, error) {
	const fixed = 22
	if len(body) < fixed || uint64(binary.LittleEndian.Uint32(body[18:])) > uint64(len(body)-fixed) {
		return request{}, fmt.Errorf("%w: a call is cut short", errNotAClient)
	}
	end := fixed + int(binary.LittleEndian.Uint32(body[18:]))
	words := strings.Split(string(body[fixed:end]), "\x00")
	return request{
		model: binary.LittleEndian.Uint64(body), keep: binary.LittleEndian.Uint64(body[8:]), write: body[16] != 0,
		more: body[17] != 0, folder: words[0], args: words[1:], input: body[end:],
	}, nil
}

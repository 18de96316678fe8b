package flat

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// Long texts are mostly one formula with other numbers. Those in ASCII leave out the start that they share with the
// last, and keep two digits in one byte.
const longText, digitPairs = 40, utf8.RuneSelf

func isDigit(c byte) bool { return c-'0' < 10 }

// text writes twice the length, and one more if the text is shortened.
func (p *packer) text(b []byte, s string) []byte {
	if len(s) < longText || slices.ContainsFunc([]byte(s), func(c byte) bool { return c >= digitPairs }) {
		return append(binary.AppendUvarint(b, 2*uint64(len(s))), s...)
	}
	i := 0
	for i < min(len(s), len(p.last)) && s[i] == p.last[i] {
		i++
	}
	b = binary.AppendUvarint(binary.AppendUvarint(b, 2*uint64(len(s))+1), uint64(i))
	for p.last = s; i < len(s); i++ {
		c := s[i]
		if i+1 < len(s) && isDigit(c) && isDigit(s[i+1]) {
			c, i = digitPairs+10*(c-'0')+s[i+1]-'0', i+1
		}
		b = append(b, c)
	}
	return b
}

// text takes the first number that was written.
func (u *unpacker) text(from int, header uint64) (next int, s string) {
	n := int(header / 2)
	if header%2 == 0 {
		return from + n, u.packed[from:][:n]
	}
	from, shared := u.number(from)
	text := append(make([]byte, 0, 256), u.last[:shared]...)
	for ; len(text) < n; from++ {
		if c := u.packed[from]; c < digitPairs {
			text = append(text, c)
		} else {
			text = append(text, '0'+(c-digitPairs)/10, '0'+(c-digitPairs)%10)
		}
	}
	u.last = string(text)
	return from, u.last
}

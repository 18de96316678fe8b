package flat

import (
	"slices"
	"unicode/utf8"
)

// Long texts are mostly one formula with other numbers. Those in ASCII leave out the start that they share with the
// last, and keep two digits in one byte.
const longText, digitPairs = 40, utf8.RuneSelf

func isDigit(c byte) bool { return c-'0' < 10 }

func (p *packer) text(s string) {
	p.number(uint64(len(s)))
	if !p.present(len(s) >= longText && !slices.ContainsFunc([]byte(s), func(c byte) bool { return c >= digitPairs })) {
		p.bytes = append(p.bytes, s...)
		return
	}
	i := 0
	for i < min(len(s), len(p.last)) && s[i] == p.last[i] {
		i++
	}
	p.number(uint64(i))
	for p.last = s; i < len(s); i++ {
		c := s[i]
		if i+1 < len(s) && isDigit(c) && isDigit(s[i+1]) {
			c, i = digitPairs+10*(c-'0')+s[i+1]-'0', i+1
		}
		p.bytes = append(p.bytes, c)
	}
}

func (u *unpacker) text() (s string) {
	n := int(u.number())
	if u.number() == 0 {
		s, u.rest = u.rest[:n], u.rest[n:]
		return s
	}
	text, used := append(make([]byte, 0, 128), u.last[:u.number()]...), 0
	for ; len(text) < n; used++ {
		if c := u.rest[used]; c < digitPairs {
			text = append(text, c)
		} else {
			text = append(text, '0'+(c-digitPairs)/10, '0'+(c-digitPairs)%10)
		}
	}
	u.last, u.rest = string(text), u.rest[used:]
	return u.last
}

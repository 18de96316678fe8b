package cell

import "strings"

const (
	exactDigits = 15 // of a whole number that any float holds
	phoneLength = 8  // the least of a number whose plus sign is more likely part of a telephone number
)

// spelling follows how a column's numbers are written.
type spelling struct {
	cells, decimals int
	uneven          bool // they differ in their decimals
	zeroEnded       int  // those with several decimals, of which the last is 0
	wide, phone     bool
}

func (s *spelling) add(number string) {
	whole, decimals, _ := strings.Cut(number, ".")
	if len(decimals) > 1 && decimals[len(decimals)-1] == '0' && leadingDigits(decimals) == len(decimals) {
		s.zeroEnded++
	}
	s.uneven = s.uneven || s.cells > 0 && len(decimals) != s.decimals
	s.cells, s.decimals = s.cells+1, len(decimals)
	if whole == number {
		s.wide = s.wide || leadingDigits(unsigned(whole)) > exactDigits
		s.phone = s.phone || whole[0] == '+' && len(whole) >= phoneLength
	}
}

// Loses reports whether reading the column in a form would lose part of what its cells say, as with the
// version 1.10. Zeros that only fill out a fixed number of decimals say nothing.
func (s *Survey) Loses(form Form) bool {
	n := s.spelling
	return form == Whole && n.phone || form == Point && (n.wide || n.zeroEnded > 0 && (n.uneven || n.zeroEnded == n.cells))
}

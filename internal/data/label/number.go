package label

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/table"
)

// number is ±digits·10^exponent, where the digits have no zero at either end. Equal numbers are ==.
type number struct {
	negative bool
	digits   string
	exponent int64
}

// parse reads a decimal number exactly, whatever its length.
func parse(text string) (n number, ok bool) {
	if n.negative = strings.HasPrefix(text, "-"); n.negative || strings.HasPrefix(text, "+") {
		text = text[1:]
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		if n.exponent, err = strconv.ParseInt(text[at+1:], 10, 32); err != nil {
			return number{}, false
		}
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if all == "" || strings.Trim(all, "0123456789") != "" {
		return number{}, false
	}
	significant := strings.TrimRight(all, "0")
	if significant == "" {
		return number{}, true
	}
	n.digits, n.exponent = strings.TrimLeft(significant, "0"), n.exponent+int64(len(whole)-len(significant))
	return n, true
}

// valueOf also reads true and false, which a typed column spells 1 and 0.
func valueOf(text string) (number, bool) {
	switch {
	case strings.EqualFold(text, "true"):
		return number{digits: "1"}, true
	case strings.EqualFold(text, "false"):
		return number{}, true
	}
	return parse(text)
}

// IsNumber reports whether a label spells a number, and so has other spellings.
func IsNumber(text string) bool {
	_, ok := valueOf(text)
	return ok
}

// AnyNumber reports whether the rules differ on these labels.
func AnyNumber(labels []string) bool { return slices.ContainsFunc(labels, IsNumber) }

// AllNumbers reports whether there are labels, and each is written in digits.
func AllNumbers(labels []string) bool {
	return len(labels) > 0 && !slices.ContainsFunc(labels, func(text string) bool {
		_, ok := parse(text)
		return !ok
	})
}

// Equal reports whether two texts spell the very same number.
func Equal(a, b string) bool {
	m, okA := valueOf(a)
	n, okB := valueOf(b)
	return okA && okB && m == n
}

// Of is the label of a float64.
func Of(v float64) string { return table.Column{Floats: []float64{v}}.Cell(0) }

// Shortest returns the label of a number that is given exactly, in any spelling: that of the int64 or
// float64 which has the value, or else all its digits.
func Shortest(text string) string {
	n, ok := parse(text)
	v, _ := strconv.ParseFloat(text, 64)
	const mostZeros = 100
	switch long := max(n.exponent, -n.exponent) > mostZeros; {
	case (long || n.exponent < 0 || n.digits == "") && Equal(text, Of(v)):
		return Of(v)
	case long || !ok:
		return text
	}
	plain := n.digits + strings.Repeat("0", int(max(n.exponent, 0)))
	if places := int(-n.exponent); places > 0 {
		plain = strings.Repeat("0", max(places+1-len(plain), 0)) + plain
		plain = plain[:len(plain)-places] + "." + plain[len(plain)-places:]
	}
	if n.negative {
		return "-" + plain
	}
	return plain
}

// Narrowed returns labels as the numbers that they spell, if each is the very label of its number.
// Otherwise it returns c.
func Narrowed(c table.Column) table.Column {
	if c.Labels == nil {
		return c
	}
	whole := table.Column{Name: c.Name, Ints: make([]int64, len(c.Labels))}
	reals := table.Column{Name: c.Name, Floats: make([]float64, len(c.Labels))}
	for code, text := range c.Labels {
		// A text that is no such number fails the test below.
		whole.Ints[code], _ = strconv.ParseInt(text, 10, 64)
		reals.Floats[code], _ = strconv.ParseFloat(text, 64)
	}
	for _, values := range []table.Column{whole, reals} {
		if slices.Equal(values.AsText().Labels, c.Labels) {
			return gathered(values, c.Ints)
		}
	}
	return c
}

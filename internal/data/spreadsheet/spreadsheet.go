// Package spreadsheet keeps text in a CSV file from being run as a formula.
package spreadsheet

import (
	"regexp"
	"strings"
)

var negativeNumber = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// Escape puts an apostrophe before text that a spreadsheet would take for a formula.
func Escape(text string) string {
	if risky(text) {
		return "'" + text
	}
	return text
}

// Unescape undoes Escape.
func Unescape(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && risky(text) {
		return text
	}
	return cell
}

// risky looks past apostrophes, so that text which already has one comes back with it.
func risky(text string) bool {
	rest := strings.TrimLeft(text, "' \t\r\n")
	return rest != "" && strings.IndexByte("=+-@", rest[0]) >= 0 && !negativeNumber.MatchString(rest)
}

package ingest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/table"
)

// Options limit a read, and settle what a file leaves open.
type Options struct {
	// MaxMemory is in bytes. Zero means a share of the machine's.
	MaxMemory int64
	// DateOrder is "dmy", "mdy" or "ymd", for dates such as 03/04/2020.
	DateOrder string
	// Decimal is "point" or "comma" ("." and "," will do), for numbers such as 1,234.
	Decimal string
	// Labels names columns whose text stays text, even where it looks like numbers or dates.
	Labels []string
	// Model has the options of the fit that the rows are for. The inputs that only its category kernel
	// reads are then labels, with their text as it is written.
	Model gp.Options
	// Classes names columns whose numbers are told apart as labels are: they stay text if two spell one number.
	Classes []string
	// Missing has further marks for a missing cell, in any format: "-999" for every column, or
	// "depth=-999" for one. Numbers match by value, and anything else as text.
	Missing []string
	// TimeZone is the zone of times that have none. Nil means that of Columns.TimeZone, or else UTC.
	// Every column of times takes it, and so do the Columns that Read returns. A column of dates stays dates.
	TimeZone *time.Location
	// Like has the columns of the model that the rows are for, and needs no rows. With a TimeZone, dates
	// become local midnights where it has zoned times, and times become clock readings where it has dates.
	Like table.Table

	// Encoding is that of a text file with no byte-order mark, such as "latin1". Empty means UTF-8.
	Encoding string
	// Sheet is the name of a workbook's sheet. Empty means the first that is not hidden.
	Sheet string
	// SkipLines is the number of lines to ignore at the start of a text file or a sheet.
	SkipLines int
	// Names are the columns of a text file or a sheet that has no header.
	Names []string
	// SharedLayout says that Sheet, SkipLines and Names serve several sources, and may be meant for
	// another. A source that lacks the sheet, or has a header of its own, is then read without them.
	SharedLayout bool

	// KeepOthers makes Read add, to the table and to Columns.Keep, the source's other columns of
	// labels, whole numbers and times, as far as they can be read and up to two million cells.
	KeepOthers bool
	// KeepIsOptional makes Read leave out those of Columns.Keep that the source cannot give.
	KeepIsOptional bool
}

var (
	dateOrders   = map[string]cell.Forms{"": 0, "ymd": 1 << cell.YMD, "dmy": 1 << cell.DMY, "mdy": 1 << cell.MDY}
	decimalMarks = map[string]cell.Forms{"": 0, "point": 1 << cell.Point, ".": 1 << cell.Point, "comma": 1 << cell.Comma, ",": 1 << cell.Comma}
)

// Validate reports a value that Options do not take.
func (o Options) Validate() error {
	_, order := dateOrders[o.DateOrder]
	_, mark := decimalMarks[o.Decimal]
	_, unknown := o.decoder()
	return cmp.Or(
		message.Require(order, "{Options.DateOrder} is dmy, mdy or ymd, not %q", o.DateOrder),
		message.Require(mark, "{Options.Decimal} is point or comma, not %q", o.Decimal),
		message.Require(unknown == nil, "{Options.Encoding} is a name such as latin1, windows-1250, shift_jis or utf-16le, not %q", o.Encoding),
		message.Require(o.SkipLines >= 0, "{Options.SkipLines} cannot be negative"),
	)
}

func (o Options) given() cell.Forms { return dateOrders[o.DateOrder] | decimalMarks[o.Decimal] }

// decoder leaves UTF-8 as it is, since replacing bad bytes could make two labels one.
func (o Options) decoder() (transform.Transformer, error) {
	encoding, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8"))
	if err != nil || encoding == unicode.UTF8 {
		return unicode.BOMOverride(transform.Nop), err
	}
	return unicode.BOMOverride(encoding.NewDecoder()), nil
}

// splitMark parts COL=V. The equals sign of a limit, as in <=5, belongs to the value.
func splitMark(mark string) (column, value string) {
	for i := len(mark) - 1; i > 0; i-- {
		if mark[i] == '=' && !strings.ContainsRune("<>=", rune(mark[i-1])) {
			return mark[:i], mark[i+1:]
		}
	}
	return "", mark
}

// marksOf returns the marks for a column, or for an element of a list, or nil if there are none.
func (s *scan) marksOf(name string) *cell.Missing {
	list, _, _ := element(name)
	var values []string
	for _, mark := range s.Missing {
		column, value := splitMark(mark)
		if column == "" || column == name || column == list || sameName(column, name) && !s.hasField(func(f field) bool { return f.name == column && f.column != s.columnNamed(name) }) {
			values = append(values, value)
		}
	}
	return cell.NewMissing(values)
}

func (s *scan) columnNamed(name string) *column {
	if columns := s.named[name]; len(columns) > 0 {
		return columns[0]
	}
	return nil
}

func (s *scan) hasField(matches func(field) bool) bool {
	return slices.ContainsFunc(s.parts, func(p *part) bool { return slices.ContainsFunc(p.fields, matches) })
}

// checkOptions refuses options that would do nothing, as a slip of the user's.
func (s *scan) checkOptions() error {
	for _, mark := range s.Missing {
		column, _ := splitMark(mark)
		list, _, isElement := element(column)
		known := s.hasField(func(f field) bool { return sameName(f.name, column) || isElement && sameName(f.name, list) })
		if column != "" && !known && !s.query { // a query lacks the outputs
			return message.Errorf("no-column", "{Options.Missing=%q}: no column %q; the columns are %s", mark, message.Column(column), s.parts[0].fieldNames())
		}
	}
	switch {
	case s.SharedLayout:
	case s.Sheet != "" && !slices.ContainsFunc(s.parts, func(p *part) bool { return p.sheet != nil }):
		return message.Errorf(message.BadOption, "{Options.Sheet} is for a workbook, which this is not")
	case (s.SkipLines > 0 || len(s.Names) > 0) && !slices.ContainsFunc(s.parts, func(p *part) bool { return p.csv != nil }):
		return message.Errorf(message.BadOption, "{Options.SkipLines} and {Options.Names} are for text files and workbooks, and this has its own names")
	}
	return nil
}

package workbook

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gpfit/gpfit/internal/data/cell"
	"github.com/gpfit/gpfit/table"
)

// reader spells the cells of one sheet.
type reader struct {
	file     *excelize.File
	sheet    string
	comma    bool
	from1904 bool
	kinds    map[int]kind // by style

	// Beside text such as 1,5, the number 2.125 could be read as two thousand.
	commaText   bool
	threePlaces []*string

	// Programs that write formulas without working them out store nothing, or a zero, for each.
	zeroFormulas []formula
	worked       bool // some formula has another value
}

type formula struct {
	stored *string
	text   string
}

// kind is what a number's format makes of it.
type kind int

const (
	plain kind = iota
	date
	clock
)

func (r *reader) rows(ctx context.Context) ([][]string, error) {
	rows, err := r.file.GetRows(r.sheet)
	if err != nil {
		return nil, err
	}
	book, bookErr := r.file.GetWorkbookProps()
	calc, calcErr := r.file.GetCalcProps()
	merged, mergedErr := r.file.GetMergeCells(r.sheet, true)
	// Once they are apart, a cell is found without a search through every range.
	if err := cmp.Or(bookErr, calcErr, mergedErr, r.file.UnmergeCell(r.sheet, "A1", "XFD1048576")); err != nil {
		return nil, err
	}
	r.from1904 = book.Date1904 != nil && *book.Date1904
	for i, row := range rows {
		for j := range row {
			name, _ := excelize.CoordinatesToCellName(j+1, i+1) // the sheet has that cell
			if err := cmp.Or(r.spell(&row[j], name), ctx.Err()); err != nil {
				return nil, err
			}
		}
	}
	if !r.worked && calc.FullCalcOnLoad != nil && *calc.FullCalcOnLoad {
		for _, f := range r.zeroFormulas {
			*f.stored = "=" + f.text
		}
	}
	for i := 0; r.commaText && i < len(r.threePlaces); i++ {
		*r.threePlaces[i] += "0"
	}
	for _, m := range merged {
		fillDown(rows, m)
	}
	return rows, nil
}

// fillDown gives a merged cell's value to each row that it spans.
func fillDown(rows [][]string, m excelize.MergeCell) {
	column, top, _ := excelize.CellNameToCoordinates(m.GetStartAxis()) // GetMergeCells has checked both
	_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
	for i := top; i < min(bottom, len(rows)) && column <= len(rows[top-1]); i++ {
		if len(rows[i]) > 0 { // else the cell is only tall
			rows[i] = append(rows[i], make([]string, max(0, column-len(rows[i])))...)
			rows[i][column-1] = rows[top-1][column-1]
		}
	}
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ")

// spell rewrites a cell's stored text as a CSV file would have it.
func (r *reader) spell(text *string, name string) error {
	typ, typeErr := r.file.GetCellType(r.sheet, name)
	written, formulaErr := r.file.GetCellFormula(r.sheet, name)
	if err := cmp.Or(typeErr, formulaErr); err != nil {
		return err
	}
	switch {
	case written == "":
	case *text == "" && typ != excelize.CellTypeFormula: // which is the type of a text, such as ""
		*text = "=" + written
	case *text == "0":
		r.zeroFormulas = append(r.zeroFormulas, formula{text, written})
	default:
		r.worked = true
	}
	v, err := strconv.ParseFloat(*text, 64)
	switch {
	case typ == excelize.CellTypeBool && err == nil:
		*text = strconv.FormatBool(v != 0)
	case err == nil && (typ == excelize.CellTypeNumber || typ == excelize.CellTypeUnset):
		k, err := r.kindOf(name)
		*text = r.number(*text, v, k)
		if _, places, _ := strings.Cut(*text, "."); len(places) == 3 && len(*text) <= len("-999.999") && !strings.Contains(places, "e") {
			r.threePlaces = append(r.threePlaces, text)
		}
		return err
	default:
		*text = lineBreaks.Replace(*text)
		r.commaText = r.commaText || strings.Contains(*text, ",") && cell.IsValue(strings.TrimSpace(*text))
	}
	return nil
}

const (
	lastDay   = 2958465 // 9999-12-31, beyond which a spreadsheet shows no date
	clockDays = 10000   // a larger count is a date since 1927 whose format shows only its time, and no duration
)

func (r *reader) number(stored string, v float64, k kind) string {
	const millisecondsPerDay = 86_400_000 // a day count in 64 bits resolves about a microsecond, and spreadsheets show no more than this
	switch {
	case k == plain && strings.Trim(stored, "-0123456789") == "":
		return stored
	case k == plain || !(math.Abs(v) < lastDay+1):
	case k == clock && v < clockDays:
		v = math.Round(v*millisecondsPerDay) / 1000
	default:
		epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
		if r.from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		} else if v >= 1 && v < 60 {
			v++ // Excel counts a 29 February 1900
		}
		at := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(v*millisecondsPerDay))).UTC()
		return strings.TrimSuffix(at.Format("2006-01-02T15:04:05.999"), "T00:00:00")
	}
	text := table.Column{Floats: []float64{v}}.Cell(0)
	if r.comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

func (r *reader) kindOf(name string) (kind, error) {
	id, err := r.file.GetCellStyle(r.sheet, name)
	k, known := r.kinds[id]
	if err != nil || known {
		return k, err
	}
	if style, err := r.file.GetStyle(id); err == nil { // a workbook need have no styles
		k = builtInKind(style.NumFmt)
		if style.CustomNumFmt != nil {
			k = formatKind(*style.CustomNumFmt)
		}
	}
	r.kinds[id] = k
	return k, nil
}

// builtInKind knows the numbered formats of ECMA-376, part 1, 18.8.30.
func builtInKind(id int) kind {
	switch {
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return clock
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return date
	}
	return plain
}

// literals are the parts of a format that show no part of the value: texts, colours and locales.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^\]hms][^\]]*\]|general|am/pm`)

func formatKind(format string) kind {
	switch codes := literals.ReplaceAllString(strings.ToLower(format), ""); {
	case strings.ContainsAny(codes, "#?") || strings.Contains(codes, "0") && !strings.Contains(codes, "s.0"):
		return plain
	case strings.ContainsAny(codes, "yd"):
		return date
	case strings.ContainsAny(codes, "hs["):
		return clock
	case strings.Contains(codes, "m"):
		return date
	}
	return plain
}

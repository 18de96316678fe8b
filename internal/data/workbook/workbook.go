// Package workbook turns a sheet of an .xlsx workbook into CSV, so that one set of rules reads both.
package workbook

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/notice"
)

const (
	// maxUnpacked bounds the XML in a workbook, which is parsed whole: about 5 million cells.
	maxUnpacked = 256 << 20
	// memoryPerByte is what parsing takes for each byte of that XML: 290 MB were measured for 16 MB.
	memoryPerByte = 18
)

// Options say which sheet to take, and how.
type Options struct {
	// Sheet is a name. Empty means the first that is not hidden, as does an absent one if SheetIsOptional.
	Sheet           string
	SheetIsOptional bool
	// DecimalComma writes numbers as those that the sheet holds as text are written.
	DecimalComma bool
	MaxMemory    int64
}

// Sheet is one sheet as text, with a line for each row.
type Sheet struct {
	Name   string
	Others []string
	CSV    []byte
}

// Read takes a sheet from a zip archive that may be a workbook. Numbers keep every digit, whatever
// their format shows. Dates are ISO 8601, times of day are seconds, and formulas are their stored values.
func Read(ctx context.Context, content *io.SectionReader, o Options) (*Sheet, error) {
	if err := checkArchive(content, o.MaxMemory); err != nil {
		return nil, err
	}
	// The second limit keeps sheets out of temporary files.
	file, err := excelize.OpenReader(content, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked})
	if err != nil {
		return nil, damaged(err)
	}
	defer func() { _ = file.Close() }() // it has only memory to free
	sheet, err := choose(file, o)
	if err != nil {
		return nil, err
	}
	r := reader{file: file, sheet: sheet.Name, comma: o.DecimalComma, kinds: map[int]kind{}}
	rows, err := r.rows(ctx)
	if err != nil {
		return nil, damaged(err)
	}
	if sheet.CSV = asCSV(rows); len(sheet.CSV) == 0 {
		return nil, message.Errorf(message.BadData, "sheet %q is empty; {Options.Sheet} takes one of %q", sheet.Name, file.GetSheetList())
	}
	return sheet, nil
}

func damaged(err error) error { return message.Errorf("bad-file", "damaged or cut off (%w)", err) }

func checkArchive(content *io.SectionReader, maxMemory int64) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return damaged(err)
	}
	unpacked, isWorkbook := 0.0, false
	for _, f := range archive.File {
		unpacked += float64(f.UncompressedSize64)
		isWorkbook = isWorkbook || strings.HasPrefix(f.Name, "xl") && strings.HasSuffix(f.Name, ".xml") && strings.Contains(f.Name, "workbook")
	}
	switch {
	case !isWorkbook:
		return message.Errorf("bad-file", "it is a zip archive, or a workbook other than .xlsx: unpack it, or save it as .xlsx or CSV")
	case unpacked > maxUnpacked:
		return message.Errorf(message.PastLimit, "it unpacks to %s, and the limit for a workbook is %s: save the sheet as CSV", notice.Bytes(unpacked), notice.Bytes(maxUnpacked))
	}
	return memory.Check("reading the workbook", memoryPerByte*unpacked, maxMemory)
}

func choose(file *excelize.File, o Options) (*Sheet, error) {
	names := file.GetSheetList()
	i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(o.Sheet)) })
	if i < 0 && (o.Sheet == "" || o.SheetIsOptional) {
		i = slices.IndexFunc(names, func(name string) bool { visible, _ := file.GetSheetVisible(name); return visible })
	}
	if i < 0 {
		return nil, message.Errorf("no-sheet", "no sheet %q; {Options.Sheet} takes one of %q", o.Sheet, names)
	}
	return &Sheet{Name: names[i], Others: slices.Concat(names[:i], names[i+1:])}, nil
}

// asCSV writes the rows at one width, less the empty columns on the left and the empty rows at the end.
func asCSV(rows [][]string) []byte {
	left, right, height := math.MaxInt, 0, 0
	for i, row := range rows {
		for j, text := range row {
			if text != "" {
				left, right, height = min(left, j), max(right, j+1), i+1
			}
		}
	}
	var text bytes.Buffer
	w, line := csv.NewWriter(&text), make([]string, right)
	for _, row := range rows[:height] {
		clear(line)
		copy(line, row)
		_ = w.Write(line[left:]) // a Buffer cannot fail
	}
	w.Flush()
	return text.Bytes()
}

package arrowio

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/table"
)

// Levels gathers one dictionary for several arrays, with the levels that no row uses. Add all the
// arrays, and then Encode each in one type. The zero value is ready.
type Levels struct {
	texts  []string
	codes  map[string]int64
	values arrow.Array
}

// Len is the number of levels.
func (l *Levels) Len() int { return len(l.texts) }

// Add takes the values of a plain array, or the dictionary of an encoded one. If they are in order, new
// ones go before the next that is known.
func (l *Levels) Add(a arrow.Array, ordered bool) {
	if encoded, ok := a.(*array.Dictionary); ok {
		a = encoded.Dictionary()
	}
	if l.codes == nil {
		l.codes = map[string]int64{}
	}
	known, before := len(l.texts), map[int64][]string{}
	for i := range a.Len() {
		text, valid := Cell(a, i)
		switch code, seen := l.codes[text]; {
		case !valid:
		case !seen:
			text = strings.Clone(text)
			l.codes[text], l.texts = int64(len(l.texts)), append(l.texts, text)
		case ordered && code < int64(known) && len(l.texts) > known:
			before[code], l.texts = append(before[code], l.texts[known:]...), l.texts[:known]
		}
	}
	if len(before) == 0 {
		return
	}
	var merged []string
	for code, text := range l.texts {
		merged = append(append(merged, before[int64(code)]...), text)
	}
	for code, text := range merged {
		l.codes[text] = int64(code)
	}
	l.texts = merged
}

// Fit reports whether a type of index can number all the levels.
func (l *Levels) Fit(index arrow.DataType) bool {
	bits := index.(arrow.FixedWidthDataType).BitWidth()
	if arrow.IsSignedInteger(index.ID()) {
		bits--
	}
	return bits > 30 || len(l.texts) <= 1<<bits
}

// Encode returns an array that was added, with all the levels for its dictionary.
func (l *Levels) Encode(a arrow.Array, typ *arrow.DictionaryType) (_ arrow.Array, err error) {
	if l.values == nil {
		if l.values, err = l.build(typ.ValueType); err != nil {
			return nil, err
		}
	}
	codes := table.Column{Ints: l.codesOf(a)}
	var indices []byte
	switch typ.IndexType.(arrow.FixedWidthDataType).BitWidth() {
	case 8:
		indices = arrow.GetBytes(convert[uint8](nil, codes.Ints))
	case 16:
		indices = arrow.GetBytes(convert[uint16](nil, codes.Ints))
	case 32:
		indices = arrow.GetBytes(convert[uint32](nil, codes.Ints))
	default:
		indices = arrow.GetBytes(codes.Ints)
	}
	return array.NewDictionaryArray(typ, flatArray(codes, typ.IndexType, indices), l.values), nil
}

func (l *Levels) codesOf(a arrow.Array) []int64 {
	codes := slices.Repeat([]int64{table.Null}, a.Len())
	if encoded, ok := a.(*array.Dictionary); ok {
		return gather(codes, a, l.codesOf(encoded.Dictionary()), encoded.GetValueIndex)
	}
	for i := range codes {
		if text, valid := Cell(a, i); valid {
			codes[i] = l.codes[text]
		}
	}
	return codes
}

func (l *Levels) build(typ arrow.DataType) (arrow.Array, error) {
	b := array.NewBuilder(memory.DefaultAllocator, typ)
	for _, text := range l.texts {
		if texts, ok := b.(interface{ Append(string) }); ok {
			texts.Append(text) // whatever it spells, even Arrow's word for a null
		} else if err := b.AppendValueFromString(text); err != nil {
			return nil, err
		}
	}
	return b.NewArray(), nil
}

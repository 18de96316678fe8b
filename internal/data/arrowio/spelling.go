package arrowio

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	labels "github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/table"
)

// NeedsSpelling reports whether a type has numbers whose shortest spelling Decode would lose. typ may be nil.
func NeedsSpelling(typ arrow.DataType) bool {
	switch Plain(typ).(type) {
	case *arrow.Float16Type, *arrow.Float32Type, *arrow.Uint64Type, arrow.DecimalType:
		return true
	}
	return false
}

// Spelled returns c, which was decoded from a, as labels: each number in the shortest spelling that gives
// it back in its own type. Rows that are missing in c stay so.
func Spelled(a arrow.Array, c table.Column) table.Column {
	if c.Ints != nil || !NeedsSpelling(a.DataType()) {
		return c.AsText()
	}
	cells, short, round := make([]string, c.Len()), map[float64]string{}, Rounding(a.DataType())
	for i, v := range c.Floats {
		if c.Missing(i) {
			continue
		}
		if exact, ok := exactText(a, i); ok {
			cells[i] = labels.Shortest(exact)
			continue
		}
		for digits := 1; short[v] == ""; digits++ {
			if near, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64); near == v || round(near) == v {
				short[v] = labels.Of(near)
			}
		}
		cells[i] = short[v]
	}
	return table.Text(c.Name, cells)
}

// exactText spells an integer or a decimal with all its digits.
func exactText(a arrow.Array, i int) (text string, ok bool) {
	switch a := a.(type) {
	case *array.Dictionary:
		return exactText(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return exactText(a.Values(), a.GetPhysicalIndex(i))
	case *array.Uint64:
		return strconv.FormatUint(a.Value(i), 10), true
	case *array.Decimal32:
		text = strconv.Itoa(int(a.Value(i)))
	case *array.Decimal64:
		text = strconv.FormatInt(int64(a.Value(i)), 10)
	case *array.Decimal128:
		text = a.Value(i).BigInt().String()
	case *array.Decimal256:
		text = a.Value(i).BigInt().String()
	default:
		return "", false
	}
	return text + "e" + strconv.Itoa(-int(a.DataType().(arrow.DecimalType).GetScale())), true
}

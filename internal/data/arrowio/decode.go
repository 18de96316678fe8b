package arrowio

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"golang.org/x/exp/constraints"

	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/timetext"
	"github.com/gpfit/gpfit/table"
)

// Decoder turns flat arrays into columns. A column is valid until the Decoder's next use, and
// shares no memory with its array. The zero value is ready.
type Decoder struct {
	floats []float64
	ints   []int64
}

// Decode returns the values of a. Booleans are 0 and 1, and durations and times of day are seconds.
// Integers stay whole unless one of them does not fit.
func (d *Decoder) Decode(a arrow.Array) (table.Column, error) {
	c, err := d.values(a)
	if err != nil || a.NullN() == 0 {
		return c, err
	}
	for i := range c.Len() {
		switch {
		case a.IsValid(i):
		case c.Ints != nil:
			c.Ints[i] = table.Null
		default:
			c.Floats[i] = math.NaN()
		}
	}
	return c, nil
}

func (d *Decoder) values(a arrow.Array) (table.Column, error) {
	switch a := a.(type) {
	case *array.Float64:
		d.floats = append(resized(d.floats, 0), a.Values()...)
		return table.Column{Floats: d.floats}, nil
	case *array.Float32:
		return reals(d, a.Values()), nil
	case *array.Float16:
		return d.computed(a, func(i int) float64 { return halfFloat(a.Value(i).Uint16()) }), nil
	case *array.Int8:
		return counts(d, a.Values(), 0), nil
	case *array.Int16:
		return counts(d, a.Values(), 0), nil
	case *array.Int32:
		return counts(d, a.Values(), 0), nil
	case *array.Int64:
		if !slices.Contains(a.Values(), table.Null) {
			d.ints = append(resized(d.ints, 0), a.Values()...)
			return table.Column{Ints: d.ints}, nil
		}
		return wideCounts(d, a, a.Values(), func(v int64) bool { return v != table.Null }), nil
	case *array.Uint8:
		return counts(d, a.Values(), 0), nil
	case *array.Uint16:
		return counts(d, a.Values(), 0), nil
	case *array.Uint32:
		return counts(d, a.Values(), 0), nil
	case *array.Uint64:
		return wideCounts(d, a, a.Values(), func(v uint64) bool { return v <= math.MaxInt64 }), nil
	case *array.Boolean:
		return d.booleans(a), nil
	case *array.Decimal32:
		return d.decimals(a, func(i int) decimal256.Num { return decimal256.FromI64(int64(a.Value(i))) }), nil
	case *array.Decimal64:
		return d.decimals(a, func(i int) decimal256.Num { return decimal256.FromI64(int64(a.Value(i))) }), nil
	case *array.Decimal128:
		return d.decimals(a, func(i int) decimal256.Num { return decimal256.FromDecimal128(a.Value(i)) }), nil
	case *array.Decimal256:
		return d.decimals(a, a.Value), nil
	case *array.Date32:
		return counts(d, a.Values(), table.Day), nil
	case *array.Date64:
		return counts(d, a.Values(), time.Millisecond), nil
	case *array.Timestamp:
		c := counts(d, a.Values(), tickOf(a))
		c.Zone = timetext.KnownZone(a.DataType().(*arrow.TimestampType).TimeZone)
		return c, nil
	case *array.Duration:
		return seconds(d, a, a.Values()), nil
	case *array.Time32:
		return seconds(d, a, a.Values()), nil
	case *array.Time64:
		return seconds(d, a, a.Values()), nil
	case *array.Null:
		return d.computed(a, func(int) float64 { return math.NaN() }), nil
	case interface{ Value(int) string }:
		return d.text(a.(arrow.Array), a.Value), nil
	case interface{ Value(int) []byte }:
		return d.text(a.(arrow.Array), func(i int) string { return string(a.Value(i)) }), nil
	case *array.Dictionary:
		return d.gathered(a, a.Dictionary(), a.GetValueIndex)
	case *array.RunEndEncoded:
		return d.gathered(a, a.Values(), a.GetPhysicalIndex)
	case array.ExtensionArray:
		return d.Decode(a.Storage())
	}
	return table.Column{}, message.Errorf("bad-type", "its type is %s, not numbers, times or text", a.DataType().Name())
}

// resized returns a slice of length n that is never nil, since nil Ints would mean floats.
func resized[T any](s []T, n int) []T {
	if s == nil || cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

func convert[To, From constraints.Integer | constraints.Float](dst []To, values []From) []To {
	dst = resized(dst, len(values))
	for i, v := range values {
		dst[i] = To(v)
	}
	return dst
}

func reals[T constraints.Integer | constraints.Float](d *Decoder, values []T) table.Column {
	d.floats = convert(d.floats, values)
	return table.Column{Floats: d.floats}
}

func counts[T constraints.Integer](d *Decoder, values []T, tick time.Duration) table.Column {
	d.ints = convert(d.ints, values)
	return table.Column{Ints: d.ints, Tick: tick}
}

func wideCounts[T int64 | uint64](d *Decoder, a arrow.Array, values []T, fits func(T) bool) table.Column {
	for i, v := range values {
		if !fits(v) && a.IsValid(i) {
			return reals(d, values)
		}
	}
	return counts(d, values, 0)
}

func tickOf(a arrow.Array) time.Duration {
	return a.DataType().(arrow.TemporalWithUnit).TimeUnit().Multiplier()
}

func seconds[T constraints.Integer](d *Decoder, a arrow.Array, values []T) table.Column {
	perSecond := float64(time.Second / tickOf(a))
	return d.computed(a, func(i int) float64 { return float64(values[i]) / perSecond })
}

func (d *Decoder) computed(a arrow.Array, value func(int) float64) table.Column {
	d.floats = resized(d.floats, a.Len())
	for i := range d.floats {
		d.floats[i] = value(i)
	}
	return table.Column{Floats: d.floats}
}

// Rounding returns what a type makes of a number that is stored in it.
func Rounding(typ arrow.DataType) func(float64) float64 {
	switch Plain(typ).(type) {
	case *arrow.Float32Type:
		return func(v float64) float64 { return float64(float32(v)) }
	case *arrow.Float16Type:
		return func(v float64) float64 {
			fraction, exponent := math.Frexp(v)
			return math.Ldexp(math.RoundToEven(fraction*(1<<11)), exponent-11)
		}
	}
	return func(v float64) float64 { return v }
}

// halfFloat is the value of an IEEE binary16, subnormals included.
func halfFloat(b uint16) float64 {
	exponent, fraction := int(b>>10&31), float64(b&1023)
	v := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		v = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		v = math.Inf(1)
	case exponent == 31:
		return math.NaN()
	}
	return math.Copysign(v, float64(int16(b)))
}

func (d *Decoder) booleans(a *array.Boolean) table.Column {
	d.ints = resized(d.ints, a.Len())
	for i := range d.ints {
		d.ints[i] = 0
		if a.Value(i) {
			d.ints[i] = 1
		}
	}
	return table.Column{Ints: d.ints}
}

// decimals gives each value its nearest float, so that 0.184 is what a CSV file would give.
func (d *Decoder) decimals(a arrow.Array, value func(int) decimal256.Num) table.Column {
	scale := int(a.DataType().(arrow.DecimalType).GetScale())
	whole := scale == 0
	d.ints = resized(d.ints, a.Len())
	c := d.computed(a, func(i int) float64 {
		v := value(i)
		digits := int64(v.LowBits())
		small := v == decimal256.FromI64(digits) && digits != table.Null
		d.ints[i], whole = digits, whole && (small || a.IsNull(i))
		if small && max(digits, -digits) < 1<<53 && scale >= 0 && scale <= 22 {
			return float64(digits) / math.Pow10(scale) // both are exact, so this rounds once
		}
		nearest, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", v.BigInt(), -scale), 64) // ±Inf if out of range
		return nearest
	})
	if whole {
		return table.Column{Ints: d.ints}
	}
	return c
}

// label copies a value that is text, whether its writer marked it so or not, and spells out other bytes.
func label(value string) string {
	if utf8.ValidString(value) {
		return strings.Clone(value)
	}
	return fmt.Sprintf("%+q", value)
}

func (d *Decoder) text(a arrow.Array, value func(int) string) table.Column {
	d.ints = resized(d.ints, a.Len())
	c := table.Column{Ints: d.ints, Labels: []string{}}
	codes := map[string]int64{"": table.Null}
	for i := range c.Ints {
		if a.IsNull(i) {
			continue
		}
		code, seen := codes[value(i)]
		if !seen {
			code = int64(len(c.Labels))
			codes[value(i)], c.Labels = code, append(c.Labels, label(value(i)))
		}
		c.Ints[i] = code
	}
	return c
}

// gathered decodes an array whose rows point into values.
func (d *Decoder) gathered(a, values arrow.Array, index func(int) int) (table.Column, error) {
	c, err := new(Decoder).Decode(values)
	if err != nil {
		return c, err
	}
	if c.Ints != nil {
		d.ints = gather(d.ints, a, c.Ints, index)
		c.Ints = d.ints
	} else {
		d.floats = gather(d.floats, a, c.Floats, index)
		c.Floats = d.floats
	}
	return c, nil
}

func gather[T any](dst []T, a arrow.Array, values []T, index func(int) int) []T {
	dst = resized(dst, a.Len())
	for i := range dst {
		if a.IsValid(i) {
			dst[i] = values[index(i)]
		}
	}
	return dst
}

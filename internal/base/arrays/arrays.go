// Package arrays makes, gathers and extends the flat columns in which data is held.
package arrays

import (
	"slices"

	"github.com/gpfit/gpfit/internal/base/memory"
)

// slabNumbers are so few that one column may keep all the others alive.
const slabNumbers = 64

// Zeros returns count columns, which share no memory.
func Zeros(count, length int) [][]float64 {
	columns := make([][]float64, count)
	if count*length <= slabNumbers {
		slab := make(Slab, count*length)
		for j := range columns {
			columns[j] = slab.Take(length)
		}
		return columns
	}
	for j := range columns {
		columns[j] = memory.Floats(length)
	}
	return columns
}

// Sequence returns 0, 1, …, n−1.
func Sequence[I int | int32](n int) []I {
	s := make([]I, n)
	for i := range s {
		s[i] = I(i)
	}
	return s
}

// Resized returns n elements of undefined value, in the memory of s if it has room.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Zeroed is Resized, with zeros.
func Zeroed[T any](s []T, n int) []T {
	s = Resized(s, n)
	clear(s)
	return s
}

// ZeroedColumns is Zeros in the memory of columns, as far as that has room.
func ZeroedColumns(columns [][]float64, count, length int) [][]float64 {
	columns = Resized(columns, count)
	for j := range columns {
		columns[j] = Zeroed(columns[j], length)
	}
	return columns
}

// Gather returns the entries at the given places, in that order.
func Gather[T any, I int | int32](values []T, places []I) []T {
	return GatherRowsInto(make([]T, len(places)), values, places, 1)
}

// GatherRows is Gather for rows of width entries each. A nil column stays nil.
func GatherRows[T any, I int | int32](values []T, rows []I, width int) []T {
	if values == nil {
		return nil
	}
	return GatherRowsInto(make([]T, len(rows)*width), values, rows, width)
}

// GatherRowsInto is GatherRows in the memory of dst, if that has room.
func GatherRowsInto[T any, I int | int32](dst, values []T, rows []I, width int) []T {
	dst = Resized(dst, len(rows)*width)
	if width == 1 {
		for i, row := range rows {
			dst[i] = values[row]
		}
		return dst
	}
	for i, row := range rows {
		copy(dst[i*width:], values[int(row)*width:][:width])
	}
	return dst
}

// Append never uses or returns spare capacity of old unless inPlace is set, even if more is empty.
func Append[T any](old, more []T, inPlace bool) []T {
	if !inPlace {
		old = slices.Clip(old)
	}
	return append(old, more...)
}

// AppendEach is Append for each of several columns.
func AppendEach(old, more [][]float64, inPlace bool) [][]float64 {
	out := slices.Clone(old)
	for j := range out {
		out[j] = Append(old[j], more[j], inPlace)
	}
	return out
}

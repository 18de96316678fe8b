// Package arrays makes, gathers and extends the flat columns in which data is held.
package arrays

import "slices"

// Zeros returns count columns, which share no memory.
func Zeros(count, length int) [][]float64 {
	columns := make([][]float64, count)
	for j := range columns {
		columns[j] = make([]float64, length)
	}
	return columns
}

// Gather returns the entries at the given places, in that order.
func Gather[T any, I int | int32](values []T, places []I) []T {
	out := make([]T, len(places))
	for i, place := range places {
		out[i] = values[place]
	}
	return out
}

// GatherRows is Gather for rows of width entries each. A nil column stays nil.
func GatherRows[T any, I int | int32](values []T, rows []I, width int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, 0, len(rows)*width)
	for _, row := range rows {
		out = append(out, values[int(row)*width:][:width]...)
	}
	return out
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

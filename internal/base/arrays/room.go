package arrays

import "github.com/gpfit/gpfit/internal/base/memory"

// A column of at least leastRoomy entries gets room for one more in each roomShare, which is not touched until it is used.
// A shorter one is copied in microseconds.
const leastRoomy, roomShare = 4096, 256

// Roomy returns n zeros for a column that a model keeps, with room for Append to add the first further rows in place.
func Roomy[T int32 | int64 | float64](n int) []T {
	if n < leastRoomy {
		return make([]T, n)
	}
	return memory.Zeros[T](n + n/roomShare)[:n]
}

// WithRoom returns a Roomy copy. A nil column stays nil.
func WithRoom[T int32 | int64 | float64](values []T) []T {
	if values == nil {
		return nil
	}
	out := Roomy[T](len(values))
	copy(out, values)
	return out
}

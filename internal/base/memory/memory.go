// Package memory says how much memory a job may use, and refuses work that needs more.
package memory

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/gpfit/gpfit/notice"
)

const (
	// share leaves room for the garbage collector and for other programs.
	share = 0.75
	// assumedTotal stands in where the system does not say.
	assumedTotal = 8 << 30
)

var defaultLimit = sync.OnceValue(func() int64 {
	bytes := total()
	if bytes <= 0 {
		bytes = assumedTotal
	}
	return int64(share * float64(min(bytes, math.MaxInt)))
})

// Default is three quarters of the memory of the machine, or of what its container or ulimit -v
// allows if that is less.
func Default() int64 { return defaultLimit() }

// Limit returns limit, or Default if it is zero.
func Limit(limit int64) int64 {
	if limit <= 0 {
		return Default()
	}
	return limit
}

// Check returns a *notice.LimitError if need, in bytes, is above the limit. A limit of zero means Default.
// what is the subject of the message, as in "the dense solver on 120000 rows".
func Check(what string, need float64, limit int64) error {
	if limit = Limit(limit); need > float64(limit) {
		return &notice.LimitError{What: what, Need: notice.Bytes(need), Limit: notice.Bytes(limit)}
	}
	return nil
}

// Checkf is Check with a subject that is spelled out only for a refusal.
func Checkf(need float64, limit int64, format string, args ...any) error {
	if !(need > float64(Limit(limit))) {
		return nil
	}
	return Check(fmt.Sprintf(format, args...), need, limit)
}

// ReadAll reads r to its end, unless that takes more than the limit.
func ReadAll(what string, r io.Reader, limit int64) ([]byte, error) {
	const copies = 2 // while the buffer grows
	content, err := io.ReadAll(io.LimitReader(r, Limit(limit)/copies+1))
	if err != nil {
		return nil, err
	}
	return content, Check("the start of "+what, copies*float64(len(content)), limit)
}

// Parse reads a size such as 2GB, 1.5G, 512MiB or 1000000. GB is 10⁹ bytes, and GiB is 2³⁰.
func Parse(text string) (int64, error) {
	s, scale := strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "B"), 1.0
	for i, prefix := range "KMGTPE" {
		if number, ok := strings.CutSuffix(s, string(prefix)+"I"); ok {
			s, scale = number, math.Pow(1024, float64(i+1))
			break
		}
		if number, ok := strings.CutSuffix(s, string(prefix)); ok {
			s, scale = number, math.Pow(1000, float64(i+1))
			break
		}
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if bytes := math.Round(number * scale); err == nil && bytes >= 1 && bytes < math.MaxInt64 {
		return int64(bytes), nil
	}
	return 0, fmt.Errorf("%q is not a size such as 500MB or 2GB", text)
}

// Floats returns n zeros, for an array that will be written all over.
func Floats(n int) []float64 { return Zeros[float64](n) }

// Zeros is Floats for other types too.
func Zeros[T any](n int) []T {
	x := make([]T, n)
	preferHugePages(x)
	return x
}

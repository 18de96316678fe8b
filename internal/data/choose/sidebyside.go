package choose

import (
	"context"
	"math"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/parallel"
)

// SideBySide runs rivals, or the folds of one, as parallel.For does. Each fit checks its memory as if it were alone, so
// only the root of the number that the limit holds run at once: every rival may be running as many folds.
func SideBySide(ctx context.Context, maxMemory int64, fits int, do func(k int) error) error {
	running := make(chan struct{}, max(int(math.Sqrt(float64(memory.Limit(maxMemory))/trialBytes)), 1))
	return parallel.For(ctx, fits, func(_, k int) error {
		running <- struct{}{}
		defer func() { <-running }()
		if err := ctx.Err(); err != nil {
			return err
		}
		return do(k)
	})
}

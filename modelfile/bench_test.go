package modelfile

import (
	"bytes"
	"io"
	"math"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/table"
)

// With many small groups, the cost is that of their specs.
func BenchmarkSmallGroups(b *testing.B) {
	const groups, rows = 500, 20
	x, y, key := make([]float64, groups*rows), make([]float64, groups*rows), make([]int, groups*rows)
	for i := range x {
		x[i], y[i], key[i] = float64(i%rows), math.Sin(float64(i)/3), i/rows
	}
	obs := gp.Series(x, y)
	obs.Table, obs.Columns.By = append(obs.Table, table.Numbers("g", key)), []string{"g"}
	fitted, err := gp.FitGroups(b.Context(), obs, gp.Options{Kernel: covariance.MustParse("rbf(variance=1, length=3)"), NoiseVar: []float64{0.01}})
	var file bytes.Buffer
	if err != nil || WriteGroups(&file, fitted) != nil {
		b.Fatal("cannot fit and save: ", err)
	}
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			if err := WriteGroups(io.Discard, fitted); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			if _, err := ReadAny(b.Context(), bytes.NewReader(file.Bytes()), gp.Resources{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}

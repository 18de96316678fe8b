package export

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/gpfit/gpfit/table"
)

// BenchmarkWrite writes a million rows of eight floats.
func BenchmarkWrite(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	chunk := make(table.Table, 8)
	for j := range chunk {
		chunk[j] = table.Column{Name: fmt.Sprint("y", j), Floats: make([]float64, 100_000)}
		for i := range chunk[j].Floats {
			chunk[j].Floats[i] = rng.NormFloat64()
		}
	}
	for _, format := range []Format{Parquet, Arrow, CSV} {
		b.Run(string(format[1:]), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "bands"+string(format))
			for b.Loop() {
				w, err := Create(path)
				for i := 0; i < 10 && err == nil; i++ {
					err = w.Write(nil, chunk)
				}
				if err != nil || w.Commit() != nil {
					b.Fatal("the write failed:", err)
				}
			}
		})
	}
}

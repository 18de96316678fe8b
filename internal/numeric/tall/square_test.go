package tall

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
)

func TestSquareHasEachPairsProduct(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range [][2]int{{1, 1}, {3, 7}, {19, 128}, {33, 301}} {
		p, columns := size[0], arrays.Zeros(size[0], size[1])
		for _, column := range columns {
			for i := range column {
				column[i] = rng.NormFloat64()
			}
		}
		square := Square(columns)
		for i := range p {
			for j := i; j < p; j++ {
				if want := floats.Dot(columns[i], columns[j]); math.Abs(square[i*p+j]-want) > 1e-11 {
					t.Fatalf("%v: entry (%d, %d) is %v, want %v", size, i, j, square[i*p+j], want)
				}
			}
		}
	}
}

package fillmark

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/table"
)

// shapes are columns with no mark, from a uniform draw and a standard normal one.
var shapes = map[string]func(u, z float64) float64{
	"normal":             func(_, z float64) float64 { return 10 + 2*z },
	"rounded":            func(_, z float64) float64 { return math.Round(99 + 2*z) },
	"rounded about 0":    func(_, z float64) float64 { return math.Round(4 * z) },
	"percentages":        func(u, _ float64) float64 { return math.Floor(100 * u) },
	"saturated":          func(_, z float64) float64 { return min(99.9, math.Round(900+100*z)/10) },
	"mostly zero":        func(u, z float64) float64 { return math.Floor(u+0.3) * (500 + z) },
	"log-normal counts":  func(_, z float64) float64 { return math.Round(math.Exp(1.5 * z)) },
	"levels":             func(u, _ float64) float64 { return 33 * math.Floor(4*u) },
	"levels by decades":  func(u, _ float64) float64 { return math.Pow(10, math.Floor(14*u)) },
	"prices":             func(u, _ float64) float64 { return math.Floor(10*u) + 0.99 },
	"yes or no":          func(u, _ float64) float64 { return math.Round(u) },
	"constant":           func(_, _ float64) float64 { return 5 },
	"capped at a limit":  func(_, z float64) float64 { return max(250, math.Round(300*math.Exp(z))) },
	"with missing cells": func(u, z float64) float64 { return z / math.Floor(2*u) * math.Floor(2*u) },
}

func draw(rng *rand.Rand, shape string, rows int) []float64 {
	values := make([]float64, rows)
	for i := range values {
		values[i] = shapes[shape](rng.Float64(), rng.NormFloat64())
	}
	return values
}

func TestOrdinaryColumnsHaveNoMark(t *testing.T) {
	for shape := range shapes {
		rng := rand.New(rand.NewPCG(1, 2))
		for _, rows := range []int{0, 1, 30, 200, 1500, 20_000} {
			for range 10 {
				if marks := Find(table.Column{Floats: draw(rng, shape, rows)}); marks != nil {
					t.Errorf("%s, %d rows: %v", shape, rows, marks)
				}
			}
		}
	}
}

func TestMarksAreFoundAndCounted(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, planted := range [][]float64{{-99.99}, {99}, {999}, {-9}, {1e31}, {9.96921e36}, {-32768}, {6999}, {-9999, -999, 9999}, {float64(float32(-999.9))}} {
		for _, rows := range []int{40, 100_000} {
			for _, copies := range []int{2, rows / 5} {
				values := draw(rng, "normal", rows)
				var want []Mark
				for k, v := range planted {
					for i := range copies {
						values[4*i+k] = v
					}
					want = append(want, Mark{v, copies, k})
				}
				if got := Find(table.Column{Floats: values}); !slices.Equal(got, want) {
					t.Errorf("%d rows: got %v, want %v", rows, got, want)
				}
			}
		}
	}
}

func TestMarksAmongTheValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for mark, other := range map[int64]func() int64{999: func() int64 { return rng.Int64N(5000) }, -99: func() int64 { return rng.Int64N(5000) }} {
		values := make([]int64, 200)
		for i := range values {
			if values[i] = other(); i%8 == 0 {
				values[i] = mark
			}
		}
		values[1] = table.Null
		if got := Find(table.Column{Ints: values}); !slices.Equal(got, []Mark{{float64(mark), 25, 0}}) {
			t.Errorf("%d: got %v", mark, got)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	c := table.Column{Floats: draw(rand.New(rand.NewPCG(1, 2)), "normal", 1e7)}
	for b.Loop() {
		Find(c)
	}
}

package linalg_test

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/linalg"
)

func reportRate(b *testing.B, flops float64) {
	b.ReportMetric(flops*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{200, 1000, 4000, 8000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := definite(n)
			for b.Loop() {
				factorise(b, a)
			}
			reportRate(b, float64(n)*float64(n)*float64(n)/3)
		})
	}
}

func BenchmarkMul(b *testing.B) {
	const n = 2000
	a := random(n, n)
	var dst mat.Dense
	for b.Loop() {
		must(b, linalg.Mul(b.Context(), &dst, a, a))
	}
	reportRate(b, 2*n*n*n)
}

func BenchmarkPivotedCholesky(b *testing.B) {
	const n = 3000
	a := definite(n)
	for b.Loop() {
		_, err := linalg.PivotedCholesky(b.Context(), a)
		must(b, err)
	}
	reportRate(b, n*n*n/3)
}

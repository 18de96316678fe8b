package linalg_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/linalg"
)

func ExampleCholesky() {
	a := mat.NewSymDense(2, []float64{4, 2, 2, 3})
	c, err := linalg.NewCholesky(context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	x := []float64{8, 8}
	c.SolveVecTo(x, x)
	fmt.Printf("x = %.1f, log|A| = %.4f\n", x, c.LogDet())
	// Output: x = [1.0 2.0], log|A| = 2.0794
}

func ExamplePivotedCholesky() {
	// The second variable is twice the first, so the covariance has rank one.
	a := mat.NewSymDense(2, []float64{1, 2, 2, 4})
	f, err := linalg.PivotedCholesky(context.Background(), a)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(f.T()))
	// Output: [1  2]
}

// Engine times the parts of gpfit that no whole command isolates, and prints a line of JSON.
// bench/run sets it beside peers.py and scikit.py, which have the same models and repeats.
//
//	engine cholesky N | gradient FILE | evidence FILE | predict FILE QUERY | append FILE INPUTS KERNEL NOISE UPDATES LATE
package main

import (
	"context"
	"encoding/json"
	"log"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/statespace"
	"github.com/gpfit/gpfit/linalg"
)

const noiseVar = 0.09

var (
	ctx        = context.Background()
	cubeInputs = []string{"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7"}
)

type result struct {
	Seconds float64 `json:"seconds"`
	// Single is the median time of one query.
	Single float64 `json:"single,omitempty"`
	// Answer has numbers that the peer must find too.
	Answer []float64 `json:"answer"`
}

func main() {
	var r any
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "cholesky":
		r = cholesky(must(strconv.Atoi(args[1])))
	case len(args) == 2 && args[0] == "gradient":
		r = newProblem(dense.Method, "matern52(variance~1, length~[1,1,1,1,1,1,1,1])", read(args[1], cubeInputs)).gradient()
	case len(args) == 2 && args[0] == "evidence":
		r = newProblem(statespace.Method, "matern32(variance~1, length~30)", read(args[1], []string{"t"})).evidence()
	case len(args) == 3 && args[0] == "predict":
		r = predict(read(args[1], cubeInputs), read(args[2], cubeInputs).Table)
	case len(args) == 7 && args[0] == "append":
		r = appendRows(args[1], args[2], args[3], must(strconv.ParseFloat(args[4], 64)), must(strconv.Atoi(args[5])), must(strconv.Atoi(args[6])))
	default:
		log.Fatal("usage: engine cholesky N | gradient FILE | evidence FILE | predict FILE QUERY | append FILE INPUTS KERNEL NOISE UPDATES LATE")
	}
	check(json.NewEncoder(os.Stdout).Encode(r))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func read(path string, inputs []string) gp.Observations {
	return must(ingest.ReadFile(path, gp.Columns{X: inputs, Y: []string{"y"}}))
}

// best returns the shortest time that work takes, in seconds.
func best(repeats int, work func()) float64 {
	shortest := math.Inf(1)
	for range repeats {
		runtime.GC()
		start := time.Now()
		work()
		shortest = min(shortest, time.Since(start).Seconds())
	}
	return shortest
}

func cholesky(n int) (r result) {
	byLag := make([]float64, n)
	for lag := range byLag {
		byLag[lag] = math.Exp(-10 * float64(lag) / float64(n))
	}
	byLag[0]++
	a := mat.NewSymDense(n, nil)
	for i := range n {
		copy(a.RawSymmetric().Data[i*n+i:(i+1)*n], byLag)
	}
	r.Seconds = best(5, func() { r.Answer = []float64{must(linalg.NewCholesky(ctx, a)).LogDet()} })
	return r
}

// Learners times package representer on one job, and prints a line of JSON. peer.py does the same
// job on the same numbers with scikit-learn.
//
//	go run ./bench/learners ridge|svm|lasso
//
// The time is that of Learn on a table in memory, at the best of -repeat runs.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

var size = flag.Int("size", 10000, "the number of rows, or for lasso of features")

func main() {
	repeat := flag.Int("repeat", 1, "the number of runs")
	flag.Parse()
	job := map[string]func() (representer.Data, representer.Options){"ridge": ridge, "svm": svm, "lasso": lasso}[flag.Arg(0)]
	if job == nil || *repeat < 1 {
		log.Fatal("usage: learners [-repeat N] [-size N] ridge|svm|lasso")
	}
	data, opts := job()
	best := math.Inf(1)
	var summary representer.Summary
	for range *repeat {
		runtime.GC()
		start := time.Now()
		model, err := representer.Learn(context.Background(), data, opts)
		if err != nil {
			log.Fatal(err)
		}
		best, summary = min(best, time.Since(start).Seconds()), model.Summary()
	}
	err := json.NewEncoder(os.Stdout).Encode(map[string]any{"job": flag.Arg(0), "seconds": best,
		"objective": summary.Objective, "residual": summary.Residual, "non_zero": summary.NonZero})
	if err != nil {
		log.Fatal(err)
	}
}

// column returns numbers in [−1, 1) from SplitMix64, which peer.py can compute too.
func column(index, rows int) []float64 {
	out := make([]float64, rows)
	for i := range out {
		z := uint64(index*rows+i+1) * 0x9e3779b97f4a7c15
		z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		out[i] = float64((z^z>>31)>>11)/(1<<52) - 1
	}
	return out
}

func dataOf(x [][]float64, y []float64) representer.Data {
	t := make(table.Table, len(x))
	for j := range x {
		t[j] = table.Column{Name: fmt.Sprint("x", j), Floats: x[j]}
	}
	return representer.Data{Table: append(t, table.Column{Name: "y", Floats: y}), X: t.Names(), Y: []string{"y"}}
}

// surface is a smooth function of eight inputs, with noise.
func surface() (x [][]float64, y []float64) {
	const inputs = 8
	rows := *size
	for j := range inputs {
		x = append(x, column(j, rows))
	}
	y = column(inputs, rows)
	for i, noise := range y {
		y[i] = math.Sin(3*x[0][i]) + 2*x[1][i]*x[2][i] + x[3][i] + 0.5*noise
	}
	return x, y
}

func ridge() (representer.Data, representer.Options) {
	return dataOf(surface()), representer.Options{Kernel: covariance.MustParse("rbf(length=1)"), Lambda: 0.1, NoIntercept: true}
}

// svm has scikit-learn's default C and tolerance. Unlike its peer, it also calibrates probabilities.
func svm() (representer.Data, representer.Options) {
	x, y := surface()
	for i, v := range y {
		y[i] = math.Copysign(1, v)
	}
	return dataOf(x, y), representer.Options{Kernel: covariance.MustParse("rbf(length=1)"), Loss: representer.Hinge, Lambda: 0.5, Tolerance: 1e-3}
}

// lasso has five features to a row, each correlated with the one before, of which every hundredth matters.
func lasso() (representer.Data, representer.Options) {
	rows, features := *size/5, *size
	x, y := make([][]float64, features), column(features, rows)
	for j := range x {
		x[j] = column(j, rows)
		for i := range rows {
			if j > 0 {
				x[j][i] += 0.5 * x[j-1][i]
			}
			if j%100 == 0 {
				y[i] += float64(1+j/100%3) / 4 * x[j][i]
			}
		}
	}
	return dataOf(x, y), representer.Options{Penalty: representer.L1, Lambda: 60, NoStandardize: true, Tolerance: 1e-6}
}

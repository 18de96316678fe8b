// A program written against the first release. It is never edited: it must go on compiling, and print what it did.
//
//	spherical save|load FILE
package main

import (
	"context"
	"encoding/json"
	"log"
	"math"
	"os"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// This program's "spherical" is 1/(1 + r²), which the textbook kernel of that name is not. Its parameter
// has the usual name, so only the values tell the two apart.
func init() {
	covariance.Register("spherical", covariance.Definition{
		Parameters: []covariance.Parameter{covariance.LengthParameter("length")},
		Stationary: true,
		Block: func(k []float64, a, b, values [][]float64) {
			for at := range k {
				k[at] = spherical(a, b, values[0], at)
			}
		},
		Gradient: func(grad [][]float64, w []float64, a, b, values [][]float64) {
			for at := range w {
				k := spherical(a, b, values[0], at)
				for d, length := range values[0] {
					step := (a[d][at/len(b[0])] - b[d][at%len(b[0])]) / length
					grad[0][d] += w[at] * 2 * k * k * step * step / length
				}
			}
		},
	})
}

func spherical(a, b [][]float64, lengths []float64, at int) float64 {
	sum := 1.0
	for d, length := range lengths {
		step := (a[d][at/len(b[0])] - b[d][at%len(b[0])]) / length
		sum += step * step
	}
	return 1 / sum
}

var ctx = context.Background()

func main() {
	kernel := covariance.MustParse("spherical(variance=2, length=1.5)")
	var post *gp.Posterior
	if os.Args[1] == "save" {
		x, y := make([]float64, 30), make([]float64, 30)
		for i := range x {
			x[i], y[i] = float64(i)/3, math.Sin(float64(i)/3)+0.1*math.Sin(float64(i*i))
		}
		post = must(gp.Fit(ctx, gp.Series(x, y), gp.Options{Kernel: kernel, NoiseVar: []float64{0.01}}))
		check(modelfile.Save(os.Args[2], post))
	} else {
		post = must(modelfile.Load(ctx, os.Args[2], gp.Resources{}))
	}
	at := table.Table{table.Numbers("x", []float64{-1, 0.5, 4.1, 11})}
	bands := must(post.Predict(ctx, at, gp.BandOptions{})).Outputs[0]
	updated := must(post.Update(ctx, gp.Series([]float64{10.5}, []float64{-0.9}), gp.UpdateOptions{}))
	ends := []covariance.Operator{covariance.Value(0), covariance.Value(3)}
	check(json.NewEncoder(os.Stdout).Encode(map[string]any{
		"covariance": must(kernel.Matrix([]string{"x"}, ends, ends)).At(0, 1),
		"evidence":   post.Summary().LogEvidence,
		"mean":       bands.Mean,
		"sd":         bands.Latent.SD,
		"updated":    must(updated.At(11)).Mean(),
		"types":      types(post),
	}))
}

// types does what compiles, and is true, only while the released types keep their shapes.
func types(post *gp.Posterior) map[string]bool {
	gap := table.Table{table.Numbers("x", []float64{1, math.NaN()})}
	first, second := must(post.Predict(ctx, gap, gp.BandOptions{})).Warnings[0], must(post.Predict(ctx, gap, gp.BandOptions{})).Warnings[0]
	seen := map[gp.Warning]bool{first: true}
	converted := gp.Warning(representer.Warning{Code: "code", Text: "text"})

	rows := gp.Series([]float64{1, 2, 3}, []float64{1, 3, 2})
	_, err := gp.Fit(ctx, rows, gp.Options{NoiseVar: []float64{-1}})
	option, isOption := err.(*gp.OptionError)
	learnerOption, isLearnerOption := representer.Options{Lambda: -1}.Validate().(*representer.OptionError)
	_, err = gp.Fit(ctx, gp.Series([]float64{1, 2, 3}, []float64{1, math.Inf(1), 2}), gp.Options{})
	cell, isCell := err.(*table.CellError)
	_, err = table.Text("x", []string{"1", "a"}).Reals()
	word, isWord := err.(*table.CellError)

	made := table.CellError{Column: "y", Row: 1, Reason: "reason"}
	return map[string]bool{
		"equal warnings":          first == second && seen[second] && first != (gp.Warning{}),
		"converted warning":       converted == gp.Warning{Code: "code", Text: "text"} && representer.Warning(first).Code == "skipped-queries",
		"gp.OptionError":          isOption && option.Reason == option.Error() && *option != gp.OptionError{},
		"representer.OptionError": isLearnerOption && learnerOption.Reason == learnerOption.Error(),
		"table.CellError":         isCell && cell.Column == "y" && cell.Row == 1 && cell.Reason != "" && *cell != made,
		"a word among numbers":    isWord && word.Row == 1,
		"errors made by hand":     made.Error() == `column "y", row 2: reason` && (&gp.OptionError{Reason: "reason"}).Error() == "reason",
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

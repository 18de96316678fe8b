package gp_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/table"
)

// must keeps the examples short.
func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A first fit, and a forecast of CO₂ at Mauna Loa half a year past the data.
func Example() {
	obs := must(ingest.ReadFile("../testdata/co2.csv", ingest.Columns{X: []string{"date"}, Y: []string{"co2"}}))
	post := must(gp.Fit(context.Background(), obs, gp.Options{
		Kernel:  covariance.Matern12(),
		Mean:    gp.QuadraticMean,
		Seasons: []gp.Season{{Period: 365.25, Harmonics: 2}},
	}))

	summer := must(post.At(post.Time(time.Date(2002, 7, 1, 0, 0, 0, 0, time.UTC))))
	fmt.Printf("%.0f ppm, and above 370 with probability %.2f\n", summer.Mean()[0], summer.ProbAbove(370))
	// Output: 375 ppm, and above 370 with probability 1.00
}

// The paper's Figure 2: z, its covariance, and the three variances near and far from the data.
func Example_threeVariances() {
	ctx := context.Background()
	obs := must(ingest.ReadFile("../testdata/planar.csv", ingest.Columns{
		X: []string{"t"}, Y: []string{"east", "north"}, SD: []string{"sd_east", "sd_north"}, Corr: []string{"corr"},
	}))
	post := must(gp.Fit(ctx, obs, gp.Options{
		Kernel:  covariance.MustParse("rbf(variance=1, length=1)"),
		Outputs: gp.Shared, Mean: gp.ZeroMean, NoiseVar: []float64{0.0225}, Lambda: 0.05,
	}))
	z := must(post.Z(ctx))
	fmt.Println("C_z has", z.Cov().SymmetricDim(), "rows")

	at := table.Table{table.Numbers("t", []float64{2, 30})}
	east := must(post.Predict(ctx, at, gp.BandOptions{Bands: gp.Latent | gp.Predictive | gp.Propagated})).Outputs[0]
	fmt.Printf("propagated %.2f\nlatent     %.2f\npredictive %.2f\n", east.Propagated.SD, east.Latent.SD, east.Predictive.SD)
	// Output:
	// C_z has 92 rows
	// propagated [0.08 0.00]
	// latent     [0.08 1.00]
	// predictive [0.17 1.01]
}

// Filling a gap in a map. The band is wider in the hole than among the samples.
func Example_map() {
	ctx := context.Background()
	obs := must(ingest.ReadFile("../testdata/field.csv", ingest.Columns{X: []string{"x", "y"}, Y: []string{"zinc"}}))
	post := must(gp.Fit(ctx, obs, gp.Options{Log: true}))

	at := table.Table{table.Numbers("x", []float64{1, 4.4}), table.Numbers("y", []float64{1, 1.2})}
	zinc := must(post.Predict(ctx, at, gp.BandOptions{})).Outputs[0]
	fmt.Printf("median %.0f, sd %.0f\n", zinc.Median, zinc.Latent.SD)
	// Output:
	// median [84 68], sd [4 8]
}

// Values from separate calls keep their correlation, so a rise is known better than either end.
func ExamplePosterior_At() {
	obs := gp.Series([]float64{0, 1, 2, 3}, []float64{0.1, 0.9, 2.1, 2.9})
	post := must(gp.Fit(context.Background(), obs, gp.Options{
		Kernel: covariance.MustParse("rbf(variance=4, length=3)"), NoiseVar: []float64{0.25},
	}))

	before, after := must(post.At(1.4)), must(post.At(1.6))
	fmt.Printf("sd of each end %.2f, of the rise %.2f\n", after.SD()[0], after.Sub(before).SD()[0])
	// Output:
	// sd of each end 0.31, of the rise 0.05
}

func ExampleFitGroups() {
	obs := must(ingest.ReadFile("../testdata/instruments.csv", ingest.Columns{
		X: []string{"day"}, Y: []string{"velocity"}, By: []string{"instrument"},
	}))
	for _, group := range must(gp.FitGroups(context.Background(), obs, gp.Options{})).All() {
		fmt.Println(group.Key, group.Model.Summary().Rows, "rows")
	}
	// Output:
	// [north] 54 rows
	// [south] 66 rows
}

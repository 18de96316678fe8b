package plot_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/gpfit/gpfit/export/plot"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/grid"
)

func ExampleBands() {
	ctx := context.Background()
	obs := gp.Series([]float64{0, 1, 2, 3, 5, 6}, []float64{0.1, 0.8, 0.9, 0.2, -0.9, -0.3})
	post, err := gp.Fit(ctx, obs, gp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	g, err := grid.Parse("x=0..7/0.1", obs.Table, 0)
	if err != nil {
		log.Fatal(err)
	}
	at := g.Rows(0, g.Len())
	bands, err := post.Predict(ctx, at, gp.BandOptions{})
	if err != nil {
		log.Fatal(err)
	}

	picture := plot.NewBands(obs, gp.BandOptions{})
	picture.Add(at, bands)
	figure, err := picture.Figure()
	if err != nil {
		log.Fatal(err)
	}
	var svg bytes.Buffer
	if err := figure.Write(&svg, plot.SVG); err != nil {
		log.Fatal(err)
	}
	fmt.Println(bytes.Contains(svg.Bytes(), []byte("95% predictive")))
	// Output: true
}

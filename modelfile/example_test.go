package modelfile_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
)

func ExampleRead() {
	ctx := context.Background()
	fitted, err := gp.Fit(ctx, gp.Series([]float64{0, 1, 2, 3, 4}, []float64{0, 0.8, 0.9, 0.1, -0.8}), gp.Options{})
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := modelfile.Write(&file, fitted); err != nil { // or modelfile.Save("model.gpfit", fitted)
		log.Fatal(err)
	}
	loaded, err := modelfile.Read(ctx, &file, gp.Resources{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Summary().Rows, "rows")
	// Output: 5 rows
}

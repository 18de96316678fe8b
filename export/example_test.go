package export_test

import (
	"log"
	"os"

	"github.com/gpfit/gpfit/export"
	"github.com/gpfit/gpfit/table"
)

func ExampleWriter() {
	inputs := table.Table{table.Numbers("x", []int{1, 2}), table.Text("y_mean", []string{"old", "=older"})}
	results := table.Table{table.Numbers("y_mean", []float64{0.5, -0.25})}

	w := export.NewWriter(os.Stdout, export.CSV) // or export.Create("bands.parquet")
	defer w.Abort()
	if err := w.Write(inputs, results); err != nil {
		log.Fatal(err)
	}
	if err := w.Commit(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// x,input_y_mean,y_mean
	// 1,old,0.5
	// 2,'=older,-0.25
}

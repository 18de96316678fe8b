package table_test

import (
	"fmt"

	"github.com/gpfit/gpfit/table"
)

func Example() {
	t := table.Table{
		table.Text("site", []string{"north", "south", "north"}),
		table.Numbers("depth", []float64{1.5, 2, 4}),
	}
	last := t.Slice(2, 3)
	fmt.Println(t.Names(), t.Rows(), last[0].Cell(0), last[1].Cell(0))
	// Output: [site depth] 3 north 4
}

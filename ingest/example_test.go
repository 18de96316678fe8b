package ingest_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/gpfit/gpfit/ingest"
)

func ExampleReadFile() {
	obs, err := ingest.ReadFile("../testdata/writers/pandas.parquet", ingest.Columns{X: []string{"t"}, Y: []string{"y"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(obs.Table.Rows(), obs.Table[0].Cell(0), obs.Table[1].Cell(0))
	// Output: 60 2020-01-01 -0.054
}

func ExampleOpenQuery() {
	ctx := context.Background()
	query, err := ingest.OpenQuery(ctx, ingest.Path("../testdata/writers/hive"), ingest.Columns{X: []string{"t"}}, ingest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for {
		chunk, err := query.Next(ctx, 50)
		if err == io.EOF {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(chunk.Table.Rows(), "rows of", chunk.Table.Names(), "from", chunk.Record.NumCols(), "columns")
	}
	if err := query.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 50 rows of [t] from 3 columns
	// 10 rows of [t] from 3 columns
}

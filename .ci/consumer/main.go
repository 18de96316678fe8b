// Command consumer uses gpfit from another module: once from a file, once from Arrow v15 records.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/ingest/arrowv15"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func levelIn1990(obs gp.Observations) float64 {
	post := must(gp.Fit(context.Background(), obs, gp.Options{Kernel: covariance.Matern32()}))
	return must(post.At(post.Time(time.Date(1990, 1, 6, 0, 0, 0, 0, time.UTC)))).Mean()[0]
}

func asRecord(obs gp.Observations) arrow.Record {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "date", Type: arrow.FixedWidthTypes.Date32}, {Name: "co2", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	builder, dates := array.NewRecordBuilder(memory.DefaultAllocator, schema), must(obs.Table.Column("date"))
	for i := range dates.Len() {
		builder.Field(0).(*array.Date32Builder).Append(arrow.Date32FromTime(dates.Time(i)))
	}
	builder.Field(1).(*array.Float64Builder).AppendValues(must(obs.Table.Column("co2")).Floats, nil)
	return builder.NewRecord()
}

func main() {
	columns := ingest.Columns{X: []string{"date"}, Y: []string{"co2"}}
	obs := must(ingest.ReadFile(os.Args[1], columns))
	handed := must(ingest.Read(context.Background(), must(arrowv15.Records(asRecord(obs))), columns, ingest.Options{}))

	const measured = 353.4 // in that week
	fromFile, fromRecords := levelIn1990(obs), levelIn1990(handed.Observations)
	fmt.Println("from the file:", fromFile, "from records:", fromRecords)
	if fromFile != fromRecords || math.Abs(fromFile-measured) > 0.5 {
		log.Fatal("the fits are wrong")
	}
}

package ingest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
)

func TestTypedLabelsTakeTheirShortestSpelling(t *testing.T) {
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Float32}
	category := ingest.Options{Model: gp.Options{Kernel: covariance.MustParse("category")}}
	for _, c := range []struct {
		typ        arrow.DataType
		json, want string
	}{
		{arrow.PrimitiveTypes.Float32, `[1.1, 2, null]`, "1.1 2 "},
		{arrow.FixedWidthTypes.Float16, `[1.1, 2, null]`, "1.1 2 "},
		{dictionary, `[1.1, 2, null]`, "1.1 2 "},
		{arrow.PrimitiveTypes.Uint64, `["10000000000000000001", "10000000000000000002", "7"]`, "10000000000000000001 10000000000000000002 7"},
		{&arrow.Decimal128Type{Precision: 30, Scale: 2}, `["1.10", "10000000000000000001.50", "3.00"]`, "1.1 10000000000000000001.5 3"},
	} {
		values, _, err := array.FromJSON(memory.DefaultAllocator, c.typ, strings.NewReader(c.json))
		if err != nil {
			t.Fatal(err)
		}
		record := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "k", Type: c.typ, Nullable: true}}, nil), []arrow.Array{values}, 3)
		roles := []ingest.Columns{{By: []string{"k"}}, {NoiseBy: "k"}, {X: []string{"k"}}}
		if c.typ == dictionary {
			roles = append(roles, ingest.Columns{Covariates: []string{"k"}})
		}
		for _, columns := range roles {
			data, err := ingest.Read(t.Context(), ingest.Records(record), columns, category)
			if err != nil {
				t.Fatal(err)
			}
			k := data.Table[0]
			if got := []string{k.Cell(0), k.Cell(1), k.Cell(2)}; !slices.Equal(got, strings.Split(c.want, " ")) || columns.Covariates != nil && k.Labels == nil {
				t.Errorf("%s as %+v gives %+v, want the labels %s", c.typ, columns, k, c.want)
			}
		}
	}
}

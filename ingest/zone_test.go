package ingest

import (
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gpfit/gpfit/internal/data/arrowio"
	"github.com/gpfit/gpfit/table"
)

func TestColumnsKeepTheirZones(t *testing.T) {
	typed := func(zone string) string {
		times := arrowio.Retyped(record(jsonColumn{"x", i64, "[0]"}).Column(0), &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: zone})
		return parquetOf(array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "x", Type: times.DataType()}}, nil), []arrow.Array{times}, -1))
	}
	winter := "x\n" + strings.Repeat("2024-01-01T12:00+01:00\n", sampleLines+1)
	for _, c := range []struct {
		files       []string
		zone, codes string
	}{
		{[]string{"a.csv", "x\n2024-01-01T12:00\n"}, "", ""},
		{[]string{"a.csv", winter}, "+01:00", ""},
		{[]string{"a.csv", winter + "2024-07-01T12:00+02:00\n"}, "UTC", "varied-offsets"},
		{[]string{"a.csv", winter + "2024-07-01T12:00\n"}, "+01:00", "mixed-zones"},
		{[]string{"a.parquet", typed("Asia/Tokyo"), "b.parquet", typed("Asia/Tokyo")}, "Asia/Tokyo", ""},
		{[]string{"a.parquet", typed(""), "b.parquet", typed("Asia/Tokyo")}, "Asia/Tokyo", "mixed-zones"},
		{[]string{"a.parquet", typed("Mars/Olympus")}, "UTC", "unknown-zone"},
		{[]string{"a.csv", winter, "b.parquet", typed("Asia/Tokyo")}, "UTC", "varied-offsets"},
	} {
		src, cols := Path(save(t, c.files...)), Columns{X: xy.X, Expressions: []table.Expression{{Name: "h", Text: "hour(x)"}}}
		if data := must(Read(t.Context(), src, cols, Options{})); data.Table[0].Zone != c.zone || codes(data.Warnings) != c.codes {
			t.Errorf("got %q and %v, want %q and %q", data.Table[0].Zone, data.Warnings, c.zone, c.codes)
		}
		data := must(Read(t.Context(), src, cols, Options{TimeZone: must(time.LoadLocation("Europe/Berlin"))}))
		if data.Table[0].Zone != "Europe/Berlin" || data.Columns.TimeZone != "Europe/Berlin" || data.Warnings != nil {
			t.Errorf("with a zone given: %q, %q, %v", data.Table[0].Zone, data.Columns.TimeZone, data.Warnings)
		}
	}
	both := Path(save(t, "a.csv", "x\n2024-01-02\n", "b.parquet", typed("")))
	wantTable(t, both, Columns{X: xy.X, TimeZone: "Asia/Tokyo"}, Options{}, "x: 2024-01-01T15:00:00Z 1969-12-31T15:00:00Z")
}

func TestDatesInPartsShareTheRuleForRepeatedTimes(t *testing.T) {
	src := fileOf(t, "a.csv", "d,h\n20241027,1\n20241027,1\n20241027,2\n20241027,2\n20241027,2\n20241027,2\n")
	data := must(Read(t.Context(), src, Columns{X: []string{"t=date(d,h)"}, TimeZone: "Europe/Berlin"}, Options{}))
	want := "t: 2024-10-26T23:00:00Z 2024-10-26T23:00:00Z 2024-10-27 2024-10-27 2024-10-27T01:00:00Z 2024-10-27T01:00:00Z"
	if got := show(data.Table[2:]); got != want || codes(data.Warnings) != "repeated-time" || !strings.Contains(data.Warnings[0].Text, "4 rows twice") {
		t.Errorf("got %s, with %v", got, data.Warnings)
	}
}

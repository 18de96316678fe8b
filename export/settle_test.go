package export

import (
	"bytes"
	"testing"
	"time"

	"github.com/gpfit/gpfit/table"
)

func TestParquetHasMicrosecondsUnlessAChunkNeedsMore(t *testing.T) {
	for last, tick := range map[int64]time.Duration{2000: time.Microsecond, 2001: time.Nanosecond} {
		var out bytes.Buffer
		w := NewWriter(&out, Parquet)
		for _, v := range []int64{-1000, table.Null, last} {
			check(t, w.Write(nil, table.Table{{Name: "t", Ints: []int64{v}, Tick: time.Nanosecond, Zone: "Asia/Tokyo"}}))
		}
		check(t, w.Commit())
		got := readBack(t, &out, "t")[0]
		if got.Tick != tick || got.Zone != "Asia/Tokyo" || got.Time(0).UnixNano() != -1000 || !got.Missing(1) || got.Time(2).UnixNano() != last {
			t.Errorf("ending in %d ns: got %+v", last, got)
		}
	}
}

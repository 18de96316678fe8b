package table

import (
	"testing"
	"time"
)

func TestZonesSurviveOperations(t *testing.T) {
	east := Table{Times("t", []time.Time{time.Date(2024, 1, 1, 6, 0, 0, 0, time.FixedZone("JST", 9*3600))})}
	finer := Table{{Name: "t", Ints: []int64{1}, Tick: time.Microsecond}}
	for name, parts := range map[string][]Table{
		"then a finer tick": {east, finer}, "after no rows": {finer.Slice(0, 0), east}, "selected": {east.Select([]int{0})},
	} {
		if all, err := parts[0].Concat(parts[1:]...); err != nil || all[0].Zone != "+09:00" || all[0].Cell(0) != "2023-12-31T21:00:00Z" {
			t.Errorf("%s: %v, %v", name, all, err)
		}
	}
}

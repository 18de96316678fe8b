package timetext

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"12h": 12 * time.Hour, "1y": 8766 * time.Hour, "0.3693d": 31907520 * time.Millisecond,
		"2weeks": 336 * time.Hour, "-1.5min": -90 * time.Second, "1e3ms": time.Second,
	} {
		count, unit, err := Split(text)
		if got, _ := Scale(count, unit); err != nil || got != want {
			t.Errorf("%s = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "5m", "NaN", "Inf", "1e999d", "3ds"} {
		if _, _, err := Split(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
	if _, err := Scale(300, Year); err == nil {
		t.Error("300 years overflowed without an error")
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{"2020-03", "2020-03-01", "2020-03-01 00:00", "2020-03-01T09:00:00+09:00"} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s = %v, %v", text, got, err)
		}
	}
}

package workbook

import "testing"

func TestFormatsTellDatesFromNumbers(t *testing.T) {
	for want, formats := range map[kind][]string{
		date:  {"yyyy-mm-dd", "m/d/yy h:mm AM/PM", `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "mmm", "DD.MM.YYYY hh:mm:ss.000", `yyyy"年"m"月"d"日";@`},
		clock: {"h:mm", "[h]:mm:ss", "mm:ss.0", "[$-409]h:mm AM/PM", "[mm]"},
		plain: {"General", "0.00", `0.0 "days"`, "#,##0.00 [$USD];[Red]-#,##0.00", "0.00E+00", "@", `General" m"`, `0\ \m\m`, "0%"},
	} {
		for _, format := range formats {
			if got := formatKind(format); got != want {
				t.Errorf("%s is of kind %d, want %d", format, got, want)
			}
		}
	}
}

// The dates are those of ECMA-376, part 1, 18.17.4.
func TestDayCounts(t *testing.T) {
	for _, c := range []struct {
		count    float64
		from1904 bool
		want     string
	}{
		{1, false, "1900-01-01"}, {61, false, "1900-03-01"}, {2958465, false, "9999-12-31"}, {0, true, "1904-01-01"}, {2957003, true, "9999-12-31"},
		{45292.3333333333, false, "2024-01-01T08:00:00"}, {45292.99999999999, false, "2024-01-02"},
	} {
		if got := (&reader{from1904: c.from1904}).number("", c.count, date); got != c.want {
			t.Errorf("%v is %s, want %s", c.count, got, c.want)
		}
	}
}

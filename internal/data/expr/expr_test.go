package expr

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

var nan = math.NaN()

func numbers(name string, values ...float64) table.Column { return table.Numbers(name, values) }

func instants(name, zone string, texts ...string) table.Column {
	c := table.Times(name, arrays.Map(texts, func(text string) time.Time {
		t, _ := time.Parse(time.RFC3339, text)
		return t
	}))
	c.Zone = zone
	return c
}

// made resolves entries on a table, and returns the last one's column and its faults by row.
func made(t table.Table, zone string, entries ...string) (c table.Column, faults map[int]string, err error) {
	var pointers []*string
	for k := range entries {
		pointers = append(pointers, &entries[k])
	}
	s, err := Set(nil).Resolve(SourceOf(t), pointers, nil)
	if err != nil {
		return c, nil, err
	}
	s, name := s.OnClock(0, zone, t), entries[len(entries)-1]
	if t, err = s.Derive(t, name); err != nil {
		return c, nil, err
	}
	faults = map[int]string{}
	s.Faults(t, name, func(_ string, row int, reason func() error) { faults[row] = reason().Error() })
	c, err = t.Column(name)
	return c, faults, err
}

func cells(c table.Column) string {
	return strings.Join(arrays.Map(arrays.Sequence[int](c.Len()), c.Cell), " ")
}

var sample = table.Table{
	numbers("a", 2, 3), numbers("b", 8, nan), numbers("a-b", 7, 7), numbers("water °C", 4, 9), numbers("2020", 5, 6), numbers("pm2.5", 1, 2),
	table.Numbers("id", []int64{1<<60 + 1, 1<<60 + 5}), table.Numbers("first", []int64{1 << 60, 1 << 60}),
	numbers("Y", 2024, 2023), numbers("M", 2, 12), numbers("D", 29, 31), numbers("ymd", 20240229, 20231231), numbers("h", 13, 24),
	table.Text("clock", []string{"7:30", "23:59:30"}), table.Text("code", []string{"1.10", "1.1"}),
	instants("tokyo", "Asia/Tokyo", "2024-01-01T00:30:00+09:00", "2024-12-31T18:00:00+09:00"),
	instants("day", "", "2024-03-01T00:00:00Z", "2024-03-03T00:00:00Z"),
}

func TestValues(t *testing.T) {
	for entries, want := range map[string]string{
		"1 + a*b - 6/a": "14 ", "-a^2": "-4 -9", "2^a^2": "16 512", "a^-1*6": "3 2", "(a+1)*(a-1)": "3 8", "b/a/a": "2 ", "b^0": "1 ",
		"a-b": "7 7", "a - b": "-6 ", "`a-b`+`2020`": "12 13", "sqrt(water °C)": "2 3", "pm2.5*1e-1*20": "2 4", "log(a/a)+log1p(0*a)": "0 0",
		"id-first": "1 5", "factor(code)": "1.10 1.1", "r=a+1;r*r": "9 16",
		"date(Y,M,D)": "2024-02-29 2023-12-31", "date(ymd)": "2024-02-29 2023-12-31", "date(ymd,h)": "2024-02-29T13:00:00Z 2024-01-01",
		"date(Y,M,D,a,30,1.5)": "2024-02-29T02:30:01.5Z 2023-12-31T03:30:01.5Z", "date(ymd,a,5)": "2024-02-29T02:05:00Z 2023-12-31T03:05:00Z",
		"date(day,clock)": "2024-03-01T07:30:00Z 2024-03-03T23:59:30Z", "day-date(Y,M,D)": "1 63",
		"hour(tokyo)": "0.5 18", "yearday(tokyo)*48": "49 17604", "weekday(tokyo)": "Mon Tue", "month(tokyo)": "Jan Dec",
		"t=date(Y,M,D);weekday(t)": "Thu Sun",
	} {
		if c, faults, err := made(sample, "", strings.Split(entries, ";")...); err != nil || len(faults) > 0 || cells(c) != want {
			t.Errorf("%s is %q with %v, %v; want %q", entries, cells(c), faults, err, want)
		}
	}
}

func TestAZoneIsTheClockOfTimesButNotOfDates(t *testing.T) {
	for entry, want := range map[string]string{
		"hour(tokyo)": "10.5 4", "weekday(day)": "Fri Sun", "date(Y,M,D)": "2024-02-29 2023-12-31",
		"date(ymd,h)": "2024-02-29T18:00:00Z 2024-01-01T05:00:00Z", "hour(date(ymd,h))": "13 0",
	} {
		if c, _, err := made(sample, "America/New_York", entry); err != nil || cells(c) != want {
			t.Errorf("%s is %q, %v; want %q", entry, cells(c), err, want)
		}
	}
	// Zurich's clocks skipped 02:30 on 31 March 2024, and showed it twice on 27 October.
	changes := table.Table{numbers("d", 20240331, 20241027, 20241027, 20241027, 20241027), numbers("h", 2.5, 1.5, 2.5, 2.5, 3.5)}
	c, faults, err := made(changes, "Europe/Zurich", "date(d,h)")
	if want := " 2024-10-26T23:30:00Z 2024-10-27T00:30:00Z 2024-10-27T01:30:00Z 2024-10-27T02:30:00Z"; cells(c) != want || !strings.Contains(faults[0], "skipped") {
		t.Errorf("got %q with %v, %v", cells(c), faults, err)
	}
}

func TestRowsWithNoValueAreNamed(t *testing.T) {
	for entries, want := range map[string]string{
		"1+log(3-a)":             "in 1+log(3-a) at position 3, log(0) has no finite value",
		"r=1/(a-3);sqrt(-r)":     "in 1/(a-3) at position 2, 1 / 0 has no finite value",
		"date(Y,2,D)":            "date(2023, 2, 31) is not a date",
		"date(ymd,h,a)":          "date(20231231, 24, 3) is not a time of day",
		"date(Y-2000*(a-2),M,D)": "date(23, 12, 31) has a year with no century",
	} {
		c, faults, err := made(sample, "", strings.Split(entries, ";")...)
		if err != nil || len(faults) != 1 || !strings.Contains(faults[1], want) || c.Missing(0) || !c.Missing(1) {
			t.Errorf("%s is %q with %v, %v; want %q", entries, cells(c), faults, err, want)
		}
	}
}

func TestErrorsNameTheColumnAndPosition(t *testing.T) {
	for entries, want := range map[string]string{
		"log(a": "at position 4, the parenthesis is not closed", "a+*b": "at position 3, a column, a number or a function is missing",
		"water °C)": `at position 9, ")" is out of place`, "v=exp(a)": `"exp" is not a function; the functions are cosine, date, factor`,
		"log(a,b)": "log takes at most 1", "`a": "backquote", "1e999*a": "too large", "a:b": "at position 2, an interaction can only be among",
		"a+log(zz)": `nor "zz", at position 7`, "a=log(a)": `there is a column "a" already`, "u=v+1;v=u+1": "does not depend on itself",
		"u=a+1;u=a+2": `there is a column "u" already`, "1+hour(a)": `column "a", row 1: in 1+hour(a) at position 8, "2" is not a date`,
		"a*clock": `column "clock", row 1: in a*clock at position 3, "7:30" is not a number`,
		strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40): "deeper than the limit of 32", strings.Repeat("a+", 1000) + "a": "limit of 2000 bytes",
	} {
		if _, _, err := made(sample, "", strings.Split(entries, ";")...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s gives %v, want %q", entries, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for list, want := range map[string]string{
		"a, b": "a|b", "t=date(Y,M,D),log(a)": "t=date(Y,M,D)|log(a)", `"Zinc, mg",b,"say ""x"""`: `Zinc, mg|b|say "x"`, "log(`a,)`),b": "log(`a,)`)|b",
		"depth (m,b": "depth (m|b", `5" gauge,b`: `5" gauge|b`, "t=date(Y,M": "t=date(Y,M", "a,,b,": "a||b|", "it`s,b": "it`s|b",
	} {
		if got := strings.Join(Split(list), "|"); got != want {
			t.Errorf("%s splits as %s, want %s", list, got, want)
		}
	}
}

// formula is an expression written with as few parentheses as its meaning allows, and its value for a = 2 and pm2.5 = 1.
type formula struct {
	text    string
	value   float64
	binding int // 0 for a sum, 1 for a product, 2 for a sign or a power, 3 for an atom
}

func (f formula) within(binding int) string {
	if f.binding < binding {
		return "(" + f.text + ")"
	}
	return f.text
}

func randomFormula(rng *rand.Rand, depth int) formula {
	if depth == 0 || rng.IntN(5) == 0 {
		return []formula{{"a", 2, 3}, {"`a`", 2, 3}, {"pm2.5", 1, 3}, {"3", 3, 3}, {".5", 0.5, 3}, {"25e-1", 2.5, 3}}[rng.IntN(6)]
	}
	a, b, space := randomFormula(rng, depth-1), randomFormula(rng, depth-1), strings.Repeat(" ", rng.IntN(2))
	join := func(left int, op string, right int) string {
		return a.within(left) + space + op + space + b.within(right)
	}
	f := []formula{
		{join(0, "+", 1), a.value + b.value, 0}, {join(0, "-", 1), a.value - b.value, 0},
		{join(1, "*", 2), a.value * b.value, 1}, {join(1, "/", 2), a.value / b.value, 1},
		{join(3, "^", 2), math.Pow(a.value, b.value) + 0*a.value + 0*b.value, 2}, {"-" + a.within(2), -a.value, 2},
		{"log(" + a.text + ")", math.Log(a.value), 3}, {"sqrt(" + space + a.text + ")", math.Sqrt(a.value), 3},
	}[rng.IntN(8)]
	if math.IsInf(f.value, 0) {
		f.value = nan
	}
	return f
}

func TestRandomFormulasKeepTheirMeaning(t *testing.T) {
	rng := rand.New(rand.NewPCG(12, 12))
	for range 3000 {
		f := randomFormula(rng, 5)
		c, faults, err := made(sample.Slice(0, 1), "", "r="+f.text)
		if err != nil || !floats.Same(c.Floats, []float64{f.value}) || (len(faults) > 0) != math.IsNaN(f.value) {
			t.Fatalf("%s is %v with %v, %v; want %v", f.text, c.Floats, faults, err, f.value)
		}
	}
}

func FuzzExpressions(f *testing.F) {
	for _, seed := range []string{"t=date(Y,M,D,h),hour(t):factor(code)", "-`a-b`^2/log1p(water °C)", `"a,b",weekday(date(day,clock))`, "u=a:b,id-first"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		entries := Split(list)
		var covariates []*string
		for k := range entries {
			covariates = append(covariates, &entries[k])
		}
		s, err := Set(nil).Resolve(SourceOf(sample), nil, covariates)
		if err != nil {
			return
		}
		s = s.OnClock(0, "Australia/Lord_Howe", sample)
		derived, err := s.Derive(sample, entries...)
		for k := 0; err == nil && k < len(s); k++ {
			for _, name := range s.Factors(s[k].Name) {
				if c, err := derived.Column(name); err != nil || c.Len() != sample.Rows() {
					t.Errorf("%q has %d rows, %v", name, c.Len(), err)
				}
				s.Faults(derived, name, func(_ string, _ int, reason func() error) { _ = reason().Error() })
			}
		}
	})
}

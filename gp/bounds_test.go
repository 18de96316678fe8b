package gp

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/table"
)

func TestBounds(t *testing.T) {
	day := func(d int) time.Time { return time.Date(2024, 3, d, 0, 0, 0, 0, time.UTC) }
	data := table.Table{
		table.Numbers("a", []int{1, 5, 3, 2, 4, 2}), table.Numbers("dose", []float64{0.5, 2, 8, 1, 4, 3}),
		table.Times("t", []time.Time{day(1), day(9), day(4), day(2), day(3), day(5)}),
		table.Text("site", []string{"n", "s", "n", "e", "s", "e"}), table.Numbers("lot", []int{10, 2, 2, 7, 7, 10}),
		table.Numbers("sd", []float64{1, 1, 1, 1, 1, 2}), table.Numbers("y", []float64{1, 4, 2, 8, 5, 7}),
	}
	post, err := Fit(t.Context(), Observations{Table: data, Columns: Columns{
		X: []string{"a", "ld=log(dose)", "t", "site"}, Covariates: []string{"factor(lot)"}, Y: []string{"y"}, SD: []string{"sd"},
	}}, Options{Kernel: covariance.MustParse("rbf(on=[a,ld,t], variance=1, length=2) + category(on=[site], variance=1)"), NoiseVar: []float64{0.1}})
	if err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]string{
		"":                                  "a=1,3,5 dose=0.5,4.25,8 t=2024-03-01,2024-03-05,2024-03-09 site=e,n,s lot=2,7,10",
		"ld=-1..1, a=2, lot=3..99, sd=2":    "a=2,2,2 ld=-1,0,1 t=2024-03-01,2024-03-05,2024-03-09 site=e,n,s lot=7,10,10 sd=2,2,2",
		"t=end..end+2.25d,site=s|n,a=7|7|9": "a=7,9,9 dose=0.5,4.25,8 t=2024-03-09,2024-03-10,2024-03-11 site=s,n,n lot=2,7,10",
		"a=5..1":                            "Bounds: a=5..1: the range ends before it starts",
		"a=2..2":                            "the range is empty",
		"t=end..end":                        "the range is empty",
		"lot=3..6":                          "the range is empty",
		"a=":                                "it is empty",
		"a=0..inf":                          "not a number",
		"a=nan":                             "not a number",
		"a=0..4/2":                          "no step",
		"a":                                 "none of",
		"a=1,a=2":                           "twice",
		"y=0..1":                            "not an input; the inputs are",
		"site=w":                            "not in the training rows",
		"sd=1..2":                           "takes one value",
	} {
		b, _, err := post.box("Bounds", spec, "")
		var sides []string
		for _, side := range b {
			c := side.At([]float64{0, 0.5, 1})
			sides = append(sides, fmt.Sprintf("%s=%s,%s,%s", c.Name, c.Cell(0), c.Cell(1), c.Cell(2)))
		}
		if got := strings.Join(sides, " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %q and %v, want %q", spec, got, err, want)
		}
	}
}

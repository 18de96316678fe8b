package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/internal/kernel/syntax"
)

var spellings = map[string]string{
	"": "matern52", " auto ": "auto", "((rbf()))": "rbf",
	"rbf( variance = 4,length=1.50 )":                  "rbf(variance=4, length=1.5)",
	"matern32(length~90 d)+periodic(period=1y)*rbf":    "matern32(length~90d) + periodic(period=1y) * rbf",
	"rbf+(rq+linear)*(cosine*constant)+(rbf+rq)":       "rbf + (rq + linear) * cosine * constant + rbf + rq",
	"sho(on=x,period~9.6 [8:11],q~[0:3])":              "sho(on=[x], period~9.6[8:11], q~[0:3])",
	`rbf(on=['a b',"q\"\n",2m_temp,höhe],rotate=True)`: `rbf(on=["a b","q\"\n",2m_temp,höhe], rotate=true)`,
	"rbf(metric~[[2,-1],[-1,1e3]], cov=[[1]])":         "rbf(metric~[[2,-1],[-1,1000]], cov=[[1]])",
	"a:rbf;'b; c':powerlaw(index~-1[-1.5:0]);":         `a: rbf; "b; c": powerlaw(index~-1[-1.5:0])`,
}

func TestParseAndPrint(t *testing.T) {
	for text, want := range spellings {
		for _, text := range []string{text, want} {
			if e, err := Parse(text); err != nil || e.String() != want {
				t.Errorf("%s: got %v, %v; want %s", text, e, err, want)
			}
		}
	}
}

// mistakes are on inputs x and y, with outputs a and b.
var mistakes = map[string]string{
	"rbf +":                       "at its end: expected a kernel",
	"rbf matern":                  `character 5 ("matern"): expected "+"`,
	"höhe: matren":                `character 7 ("matren"): unknown kernel`,
	"2*rbf":                       "give its variance",
	"rbf(1)":                      "expected key=value",
	"(rbf":                        `expected "+", "*" or ")"`,
	"rbf(length=1, length=2)":     "given twice",
	"rbf(length=0)":               "must be positive",
	"rbf(length=1e999)":           "too large",
	"rbf(length=3m)":              `unknown unit "m"`,
	"rbf(length=3d)":              `"x" is not one`,
	"periodic(length=3d)":         "has no unit",
	"rbf(length=1[0:2])":          "no bounds",
	"rbf(length~3[1:2])":          "outside its bounds",
	"rbf(length~[1y:30d])":        "below the upper",
	"rbf(length=[1,2,3])":         "3 numbers for 2 inputs",
	"rbf(length=1, rotate=true)":  "learns the lengths too",
	"rbf(length~1, metric=[[1]])": "not both",
	"rbf(metric=[[1]])":           "must be 2×2",
	"rbf(metric=[[1,2],[2,1]])":   "semidefinite",
	"rbf(cov=[[0,1],[1,1]])":      "semidefinite",
	"rbf(cov=[[1,0.5],[0,1]])":    "symmetric",
	"rbf(cov=[[1,0],[0]])":        "square",
	"rbf(cov=[[1]])":              "for 1 outputs, and there are 2",
	"rbf * rq(cov=[[1,0],[0,1]])": "only the first factor",
	"rbf(on=[x,t])":               `character 11 ("t])"): there is no input "t"; the inputs are ["x" "y"]`,
	"rbf(on=[x,x])":               "named twice",
	`rbf(on=["x])`:                "not closed",
	"sho":                         "takes one input",
	"linear(centre~1)":            "never learned",
	"powerlaw(index=1)":           "from -2 to 0",
	"powerlaw(on=x, min_period=5, max_period=2)": "above min_period",
	"rbf; rq":       "need an output's name",
	"a: rbf; a: rq": "already has a kernel",
	"a: rbf":        `output "b" has no kernel`,
	"a: rbf; d: rq": `no output "d"`,
	"auto + rbf":    "whole kernel",
	"\x1b[2J":       `"\x1b[2J"`,
}

func TestMistakesAreNamed(t *testing.T) {
	s := settingFor(randomPoints(newRand(), 5, 2), 2, Correlated)
	expect := func(text, want string) {
		if _, err := tryBind(text, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range mistakes {
		expect(text, want)
	}
	expect(strings.Repeat("(", 1e6), "nested past the limit")
	expect(strings.Repeat("(rbf+rq)*", 1e5), "limit of 256 summands")
	expect(strings.Repeat("rbf*", 1e5), "32 factors")
	expect(strings.Repeat(" ", syntax.MaxText+1), "the limit is")
}

// FuzzParse holds that whatever parses prints the same again, and whatever binds has a text that
// binds to the same covariance.
func FuzzParse(f *testing.F) {
	for _, texts := range []map[string]string{spellings, mistakes} {
		for text := range texts {
			f.Add(text, uint8(len(text)))
		}
	}
	for _, text := range slices.Concat(smoothKernels, roughKernels, roundTrips) {
		f.Add(text, uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		e, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(e.String()); err != nil || again.String() != e.String() {
			t.Fatalf("%q prints as %q, and that gives %v, %v", text, e, again, err)
		}
		s := variedSetting(t, int(choice%2)+1, Coupling(choice/2%3), choice/6%2 == 1)
		m, err := Bind(e, s)
		if err != nil {
			return
		}
		m.Metric()
		m.Reach()
		m.Values()
		mustBind(t, m.StartText(), s)
		want := covariance(m, s.Sites, s.Sites)
		got := covariance(mustBind(t, m.String(), s), s.Sites, s.Sites)
		scale := max(slices.Max(want), -slices.Min(want))
		for i := range want {
			if math.Abs(got[i]-want[i]) > 1e-6*scale {
				t.Fatalf("%q binds as %q, whose entry %d is %g, not %g", text, m, i, got[i], want[i])
			}
		}
	})
}

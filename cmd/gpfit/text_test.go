package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNamesCannotCommandATerminal(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const name = "y\x1b[2J\u009b\u202e"
	w.write("data.csv", "t,"+name+"\n1,1\n2,3\n3,2\n4,5\n")
	fit := w.run("fit data.csv --x t --model m --json --y", name)
	var summary struct{ Outputs []string }
	if w.check(json.Unmarshal([]byte(fit), &summary)); summary.Outputs[0] != name {
		t.Errorf("the JSON names the output %q", summary.Outputs[0])
	}
	refusal, _ := w.command("fit data.csv --x t --y z").CombinedOutput()
	for _, text := range []object{fit, w.run("inspect m"), w.run("check m"), object(refusal)} {
		if strings.ContainsAny(string(text), "\x1b\u009b\u202e") || !strings.Contains(string(text), "[2J") {
			t.Errorf("the name is missing, or has its control codes: %q", text)
		}
	}
}

func TestPlusMinus(t *testing.T) {
	for want, v := range map[string][2]number{
		"11.73 ± 0.42":          {11.7312, 0.4219},
		"-1235 ± 120":           {-1234.6, 120.2},
		"3.21e-05 ± 1.2e-06":    {3.2112e-5, 1.23e-6},
		"0 ± 18":                {-0.2, 18},
		"0.33333":               {1.0 / 3, 0},
		"0.369300 ± 0.000012":   {0.3693, 1.2e-5},
		"1.23457e+12 ± 1.1e+08": {1.234567e12, 1.1e8},
	} {
		if got := plusMinus(v[0], v[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

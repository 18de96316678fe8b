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

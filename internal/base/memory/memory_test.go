package memory

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{
		"2GB": 2e9, "1.5 g": 15e8, "512MiB": 512 << 20, "4Ki": 4096, "1000": 1000, "1e6": 1e6,
		"": 0, "GB": 0, "-1GB": 0, "0": 0, "NaN": 0, "2 apples": 0, "10EB": 0,
	} {
		if got, err := Parse(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
}

func TestCheck(t *testing.T) {
	const want = "the fit needs 115 GB of memory, and the limit is 1 MB (MaxMemory)"
	if err := Check("the fit", 115.2e9, 999_600); err == nil || err.Error() != want {
		t.Error(err)
	}
	if Check("", float64(Default()), 0) != nil || Check("", float64(Default())+1, 0) == nil || Default() < 1e6 {
		t.Errorf("a limit of zero is not the default of %d", Default())
	}
}

func TestReadAll(t *testing.T) {
	if content, err := ReadAll("it", strings.NewReader("12345"), 10); string(content) != "12345" || err != nil {
		t.Errorf("%q, %v", content, err)
	}
	if _, err := ReadAll("it", strings.NewReader("123456"), 10); err == nil {
		t.Error("more than the limit was read")
	}
}

package spreadsheet

import "testing"

func TestFormulasAreEscapedAndComeBack(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+a": "'+a", "-a": "'-a", "@SUM(A1)": "'@SUM(A1)", " \t=1": "' \t=1", "'=1": "''=1", "-1-1": "'-1-1",
		"": "", "a=b": "a=b", "-1.5": "-1.5", "-2e-3": "-2e-3", "'tis": "'tis", "'": "'", "'-1": "'-1",
	} {
		if got := Escape(text); got != want || Unescape(got) != text {
			t.Errorf("%q is written as %q, want %q, and read as %q", text, got, want, Unescape(got))
		}
	}
}

package notice_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
)

func ExampleOf() {
	x := make([]float64, 1000)
	for i := range x {
		x[i] = float64(i)
	}
	_, err := gp.Fit(context.Background(), gp.Series(x, x), gp.Options{Solver: gp.Dense, Resources: gp.Resources{MaxMemory: 1 << 20}})
	limit, _ := errors.AsType[*notice.LimitError](err)
	fmt.Println(notice.Of(err).Code, notice.Of(err).Options()[0], limit.Limit)
	// Output: memory-limit MaxMemory 1.05 MB
}

func TestBytesHaveThreeDigits(t *testing.T) {
	for bytes, want := range map[notice.Bytes]string{0: "0 B", 999: "999 B", 999.6: "1 kB", 1234567: "1.23 MB", 2.5e13: "25 TB"} {
		if got := bytes.String(); got != want {
			t.Errorf("%v bytes are %q, want %q", float64(bytes), got, want)
		}
	}
}

func TestAForeignErrorIsPlainText(t *testing.T) {
	const text = "no {Options.Log} here"
	if n := notice.Of(errors.New(text)); n.Code != "" || n.String() != text || n.Options() != nil {
		t.Errorf("got %+v", n)
	}
}

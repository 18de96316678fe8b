package arith

import (
	"math"
	"testing"
)

func TestFinite(t *testing.T) {
	for x, want := range map[float64]bool{0: true, -math.MaxFloat64: true, 5e-324: true, math.Inf(1): false, math.Inf(-1): false, math.NaN(): false} {
		if Finite(x) != want {
			t.Errorf("Finite(%v) is not %v", x, want)
		}
	}
}

func TestCeilDiv(t *testing.T) {
	for a, want := range []int{0, 1, 1, 1, 2, 2, 2, 3} {
		if got := CeilDiv(a, 3); got != want {
			t.Errorf("CeilDiv(%d, 3) = %d, want %d", a, got, want)
		}
	}
}

func TestBit(t *testing.T) {
	if Bit(false) != 0 || Bit(true) != 1 {
		t.Errorf("false is %d and true is %d", Bit(false), Bit(true))
	}
}

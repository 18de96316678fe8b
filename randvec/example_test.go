package randvec_test

import (
	"fmt"

	"github.com/gpfit/gpfit/randvec"
)

// Two readings share an instrument's bias, which cancels in their difference.
func Example() {
	bias := randvec.Normal(0, 4)
	first := randvec.Normal(10, 3).Add(bias)
	second := randvec.Normal(12, 3).Add(bias)

	rise := second.Sub(first)
	fmt.Println(first, second, rise)
	fmt.Printf("P(rise > 0) = %.2f\n", rise.ProbAbove(0))
	// Output:
	// [10±5] [12±5] [2±4.24]
	// P(rise > 0) = 0.68
}

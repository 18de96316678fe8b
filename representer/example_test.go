package representer_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// A support vector machine, with text labels.
func Example() {
	ctx := context.Background()
	data := representer.Data{X: []string{"degrees"}, Y: []string{"bath"}, Table: table.Table{
		table.Numbers("degrees", []float64{20, 25, 30, 36, 38, 40, 46, 50, 55}),
		table.Text("bath", []string{"bad", "bad", "bad", "good", "good", "good", "bad", "bad", "bad"}),
	}}
	model, err := representer.Learn(ctx, data, representer.Options{
		Kernel: covariance.MustParse("rbf(length=5)"), Loss: representer.Hinge, Lambda: 0.01,
	})
	if err != nil {
		log.Fatal(err)
	}
	predicted, err := model.Predict(ctx, table.Table{table.Numbers("degrees", []float64{22, 37, 52})}, representer.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predicted.Names())
	fmt.Println(predicted[0].Cell(0), predicted[0].Cell(1), predicted[0].Cell(2))
	// Output:
	// [bath_class bath_p_bad bath_p_good]
	// bad good bad
}

// An ℓ1 penalty picks the harmonics of a wave from a basis of one's own.
func ExampleBasis() {
	t, y := make([]float64, 40), make([]float64, 40)
	for i := range t {
		t[i] = 2 * math.Pi * float64(i) / 40
		y[i] = 2*math.Sin(t[i]) - math.Sin(3*t[i])
	}
	harmonics := representer.Basis([]string{"sin t", "sin 2t", "sin 3t"}, func(dst, x []float64) {
		for j := range dst {
			dst[j] = math.Sin(float64(j+1) * x[0])
		}
	})
	data := representer.Data{Table: table.Table{table.Numbers("t", t), table.Numbers("y", y)}, X: []string{"t"}, Y: []string{"y"}}
	model, err := representer.Learn(context.Background(), data, representer.Options{
		Features: harmonics, Penalty: representer.L1, Lambda: 4, NoStandardize: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range model.Weights() {
		fmt.Printf("%s: %.3g\n", w.Term, w.Value)
	}
	// Output:
	// sin t: 1.9
	// sin 2t: 0
	// sin 3t: -0.9
}

// The Poisson loss fits the logarithm of a rate to counts that double at each step.
func ExampleOptions_lossFunc() {
	poisson := func(y, f, grad []float64) float64 {
		grad[0] = math.Exp(f[0]) - y[0]
		return math.Exp(f[0]) - y[0]*f[0]
	}
	data := representer.Data{X: []string{"day"}, Y: []string{"count"}, Table: table.Table{
		table.Numbers("day", []int{0, 1, 2, 3, 4}), table.Numbers("count", []int{3, 6, 12, 24, 48}),
	}}
	model, err := representer.Learn(context.Background(), data, representer.Options{
		Features: representer.Polynomial(1), LossFunc: poisson, Lambda: 1e-4,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f × %.2f^day\n", math.Exp(model.Summary().Intercept[0]), math.Exp(model.Weights()[0].Value))
	// Output: 3.00 × 2.00^day
}

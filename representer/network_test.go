package representer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/testenv/shapes"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// One seed of the spirals runs always, and ten of both shapes with GPFIT_LONG=1.
func TestNetworksClassifyUnseenPoints(t *testing.T) {
	for name, draw := range map[string]func(int, *rand.Rand) table.Table{"rings": shapes.Rings, "spirals": shapes.Spirals} {
		for seed := range uint64(10) {
			if os.Getenv("GPFIT_LONG") == "" && (name != "spirals" || seed > 0) {
				continue
			}
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 2))
				train, test := draw(240, random), draw(3000, random)
				m := learn(t, representer.Data{Table: train, X: []string{"x", "y"}, Y: []string{"class"}},
					representer.Options{Kernel: covariance.RBF(), Layers: []int{3, 3}, Seed: seed})
				right := accuracy(predict(t, m, test)[0], test[2])
				t.Logf("%.2f%% after %d iterations", 100*right, m.Summary().Iterations)
				near(t, "the accuracy", right, 1, 0.03)
			})
		}
	}
}

// savedLayer reads the columns of a snapshot whose names start so, row by row.
func savedLayer(rows table.Table, prefix string) [][]float64 {
	var names []string
	for _, name := range rows.Names() {
		if strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return points(representer.Data{Table: rows, X: names})
}

func section(centres, z [][]float64, x []float64) []float64 {
	f := make([]float64, len(z[0]))
	for j, centre := range centres {
		floats.AddScaled(f, math.Exp(-math.Pow(floats.Distance(x, centre, 2), 2)/2), z[j])
	}
	return f
}

// An unfinished network's hidden values differ from its layers. What it reports must come from the layers.
func TestANetworkReportsItsForwardPass(t *testing.T) {
	for _, iterations := range []int{3, 500} {
		d := sample(45, 2, "three")
		m := must(representer.Learn(t.Context(), d, representer.Options{Kernel: unitRBF, Layers: []int{2, 3}, Lambda: 0.1,
			NoIntercept: true, MaxIterations: iterations}))
		rows, _, err := representer.Snapshot(m)
		if err != nil {
			t.Fatal(err)
		}
		s, centres, f := m.Summary(), points(d), points(d)
		var penalty, defect, loss float64
		for l := 1; l <= 3; l++ {
			z, next := savedLayer(rows, fmt.Sprint("layer_", l, "_z")), savedLayer(rows, fmt.Sprint("layer_", l+1, "_x"))
			for i := range f {
				own := section(centres, z, centres[i])
				penalty += floats.Dot(z[i], own)
				f[i] = section(centres, z, f[i])
				for o := range next[i] {
					defect, f[i][o] = max(defect, math.Abs(math.Atanh(next[i][o])-own[o])), math.Tanh(f[i][o])
				}
			}
			centres = next
		}
		predicted := predict(t, m, d.Table)
		for i := range f {
			own, _ := lossAt(d, s, i, f[i])
			loss += own
			near(t, "a probability", predicted[1].Floats[i], math.Exp(f[i][0]-floats.LogSumExp(f[i])), 1e-9)
		}
		near(t, "the objective", s.Objective, loss+s.Lambda*penalty, 1e-8*s.Objective)
		near(t, "the accuracy", s.Accuracy, accuracy(predicted[0], must(d.Table.Column("three"))), 0)
		if finished := iterations > 3; defect > s.Consensus*(1+1e-4) || s.Converged != finished || (defect <= 1e-4) != finished {
			t.Errorf("after %d iterations the hidden values are %g off, with a consensus of %g, converged: %v", s.Iterations, defect, s.Consensus, s.Converged)
		}
	}
}

func TestANetworkFitsAStepBetterThanOneLayer(t *testing.T) {
	step := func(rows int) representer.Data {
		d := sample(rows, 1, "u")
		for i, x := range column(d.Table, "x0") {
			column(d.Table, "u")[i] = 500 + 100*math.Tanh(8*x) + 5*math.Sin(float64(i*i))
		}
		return d
	}
	test := step(500)
	miss := func(layers ...int) float64 {
		m := learn(t, step(80), representer.Options{Layers: layers})
		return floats.Distance(predict(t, m, test.Table)[0].Floats, column(test.Table, "u"), 2)
	}
	if deep, flat := miss(2), miss(); deep > flat {
		t.Errorf("the network misses by %v, and one layer by %v", deep, flat)
	}
}

package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference/learn"
)

// gaussian is y = f + Gaussian noise. A row is its own pseudo-observation.
type gaussian struct{}

func (gaussian) Check(float64) error                            { return nil }
func (gaussian) Linear() error                                  { return nil }
func (gaussian) Link(y float64) float64                         { return y }
func (gaussian) Inverse(f float64) float64                      { return f }
func (gaussian) Unit(output string) string                      { return output }
func (gaussian) Observe(_, _ []float64, _ int) float64          { return 0 }
func (gaussian) Tails() learn.Tails                             { return nil }
func (gaussian) Centre(f, _ []float64) (mean, median []float64) { return f, nil }
func (gaussian) Spreads([][]float64, []*Spread)                 {}

func (gaussian) Score(y, mean, sd float64) Score {
	z := (y - mean) / sd
	return Score{
		Z: z, NLL: z*z/2 + math.Log(sd*math.Sqrt(2*math.Pi)),
		CRPS: sd * (z*math.Erf(z/math.Sqrt2) + 2*distuv.UnitNormal.Prob(z) - 1/math.SqrtPi),
	}
}

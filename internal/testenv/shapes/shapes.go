// Package shapes draws points of three classes in the plane that no line separates.
package shapes

import (
	"math"
	"math/rand/v2"

	"github.com/gpfit/gpfit/table"
)

// Rings returns the columns x, y and class of three rings about one centre, of radius 1, 2 and 3.
func Rings(rows int, random *rand.Rand) table.Table {
	return draw(rows, random, 0.15, func(class int, t float64) (radius, turns float64) { return float64(1 + class), t })
}

// Spirals returns the columns x, y and class of three arms that each wind once about the centre.
func Spirals(rows int, random *rand.Rand) table.Table {
	return draw(rows, random, 0.1, func(class int, t float64) (radius, turns float64) {
		return 0.4 + 2.6*t, t + float64(class)/3
	})
}

// draw scatters points about a curve for each class, with noise of sd in each direction.
func draw(rows int, random *rand.Rand, sd float64, curve func(class int, t float64) (radius, turns float64)) table.Table {
	x, y, labels := make([]float64, rows), make([]float64, rows), make([]string, rows)
	for i := range rows {
		radius, turns := curve(i%3, random.Float64())
		sin, cos := math.Sincos(2 * math.Pi * turns)
		x[i], y[i] = radius*cos+sd*random.NormFloat64(), radius*sin+sd*random.NormFloat64()
		labels[i] = [...]string{"a", "b", "c"}[i%3]
	}
	return table.Table{{Name: "x", Floats: x}, {Name: "y", Floats: y}, table.Text("class", labels)}
}

package representer

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/table"
)

// input says how one column becomes coordinates.
type input struct {
	schema.Axis
	// Coded text gives the index of its label, and other text an indicator for each label.
	Coded bool
}

type inputs []input

// labelInputs lists the inputs that only the category kernel reads.
func (d Data) labelInputs(o Options) []string {
	return schema.Roles{X: d.inputNames()}.LabelInputs(d.Table, o.Kernel.String())
}

// describeInputs reads the kinds of the inputs from training rows that have no missing input.
func describeInputs(d Data, o Options) (inputs, error) {
	in := make(inputs, len(d.X))
	for k, name := range d.X {
		in[k].Name = name
	}
	t, _ := d.parts()
	indicators, labels := 0, d.labelInputs(o)
	for k, c := range t {
		if err := strayWord(c); err != nil && !slices.Contains(labels, c.Name) {
			return nil, err
		}
		x := input{schema.NewAxis(c, o.TimeUnit).ByValue(), c.Labels != nil && kernel.ReadsLabels(o.Kernel.String())}
		// Polynomials are of the inputs as they stand, so these lose an origin only where they must.
		if x.Offset > 0 && slices.Min(c.Ints) > maxWhole {
			x.Offset = slices.Min(c.Ints)
		} else {
			x.Offset = 0
		}
		if in[k] = x; !x.Coded {
			indicators += len(x.Labels)
		}
	}
	return in, memory.Check(fmt.Sprintf("an indicator for each of %d labels", indicators), 8*float64(indicators)*float64(t.Rows()), o.MaxMemory)
}

// coordinates describes each coordinate, and says which input it comes from.
func (in inputs) coordinates() (coordinates []kernel.Input, source []int) {
	for k, x := range in {
		if x.Labels == nil || x.Coded {
			coordinates = append(coordinates, kernel.Input{Name: x.Name, Unit: x.Unit, Origin: float64(x.Offset), Label: x.Coded})
			source = append(source, k)
			continue
		}
		for _, label := range x.Labels {
			coordinates, source = append(coordinates, kernel.Input{Name: x.Name + "=" + label}), append(source, k)
		}
	}
	return coordinates, source
}

// sites returns the functional of each row of t, which has the inputs in order and no missing cell.
// derivative, if not nil, names the input along which each row is a derivative.
func (in inputs) sites(t table.Table, derivative *table.Column) (*kernel.Sites, error) {
	sites := new(kernel.Sites)
	along := map[string]int32{"": -1}
	for k, x := range in {
		values, err := x.Known(t[k])
		if err != nil {
			return nil, err
		}
		if x.Labels == nil {
			along[x.Name] = int32(len(sites.X))
		}
		if x.Labels == nil || x.Coded {
			sites.X = append(sites.X, values)
			continue
		}
		first := len(sites.X)
		for range x.Labels {
			sites.X = append(sites.X, make([]float64, len(values)))
		}
		for i, code := range values {
			sites.X[first+int(code)][i] = 1
		}
	}
	if derivative == nil {
		return sites, nil
	}
	directions := make([]int32, t.Rows())
	for i := range directions {
		var known bool
		if directions[i], known = along[derivative.Cell(i)]; !known {
			return nil, schema.CellErrorf(message.BadCell, derivative.Name, i, "%.64q is not a numeric input", derivative.Cell(i))
		}
		if directions[i] >= 0 {
			sites.Along = directions
		}
	}
	return sites, nil
}

// constantResponse returns h_i = L_i 1.
func constantResponse(s *kernel.Sites) []float64 {
	h := make([]float64, s.Len())
	monomial(h, s, nil)
	return h
}

// wholeNumbers returns the points of sites on the integers.
func wholeNumbers(s *kernel.Sites, name string) ([]int64, error) {
	if len(s.X) != 1 || !s.Plain() {
		return nil, optionError("a function on the integers has one numeric input, and only its values can be observed")
	}
	points := make([]int64, s.Len())
	for i, v := range s.X[0] {
		if v != math.Trunc(v) || math.Abs(v) > maxWhole {
			return nil, schema.CellErrorf(message.BadCell, name, i, "%v is not a whole number within ±2⁵³", v)
		}
		points[i] = int64(v)
	}
	return points, nil
}

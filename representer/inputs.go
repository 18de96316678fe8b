package representer

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/table"
)

// input says how one column becomes coordinates.
type input struct {
	Name string
	// Labels are those of a text column. It gives an indicator for each or, if Coded, their index.
	Labels []string
	Coded  bool
	// Unit is positive for a time, which counts from Start.
	Unit  time.Duration
	Start time.Time
	// Origin is subtracted from integers that are too large for a float to hold.
	Origin int64
}

type inputs []input

// describeInputs reads the kinds of the inputs from training rows that have no missing input.
func describeInputs(d Data, o Options) (inputs, error) {
	in := make(inputs, len(d.X))
	for k, name := range d.X {
		in[k].Name = name
	}
	t, _ := d.parts()
	indicators := 0
	for k, c := range t {
		switch {
		case c.Labels != nil:
			if err := strayWord(c); err != nil {
				return nil, err
			}
			if in[k].Labels, in[k].Coded = labelsIn(c), kernel.ReadsLabels(o.Kernel.String()); !in[k].Coded {
				indicators += len(in[k].Labels)
			}
		case c.Tick > 0:
			in[k].Unit, in[k].Start = o.TimeUnit, c.Time(slices.Index(c.Ints, slices.Min(c.Ints)))
		case c.Ints != nil && slices.Min(c.Ints) > 1<<53:
			in[k].Origin = slices.Min(c.Ints)
		}
	}
	return in, memory.Check(fmt.Sprintf("an indicator for each of %d labels", indicators), 8*float64(indicators)*float64(t.Rows()), o.MaxMemory)
}

// coordinates describes each coordinate, and says which input it comes from.
func (in inputs) coordinates() (coordinates []kernel.Input, source []int) {
	for k, x := range in {
		if x.Labels == nil || x.Coded {
			coordinates = append(coordinates, kernel.Input{Name: x.Name, Unit: x.Unit, Origin: float64(x.Origin), Label: x.Coded})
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
		values, err := x.values(t[k])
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
			return nil, &table.CellError{Column: derivative.Name, Row: i, Reason: fmt.Sprintf("%.64q is not a numeric input", derivative.Cell(i))}
		}
		if directions[i] >= 0 {
			sites.Along = directions
		}
	}
	return sites, nil
}

func (x input) values(c table.Column) ([]float64, error) {
	switch {
	case x.Labels != nil:
		return codes(c, x.Labels)
	case x.Unit > 0 && c.Tick == 0:
		return nil, fmt.Errorf("column %q must hold times, as it did in training", c.Name)
	case x.Unit == 0 && x.Origin == 0:
		return c.Reals()
	}
	out := make([]float64, c.Len())
	if x.Unit > 0 {
		for i := range out {
			t := c.Time(i)
			out[i] = (float64(t.Unix()-x.Start.Unix())*1e9 + float64(t.Nanosecond()-x.Start.Nanosecond())) / float64(x.Unit)
		}
		return out, nil
	}
	reals, err := c.Reals()
	for i, v := range reals {
		if out[i] = v - float64(x.Origin); c.Ints != nil && v > 0 {
			out[i] = float64(c.Ints[i] - x.Origin)
		}
	}
	return out, err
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
		if v != math.Trunc(v) || math.Abs(v) > 1<<53 {
			return nil, &table.CellError{Column: name, Row: i, Reason: fmt.Sprintf("%v is not a whole number within ±2⁵³", v)}
		}
		points[i] = int64(v)
	}
	return points, nil
}

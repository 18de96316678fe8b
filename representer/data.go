package representer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/table"
)

// Data are the rows to learn from. A row with a missing input or no output is skipped. Under the
// squared loss a missing output drops that cell alone; under any other, its row.
type Data struct {
	Table table.Table
	// X names the inputs: numbers, times, or text. Text becomes an indicator for each label, unless
	// the kernel has a category factor to read it.
	X []string
	// Y names the outputs: numbers, or one column of classes.
	Y []string
	// Derivative, if not empty, names a column that has for each row the name of the input along
	// which it is a derivative, or nothing.
	Derivative string
	// Operators, if not nil, says what each row measures, in place of the input columns.
	// X then only names the inputs.
	Operators []covariance.Operator
}

func (d Data) validate() error {
	names := slices.Concat(d.X, d.Y)
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return optionError("column %q is named twice among the inputs and outputs", names[i])
		}
	}
	switch {
	case len(d.X) == 0 || len(d.Y) == 0:
		return optionError("name at least one input and one output")
	case d.Operators != nil && d.Derivative != "":
		return optionError("give operators or a derivative column, not both")
	case d.Operators != nil && len(d.Operators) != d.Table.Rows():
		return fmt.Errorf("there are %d operators for %d rows", len(d.Operators), d.Table.Rows())
	}
	return nil
}

// columns returns the named columns of t. Unlike t.Column, it takes linear time for thousands.
func columns(t table.Table, names ...string) (table.Table, error) {
	place := make(map[string]int, len(t))
	for i, c := range slices.Backward(t) {
		place[c.Name] = i
	}
	out := make(table.Table, len(names))
	for k, name := range names {
		i, found := place[name]
		if !found {
			_, err := t.Column(name)
			return nil, err
		}
		if out[k] = t[i]; t[i].Len() != t.Rows() {
			return nil, fmt.Errorf("column %q has %d rows, and column %q has %d", name, t[i].Len(), t[0].Name, t.Rows())
		}
	}
	return out, nil
}

// inputNames lists the columns that hold the inputs.
func (d Data) inputNames() []string {
	if d.Operators != nil {
		return nil
	}
	return d.X
}

// used returns the data with only the columns that it names: inputs, outputs, and then the derivative.
func (d Data) used() (Data, error) {
	names := slices.Concat(d.inputNames(), d.Y)
	if d.Derivative != "" {
		names = append(names, d.Derivative)
	}
	var err error
	d.Table, err = columns(d.Table, names...)
	return d, err
}

// parts splits the table of data that used has returned.
func (d Data) parts() (inputs, outputs table.Table) {
	n := len(d.inputNames())
	return d.Table[:n], d.Table[n : n+len(d.Y)]
}

// present marks the rows that have a value in every column. Infinity is an error.
func present(t table.Table, rows int) ([]bool, error) {
	whole := slices.Repeat([]bool{true}, rows)
	for _, c := range t {
		for i, v := range c.Ints {
			whole[i] = whole[i] && v != table.Null
		}
		for i, v := range c.Floats {
			if math.Abs(v) <= math.MaxFloat64 {
				continue
			}
			if whole[i] = false; !math.IsNaN(v) {
				return nil, &table.CellError{Column: c.Name, Row: i, Reason: "the value is infinite"}
			}
		}
	}
	return whole, nil
}

func marked(marks []bool) (rows []int) {
	for i, mark := range marks {
		if mark {
			rows = append(rows, i)
		}
	}
	return rows
}

// usableRows lists the rows with every input, and with every output or, if partly is set, with some.
func (d Data) usableRows(partly bool) ([]int, error) {
	inputs, outputs := d.parts()
	usable, err := present(inputs, d.Table.Rows())
	if err != nil {
		return nil, err
	}
	whole, err := present(outputs, d.Table.Rows())
	if err != nil {
		return nil, err
	}
	for i := range usable {
		some := partly && slices.ContainsFunc(outputs, func(c table.Column) bool { return !c.Missing(i) })
		usable[i] = usable[i] && (whole[i] || some)
	}
	rows := marked(usable)
	if rows == nil {
		return nil, errors.New("no row has all its inputs and an output")
	}
	return rows, nil
}

func (d Data) selectRows(rows []int) Data {
	if len(rows) == d.Table.Rows() {
		return d
	}
	d.Table = d.Table.Select(rows)
	if all := d.Operators; all != nil {
		d.Operators = make([]covariance.Operator, len(rows))
		for k, i := range rows {
			d.Operators[k] = all[i]
		}
	}
	return d
}

// inOriginalRows makes a *table.CellError count among all rows, not among those selected.
func inOriginalRows(err error, rows []int) error {
	if cell, ok := errors.AsType[*table.CellError](err); ok {
		cell.Row = rows[cell.Row]
	}
	return err
}

// strayWord returns an error for a column of many numbers that a few words have turned into text.
func strayWord(c table.Column) error {
	numbers := 0
	for _, label := range c.Labels {
		if _, err := strconv.ParseFloat(label, 64); err == nil {
			numbers++
		}
	}
	if words := len(c.Labels) - numbers; words == 0 || numbers < 3*words {
		return nil
	}
	_, err := c.Reals()
	return err
}

// labelsIn returns the labels that occur in a column, in order: by value if they are numbers.
func labelsIn(c table.Column) []string {
	c = c.AsText()
	seen := make([]bool, len(c.Labels))
	var labels []string
	for _, code := range c.Ints {
		if code != table.Null && !seen[code] {
			seen[code], labels = true, append(labels, c.Labels[code])
		}
	}
	value := func(label string) float64 {
		if v, err := strconv.ParseFloat(label, 64); err == nil {
			return v
		}
		return math.Inf(1)
	}
	slices.SortFunc(labels, func(a, b string) int { return cmp.Or(cmp.Compare(value(a), value(b)), cmp.Compare(a, b)) })
	return labels
}

// codes returns the index of each row's label among labels. No cell may be missing.
func codes(c table.Column, labels []string) ([]float64, error) {
	c = c.AsText()
	index := make(map[string]int, len(labels))
	for code, label := range labels {
		index[label] = code
	}
	out := make([]float64, c.Len())
	for i := range out {
		code, known := index[c.Cell(i)]
		if !known {
			return nil, &table.CellError{Column: c.Name, Row: i, Reason: fmt.Sprintf("the label %.64q was not in the training data", c.Cell(i))}
		}
		out[i] = float64(code)
	}
	return out, nil
}

// classesOf returns the classes of the one output.
func classesOf(outputs table.Table) ([]string, error) {
	if len(outputs) > 1 {
		return nil, optionError("classification takes one output column, with a label in each row, not %d", len(outputs))
	}
	c := outputs[0]
	switch classes := labelsIn(c); {
	case len(classes) == 1:
		return nil, fmt.Errorf("column %q has the single class %.64q; classification needs at least two", c.Name, classes[0])
	case len(classes) > min(maxClasses, max(10, c.Len()/2)):
		return nil, fmt.Errorf("column %q has %d different values in %d rows, too many for classes (at most %d, and one for every two rows); "+
			"for measurements use the squared loss", c.Name, len(classes), c.Len(), maxClasses)
	default:
		return classes, nil
	}
}

// targets returns each row's outputs, or the index of its class, and counts the missing cells.
func targets(outputs table.Table, classes []string) (Y [][]float64, missing int, err error) {
	n, q := outputs.Rows(), len(outputs)
	flat := make([]float64, n*q)
	for o, c := range outputs {
		var values []float64
		if classes != nil {
			values, err = codes(c, classes)
		} else {
			values, err = c.Reals()
		}
		if err != nil {
			return nil, 0, err
		}
		before := missing
		for i, v := range values {
			if flat[i*q+o] = v; math.IsNaN(v) {
				missing++
			}
		}
		if missing-before == n {
			return nil, 0, fmt.Errorf("column %q has no value in any row that has its inputs", c.Name)
		}
	}
	return slices.Collect(slices.Chunk(flat, q)), missing, nil
}

package expr

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/table"
)

// Stated limits on the covariates that one entry stands for.
const (
	maxHarmonics = 100
	maxKnots     = 100
	maxExpansion = 2000
)

// The functions that stand for several covariates. Expanded puts those in their place, so they have no value.
const (
	waves  = "waves"
	hinges = "hinges"
)

func basis(least, most int, form string) operation {
	return operation{least: least, most: most, takes: Numbers, apply: func(e *evaluation, n *node, _ []table.Column) (table.Column, error) {
		return table.Column{}, e.at(n, "%s stands for several columns, up to %d, so it can only be one of {Columns.Covariates}, "+
			"or a factor of one, with no name of its own", form, maxExpansion)
	}}
}

// turn is the angle of x in a cycle. The remainder is exact, so a large x loses nothing.
func turn(x, period float64) float64 { return 2 * math.Pi * math.Mod(x, period) / period }

// members spells the covariates that a factor stands for.
func (n *node) members() (texts []string) {
	switch n.op {
	case waves:
		count := n.args[2].number
		if count != math.Trunc(count) || count < 1 || count > maxHarmonics {
			break
		}
		for k := 1; k <= int(count); k++ {
			period := n.args[1].text
			if k > 1 && n.args[1].op == "" {
				period = fmt.Sprintf("%s/%d", period, k)
			} else if k > 1 {
				period = fmt.Sprintf("(%s)/%d", period, k)
			}
			texts = append(texts, "cosine("+n.args[0].text+","+period+")", "sine("+n.args[0].text+","+period+")")
		}
		return texts
	case hinges:
		return arrays.Map(n.args[1:], func(knot *node) string { return "hinge(" + n.args[0].text + "," + knot.text + ")" })
	}
	return []string{n.text}
}

// Expanded returns the covariates with the members of each basis, and their products, in its place.
func Expanded(covariates []string, src Source) (out []string) {
	for _, entry := range covariates {
		e, n, err := read(entry)
		isBasis := func(f *node) bool { return f.op == waves || f.op == hinges }
		products := []string{entry}
		if n != nil && err == nil && e.Name == e.Text && slices.ContainsFunc(n.factors(), isBasis) && !src.Has(entry) {
			if all := crossed(arrays.Map(n.factors(), (*node).members)); all != nil {
				products = all
			}
		}
		out = append(out, products...)
	}
	return out
}

// crossed returns the interactions of one member of each list, or nil if they are too many.
func crossed(lists [][]string) []string {
	products := lists[0]
	for _, list := range lists[1:] {
		if len(products)*len(list) > maxExpansion {
			return nil
		}
		products = slices.Concat(arrays.Map(products, func(a string) []string {
			return arrays.Map(list, func(b string) string { return a + interaction + b })
		})...)
	}
	return products
}

// Quote spells a column's name inside an expression.
func Quote(name string) string {
	if MayBe(name) || numeral.MatchString(name) || name != strings.TrimSpace(name) || strings.HasPrefix(name, `"`) {
		return "`" + name + "`"
	}
	return name
}

// Join is the inverse of Split.
func Join(entries []string) string {
	return strings.Join(arrays.Map(entries, func(entry string) string {
		if parts := Split(entry + ",)"); len(parts) == 2 && parts[0] == entry && !strings.HasPrefix(entry, `"`) && strings.Count(entry, "`")%2 == 0 {
			return entry
		}
		return `"` + strings.ReplaceAll(entry, `"`, `""`) + `"`
	}), ",")
}

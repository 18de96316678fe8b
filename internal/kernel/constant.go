package kernel

import (
	"github.com/gpfit/gpfit/internal/kernel/sde"
)

var constantKind = &kind{name: "constant", bind: func(b *leafBinder) maker {
	b.inputs(false) // only to check the names
	return func([]float64) factor { return constant{} }
}}

// constant is 1, as a category of no coordinates is.
type constant struct{ category }

func (constant) modes() []sde.Mode { return []sde.Mode{{Motion: sde.Flat, Weight: sde.One}} }

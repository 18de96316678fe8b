package kernel

import (
	"fmt"
	"slices"
	"sync"
)

// key is a parameter of the kernel language.
type key struct {
	name         string
	role         Role
	rank         int     // 1 where it may be a list, 2 for a matrix
	dimensional  bool    // it is in the inputs' units
	linear       bool    // θ holds the value itself, not its log
	neverLearned bool    // left out, it comes from the data
	min, max     float64 // the values that make sense
	// The default start and bounds of a unitless parameter.
	start, lower, upper float64
}

// Positive parameters stay within these, so that their squares are finite.
const smallest, largest = 1e-150, 1e150

var (
	onKey       = &key{name: "on", neverLearned: true}
	rotateKey   = &key{name: "rotate", neverLearned: true}
	varianceKey = &key{name: "variance", role: Variance, rank: 1, min: 1e-300, max: 1e300}
	covKey      = &key{name: "cov", role: Variance, rank: 2, min: 1e-300, max: 1e300}
	lengthKey   = &key{name: "length", role: Length, rank: 1, dimensional: true, min: smallest, max: largest}
	metricKey   = &key{name: "metric", role: Length, rank: 2, min: smallest, max: largest}
	periodKey   = &key{name: "period", role: Period, rank: 1, dimensional: true, min: smallest, max: largest}
	centreKey   = &key{name: "centre", rank: 1, dimensional: true, neverLearned: true, min: -largest, max: largest}
	shortestKey = &key{name: "min_period", dimensional: true, neverLearned: true, min: smallest, max: largest}
	longestKey  = &key{name: "max_period", dimensional: true, neverLearned: true, min: smallest, max: largest}

	nuKey       = &key{name: "nu", role: Shape, min: 0.01, max: 100, start: 1.5, lower: 0.05, upper: 50}
	alphaKey    = &key{name: "alpha", role: Shape, min: 1e-12, max: 1e12, start: 1, lower: 1e-5, upper: 1e5}
	qualityKey  = &key{name: "q", role: Shape, min: 1e-6, max: 1e12, start: 2, lower: 1e-2, upper: 1e6}
	indexKey    = &key{name: "index", role: Shape, linear: true, min: -2, max: 0, start: -1, lower: -2, upper: 0}
	harmonicKey = &key{name: "length", role: Shape, rank: 1, min: 1e-6, max: largest, start: 1, lower: 0.05, upper: 1e4}
	weightKey   = &key{name: "variance", role: Shape, min: 1e-300, max: 1e300, start: 1, lower: 1e-10, upper: 1e10}
)

func (k *key) allows(v float64) bool { return k.min <= v && v <= k.max }

func (k *key) domain() string {
	if k.min > 0 && k.max >= largest {
		return fmt.Sprintf("positive, from %g to %g", k.min, k.max)
	}
	return fmt.Sprintf("from %g to %g", k.min, k.max)
}

// kind is one kernel of the language.
type kind struct {
	name   string
	keys   []*key // besides on, variance and cov
	labels bool   // it reads inputs of text
	later  bool   // it is a built-in that the first release lacked
	// bind lays out the leaf's parameters, and returns what makes its factor at any θ.
	bind func(b *leafBinder) maker
}

type maker func(theta []float64) factor

// kinds holds the built-in kernels, and after them those that users register.
var kinds = struct {
	sync.RWMutex
	all []*kind
}{all: []*kind{
	radialKind("rbf", nil, func(scalar) profile { return rbf{} }),
	radialKind("matern12", nil, func(scalar) profile { return matern{order: 0} }),
	radialKind("matern32", nil, func(scalar) profile { return matern{order: 1} }),
	radialKind("matern52", nil, func(scalar) profile { return matern{order: 2} }),
	radialKind("matern", nuKey, newMatern),
	radialKind("rq", alphaKey, func(alpha scalar) profile { return rq{alpha} }),
	{name: "periodic", keys: []*key{periodKey, harmonicKey}, bind: bindPeriodic},
	{name: "cosine", keys: []*key{periodKey}, bind: bindCosine},
	{name: "sho", keys: []*key{periodKey, qualityKey}, bind: bindSHO},
	{name: "powerlaw", keys: []*key{indexKey, shortestKey, longestKey}, bind: bindPowerLaw},
	{name: "linear", keys: []*key{lengthKey, centreKey}, bind: bindLinear},
	{name: "constant", keys: nil, bind: bindConstant},
	{name: "category", labels: true, bind: bindCategory},
}}

func findKind(name string) *kind {
	kinds.RLock()
	defer kinds.RUnlock()
	for _, k := range kinds.all {
		if k.name == name {
			return k
		}
	}
	return nil
}

func kindNames() string {
	kinds.RLock()
	defer kinds.RUnlock()
	return join(kinds.all, ", ")
}

func (k *kind) String() string { return k.name }

func (k *key) String() string { return k.name }

func (k *kind) allKeys() []*key { return slices.Concat([]*key{onKey, varianceKey, covKey}, k.keys) }

func (k *kind) key(name string) *key {
	for _, key := range k.allKeys() {
		if key.name == name {
			return key
		}
	}
	return nil
}

func (k *kind) keyNames() string { return join(k.allKeys(), ", ") }

// Qualified returns the text with every name that means a later built-in kernel spelled
// builtin.name, which means that kernel in any program. All else is unchanged.
func Qualified(text string) string {
	for _, n := range slices.Backward(kernelsIn(text)) {
		if n.kind.later {
			text = text[:n.pos] + "builtin." + text[n.pos:]
		}
	}
	return text
}

// NamesLater reports whether the text names a later built-in kernel, in either spelling.
func NamesLater(text string) bool {
	return slices.ContainsFunc(kernelsIn(text), func(n *node) bool { return n.kind.later })
}

// ReadsLabels reports whether the text names a kernel that reads inputs of text.
func ReadsLabels(text string) bool {
	return slices.ContainsFunc(kernelsIn(text), func(n *node) bool { return n.kind.labels })
}

func kernelsIn(text string) (nodes []*node) {
	if e, err := Parse(text); err == nil {
		for _, s := range e.sections {
			nodes = append(nodes, s.root.kernels(false)...)
		}
	}
	return nodes
}

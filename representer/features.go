package representer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/numeric/simd"
	"github.com/gpfit/gpfit/representer/internal/space"
)

// Features is an explicit basis φ. The zero value is none.
type Features struct {
	kind   featureKind
	degree int
	names  []string
	phi    func(dst, x []float64)
	shared bool
}

type featureKind int

const (
	none featureKind = iota
	polynomial
	integers
	custom
)

// Polynomial is every product of up to degree inputs, as they are, without the constant.
// Polynomial(1) is the inputs themselves.
func Polynomial(degree int) Features { return Features{kind: polynomial, degree: degree} }

// Integers is the infinite basis {δ_i} of the functions on one whole-number input: the paper's (10).
// Only the observed points can be non-zero. There is no intercept, and nothing is standardised.
func Integers() Features { return Features{kind: integers} }

// Basis is a basis of your own: phi sets dst[j] to feature j at x. Each output has its own weights.
// Only values of f can be observed, and the model cannot be saved.
func Basis(names []string, phi func(dst, x []float64)) Features {
	return Features{kind: custom, names: slices.Clone(names), phi: phi}
}

// SharedBasis is like Basis, for features that are vectors with one weight each: the paper's (9).
// With q outputs, phi sets dst[j·q+o] to output o of feature j.
func SharedBasis(names []string, phi func(dst, x []float64)) Features {
	features := Basis(names, phi)
	features.shared = true
	return features
}

// ParseFeatures reads "linear", "poly:D" or "integers". Empty text gives the zero Features.
func ParseFeatures(text string) (Features, error) {
	if features, ok := map[string]Features{"": {}, "linear": Polynomial(1), "integers": Integers()}[text]; ok {
		return features, nil
	}
	digits, found := strings.CutPrefix(text, "poly:")
	degree, err := strconv.Atoi(digits)
	if !found || err != nil {
		return Features{}, optionError("unknown features %q; {Options.Features} is linear, poly:D or integers", text)
	}
	return Polynomial(degree), nil
}

// String returns the text that ParseFeatures reads, or "custom" for a basis of your own.
func (f Features) String() string {
	if f.kind == polynomial && f.degree != 1 {
		return "poly:" + strconv.Itoa(f.degree)
	}
	return [...]string{none: "", polynomial: "linear", integers: "integers", custom: "custom"}[f.kind]
}

// basis is the features of a model: (φ_j − Centre_j)/Scale_j.
type basis struct {
	Features `json:"-"`
	// Monomials lists the coordinates that each polynomial feature multiplies, in ascending order.
	Monomials     [][]int
	Centre, Scale []float64
}

// newBasis lists the features, if there is memory for them at that many rows.
func newBasis(f Features, in inputs, rows int, limit int64) (*basis, error) {
	b := &basis{Features: f}
	coordinates, source := in.coordinates()
	count := 1.0
	for k := 1; k <= f.degree; k++ {
		count *= float64(len(coordinates)+k) / float64(k)
	}
	count += float64(len(f.names)) - 1
	if err := memory.Check(fmt.Sprintf("a table of %.0f features by %d rows", count, rows), count*8*float64(rows+f.degree+40), limit); err != nil {
		return nil, err
	}
	last := [][]int{nil}
	for range f.degree {
		var next [][]int
		for _, m := range last {
			for d := slices.Max(append([]int{0}, m...)); d < len(coordinates); d++ {
				// A product of indicators of one column is zero, or one of them.
				if len(m) == 0 || in[source[d]].Labels == nil || source[m[len(m)-1]] != source[d] {
					next = append(next, append(slices.Clip(m), d))
				}
			}
		}
		b.Monomials, last = append(b.Monomials, next...), next
	}
	return b, nil
}

// terms names the features, as in "a", "a*b" and "a^2".
func (b *basis) terms(in inputs) []string {
	coordinates, _ := in.coordinates()
	names := slices.Clone(b.names)
	for _, m := range b.Monomials {
		var factors []string
		for _, d := range slices.Compact(slices.Clone(m)) {
			factor := coordinates[d].Name
			if p := power(m, d); p > 1 {
				factor += "^" + strconv.Itoa(p)
			}
			factors = append(factors, factor)
		}
		names = append(names, strings.Join(factors, "*"))
	}
	return names
}

func power(m []int, d int) (p int) {
	for _, factor := range m {
		if factor == d {
			p++
		}
	}
	return p
}

// operator applies the sites to the features. If fit is not nil, it sets each feature's centre and scale first.
func (b *basis) operator(ctx context.Context, s *kernel.Sites, q int, fit *Options) (*space.Basis, error) {
	l := &space.Basis{N: s.Len(), Q: q, Shared: b.shared}
	if b.kind == custom {
		if !s.Plain() {
			return nil, optionError("only values of a basis of your own can be taken, not derivatives or means")
		}
		l.Phi = b.customColumns(s, q)
	} else {
		l.Phi = slices.Collect(slices.Chunk(memory.Floats(len(b.Monomials)*l.N), l.N))
	}
	if fit != nil {
		b.Centre, b.Scale = make([]float64, len(l.Phi)), make([]float64, len(l.Phi))
	}
	h := constantResponse(s)
	scratch := make([]float64, parallel.Workers(len(l.Phi))*l.N)
	return l, parallel.Chunks(ctx, len(l.Phi), 1+taskCells/l.N, func(worker, lo, hi int) error {
		for j := lo; j < hi; j++ {
			if b.kind == polynomial {
				monomial(l.Phi[j], s, b.Monomials[j])
			}
			phi := l.Phi[j]
			if fit != nil {
				if squares := simd.Dot(phi, phi); !arith.Finite(squares) {
					return message.Errorf(message.BadData, "feature %d is not finite, or too large to square", j+1)
				}
				b.Centre[j], b.Scale[j] = b.moments(phi, h, space.Part(scratch, worker, l.N), fit)
			}
			simd.Axpy(phi[:l.N], -b.Centre[j], h)
			simd.Scale(phi, 1/b.Scale[j], phi)
		}
		return nil
	})
}

// moments returns what to subtract from a feature, which only moves the intercept, and what to
// divide it by: its standard deviation or, if it is constant or shared, its root mean square.
func (b *basis) moments(phi, h, rest []float64, o *Options) (centre, scale float64) {
	squares := simd.Dot(phi, phi)
	if hh := simd.Dot(h, h); !b.shared && hh > 0 {
		for range 2 { // the second pass makes a constant's mean exact
			centre += simd.Dot(h, floats.AddScaledTo(rest, phi, -centre, h)) / hh
		}
		floats.AddScaledTo(rest, phi, -centre, h)
		if spread := simd.Dot(rest, rest); spread > 0 {
			squares = spread
		}
	}
	if o.NoIntercept {
		centre = 0
	}
	if o.NoStandardize || squares == 0 {
		return centre, 1
	}
	return centre, math.Sqrt(squares / float64(len(h)))
}

func (b *basis) customColumns(s *kernel.Sites, q int) [][]float64 {
	n := s.Len()
	if !b.shared {
		q = 1
	}
	flat, x, row := make([]float64, len(b.names)*q*n), make([]float64, len(s.X)), make([]float64, len(b.names)*q)
	for i := range n {
		for d := range x {
			x[d] = s.X[d][i]
		}
		clear(row)
		b.phi(row, x)
		for k, v := range row {
			flat[k*n+i] = v
		}
	}
	return slices.Collect(slices.Chunk(flat, q*n))
}

// monomial sets out, which is zero, to L_i of the product of the coordinates m for each site.
func monomial(out []float64, s *kernel.Sites, m []int) {
	if s.Plain() && len(m) > 0 {
		copy(out, s.X[m[0]])
		for _, d := range m[1:] {
			simd.Mul(out, out, s.X[d])
		}
		return
	}
	distinct := slices.Compact(slices.Clone(m))
	for i := range out {
		for a, end := s.Atoms(i); a < end; a++ {
			value, along := 1.0, -1
			if s.Weight != nil {
				value = s.Weight[a]
			}
			if s.Along != nil {
				along = int(s.Along[a])
			}
			if along >= 0 {
				value *= float64(power(m, along))
			}
			for _, d := range distinct {
				p := power(m, d)
				if d == along {
					p--
				}
				value *= meanPower(s.X[d][a], s.Upper(d)[a], p)
			}
			out[i] += value
		}
	}
}

// meanPower is the mean of x^p between lo and hi: Σ lo^k·hi^(p−k)/(p+1), which also holds at a point.
func meanPower(lo, hi float64, p int) float64 {
	sum, loPower := 1.0, 1.0
	for range p {
		loPower *= lo
		sum = sum*hi + loPower
	}
	return sum / float64(p+1)
}

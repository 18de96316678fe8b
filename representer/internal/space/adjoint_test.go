package space

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/kernel"
)

func normals(random *rand.Rand, n int) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = random.NormFloat64()
	}
	return out
}

// planeSites are values or, if derivatives is set, a mixture of values and both derivatives.
func planeSites(random *rand.Rand, n int, derivatives bool) *kernel.Sites {
	s := &kernel.Sites{X: [][]float64{normals(random, n), normals(random, n)}}
	for i := 0; derivatives && i < n; i++ {
		s.Along = append(s.Along, int32(i%3-1))
	}
	return s
}

// unitRBF is L_i L_j exp(−|Δ|²/2), written out.
func unitRBF(a *kernel.Sites, i int, b *kernel.Sites, j int) float64 {
	along := func(s *kernel.Sites, i int) int {
		if s.Along == nil {
			return -1
		}
		return int(s.Along[i])
	}
	delta := []float64{a.X[0][i] - b.X[0][j], a.X[1][i] - b.X[1][j]}
	k := math.Exp(-floats.Dot(delta, delta) / 2)
	switch d, e := along(a, i), along(b, j); {
	case d < 0 && e < 0:
		return k
	case e < 0:
		return -delta[d] * k
	case d < 0:
		return delta[e] * k
	case d == e:
		return (1 - delta[d]*delta[d]) * k
	default:
		return -delta[d] * delta[e] * k
	}
}

// kernelInner is the inner product of the space of B·unitRBF, for two outputs.
func kernelInner(B [2][2]float64) func(f, g Function) float64 {
	return func(f, g Function) (sum float64) {
		n, m := f.Centres.Len(), g.Centres.Len()
		for a, u := range f.C {
			for b, v := range g.C {
				sum += u * v * B[a/n][b/m] * unitRBF(f.Centres, a%n, g.Centres, b%m)
			}
		}
		return sum
	}
}

func sequenceInner(f, g Function) (sum float64) {
	n, m := len(f.Points), len(g.Points)
	for a, u := range f.C {
		for b, v := range g.C {
			if a/n == b/m && f.Points[a%n] == g.Points[b%m] {
				sum += u * v
			}
		}
	}
	return sum
}

func bind(t *testing.T, text string, sites *kernel.Sites, outputs ...string) *Kernel {
	t.Helper()
	expr, err := kernel.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	model, err := kernel.Bind(expr, kernel.Setting{Space: kernel.Space{Inputs: []kernel.Input{{Name: "a"}, {Name: "b"}}},
		Outputs: outputs, Unit: 1, Variance: []float64{1, 1}[:len(outputs)], Sites: sites})
	if err != nil {
		t.Fatal(err)
	}
	return &Kernel{model, sites, 2}
}

func TestAdjoints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const rows = 300 // more than one tile
	section := Function{Centres: planeSites(random, 70, true), C: normals(random, 140)}
	section.C[3], section.C[73] = 0, 0
	values, slopes := planeSites(random, rows, false), planeSites(random, rows, true)
	const plain, coupled = "rbf(variance=3, length=1)", "rbf(cov=[[2,0.5],[0.5,1]], length=1) + rbf(variance=1, length=1)"
	plainInner, coupledInner := kernelInner([2][2]float64{{3, 0}, {0, 3}}), kernelInner([2][2]float64{{3, 0.5}, {0.5, 2}})
	dot := func(f, g Function) float64 { return floats.Dot(f.C, g.C) }
	for name, c := range map[string]struct {
		l     Operator
		f     Function
		inner func(f, g Function) float64
	}{
		"evaluation":         {bind(t, plain, values, "y"), section, plainInner},
		"derivative":         {bind(t, plain, slopes, "y"), section, plainInner},
		"coupled evaluation": {bind(t, coupled, values, "u", "v"), section, coupledInner},
		"coupled derivative": {bind(t, coupled, slopes, "u", "v"), section, coupledInner},
		"basis":              {&Basis{slices.Collect(slices.Chunk(normals(random, 28), 7)), 7, 2, false}, Function{C: normals(random, 8)}, dot},
		"shared basis":       {&Basis{slices.Collect(slices.Chunk(normals(random, 42), 14)), 7, 2, true}, Function{C: normals(random, 3)}, dot},
		"integers":           {&Integers{[]int64{5, -2, 5, 9}, 2}, Function{Points: []int64{-2, 0, 5}, C: normals(random, 6)}, sequenceInner},
	} {
		t.Run(name, func(t *testing.T) {
			for _, l := range []Operator{c.l, c.l.Select([]int{3, 0, 2})} {
				n, q := l.Dims()
				z := normals(random, n*q)
				Lf, err := l.Apply(t.Context(), c.f)
				if err != nil {
					t.Fatal(err)
				}
				if left, right := floats.Dot(Lf, z), c.inner(c.f, l.Adjoint(z)); math.Abs(left-right) > 1e-11*floats.Norm(Lf, 2) || left == 0 {
					t.Errorf("⟨Lf, z⟩ = %v, and ⟨f, L*z⟩ = %v", left, right)
				}
				if spanner, ok := l.(Spanner); ok && name != "shared basis" {
					checkSpan(t, spanner, z, c.inner(l.Adjoint(z), l.Adjoint(z)))
				}
			}
		})
	}
}

func checkSpan(t *testing.T, l Spanner, z []float64, norm float64) {
	t.Helper()
	gram, err := l.Span(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	Gz, err := gram.Mul(t.Context(), z)
	if err != nil {
		t.Fatal(err)
	}
	if got := floats.Dot(z, Gz); math.Abs(got-norm) > 1e-11*norm {
		t.Errorf("zᵀGz = %v, and ‖L*z‖² = %v", got, norm)
	}
}

func TestProjectionKeepsAFeatureThatSomeRowSees(t *testing.T) {
	l := &Basis{Phi: [][]float64{{0, 0, 0}, {0, 4, 0}, {1, 2, 3}, {0, 0, 0}}, N: 3, Q: 2}
	if reduced, kept := l.Project(); !slices.Equal(kept, []int{1, 2, 5, 6}) || reduced.Weights() != 4 {
		t.Errorf("kept weights %v, in a basis of %d", kept, reduced.Weights())
	}
	if points := (&Integers{[]int64{7, -1, 7}, 1}).Project(); !slices.Equal(points, []int64{-1, 7}) {
		t.Errorf("kept points %v", points)
	}
}

package convex

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/representer/internal/space"
)

func normals(random *rand.Rand, n int) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = random.NormFloat64()
	}
	return out
}

// wideBasis has more features than rows, of which every fourth is zero, so that both maps reduce it.
func wideBasis(random *rand.Rand, rows, features int) *space.Basis {
	l := &space.Basis{Phi: slices.Collect(slices.Chunk(normals(random, rows*features), rows)), N: rows, Q: 1}
	for j := 0; j < features; j += 4 {
		clear(l.Phi[j])
	}
	return l
}

// split returns the parts of v in S(A) and in its orthogonal complement.
func split(t *testing.T, l *space.Basis, m space.Map, v []float64) (f, g []float64) {
	t.Helper()
	f = make([]float64, len(v))
	if m == space.Proj {
		_, kept := l.Project()
		for _, k := range kept {
			f[k] = v[k]
		}
	} else {
		var z mat.VecDense
		if err := z.SolveVec(mat.NewDense(len(v), l.N, slices.Concat(l.Phi...)), mat.NewVecDense(len(v), v)); err != nil {
			t.Fatal(err)
		}
		f = l.Adjoint(z.RawVector().Data).C
	}
	return f, floats.SubTo(make([]float64, len(v)), v, f)
}

// failures counts the random f in S(A) and g orthogonal to it with Ω(f + g) < max(Ω(f), Ω(g)).
func failures(t *testing.T, p Penalty, m space.Map) (count int) {
	t.Helper()
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		l := wideBasis(random, 2, 6)
		f, _ := split(t, l, m, normals(random, 6))
		_, g := split(t, l, m, normals(random, 6))
		floats.Scale(math.Exp(2*random.NormFloat64()), g)
		if math.Abs(floats.Dot(f, g)) > 1e-9 || floats.Norm(g, 1) == 0 {
			t.Fatalf("%v is no complement of %v", g, f)
		}
		if p.Value(floats.AddTo(make([]float64, 6), f, g)) < max(p.Value(f), p.Value(g))*(1-1e-12) {
			count++
		}
	}
	return count
}

func TestEachPenaltyIsOrthomonotoneForItsMap(t *testing.T) {
	for _, p := range []Penalty{L2, L1, L1Squared} {
		if count := failures(t, p, p.Map()); count > 0 {
			t.Errorf("penalty %d fails %d times", p, count)
		}
	}
}

func TestL1IsNotOrthomonotoneForTheRealMap(t *testing.T) {
	for _, p := range []Penalty{L1, L1Squared} {
		if failures(t, p, space.Real) == 0 {
			t.Errorf("penalty %d never fails", p)
		}
	}
	// The one row sees (1, 2). The minimiser of (4 − w₁ − 2w₂)² + ‖w‖₁ is (0, 15/8), which is no multiple of that.
	p := Problem{L: &space.Basis{Phi: [][]float64{{1}, {2}}, N: 1, Q: 1}, Y: [][]float64{{4}}, Loss: Squared{}, Penalty: L1}
	if w := solve(t, p, 1).F.C; w[0] != 0 || math.Abs(w[1]-15.0/8) > 1e-9 {
		t.Errorf("the weights are %v", w)
	}
}

func solve(t *testing.T, p Problem, lambda float64) *Solution {
	t.Helper()
	s, err := p.Plan().Start(1<<30).Solve(t.Context(), lambda, Stop{Tolerance: 1e-9, Iterations: 100})
	if err != nil {
		t.Fatal(err)
	}
	if s.Residual > 1e-9 {
		t.Errorf("the residual is %g", s.Residual)
	}
	return s
}

// wholeSpaceMinimum descends on w = u − v with u, v ≥ 0, over every feature. That makes each penalty smooth.
func wholeSpaceMinimum(l *space.Basis, y []float64, loss func(y, f float64) (value, slope float64), p Penalty, lambda float64) (J float64) {
	uv := [2][]float64{make([]float64, len(l.Phi)), make([]float64, len(l.Phi))}
	slopes := make([]float64, l.N)
	for range 20000 {
		w, norm := floats.SubTo(make([]float64, len(l.Phi)), uv[0], uv[1]), floats.Sum(uv[0])+floats.Sum(uv[1])
		J = lambda * [...]float64{L2: floats.Dot(w, w), L1: norm, L1Squared: norm * norm}[p]
		for i := range y {
			f := 0.0
			for j, phi := range l.Phi {
				f += phi[i] * w[j]
			}
			value, slope := loss(y[i], f)
			J, slopes[i] = J+value, slope
		}
		for j, phi := range l.Phi {
			for side, sign := range []float64{1, -1} {
				own := [...]float64{L2: 2 * sign * w[j], L1: 1, L1Squared: 2 * norm}[p]
				uv[side][j] = max(0, uv[side][j]-0.01*(sign*floats.Dot(phi, slopes)+lambda*own))
			}
		}
	}
	return J
}

func TestTheMinimumInTheSubspaceIsThatOfTheWholeSpace(t *testing.T) {
	l := wideBasis(rand.New(rand.NewPCG(5, 6)), 4, 12)
	y := []float64{1, 0, 0, 1}
	for loss, formula := range map[Loss]func(y, f float64) (float64, float64){
		Squared{}:  func(y, f float64) (float64, float64) { return (f - y) * (f - y), 2 * (f - y) },
		Logistic{}: func(y, f float64) (float64, float64) { return math.Log(1+math.Exp(f)) - y*f, 1/(1+math.Exp(-f)) - y },
	} {
		for penalty, dimension := range map[Penalty]int{L2: 4, L1: 9, L1Squared: 9} {
			t.Run(fmt.Sprintf("%T %d", loss, penalty), func(t *testing.T) {
				const lambda = 0.3
				s := solve(t, Problem{L: l, Y: slices.Collect(slices.Chunk(y, 1)), Loss: loss, Penalty: penalty}, lambda)
				got, want := s.Loss+lambda*s.Penalty, wholeSpaceMinimum(l, y, formula, penalty, lambda)
				if math.Abs(got-want) > 1e-7*want || s.Dimension != dimension {
					t.Errorf("J = %v in %d dimensions, want %v in %d", got, s.Dimension, want, dimension)
				}
			})
		}
	}
}

// A solver that goes down a path of λ must end where one that starts there does.
func TestWarmStartsChangeNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	l := wideBasis(random, 30, 48)
	Y := make([][]float64, l.N)
	for i := range Y {
		Y[i] = []float64{float64(random.IntN(2))}
	}
	for _, p := range []Problem{{Loss: NewHinge(2)}, {Loss: Logistic{}}, {Loss: Logistic{}, Penalty: L1}, {Loss: Squared{}, Penalty: L1Squared}} {
		p.L, p.Y, p.H = l, Y, slices.Repeat([]float64{1}, l.N)
		solver := p.Plan().Start(1 << 30)
		for _, lambda := range []float64{100, 10, 1, 0.1, 3} {
			warm, err := solver.Solve(t.Context(), lambda, Stop{Tolerance: 1e-9, Iterations: 100})
			if err != nil {
				t.Fatal(err)
			}
			if cold := solve(t, p, lambda); !floats.EqualApprox(warm.F.C, cold.F.C, 1e-6) {
				t.Errorf("%T with penalty %d at λ = %v: %v from the last λ, and %v afresh", p.Loss, p.Penalty, lambda, warm.F.C, cold.F.C)
			}
		}
	}
}

func TestLossesHaveTheirGradients(t *testing.T) {
	tanh := func(v float64) (float64, float64) { return math.Tanh(v), 1 - math.Tanh(v)*math.Tanh(v) }
	for _, loss := range []Smooth{Squared{}, Logistic{}, Brier{}, Activated{tanh}} {
		for _, f := range [][]float64{{0.7}, {0.3, -1.2, 0.9}, {-0.3, 4, 0.9}} {
			y, grad, scratch := []float64{1, 0.2, -0.4}[:len(f)], make([]float64, len(f)), make([]float64, len(f))
			loss.Eval(y, f, grad)
			for o := range f {
				up, down := slices.Clone(f), slices.Clone(f)
				up[o], down[o] = f[o]+1e-6, f[o]-1e-6
				if want := (loss.Eval(y, up, scratch) - loss.Eval(y, down, scratch)) / 2e-6; math.Abs(grad[o]-want) > 1e-7 {
					t.Errorf("%T at %v: gradient %d is %v, want %v", loss, f, o, grad[o], want)
				}
			}
		}
	}
}

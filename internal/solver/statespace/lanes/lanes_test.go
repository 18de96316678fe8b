package lanes

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/numeric/simd/simdtest"
)

// run applies a program to random inputs in (0.1, 2.1). The tape has a spare frame that must stay untouched.
func run(t *testing.T, p *Program, uniforms []float64, steps int) *Machine {
	m, rng := &Machine{}, rand.New(rand.NewPCG(1, 2))
	m.Load(p, uniforms, steps+1)
	for i := range Flat(m.Input) {
		Flat(m.Input)[i] = 0.1 + 2*rng.Float64()
	}
	if err := m.Run(t.Context(), steps); err != nil {
		t.Fatal(err)
	}
	for _, v := range m.Tape[steps*p.Tape:] {
		if v != (Vector{}) {
			t.Error("a frame past the last step was written")
		}
	}
	return m
}

func near(t *testing.T, what any, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-13*max(1, math.Abs(want))) {
		t.Errorf("%v: got %g, want %g", what, got, want)
	}
}

func TestInstructions(t *testing.T) {
	tr := NewTrace()
	x, y, u := tr.Load(Input, 0), tr.Load(Input, 1), tr.Load(Uniform, 0)
	sin, cos := tr.SinCos(tr.Add(x, tr.Constant(1e15)))
	type formula struct {
		v    Value
		want func(x, y float64) float64
	}
	formulas := []formula{
		{-x, func(x, _ float64) float64 { return -x }},
		{tr.Sqrt(u), func(_, _ float64) float64 { return 3 }},
		{tr.Sum(-x, Product{y, -u}, Product{x, x}, Product{One, y}, Product{Zero, x}), func(x, y float64) float64 { return x*x - x - 8*y }},
		{tr.Reciprocal(-x), func(x, _ float64) float64 { return -1 / x }},
		{tr.Exp(tr.Mul(-x, y)), func(x, y float64) float64 { return math.Exp(-x * y) }},
		{tr.Log(x), func(x, _ float64) float64 { return math.Log(x) }},
		{sin, func(x, _ float64) float64 { return math.Sin(2 * math.Pi * math.Mod(x+1e15, 1)) }},
		{cos, func(x, _ float64) float64 { return math.Cos(2 * math.Pi * math.Mod(x+1e15, 1)) }},
		{tr.Gate(tr.Sqrt(tr.Add(x, -y)), x, y), func(x, y float64) float64 { return math.Sqrt(max(x-y, 0)) }},
	}
	var plus, minus []Product
	for n := 1.0; n <= 6; n++ {
		plus, minus = append(plus, Product{x, y}), append(minus, Product{-x, y})
		formulas = append(formulas,
			formula{tr.Sum(u, plus...), func(x, y float64) float64 { return 9 + n*x*y }},
			formula{tr.Sum(u, minus...), func(x, y float64) float64 { return 9 - n*x*y }})
	}
	for slot, f := range formulas {
		tr.Store(Tape, slot, f.v)
	}
	p := tr.Compile(Frames{Input: 2, Tape: len(formulas)})
	simdtest.EachPath(t, func(t *testing.T) {
		m := run(t, p, []float64{9}, 5)
		for i := range 5 * Width {
			step, lane := i/Width, i%Width
			for slot, f := range formulas {
				near(t, slot, m.Tape[step*p.Tape+slot][lane], f.want(m.Input[2*step][lane], m.Input[2*step+1][lane]))
			}
		}
	})
}

// Each next state reads others that are replaced in the same step.
func TestStateIsReplacedAtOnce(t *testing.T) {
	compile := func(backward bool) *Program {
		tr := NewTrace()
		a, b, c, x := tr.Load(State, 0), tr.Load(State, 1), tr.Load(State, 2), tr.Load(Input, 0)
		tr.Store(State, 0, tr.Add(b, x))
		tr.Store(State, 1, -c)
		tr.Store(State, 2, tr.MulAdd(tr.Mul(a, x), tr.Constant(0.5), b))
		tr.Store(Tape, 0, a)
		return tr.Compile(Frames{State: 3, Input: 1, Tape: 1, Backward: backward})
	}
	simdtest.EachPath(t, func(t *testing.T) {
		for i := range 24 {
			steps, backward := i/2, i%2 == 1
			m := run(t, compile(backward), nil, steps)
			for lane := range Width {
				var a, b, c float64
				for k := range steps {
					if backward {
						k = steps - 1 - k
					}
					near(t, "tape", m.Tape[k][lane], a)
					x := m.Input[k][lane]
					a, b, c = b+x, -c, a*x/2+b
				}
				for slot, want := range []float64{a, b, c} {
					near(t, slot, m.State[slot][lane], want)
				}
			}
		}
	})
}

func TestDerivatives(t *testing.T) {
	tr := NewTrace()
	x, y := tr.Load(Input, 0), tr.Load(Input, 1)
	sin, _ := tr.SinCos(y)
	f := tr.MulAdd(tr.Exp(-x), sin, -tr.Reciprocal(tr.Mul(x, y)))
	along := tr.NewTangent()
	along.Seed(x, One)
	along.Seed(y, x)
	for slot, v := range append(tr.Gradient([]Product{{One, f}}, []Value{x, y}), along.Of(f)) {
		tr.Store(Tape, slot, v)
	}
	m := run(t, tr.Compile(Frames{Input: 2, Tape: 3}), nil, 1)
	for lane := range Width {
		x, y := m.Input[0][lane], m.Input[1][lane]
		sin, cos := math.Sincos(2 * math.Pi * y)
		byX, byY := -math.Exp(-x)*sin+1/(x*x*y), 2*math.Pi*math.Exp(-x)*cos+1/(x*y*y)
		for slot, want := range []float64{byX, byY, byX + x*byY} {
			near(t, slot, m.Tape[slot][lane], want)
		}
	}
}

func TestSeveralWaysGiveTheBitsOfEachAlone(t *testing.T) {
	tr := NewTrace()
	x, state := tr.Load(Input, 0), tr.Load(State, 0)
	tr.Store(State, 0, tr.MulAdd(tr.Exp(tr.Mul(-x, tr.Sqrt(tr.Load(Uniform, 0)))), state, tr.Gate(tr.Log(x), x, tr.Reciprocal(tr.Load(Input, 1)))))
	p, uniforms := tr.Compile(Frames{State: 1, Input: 2}), []float64{2}
	const steps = 23
	simdtest.EachPath(t, func(t *testing.T) {
		for _, ways := range []int{2, 4} {
			var all, one Machine
			all.LoadWays(p, ways, uniforms, steps)
			for i := range Flat(all.Input) {
				Flat(all.Input)[i] = 1.1 + math.Sin(float64(i))
			}
			if err := all.Run(t.Context(), steps); err != nil {
				t.Fatal(err)
			}
			for way := range ways {
				one.Load(p, uniforms, steps)
				for slot := range one.Input {
					one.Input[slot] = all.Input[slot*ways+way]
				}
				if err := one.Run(t.Context(), steps); err != nil || all.State[way] != one.State[0] {
					t.Errorf("way %d of %d ends at %v, want %v (%v)", way, ways, all.State[way], one.State[0], err)
				}
			}
		}
	})
}

func TestLogsAddUpAtTheEndsOfTheirRange(t *testing.T) {
	tr := NewTrace()
	tr.AddLog(0, tr.Mul(tr.Load(Input, 0), tr.Load(Uniform, 0)))
	p := tr.Compile(Frames{State: 1, Input: 1})
	simdtest.EachPath(t, func(t *testing.T) {
		for _, scale := range []float64{1e-74, 1, 1e74} {
			m := run(t, p, []float64{scale}, 11)
			for lane := range Width {
				want := 0.0
				for _, x := range m.Input[:11] {
					want += math.Log(x[lane] * scale)
				}
				near(t, scale, m.State[0][lane], want)
			}
		}
		if got := run(t, p, []float64{0}, unroll).State[0][0]; !math.IsInf(got, -1) {
			t.Errorf("the logs of zeros add up to %g", got)
		}
	})
}

func TestLogsOfAUniformAddUp(t *testing.T) {
	tr := NewTrace()
	tr.AddLog(0, tr.Sqrt(tr.Load(Uniform, 0)))
	p := tr.Compile(Frames{State: 1})
	simdtest.EachPath(t, func(t *testing.T) {
		near(t, "11 logs of 3", run(t, p, []float64{9}, 11).State[0][0], 11*math.Log(3))
	})
}

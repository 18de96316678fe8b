package noise

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/internal/inference/learn"
)

func mustNew(t *testing.T, spec Spec, rows *Rows) *Model {
	t.Helper()
	spec.Unit, spec.Variance = 2, slices.Repeat([]float64{1}, len(spec.Outputs))
	m, err := New(spec, rows, slices.Repeat([]float64{1}, rows.N*len(spec.Outputs)))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func expect(t *testing.T, got, want []float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBlocksFollowTheFormula(t *testing.T) {
	rows := &Rows{N: 2, Own: []float64{1, 0.5, 0.5, 2, 4, 0, 0, 0}, Weight: []float64{1, 0.5}}
	m := mustNew(t, Spec{Outputs: []string{"a", "b"}, Fixed: []float64{0.1, 0.2}, ErrorScale: []float64{2, 3}}, rows)
	expect(t, m.For(rows).Blocks, []float64{4.1, 3, 3, 18.2, 32.2, 0, 0, 0.4})
	expect(t, m.For(&Rows{N: 1000}).Blocks, []float64{0.1, 0, 0, 0.2})

	full := m.For(&Rows{N: 1, Full: mat.NewSymDense(2, []float64{1, 0.5, 0.5, 2})}).Full
	expect(t, []float64{full.At(0, 0), full.At(0, 1), full.At(1, 1)}, []float64{4, 3, 18})
}

func TestLabelsAndDirections(t *testing.T) {
	rows := &Rows{N: 5, Label: []int32{0, 1, 1, 1, 0}, Along: []int32{-1, -1, -1, -1, 1}}
	spec := Spec{Outputs: []string{"y"}, Inputs: []string{"u", "v"}, Labels: []string{"old", "new", "unseen"}}
	m := mustNew(t, spec, rows).Family(rows).Model([]float64{math.Log(1), math.Log(5), math.Log(7)}).(*Model)
	query := &Rows{N: 6, Label: []int32{0, 1, 2, -1, 0, 0}, Along: []int32{-1, -1, -1, -1, 0, 1}}
	expect(t, m.For(query).Blocks, []float64{1, 5, 4, 4, 0, 7})
	expect(t, m.For(&Rows{N: 3}).Blocks, []float64{4})
	if v := m.Values()[2]; v.Name != "noise_var[d/dv]" || math.Abs(v.Value-7*4) > 1e-12 {
		t.Errorf("the derivative's σ² is reported as %+v", v)
	}

	spec.Labels = []string{"new", "newer"}
	later := &Rows{N: 2, Label: []int32{0, 1}}
	expect(t, mustNew(t, spec, later).Family(later).StartedAt(m).Theta(), []float64{math.Log(5), math.Log(4)})
}

func TestErrorScaleNeedsErrors(t *testing.T) {
	spec := Spec{Outputs: []string{"y"}, Variance: []float64{1}, LearnErrorScale: true}
	if _, err := New(spec, &Rows{N: 1}, []float64{0}); err == nil {
		t.Error("an error scale was accepted without errors to scale")
	}
}

// rich returns a family with every kind of parameter, and a random θ.
func rich(t *testing.T, inputs int) (learn.NoiseFamily, *Rows, []float64) {
	const n = 40
	rng := rand.New(rand.NewPCG(1, uint64(inputs)))
	rows := &Rows{N: n}
	if inputs > 0 {
		rows.Varies = make([][]float64, inputs)
	}
	for i := range int32(n) {
		c := rng.Float64() - 0.5
		rows.Own = append(rows.Own, 1+rng.Float64(), c, c, 1)
		rows.Label, rows.Along = append(rows.Label, i%2), append(rows.Along, i%7/6-1)
		rows.Weight = append(rows.Weight, 0.1+rng.Float64())
		for d := range rows.Varies {
			rows.Varies[d] = append(rows.Varies[d], rng.ExpFloat64())
		}
	}
	f := mustNew(t, Spec{Outputs: []string{"a", "b"}, Inputs: []string{"x"}, Labels: []string{"p", "q"}, LearnErrorScale: true}, rows).Family(rows)
	theta := f.Theta()
	for j := range theta {
		theta[j] += 0.2 * rng.NormFloat64()
	}
	return f, rows, theta
}

func TestChainRuleMatchesDifferences(t *testing.T) {
	for inputs := range 4 {
		f, rows, theta := rich(t, inputs)
		w := make([]float64, 4*rows.N)
		for k := range w {
			w[k] = math.Sin(float64(k * k))
		}
		value := func(theta []float64) float64 {
			return floats.Dot(w, f.Blocks(theta, nil, nil).Blocks) + f.Penalty(make([]float64, len(theta)), theta, 3)
		}
		grad := make([]float64, len(theta))
		value(theta)
		f.Chain(grad, theta, w, nil)
		f.Penalty(grad, theta, 3)
		for j := range f.Params() {
			up, down := slices.Clone(theta), slices.Clone(theta)
			up[j] += 1e-5
			down[j] -= 1e-5
			if want := (value(up) - value(down)) / 2e-5; math.Abs(grad[j]-want) > 1e-6*(1+math.Abs(want)) {
				t.Errorf("%d inputs, element %d: gradient %g, differences give %g", inputs, j, grad[j], want)
			}
		}
	}
}

func TestCurveIsHeldBeyondTheData(t *testing.T) {
	f, rows, theta := rich(t, 1)
	lo, hi := floats.Min(rows.Varies[0]), floats.Max(rows.Varies[0])
	blocks := f.Model(theta).(*Model).For(&Rows{N: 4, Varies: [][]float64{{lo - 100, lo, hi, hi + 100}}})
	expect(t, blocks.Row(0), blocks.Row(1))
	expect(t, blocks.Row(3), blocks.Row(2))
	if blocks.Row(1)[0] == blocks.Row(2)[0] {
		t.Error("the curve is flat")
	}
}

func TestVariancesAverageTheTrainingRows(t *testing.T) {
	f, rows, theta := rich(t, 2)
	m := f.Model(theta).(*Model)
	white, mean, count := m.For(&Rows{N: rows.N, Label: rows.Label, Varies: rows.Varies}), make([]float64, 2), 0.0
	for i, along := range rows.Along {
		if along < 0 {
			mean[0], mean[1], count = mean[0]+white.Row(i)[0], mean[1]+white.Row(i)[3], count+1
		}
	}
	floats.Scale(1/count, mean)
	expect(t, m.Variances(), mean)
}

func TestModelSurvivesJSON(t *testing.T) {
	f, rows, theta := rich(t, 2)
	floored, _ := f.Model(theta).Absorb([]float64{1e-10, 0})
	m, restored := floored.(*Model), &Model{}
	text, err := json.Marshal(m)
	if err == nil {
		err = json.Unmarshal(text, restored)
	}
	if err != nil || !reflect.DeepEqual(m.For(rows), restored.For(rows)) || !slices.Equal(m.Values(), restored.Values()) {
		t.Errorf("the model changed in JSON: %v", err)
	}
}

func TestWhiteEvidenceIsThatOfIndependentCells(t *testing.T) {
	y, spec := []float64{1, -3, math.NaN()}, Spec{Outputs: []string{"y"}}
	evidence := func(rows *Rows) float64 {
		f := mustNew(t, spec, rows).Family(rows)
		return f.WhiteEvidence(f.Theta(), y)
	}
	logDensity := func(y, variance float64) float64 { return distuv.Normal{Sigma: math.Sqrt(variance)}.LogProb(y) }
	// The mean square is 5. The rows' own errors make up 2 of that, which leaves σ² = 3.
	expect(t, []float64{evidence(&Rows{N: 3}), evidence(&Rows{N: 3, Own: []float64{1, 3, 0}})},
		[]float64{logDensity(1, 5) + logDensity(-3, 5), logDensity(1, 4) + logDensity(-3, 6)})
	if spec.Fixed = []float64{1}; !math.IsInf(evidence(&Rows{N: 3}), -1) {
		t.Error("a fixed σ² has a rival that learns it")
	}
}

func TestDerivedFamiliesLeaveTheirParentAlone(t *testing.T) {
	rows := &Rows{N: 3, Own: []float64{1, 2, 3}}
	f, theta := mustNew(t, Spec{Outputs: []string{"y"}}, rows).Family(rows), []float64{0}
	expect(t, f.Weighted([]float64{1, 0.5, 0.25}).Blocks(theta, nil, nil).Blocks, []float64{2, 6, 16})
	expect(t, f.Select([]int32{2, 0}, []float64{1, 1}).Blocks(theta, nil, nil).Blocks, []float64{4, 2})
	expect(t, f.Blocks(theta, nil, nil).Blocks, []float64{2, 3, 4})
}

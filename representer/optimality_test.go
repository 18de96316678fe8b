package representer_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

// The conditions are checked from the weights or coefficients that a user gets, by formulas of their own.

func pseudoHuber(y, f, grad []float64) (loss float64) {
	for o := range f {
		root := math.Hypot(f[o]-y[o], 0.5)
		loss, grad[o] = loss+root, (f[o]-y[o])/root
	}
	return loss
}

// lossAt returns the loss of row i and its gradient, as the documentation states them.
func lossAt(d representer.Data, s representer.Summary, i int, f []float64) (loss float64, grad []float64) {
	grad = make([]float64, len(f))
	if s.Classes != nil {
		class := slices.Index(s.Classes, must(d.Table.Column(d.Y[0])).Cell(i))
		logits := append(make([]float64, len(s.Classes)-len(f)), f...)
		for o := range f {
			if grad[o] = math.Exp(f[o] - floats.LogSumExp(logits)); s.Outputs[o] == s.Classes[class] {
				grad[o]--
			}
		}
		return floats.LogSumExp(logits) - logits[class], grad
	}
	y := make([]float64, len(f))
	for o, name := range d.Y {
		y[o] = column(d.Table, name)[i]
	}
	if s.Loss == "custom" {
		return pseudoHuber(y, f, grad), grad
	}
	for o := range f {
		value, slope := f[o], 1.0
		if s.Activation == representer.Tanh {
			value, slope = math.Tanh(f[o]), 1-math.Pow(math.Tanh(f[o]), 2)
		}
		if !math.IsNaN(y[o]) {
			miss := value - y[o]
			loss, grad[o] = loss+miss*miss, 2*miss*slope
		}
	}
	return loss, grad
}

// gradients returns the sum of the losses, and their gradient by output and row, for f(o, i) + b.
// It checks the intercept's condition.
func gradients(t *testing.T, d representer.Data, s representer.Summary, intercept bool, f func(o, i int) float64) (sum float64, g [][]float64) {
	t.Helper()
	g = make([][]float64, len(s.Outputs))
	for i := range s.Rows {
		prediction := slices.Clone(s.Intercept)
		for o := range prediction {
			prediction[o] += f(o, i)
		}
		loss, grad := lossAt(d, s, i, prediction)
		sum += loss
		for o := range g {
			g[o] = append(g[o], grad[o])
		}
	}
	for o := range g {
		if intercept {
			near(t, "the intercept's gradient", floats.Sum(g[o]), 0, 1e-6*floats.Norm(slices.Concat(g...), math.Inf(1)))
		} else if s.Intercept[o] != 0 {
			t.Fatalf("the intercept is %v", s.Intercept)
		}
	}
	return sum, g
}

func checkWeights(t *testing.T, d representer.Data, opts representer.Options) {
	t.Helper()
	m := learn(t, d, opts)
	s, w, x, p := m.Summary(), weightValues(m), points(d), len(d.X)
	loss, g := gradients(t, d, s, !opts.NoIntercept, func(o, i int) float64 { return floats.Dot(w[o*p:(o+1)*p], x[i]) })
	penalised, slopes := slices.Clone(w), make([]float64, len(w))
	for k := range w {
		feature := slices.Clone(column(d.Table, d.X[k%p]))
		mean, sd := stat.PopMeanStdDev(feature, nil)
		if opts.NoStandardize {
			sd = 1
		}
		if !opts.NoIntercept {
			floats.AddConst(-mean, feature)
		}
		penalised[k], slopes[k] = w[k]*sd, floats.Dot(feature, g[k/p])/sd
	}
	norm := floats.Norm(penalised, 1)
	tau, penalty := s.Lambda, norm
	switch s.Penalty {
	case representer.L1Squared:
		tau, penalty = 2*s.Lambda*norm, norm*norm
	case representer.L2:
		penalty = floats.Dot(penalised, penalised)
		floats.Scale(-2*s.Lambda, penalised)
		allNear(t, "gradient", slopes, penalised, 2e-6*floats.Norm(penalised, math.Inf(1)))
	}
	near(t, "the objective", s.Objective, loss+s.Lambda*penalty, 1e-9*s.Objective)
	for k := 0; k < len(w) && s.Penalty != representer.L2; k++ {
		if w[k] == 0 {
			near(t, "the gradient of a zero weight", slopes[k], 0, tau*(1+1e-6))
		} else {
			near(t, "the gradient of a weight", slopes[k], -math.Copysign(tau, w[k]), tau*1e-6)
		}
	}
	if s.Penalty != representer.L2 && (norm == 0 || !slices.Contains(w, 0)) {
		t.Errorf("%d of %d weights are not zero, which tests only half of the conditions", s.NonZero, len(w))
	}
}

// eachLoss runs check for every smooth loss, with and without an intercept.
func eachLoss(t *testing.T, rows, inputs int, base representer.Options, check func(*testing.T, representer.Data, representer.Options)) {
	gaps := sample(rows, inputs, "u", "v")
	for i := 0; i < rows; i += 3 {
		column(gaps.Table, "v")[i] = math.NaN()
	}
	custom, activated := base, base
	custom.LossFunc, activated.Activation = pseudoHuber, representer.Tanh
	bounded := sample(rows, inputs, "v")
	for i, v := range column(bounded.Table, "v") {
		column(bounded.Table, "v")[i] = 0.8 * math.Tanh(v+2*column(bounded.Table, "x0")[i])
	}
	for name, c := range map[string]struct {
		representer.Data
		representer.Options
	}{
		"squared": {sample(rows, inputs, "u"), base}, "two outputs": {sample(rows, inputs, "u", "v"), base}, "missing cells": {gaps, base},
		"two classes": {sample(rows, inputs, "two"), base}, "three classes": {sample(rows, inputs, "three"), base},
		"custom": {sample(rows, inputs, "u", "v"), custom}, "activation": {bounded, activated},
	} {
		for _, c.NoIntercept = range []bool{false, true} {
			c.NoStandardize = c.NoIntercept
			t.Run(fmt.Sprintf("%s/%dx%d/%s/%v", base.Penalty, rows, inputs, name, c.NoIntercept), func(t *testing.T) { check(t, c.Data, c.Options) })
		}
	}
}

func TestWeightsAreOptimal(t *testing.T) {
	for _, penalty := range []representer.Penalty{representer.L2, representer.L1, representer.L1Squared} {
		opts := representer.Options{Features: representer.Polynomial(1), Penalty: penalty, Lambda: 3}
		eachLoss(t, 60, 20, opts, checkWeights)
		opts.Lambda = 0.5
		eachLoss(t, 20, 50, opts, checkWeights)
	}
}

func TestWeightsAreOptimalForEqualFeaturesAndATinyLambda(t *testing.T) {
	d := sample(40, 150, "u")
	d.Table[1].Floats = d.Table[0].Floats
	checkWeights(t, d, representer.Options{Penalty: representer.L1, Lambda: 1e-4})
	checkWeights(t, d, representer.Options{Penalty: representer.L1Squared, Lambda: 1e-4})
}

// expansion returns z by output, and Σ_j exp(−|x_i − x_j|²/2)·z_j.
func expansion(m *representer.Model, d representer.Data) (z, f [][]float64) {
	x := points(d)
	for _, c := range m.Coefficients()[len(d.X):] {
		values := make([]float64, len(x))
		for j, coefficient := range c.Floats {
			for i := 0; i < len(x) && coefficient != 0; i++ {
				values[i] += coefficient * math.Exp(-math.Pow(floats.Distance(x[i], x[j], 2), 2)/2)
			}
		}
		z, f = append(z, c.Floats), append(f, values)
	}
	return z, f
}

func checkCoefficients(t *testing.T, d representer.Data, opts representer.Options) {
	t.Helper()
	m := learn(t, d, opts)
	s := m.Summary()
	z, f := expansion(m, d)
	loss, g := gradients(t, d, s, !opts.NoIntercept, func(o, i int) float64 { return f[o][i] })
	all, want := slices.Concat(z...), slices.Concat(g...)
	near(t, "the objective", s.Objective, loss+s.Lambda*floats.Dot(all, slices.Concat(f...)), 1e-8*s.Objective)
	floats.Scale(-2*s.Lambda, all)
	allNear(t, "−2λz", all, want, 1e-6*floats.Norm(want, math.Inf(1)))
}

func TestCoefficientsAreOptimal(t *testing.T) {
	for _, lambda := range []float64{0.5, 1e-3} {
		eachLoss(t, 50, 2, representer.Options{Kernel: unitRBF, Lambda: lambda}, checkCoefficients)
	}
}

func TestManyClassesAreSolvedByConjugateGradients(t *testing.T) {
	d := sample(120, 2, "many")
	labels := make([]string, 120)
	for i, u := range column(d.Table, "u") {
		labels[i] = fmt.Sprint("c", int(3.5+3.4*math.Tanh(u/2-1)))
	}
	d.Table = append(d.Table, table.Text("many", labels))
	checkCoefficients(t, d, representer.Options{Kernel: unitRBF, Lambda: 0.01})
}

func TestNewtonNeedsNoMemoryForAFactor(t *testing.T) {
	opts := representer.Options{Kernel: unitRBF, Lambda: 0.05}
	opts.MaxMemory = 8*150*150 + 1000
	checkCoefficients(t, sample(150, 2, "three"), opts)
}

func TestMachinesAreOptimal(t *testing.T) {
	// The larger problem does not fit in one working set.
	for rows, y := range map[int]string{90: "three", 900: "two"} {
		for _, noIntercept := range []bool{false, true} {
			const lambda = 0.02
			d := sample(rows, 2, y)
			m := learn(t, d, representer.Options{Kernel: unitRBF, Loss: representer.Hinge, Lambda: lambda, NoIntercept: noIntercept})
			s, labels := m.Summary(), must(d.Table.Column(y))
			z, f := expansion(m, d)
			objective := 0.0
			for o, pair := range s.Outputs {
				var positive, negative string
				must(fmt.Sscanf(pair, "%s vs %s", &positive, &negative))
				for i := range rows {
					sign := map[string]float64{positive: 1, negative: -1}[labels.Cell(i)]
					alpha, slack := 2*lambda*sign*z[o][i], sign*(sign-f[o][i]-s.Intercept[o])
					if alpha < 0 || alpha > 1 || sign == 0 && z[o][i] != 0 || alpha > 0 && slack < -1e-6 || alpha < 1 && slack > 1e-6 {
						t.Fatalf("%s, row %d: α/C = %v with slack %v", pair, i, alpha, slack)
					}
					objective += max(0, slack) + lambda*z[o][i]*f[o][i]
				}
				if !noIntercept {
					near(t, "Σz", floats.Sum(z[o]), 0, 1e-9)
				}
			}
			near(t, "the objective", s.Objective, objective, 1e-9*objective)
		}
	}
}

// Two points at ±1 have the widest margin with w = 1 and b = 0, and a tiny λ asks for that margin.
func TestTheHardMargin(t *testing.T) {
	d := sample(4, 1, "two")
	d.Table[0].Floats, d.Table[3].Ints, d.Table[3].Labels = []float64{-3, -1, 1, 2}, []int64{0, 0, 1, 1}, []string{"no", "yes"}
	m := learn(t, d, representer.Options{Features: representer.Polynomial(1), Loss: representer.Hinge, Lambda: 1e-9})
	allNear(t, "w and b", append(weightValues(m), m.Summary().Intercept...), []float64{1, 0}, 1e-6)
}

func TestALinearMachineIsThatOfTheLinearKernel(t *testing.T) {
	d := sample(800, 3, "two") // more than one working set
	opts := representer.Options{Features: representer.Polynomial(1), Loss: representer.Hinge, Lambda: 0.1, NoStandardize: true}
	want := learn(t, d, opts).Summary().Objective
	opts.Features, opts.Kernel = representer.Features{}, covariance.MustParse("linear(length=1)")
	near(t, "the objective", learn(t, d, opts).Summary().Objective, want, 1e-6*want)
}

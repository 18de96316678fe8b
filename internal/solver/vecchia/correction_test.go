package vecchia

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
)

// coarsely conditions with so few rows for a query that their error is plain.
func (p problem) coarsely(t *testing.T, inducing int) *conditional {
	layout := p.condition(t, Method, solver.Options{Neighbors: 7, Inducing: inducing}).(*conditional).Layout()
	layout.Rule.Near, layout.Rule.NearManyDimensions, layout.Rule.NearFullScale, layout.Rule.Coarse = 30, 30, 30, 0
	return p.condition(t, Method, solver.Options{Layout: layout}).(*conditional)
}

func TestACorrectionMakesTheMeansExactAndKeepsTheVariances(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 1))
	for name, p := range map[string]problem{
		"six inputs":                  newProblem(t, "matern52(length=1.5) + rbf(length=0.7)", uniformSites(rng, 700, 6), 1, 0.05),
		"two outputs with some cells": awkwardProblem(t, "matern52(length=0.5) + matern32(length=0.2)", 300),
	} {
		for _, inducing := range []int{-1, 16} {
			plain, at := p.coarsely(t, inducing), uniformSites(rng, 20, len(p.data.Sites.X))
			c, y := must(plain.Corrected(t.Context(), 200, 1e-10)), [][]float64{must(plain.detrended(t.Context()))}
			ask := func(c solver.Conditional, summand int) *solver.Moments {
				return must(must(c.Predictor(t.Context(), y, nil)).Predict(t.Context(), solver.Query{Sites: at, Summand: summand, Variance: true}))
			}
			exact := p.condition(t, dense.Method, solver.Options{})
			if off := floats.Distance(ask(plain, solver.All).Means[0], ask(exact, solver.All).Means[0], math.Inf(1)); off < 0.01 {
				t.Fatalf("%s: the neighbours alone are within %.3g", name, off)
			}
			for _, summand := range []int{solver.All, 1} {
				agree(t, name+": the mean", ask(c, summand).Means[0], ask(exact, summand).Means[0], 1e-7)
				agree(t, name+": the variance", ask(c, summand).V, ask(plain, summand).V, 1e-12)
			}
			weighted := arrays.Map(must(c.Weights(t.Context(), at)), func(w []float64) float64 { return floats.Dot(w, y[0]) })
			agree(t, name+": the weights' mean", weighted, ask(exact, solver.All).Means[0], 1e-7)
		}
	}
}

func TestAFewStepsLeaveAboutTheErrorThatIsReported(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 2))
	p, at := newProblem(t, "matern52(length=1.5)", uniformSites(rng, 900, 7), 1, 0.01), uniformSites(rng, 200, 7)
	p.data.H = nil
	plain, exact := p.coarsely(t, -1), predict(t, p.condition(t, dense.Method, solver.Options{}), at)
	_, before := shortfall(predict(t, plain, at), exact)
	c := must(plain.Corrected(t.Context(), 10, 0))
	_, after := shortfall(predict(t, c, at), exact)
	reported := must(c.(solver.Gauge).Accuracy(t.Context())).Mean
	if ratio := reported / math.Sqrt(after); after > before/9 || ratio < 0.4 || ratio > 2.5 {
		t.Errorf("the error went from %.3f sd to %.3f, and %.3f is reported", math.Sqrt(before), math.Sqrt(after), reported)
	}
}

func TestACorrectionOutlivesUpdatesAndSaving(t *testing.T) {
	const n, added = leastExtended + 30, 20
	rng := rand.New(rand.NewPCG(4, 3))
	all, at := waveProblem("matern52(length=1.5)", n, 6, 0.04), uniformSites(rng, 50, 6)
	all.data.H = nil
	first := all
	first.data = &solver.Data{Sites: all.data.Sites.Slice(0, n-added), Q: 1, Y: all.data.Y[:n-added]}
	c := must(first.coarsely(t, -1).Corrected(t.Context(), 100, 1e-4))
	predict(t, c, at)
	grown := must(c.(solver.Extender).Extend(t.Context(), all.data, all.noise))
	layout, got, exact := grown.(solver.Refiner).Layout(), predict(t, grown, at), predict(t, all.condition(t, dense.Method, solver.Options{}), at)
	agree(t, "the restored mean", predict(t, all.condition(t, Method, solver.Options{Layout: layout}), at).Means[0], got.Means[0], 1e-10)
	_, corrected := shortfall(got, exact)
	if _, plain := shortfall(predict(t, all.coarsely(t, -1), at), exact); corrected > plain/25 {
		t.Errorf("after the update, means are off by %.3f sd, and by %.3f with no correction", math.Sqrt(corrected), math.Sqrt(plain))
	}
	layout.Correction = layout.Correction[1:]
	if _, err := Method.New(all.data, solver.Options{Layout: layout}).Condition(t.Context(), all.model, all.noise); !errors.Is(err, errDamagedLayout) {
		t.Errorf("a correction of the wrong length: %v", err)
	}
}

func TestACorrectionThatIsHugeOrWeighsAMissingCellIsRefused(t *testing.T) {
	p := awkwardProblem(t, "matern52(length=0.5)", 100)
	layout := p.coarsely(t, -1).Layout()
	missing, seen := slices.IndexFunc(p.data.Y, math.IsNaN), slices.IndexFunc(p.data.Y, func(y float64) bool { return !math.IsNaN(y) })
	for cell, weight := range map[int]float64{missing: 1, seen: 1e200} {
		layout.Correction = make([]float64, len(p.data.Y))
		layout.Correction[cell] = weight
		if _, err := Method.New(p.data, solver.Options{Layout: layout}).Condition(t.Context(), p.model, p.noise); !errors.Is(err, errDamagedLayout) {
			t.Errorf("a weight of %g on the value %g: %v", weight, p.data.Y[cell], err)
		}
	}
}

package gp

import (
	"cmp"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/solver"
)

// This file hands each layer its own part of the options.

func (o Options) likelihood() likelihood.Likelihood {
	var names []string
	if o.Log {
		names = append(names, "log")
	}
	if o.Robust {
		names = append(names, "robust")
	}
	families, _ := o.families() // settling refuses a fault
	return likelihood.With(likelihood.New(names...), families)
}

func (o Options) reading() schema.Options {
	return schema.Options{
		TimeUnit: o.TimeUnit, LonLat: o.LonLat, Kernel: o.Kernel.String(),
		Likelihood: o.likelihood(), SkipBadRows: o.SkipBadRows,
	}
}

var degrees = []Mean{ConstantMean, LinearMean, QuadraticMean}

func (o Options) trend() schema.Trend {
	return schema.Trend{
		Degree:  slices.Index(degrees, o.Mean),
		Steps:   arrays.Map(o.Steps, func(s Step) schema.Step { return schema.Step(s) }),
		Seasons: arrays.Map(o.Seasons, func(s Season) schema.Season { return schema.Season(s) }),
	}
}

var couplings = map[Coupling]kernel.Coupling{Correlated: kernel.Correlated, Independent: kernel.Independent, Shared: kernel.Shared}

// spec lacks the trend's terms, which depend on the rows.
func (o Options) spec(s *schema.Schema) model.Spec {
	return model.Spec{
		Space: s.Space, Outputs: s.Y, Likelihood: s.Likelihood, NoiseLabels: s.NoiseLabels, Columns: len(s.Names()),
		Kernel: cmp.Or(o.Kernel.String(), model.DefaultKernel(likelihood.HasFamilies(s.Likelihood), len(s.Space.Inputs))), Coupling: couplings[o.Outputs], Lambda: o.Lambda, Monotone: o.constraint(s),
		NoiseVar: o.NoiseVar, ErrorScale: o.ErrorScale, LearnErrorScale: o.LearnErrorScale,
		Solver: string(o.Solver), Tuning: solver.Options{Seed: o.Seed, Neighbors: o.Neighbors, Inducing: o.Inducing, FirstRule: o.firstRule},
		StandardErrors: o.StandardErrors, Averaged: o.Parameters != Best, Rough: o.rough, MaxMemory: o.MaxMemory, Progress: o.Progress,
	}
}

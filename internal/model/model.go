// Package model fits one model to rows of numbers, and answers questions about it. It puts a likelihood, a
// trend and a noise model around the Gaussian process of package inference. What it takes and gives is
// in the data's units; the scaling that the solvers see is its own affair.
package model

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/randvec"
)

// Spec describes a model whose columns have become numbers.
type Spec struct {
	Space   kernel.Space
	Outputs []string
	// Kernel is text, which may leave parameters free. It is empty for the default.
	Kernel     string
	Coupling   kernel.Coupling
	Terms      []trend.Term
	Likelihood likelihood.Likelihood
	// NoiseLabels have a σ² each. NoiseVar and ErrorScale are by output, or nil.
	NoiseLabels          []string
	NoiseVar, ErrorScale []float64
	LearnErrorScale      bool
	// Lambda, if positive, is the ridge.
	Lambda float64
	// Monotone is nil for a fit with no constraint.
	Monotone *Monotone

	// Solver is a name that package auto knows.
	Solver         string
	Tuning         solver.Options
	StandardErrors bool
	// Averaged asks learning for the uncertainty of the parameters.
	Averaged bool
	// Rough learns just well enough to compare models.
	Rough bool
	// Columns counts those of the caller's table, which take memory too.
	Columns   int
	MaxMemory int64
	// Progress may be nil.
	Progress func(stage string, fraction float64)
}

// Places say where each row is, and all that picks its trend and its white noise.
type Places struct {
	Sites              *kernel.Sites // one coordinate per input
	Covariates, Varies [][]float64
	// Label is each row's index into Spec.NoiseLabels, or nil.
	Label []int32
	Sizes
}

// Rows are training rows, or those of a query. A function that takes them takes over Y and Own.
type Rows struct {
	Places
	// Y has the cells, with NaN for the missing ones. It is nil if the outputs are not known.
	Y []float64
	// Own has each row's own q×q covariance, and Between that between different rows. Either may be nil.
	Own     []float64
	Between *mat.SymDense
	// Vectors are the rows, if they came as random vectors.
	Vectors []randvec.Vector
	// Weight divides each row's noise, under a likelihood with tails.
	Weight []float64
	// Censored is 1 or −1 in a cell whose truth is above or below its Y. It is nil if there is none.
	Censored []int8
	// Standins are by cell, from an earlier fit, or nil.
	Standins []ep.Standin
}

// Selected returns some rows of q outputs as a query, with nothing that ties them to others.
func (r Rows) Selected(rows []int, q int) Rows {
	index := make([]int32, len(rows))
	for k, i := range rows {
		index[k] = int32(i)
	}
	each := func(columns [][]float64) (out [][]float64) {
		for _, column := range columns {
			out = append(out, arrays.Gather(column, rows))
		}
		return out
	}
	places := Places{r.Sites.Select(index), each(r.Covariates), each(r.Varies), arrays.GatherRows(r.Label, rows, 1),
		Sizes{arrays.GatherRows(r.Exposure, rows, 1), arrays.GatherRows(r.Trials, rows, 1)}}
	return Rows{Places: places, Y: arrays.GatherRows(r.Y, rows, q), Own: arrays.GatherRows(r.Own, rows, q*q), Censored: arrays.GatherRows(r.Censored, rows, q)}
}

func (r Rows) noiseRows() *noise.Rows {
	return &noise.Rows{N: r.Sites.Len(), Own: r.Own, Label: r.Label, Along: directions(r.Sites), Varies: r.Varies, Weight: r.Weight}
}

// directions returns the direction of each site, which for a combination is its first term's.
func directions(sites *kernel.Sites) []int32 {
	if sites.Along == nil || sites.First == nil {
		return sites.Along
	}
	return arrays.Gather(sites.Along, sites.First[:sites.Len()])
}

// Searches reports whether the kernel is to be searched for.
func (s Spec) Searches() bool { return s.Kernel == covariance.Auto().String() }

// DefaultKernel is that of a model with or without a likelihood other than the Gaussian, on so many inputs.
func DefaultKernel(linked bool, inputs int) string {
	if linked && inputs <= learn.FewInputs {
		return linkedKernel
	}
	return defaultKernel
}

// bind ties kernel text to a setting.
func bind(text string, setting kernel.Setting) (*kernel.Model, error) {
	expr, err := kernel.Parse(cmp.Or(text, defaultKernel))
	if err != nil {
		return nil, message.Errorf(message.BadOption, "%w", err)
	}
	m, err := kernel.Bind(expr, setting)
	switch {
	case errors.Is(err, kernel.ErrScale):
		return nil, err
	case err != nil:
		return nil, message.Errorf(message.BadOption, "%w", err)
	}
	return m, m.Check(setting.Sites)
}

func (s Spec) setting(sites *kernel.Sites, unit float64, variance []float64) kernel.Setting {
	return kernel.Setting{Space: s.Space, Outputs: s.Outputs, Coupling: s.Coupling, Unit: unit, Variance: variance, Sites: sites}
}

// CheckSites says, without a fit, if the kernel cannot be asked for these slopes or means.
func (s Spec) CheckSites(sites *kernel.Sites) error {
	if err := s.Monotone.CheckSites(s.Space, sites); err != nil || sites.Len() == 0 || sites.Plain() || s.Searches() {
		return err
	}
	sites, err := s.Space.Embed(sites)
	if err == nil {
		_, err = bind(s.Kernel, s.setting(sites, 1, slices.Repeat([]float64{1}, len(s.Outputs))))
	}
	return err
}

package model

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/ep"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
)

// A new row's cavity is the model's prediction of it, which gives its stand-in with no sweep. Later rows move that
// cavity, so a stand-in is taken only if it would serve wherever they are likely to move it.

const (
	// Below leastStreamedCells sweeps are quick, and settle more finely than this would.
	leastStreamedCells = 10000
	// A row takes a query, so more than mostStreamedRows are left to sweeps. Those also come once the appended
	// rows are streamedShare of all.
	mostStreamedRows, streamedShare = 64, 0.125
	// pinnedCavity is the share of its variance that leaves f as good as known.
	pinnedCavity = 1e-4
)

// extendMeasured is Extend for a model with stand-ins.
func (f *Fitted) extendMeasured(ctx context.Context, more Rows, how Extension) (next *Fitted, err error) {
	added := more.Sites.Len()
	if f.data.Q > 1 || f.cells < leastStreamedCells || added > mostStreamedRows || float64(f.history.appended+added) > streamedShare*float64(f.cells) ||
		more.Censored != nil && f.measured.censored == nil || f.notes.unsettled || len(f.notes.anchored) > 0 {
		return nil, nil
	}
	next = f
	for i := 0; i < added && next != nil; i++ {
		next, err = next.extend(ctx, more.Selected([]int{i}, 1), how)
		how.InPlace = true
	}
	return next, err
}

// measurementOf returns that of one more row, which has been observed. values are its terms'.
func (f *Fitted) measurementOf(row Rows, values [][]float64) *measurements {
	one := *f.measured
	one.Sizes, one.censored, one.y, one.offset = row.Sizes, row.Censored, slices.Clone(row.Y), []float64{0}
	trend.Subtract(one.offset, 1, f.columns, values)
	one.offset[0] = -one.offset[0]
	return &one
}

// appendStandin counts a measurement into grown, and puts its stand-in, if it needs one, in the one row of data and rows.
// It reports false if none would last.
func (f *Fitted) appendStandin(ctx context.Context, grown *problem, one *measurements, data *solver.Data, rows *noise.Rows, inPlace bool) (bool, error) {
	if f.history.appended == 0 {
		// A loaded model has the correction only as a part of its evidence.
		shift, err := f.post.EvidenceShift(ctx, f.cells)
		if err != nil {
			return false, err
		}
		grown.logJacobian += shift - f.evidenceShift()
	}
	var kept ep.Standin
	if rows.Standin = []float64{0}; one.needsStandin(0) {
		prior, err := f.post.Moments(ctx, kriging.Query{Sites: data.Sites, H: data.H, Summand: solver.All}, true, false)
		if err != nil {
			return false, err
		}
		latent, white := ep.Cavity{Mean: prior.Mean[0], Var: prior.Latent[0]}, f.post.Jittered(f.Learned.Noise.For(rows)).Blocks[0]
		rows.Standin[0] = math.Inf(1)
		p := ep.Propagation{
			Measurements: one, Data: &solver.Data{Q: 1, Y: []float64{0}}, Var: rows.Standin,
			Scale: []float64{f.standinScale(0)}, Cavities: []ep.Cavity{{Mean: latent.Mean, Var: latent.Var + white}},
		}
		if err := p.Start(ctx); err != nil || !(staleness(one, latent, white, ep.Standin{Y: p.Data.Y[0], Var: p.Var[0]}) <= mostSettled) {
			return false, err
		}
		kept = ep.Standin{Y: one.offset[0] + f.unit*p.Data.Y[0], Var: p.Var[0] * f.unit * f.unit}
		data.Y[0], grown.logJacobian = p.Data.Y[0], grown.logJacobian+math.Log(f.unit)+p.Correction
	}
	grown.measured, grown.kept = f.measured.appended(one, inPlace), arrays.Append(f.kept, []ep.Standin{kept}, inPlace)
	return true, nil
}

// standinScale is a large change in an output's f.
func (p *problem) standinScale(o int) float64 {
	if p.Family(o) != nil {
		return 1 / p.unit
	}
	return math.Sqrt(p.variance[o])
}

// staleness is how far a stand-in's pull on f is from the measurement's own, in its sds, as a root mean square over where f
// may prove to be. That is about the share of an sd by which such stand-ins move a mean.
func staleness(one *measurements, prior ep.Cavity, white float64, s ep.Standin) float64 {
	noise := s.Var + white
	gain := prior.Var / (prior.Var + noise)
	mean, variance, squares := prior.Mean+gain*(s.Y-prior.Mean), gain*noise, 0.0
	for k, weight := range [...]float64{1.0 / 6, 2.0 / 3, 1.0 / 6} { // Gauss and Hermite's rule
		f := mean + float64(k-1)*math.Sqrt(3*variance)
		miss := one.Match(0, ep.Cavity{Mean: f, Var: pinnedCavity*variance + white}).Pull - (s.Y-f)/noise
		squares += weight * miss * miss
	}
	return math.Sqrt(squares * noise)
}

// appended returns the measurements with one more, as arrays.Append does.
func (m *measurements) appended(one *measurements, inPlace bool) *measurements {
	all := *m
	all.Exposure, all.Trials = arrays.Append(m.Exposure, one.Exposure, inPlace), arrays.Append(m.Trials, one.Trials, inPlace)
	all.y, all.offset = arrays.Append(m.y, one.y, inPlace), arrays.Append(m.offset, one.offset, inPlace)
	if m.censored != nil {
		all.censored = arrays.Append(m.censored, []int8{one.side(0)}, inPlace)
	}
	return &all
}

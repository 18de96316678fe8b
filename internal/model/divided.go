package model

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/inference/learn"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
)

// maxDividedLevels is a stated limit: a piece holds the slope of its rows' noise by each.
const maxDividedLevels = 64

// Divided is a model whose rows lie in pieces, which never meet. A fit to a sample of them gives all the same
// unit, trend columns and parameters. This file has the work on sums over all pieces, and piece.go that on one.
type Divided struct {
	sample  *Fitted
	divider solver.Divider
	// kernel and noise have the learned parameters free, and started at the sample's.
	kernel *kernel.Model
	noise  learn.NoiseFamily
}

// PieceSums are over the rows that some pieces own. A pass leaves empty those that it has no use for.
type PieceSums struct {
	solver.Totals
	Rows, Censored int
	// Singular says that a factorisation failed, and the rest is then of no use.
	Singular bool
	// Gradient and Information are by θ, and Scores by the likelihood's own parameters, output by output.
	Gradient, Information, Scores []float64
	// Shift is as inference.Problem.EvidenceShift, and Places sums each input and then each covariate.
	Shift  float64
	Places []float64
}

// Add takes those of further pieces.
func (s *PieceSums) Add(more PieceSums) {
	add := func(sum *[]float64, term []float64) {
		if *sum == nil {
			*sum = make([]float64, len(term))
		}
		floats.Add((*sum)[:len(term)], term)
	}
	s.Rows, s.Censored, s.Singular = s.Rows+more.Rows, s.Censored+more.Censored, s.Singular || more.Singular
	s.LogDet, s.Cells, s.Shift = s.LogDet+more.LogDet, s.Cells+more.Cells, s.Shift+more.Shift
	add(&s.Gram, more.Gram)
	add(&s.Gradient, more.Gradient)
	add(&s.Information, more.Information)
	add(&s.Scores, more.Scores)
	add(&s.Places, more.Places)
}

// Point is where the pieces are evaluated.
type Point struct {
	// Theta is the kernel's and then the noise's, or nil for the sample's own parameters.
	Theta []float64
	// Jitter is by output, and Beta is the latest estimate of the trend.
	Jitter, Beta []float64
	// Informed asks for PieceSums.Information.
	Informed bool
}

// Divide takes the model for that of a sample.
func (f *Fitted) Divide() (_ *Divided, err error) {
	d := &Divided{sample: f, divider: auto.Divisible().New(f.data, f.spec.Tuning).(solver.Divider)}
	if d.kernel, err = bind(f.Learned.Start, f.setting()); err != nil {
		return nil, err
	}
	if !f.spec.Searches() {
		// Only the user's text has the priors.
		given, err := bind(f.spec.Kernel, f.setting())
		if err == nil && slices.EqualFunc(given.Params(), d.kernel.Params(), func(a, b kernel.Param) bool { return a.Name == b.Name }) {
			d.kernel = given.With(d.kernel.Theta())
		}
	}
	flat := *f.Learned.Noise
	flat.Curve = nil
	if d.noise = (noiseLevels{flat.Family(f.rows), f.Learned.Noise}); len(d.noise.Params()) > maxDividedLevels {
		return nil, message.Errorf(message.PastLimit, "{Columns.NoiseBy} would learn %d noise variances, past the limit of %d for a model in tiles",
			len(d.noise.Params()), maxDividedLevels)
	}
	return d, nil
}

// noiseLevels learns the levels of a noise, and keeps the shape of its curve.
type noiseLevels struct {
	learn.NoiseFamily
	start *noise.Model
}

func (n noiseLevels) Model(theta []float64) learn.NoiseModel {
	m := n.NoiseFamily.Model(theta).(*noise.Model)
	m.Curve, m.Floor = n.start.Curve, n.start.Floor
	return m
}

// HasStandins reports whether pieces need them.
func (d *Divided) HasStandins() bool { return d.sample.measured != nil }

// Start is the sample's own point.
func (d *Divided) Start() Point { return Point{Beta: d.sample.post.Beta} }

// Agree chooses what the pieces of so many rows share, at the sample's parameters.
func (d *Divided) Agree(ctx context.Context, rows int) (solver.Common, error) {
	return d.divider.Agree(ctx, d.sample.post.Model, d.sample.post.Noise, rows)
}

// PooledVariance is that of f at the first of some embedded sites, given the mean of so many typical rows at each of
// the others. It is for one output.
func (d *Divided) PooledVariance(ctx context.Context, sites *kernel.Sites, rows float64) (float64, error) {
	blocks, precision := d.sample.post.Noise.Blocks, 0.0
	for _, variance := range blocks {
		precision += rows / variance / float64(len(blocks))
	}
	data := &solver.Data{Sites: sites.Slice(1, sites.Len()), Q: 1, Y: make([]float64, sites.Len()-1)}
	c, err := auto.Oracle().New(data, solver.Options{}).Condition(ctx, d.sample.post.Model, solver.Identity(1, 1/precision))
	if err != nil {
		return 0, err
	}
	v, err := c.Joint(ctx, sites.Slice(0, 1), sites.Slice(0, 1))
	if err != nil {
		return 0, err
	}
	return v.At(0, 0), nil
}

// Learn moves the parameters to the optimum for all pieces, whose sums of Differentiate come from sum. scores are those
// of Settle, or nil. It updates at.Beta, and also returns the largest change that the rows can tell, about as a ratio's logarithm.
func (d *Divided) Learn(ctx context.Context, at *Point, scores []float64, s newton.Settings, sum func(Point) (PieceSums, error)) (_ *Learned, moved float64, err error) {
	f, found := d.sample, *d.sample.Learned
	remote := func(theta, jitter, grad, information []float64) (float64, error) {
		all, err := sum(Point{theta, jitter, at.Beta, information != nil})
		if err != nil {
			return 0, err
		}
		var evidence float64
		at.Beta, evidence = solver.Profile(mat.NewSymDense(1+len(at.Beta), all.Gram), all.LogDet, int(all.Cells))
		copy(grad, all.Gradient)
		copy(information, all.Information)
		return evidence, nil
	}
	if len(d.kernel.Params())+len(d.noise.Params()) > 0 {
		task := learn.Problem{Data: f.data, Setting: f.setting(), Kernel: d.kernel, Noise: d.noise}
		var result *learn.Result
		if result, moved, err = learn.Descend(ctx, task, remote, found.RelativeJitter, s); err != nil {
			return nil, 0, err
		}
		found = *f.record(result)
		found.LearnedWith = auto.Divisible().Name
	} else if d.HasStandins() && len(at.Beta) > 0 {
		// The stand-ins still follow the trend.
		_, err = learn.WithJitter(f.post.Model, f.data, found.RelativeJitter, func(jitter []float64) error {
			_, err := remote(nil, jitter, nil, nil)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
	}
	if !likelihood.HasFamilies(f.spec.Likelihood) {
		return &found, moved, nil
	}
	fittings, err := d.fittings(ctx)
	if err != nil {
		return nil, 0, err
	}
	next, measured := *f.problem, *f.measured
	next.measured, measured.families = &measured, slices.Clone(measured.families)
	for o, fitting := range fittings {
		if fitting != nil {
			n := len(fitting.Theta())
			moved = max(moved, fitting.Score(scores[:n+n*n]))
			measured.families[o], scores = fitting.Family(), scores[n+n*n:]
		}
	}
	found.Likelihoods, found.Parameters = nil, slices.Clip(found.Parameters[:len(d.kernel.Values())+len(found.Noise.Values())])
	next.recordFamilies(&found)
	return &found, moved, nil
}

// fittings are by output, and nil where the likelihood has no parameter to learn.
func (d *Divided) fittings(ctx context.Context) (fittings []*likelihood.Fitting, err error) {
	f := d.sample
	fittings = make([]*likelihood.Fitting, f.data.Q)
	for o := range fittings {
		if given := likelihood.FamilyOf(f.spec.Likelihood, o); given != nil && !given.Fixed() && err == nil {
			mean := f.measured.totals[o].y / float64(f.measured.sample(o, nil).Len)
			fittings[o], err = given.Fitting(ctx, f.Family(o), likelihood.Sample{}, mean)
		}
	}
	return fittings, err
}

// Conclude has sum give the sums of Finish, with the least jitter that every piece needs. It sets that in at.
func (d *Divided) Conclude(at *Point, sum func(Point) (PieceSums, error)) (all PieceSums, err error) {
	f := d.sample
	at.Jitter, err = learn.WithJitter(f.post.Model, f.data, f.Learned.RelativeJitter, func(jitter []float64) (err error) {
		all, err = sum(Point{Jitter: jitter, Beta: at.Beta})
		return err
	})
	return all, err
}

// Described returns the sample with the trend and the evidence of all the rows, for a summary. It answers no query.
func (d *Divided) Described(ctx context.Context, all PieceSums, jitter []float64) (*Fitted, error) {
	gram, logDet, err := d.divider.Join(ctx, all.Totals)
	if err != nil {
		return nil, err
	}
	_, evidence := solver.Profile(gram, logDet, int(all.Cells))
	if math.IsNaN(evidence - evidence) {
		return nil, message.Errorf(message.BadData, "the evidence is not finite: some rows are too far from the scale of the others")
	}
	// The misfit is judged against the sample's cells.
	misfit := solver.Restrict(gram, logDet, int(all.Cells)).Misfit * float64(d.sample.cells) / all.Cells
	parts, p := d.sample.post.Parts, *d.sample.problem
	parts.Gram = gram
	return d.assemble(&p, parts, inference.Solution{Jitter: jitter, LogEvidence: evidence + all.Shift, Misfit: misfit})
}

// Trend is Fitted.Trend for a model from Described, with the constant and the slopes taken at the mean of all the rows.
func (all PieceSums) Trend(described *Fitted) ([]Coefficient, [][]float64) {
	means := arrays.Map(all.Places, func(sum float64) []float64 { return []float64{sum / float64(all.Rows)} })
	inputs := len(described.spec.Space.Inputs)
	centred := &Fitted{problem: described.problem, Learned: described.Learned, post: described.post, extended: true}
	return centred.Trend(func(int) Places { return Places{Sites: &kernel.Sites{X: means[:inputs]}, Covariates: means[inputs:]} })
}

func (d *Divided) assemble(p *problem, parts kriging.Parts, s inference.Solution) (_ *Fitted, err error) {
	f := &Fitted{problem: p, Learned: d.sample.Learned, extent: d.sample.extent}
	s.Solver = auto.Divisible().Name
	f.post, err = inference.Assembled(parts, s)
	return f.ready(), err
}

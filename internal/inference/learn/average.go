package learn

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/base/arith"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/learn/importance"
	"github.com/gpfit/gpfit/internal/inference/learn/newton"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
)

// Average stands for the posterior of θ: the restricted likelihood under weak priors.
type Average struct {
	Members []Member
	// Mixed says that the members are weighted draws. Otherwise each is a step from the best θ along one
	// axis of a Gaussian posterior, the most telling first, and its Weight is the square of sd ÷ step.
	Mixed bool
	// Scaled says that the common scale of K and N has been integrated out, so each draw stands for all scales.
	Scaled bool
	// Cramped says that there would have been more draws among the members, given the room.
	Cramped bool
}

// Member is one value of θ.
type Member struct {
	// Theta is the kernel's part.
	Theta  []float64
	Noise  NoiseModel
	Weight float64
	// LogLikelihood is a draw's restricted one, against which other rows can weigh it again.
	LogLikelihood float64
}

// posterior is that of θ, in the coordinates that vary: θ less its held elements.
type posterior struct {
	*learner
	best   *optimum
	kernel *kernel.Model // at best
	priors []kernel.Prior
	// free lists the elements of θ that are uncertain. If levels is not nil its first is held, to fix the
	// common scale, and varied is free without it.
	free, varied, levels []int
	scratch              []float64
}

// average returns no members where they would change no sd by about 1%. m is the best kernel.
func (l *learner) average(best *optimum, m *kernel.Model) (Average, error) {
	if l.Members == 0 || len(l.Flat) == l.Data.Q || len(best.Grad) == 0 || len(l.vars) > mostAveraged {
		return Average{}, nil
	}
	p := &posterior{learner: l, best: best, kernel: m, priors: l.weakPriors(best.X)}
	mixed := l.cells < MixtureCells && len(l.vars) <= mostMixed
	p.free = arrays.Where(len(l.vars), func(i int) bool {
		held := slices.Contains(l.Flat, l.outputs[i]) || i >= len(l.params) && l.Noise.Params()[i-len(l.params)].Held
		// On many rows, a parameter that ends at a bound is far out on a plateau.
		return !held && (mixed || l.bound(best.X, i) == 0)
	})
	if p.varied = p.free; mixed && len(l.Flat) == 0 {
		p.levels = l.levels(best.X)
	}
	if p.levels != nil {
		p.varied = slices.DeleteFunc(slices.Clone(p.free), func(i int) bool { return i == p.levels[0] })
	}
	if len(p.free) == 0 || l.hessian == nil && best.Curvature == nil {
		return Average{}, nil
	}
	if !mixed {
		return Average{Members: p.steps()}, nil
	}
	return p.draws()
}

// precision returns that of the Gaussian approximation about θ, over all elements, given the loss's curvature.
func (p *posterior) precision(theta, curvature []float64) []float64 {
	h := newton.Positive(curvature, p.variables(theta), leastCurvature)
	for i, prior := range p.priors {
		h[i*len(theta)+i] += prior.Precision
	}
	return h
}

func (p *posterior) bestPrecision() []float64 {
	if p.hessian != nil {
		return p.precision(p.best.X, p.hessian)
	}
	return p.precision(p.best.X, p.best.Curvature)
}

// freePart returns the rows and columns of the free elements.
func (p *posterior) freePart(h []float64) *mat.SymDense {
	var part mat.SymDense
	part.SubsetSym(mat.NewSymDense(len(p.vars), h), p.free)
	return &part
}

func (p *posterior) member(theta []float64, weight float64) Member {
	m := Member{Theta: theta[:len(p.params)], Noise: p.noiseAt(theta), Weight: weight}
	if p.jitter == 0 {
		return m
	}
	if absorbed, ok := m.Noise.Absorb(p.prior.jitter(p.kernelAt(theta), p.jitter)); ok {
		m.Noise = absorbed
	}
	return m
}

// steps follows the axes that are wide, or that move a period: its error grows with the forecast, however small it is.
func (p *posterior) steps() (members []Member) {
	vars := arrays.Gather(p.variables(p.best.X), p.free)
	curvatures, axes := newton.Eigen(p.freePart(p.bestPrecision()).RawSymmetric().Data, vars)
	for _, periods := range []bool{true, false} {
		for k, curvature := range curvatures {
			sd, theta, ofPeriods := 1/math.Sqrt(curvature), slices.Clone(p.best.X), 0.0
			step := min(sd, longestStep)
			for j, i := range p.free {
				if theta[i] += step * axes.At(j, k) * vars[j].Step; i < len(p.params) && p.params[i].Role == kernel.Period {
					ofPeriods += axes.At(j, k) * axes.At(j, k)
				}
			}
			if movesPeriod := ofPeriods > periodLoading; movesPeriod == periods && (periods || sd > tellingSD) && len(members) < p.Members {
				members = append(members, p.member(p.clamped(theta), sd*sd/(step*step)))
			}
		}
	}
	return members
}

// draws samples about the best optimum and its rivals.
func (p *posterior) draws() (Average, error) {
	dimensions := float64(len(p.varied))
	evaluations := p.afforded(min(drawsPerElement*math.Pow(dimensions, drawsPower), drawsPerCell*dimensions*float64(p.cells), mostDraws), fullDrawCells, leastDraws)
	p.progress.begin("averaging over parameters", 1, evaluations)
	s, err := p.Choose(p.kernel)
	if err != nil {
		return Average{}, err
	}
	modes, origin, err := p.modes()
	if err != nil || modes == nil {
		return Average{}, err
	}
	n := len(origin)
	thetas, likelihoods := make([]float64, 0, evaluations*n), make([]float64, 0, evaluations)
	logDensity := func(x []float64) (float64, error) {
		thetas = append(thetas, origin...)
		theta := thetas[len(thetas)-n:]
		for j, v := range x {
			theta[p.varied[j]] = v
		}
		likelihood, err := p.restricted(s, theta)
		likelihoods = append(likelihoods, likelihood)
		return likelihoodPower*likelihood - p.priorEnergy(theta), err
	}
	points, cramped := []importance.Point{{Weight: 1}}, false
	if len(p.varied) == 0 {
		_, err = logDensity(nil)
	} else {
		count := p.afforded(min(leastMembers+membersPerElement*dimensions, mostMembers), fullMemberCells, leastMembers)
		cramped = p.Members < count
		points, err = importance.Sample(logDensity, modes, evaluations, min(p.Members, count))
	}
	a := Average{Mixed: true, Scaled: p.levels != nil, Cramped: cramped, Members: make([]Member, 0, len(points))}
	for _, point := range points {
		if err == nil && arith.Finite(likelihoods[point.Index]) {
			m := p.member(thetas[point.Index*n:][:n], point.Weight)
			m.LogLikelihood = likelihoods[point.Index]
			a.Members = append(a.Members, m)
		}
	}
	if len(a.Members) == 0 {
		return Average{}, err
	}
	return a, nil
}

// afforded cuts a count in proportion as the cells pass some number.
func (p *posterior) afforded(count float64, cells, least int) int {
	return max(int(count)*cells/max(p.cells, cells), least)
}

// modes returns an approximation about each distinct peak of the posterior, and θ at the first.
func (p *posterior) modes() (modes []importance.Mode, origin []float64, err error) {
	var peaks [][]float64
	for k, o := range append([]*optimum{p.best}, p.best.rivals...) {
		if o.Value > p.best.Value+rivalEvidence || len(peaks) == mostModes || k > 0 && p.cells < rivalCells {
			continue
		}
		var precision []float64
		if k == 0 {
			precision = p.bestPrecision()
		}
		theta, precision, err := p.peak(o, precision, peaks)
		if err != nil {
			return nil, nil, err
		}
		if precision == nil {
			continue
		}
		cov := p.freePart(precision)
		root, definite := lapack64.Potrf(cov.RawSymmetric())
		if !definite {
			continue
		}
		lapack64.Potri(root) // a period's tiny variance may make it ill-conditioned, which does no harm
		if peaks = append(peaks, theta); p.levels != nil {
			theta = raised(nil, theta, p.levels, peaks[0][p.levels[0]]-theta[p.levels[0]])
		}
		modes = append(modes, importance.Mode{Centre: arrays.Gather(theta, p.varied), Cov: p.ofVaried(cov)})
	}
	if peaks == nil {
		return nil, nil, nil
	}
	return modes, peaks[0], nil
}

// peak moves an optimum of the evidence to that of the posterior, and returns the precision there, which
// is nil if the peak is among those known. It takes the precision at the optimum, if that is known.
func (p *posterior) peak(o *optimum, precision []float64, known [][]float64) (theta, atPeak []float64, err error) {
	loss, vars := p.loss(p.best.stage), p.variables(o.X)
	for i := range vars {
		if !slices.Contains(p.free, i) {
			vars[i].Lower, vars[i].Upper = o.X[i], o.X[i]
		}
	}
	f := func(theta, grad []float64) (float64, error) {
		value, err := loss(theta, grad)
		return value + energy(p.priors, theta, grad), err
	}
	point := &newton.Point{X: slices.Clone(o.X), Grad: slices.Clone(o.Grad), Curvature: slices.Clone(precision)}
	point.Value = o.Value + energy(p.priors, point.X, point.Grad)
	if _, err := newton.Descend(f, vars, point, newton.Settings{Tolerance: peakTolerance, Evaluations: peakEvaluations + len(vars)}); err != nil {
		return nil, nil, err
	}
	switch {
	case slices.ContainsFunc(known, func(theta []float64) bool { return p.alike(point.X, theta) }):
		return nil, nil, nil
	case precision != nil && p.alike(point.X, o.X):
		return point.X, precision, nil
	}
	energy(arrays.Map(p.priors, func(prior kernel.Prior) kernel.Prior {
		return kernel.Prior{Centre: prior.Centre, Precision: -prior.Precision}
	}), point.X, point.Grad)
	h, err := p.hessianAt(p.best.stage, point)
	if h == nil {
		return point.X, point.Curvature, err
	}
	return point.X, p.precision(point.X, h), nil
}

// ofVaried turns the covariance of the free elements into that of the varied ones, with each level
// measured from the one that is held.
func (p *posterior) ofVaried(cov *mat.SymDense) *mat.SymDense {
	if p.levels == nil || len(p.varied) == 0 {
		return cov
	}
	held, out := slices.Index(p.free, p.levels[0]), mat.NewSymDense(len(p.varied), nil)
	for j, i := range p.varied {
		a, fromA := slices.Index(p.free, i), float64(arith.Bit(slices.Contains(p.levels, i)))
		for k, other := range p.varied[:j+1] {
			b, fromB := slices.Index(p.free, other), float64(arith.Bit(slices.Contains(p.levels, other)))
			out.SetSym(k, j, cov.At(a, b)-fromA*cov.At(held, b)-fromB*(cov.At(a, held)-fromA*cov.At(held, held)))
		}
	}
	return out
}

// restricted returns the log likelihood of θ, or -Inf beyond its bounds or where K + N cannot be factored.
func (p *posterior) restricted(s solver.Solver, theta []float64) (float64, error) {
	for i, v := range p.vars {
		if !(v.Lower <= theta[i] && theta[i] <= v.Upper) {
			return math.Inf(-1), nil
		}
	}
	p.progress.tick()
	m := p.passing.at(p.learner, s, theta)
	r, err := p.restrict(s, m, p.Noise.Blocks(theta[len(p.params):], p.jitterFor(m), nil))
	if err == nil {
		if value := r.LogLikelihood(p.levels != nil); arith.Finite(value) {
			return value, nil
		}
	} else if !errors.Is(err, solver.ErrSingular) {
		return 0, err
	}
	return math.Inf(-1), p.ctx.Err()
}

func (p *posterior) restrict(s solver.Solver, m *kernel.Model, noise *solver.Noise) (solver.Restricted, error) {
	if direct, ok := s.(solver.Restricter); ok {
		return direct.Restricted(p.ctx, m, noise)
	}
	conditional, err := s.Condition(p.ctx, m, noise)
	if err != nil {
		return solver.Restricted{}, err
	}
	gram, logDet, err := conditional.Gram(p.ctx)
	if err != nil {
		return solver.Restricted{}, err
	}
	return solver.Restrict(gram, logDet, p.cells), nil
}

// priorEnergy is −log of all the priors. Where the common scale is integrated out, those of the levels
// bear only on their ratios, so they are taken at the scale that suits them best.
func (p *posterior) priorEnergy(theta []float64) float64 {
	var shift, precision float64
	for _, i := range p.levels {
		shift, precision = shift+p.priors[i].Precision*(p.priors[i].Centre-theta[i]), precision+p.priors[i].Precision
	}
	// The scratch first takes the raised θ, and then a gradient that is not wanted.
	p.scratch = raised(p.scratch, theta, p.levels, shift/precision)
	return energy(p.priors, p.scratch, nil) + p.penalty(p.scratch, theta, 1)
}

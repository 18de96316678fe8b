package model

import (
	"context"
	"math"
	"slices"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/base/parallel"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model/likelihood"
	"github.com/gpfit/gpfit/notice"
)

// Uncertain is a query whose inputs are Gaussian. The law at a row is the mixture of those at the places where it may be,
// which finer and finer rules add up until two agree.
type Uncertain struct {
	// Centres are the rows at the inputs' means.
	Centres Rows
	// Ranks counts, for each row, the independent standard Gaussians that move it.
	Ranks []int
	// Move returns each of some rows of one rank, moved by each node's deviates in turn. kept lists the nodes at which the
	// model can be asked, or is nil if that is all.
	Move func(rows []int, deviates [][]float64) (at Rows, kept []int, err error)
}

// UncertainOptions say what is asked. Exceed is nil, or has a threshold for each output.
type UncertainOptions struct {
	Wanted inference.Wanted
	Level  float64
	Exceed []float64
}

// UncertainOutput has an entry for each row, as a Law gives them. What does not apply, or was not asked for, is nil.
type UncertainOutput struct {
	Mean, Median, LinkMean, LinkSD []float64
	// Spreads and Exceed are the latent and the predictive.
	Spreads [2]*likelihood.Spread
	Exceed  [2][]float64
}

const (
	// Two rules agree if their means and sds differ by agreedShare of an sd. The finer is then well within that. At
	// mostNodes, even random nodes would be within half of doubtfulShare.
	agreedShare, doubtfulShare, mostNodes = 0.005, 0.02, 1 << 16
	// nodesAtOnce, for several rows, take some megabytes.
	nodesAtOnce = 1 << 14
	// lostWeight, of places that have no answer, moves an sd by a few percent.
	lostWeight = 0.005
)

var (
	unsettledInputs = message.New("unsettled-inputs", "at some rows the inputs' sds are so wide, or the result's tails so heavy, that its mean and sd may be off by more than 1%%")
	truncatedInputs = message.New("truncated-inputs", "the inputs' sds reach places where the model has no answer, such as the logarithm of a negative number "+
		"or a latitude past 90; the results are for the other places")
)

// PredictUncertain returns the answers for each output, and the query's warnings.
func (f *Fitted) PredictUncertain(ctx context.Context, at Uncertain, opts UncertainOptions) ([]UncertainOutput, []notice.Notice, error) {
	if err := f.RequireFree("answers at uncertain inputs"); err != nil {
		return nil, nil, err
	}
	j := &uncertainJob{Fitted: f, Uncertain: at, UncertainOptions: opts, needed: opts.Wanted, rows: make([]uncertainRow, len(at.Ranks))}
	if opts.Exceed != nil {
		j.needed[inference.Latent], j.needed[inference.Predictive] = true, true
	}
	centres, err := f.Predict(ctx, at.Centres, j.needed)
	if err != nil {
		return nil, nil, err
	}
	j.allocate(centres)
	for _, rank := range slices.Compact(slices.Sorted(slices.Values(at.Ranks))) {
		if err := j.refine(ctx, rank); err != nil {
			return nil, nil, err
		}
	}
	if slices.ContainsFunc(j.rows, func(r uncertainRow) bool { return !(r.doubt <= doubtfulShare) }) {
		centres.Warnings = append(centres.Warnings, unsettledInputs)
	}
	if slices.ContainsFunc(j.rows, func(r uncertainRow) bool { return r.lost > lostWeight }) {
		centres.Warnings = append(centres.Warnings, truncatedInputs)
	}
	return j.out, centres.Warnings, nil
}

type uncertainJob struct {
	*Fitted
	Uncertain
	UncertainOptions
	needed inference.Wanted
	rows   []uncertainRow
	out    []UncertainOutput
}

// uncertainRow has what the last rule made of a row.
type uncertainRow struct {
	// figures are those that must settle, and doubt is how far they moved from the rule before.
	figures []figure
	doubt   float64
	// lost is the weight of the nodes that have no answer.
	lost    float64
	settled bool
}

// figure is a result, with the size beside which its error is judged.
type figure struct{ value, scale float64 }

// allocate gives the outputs the columns that a Law has.
func (j *uncertainJob) allocate(like *Law) {
	q, column := j.data.Q, func() []float64 { return arrays.NaNs(len(j.rows)) }
	j.out = make([]UncertainOutput, q)
	for o := range j.out {
		out := &j.out[o]
		out.Mean = column()
		if _, median := like.Centre(o); median != nil {
			out.Median = column()
		}
		if j.Family(o) != nil {
			out.LinkMean, out.LinkSD = column(), column()
		}
		for v := range out.Spreads {
			if j.Exceed != nil {
				out.Exceed[v] = column()
			}
			if !j.Wanted[v] {
				continue
			}
			out.Spreads[v] = &likelihood.Spread{SD: column(), Lower: column(), Upper: column(), Cov: make([][]float64, q)}
			for k := range o {
				out.Spreads[v].Cov[k] = column()
				j.out[k].Spreads[v].Cov[o] = out.Spreads[v].Cov[k]
			}
		}
	}
}

// refine answers the rows of one rank.
func (j *uncertainJob) refine(ctx context.Context, rank int) error {
	open := arrays.Where(len(j.Ranks), func(row int) bool { return j.Ranks[row] == rank })
	atOnce := min(j.RowsAtOnce(), mostNodes)
	for level := 0; len(open) > 0; level++ {
		rule := newGaussianRule(rank, level)
		last := rank == 0 || level > 1 && ruleNodes(rank, level+1) > min(4*atOnce, mostNodes)
		for rows := range slices.Chunk(open, max(min(atOnce, nodesAtOnce)/len(rule.weights), 1)) {
			if err := j.apply(ctx, rule, rows, last); err != nil {
				return err
			}
		}
		open = slices.DeleteFunc(open, func(row int) bool { return last || j.rows[row].settled })
	}
	return nil
}

// apply gives some rows their moments by a rule, and their limits too if it is their last.
func (j *uncertainJob) apply(ctx context.Context, rule gaussianRule, rows []int, last bool) error {
	at, kept, err := j.Move(rows, rule.deviates)
	if err != nil {
		return err
	}
	law, err := j.Predict(ctx, at, j.needed)
	if err != nil {
		return err
	}
	n, nodes := len(rule.weights), j.nodesOf(law)
	if kept == nil {
		kept = arrays.Sequence[int](n * len(rows))
	}
	return parallel.For(ctx, len(rows), func(_, k int) error {
		lo, _ := slices.BinarySearch(kept, k*n)
		hi, _ := slices.BinarySearch(kept, (k+1)*n)
		m, r := nodeMixture{nodes: nodes, first: lo, inLine: len(rule.deviates) == 1}, &j.rows[rows[k]]
		m.weights = arrays.Map(kept[lo:hi], func(node int) float64 { return rule.weights[node%n] })
		if r.lost = 1 - m.normalise(); lo == hi {
			r.doubt = math.Inf(1)
			return nil
		}
		figures := m.setMoments(j.out, rows[k])
		if r.doubt, r.figures = doubtOf(r.figures, figures), figures; len(rule.deviates) == 0 {
			r.doubt = 0
		}
		if r.settled = last || r.doubt <= agreedShare && m.resolves(); r.settled {
			m.setLimits(j.out, rows[k])
		}
		return nil
	})
}

// doubtOf is the largest change in a figure, beyond rounding, as a share of its scale.
func doubtOf(before, after []figure) (doubt float64) {
	const rounding = 1e-10
	if before == nil {
		return math.Inf(1)
	}
	for k, f := range after {
		if change := math.Abs(f.value - before[k].value); change > rounding*math.Abs(f.value) {
			doubt = max(doubt, change/f.scale)
		}
	}
	return doubt
}

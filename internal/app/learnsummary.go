package app

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpfit/gpfit/representer"
)

// learnSummary is the result of learn, and of inspect for its models.
type learnSummary struct {
	dataSummary
	Classes []string `json:"classes,omitempty"`

	Loss       representer.Loss       `json:"loss"`
	Activation representer.Activation `json:"activation,omitempty"`
	Penalty    representer.Penalty    `json:"penalty"`
	Lambda     number                 `json:"lambda"`
	Kernel     string                 `json:"kernel,omitempty"`
	Features   string                 `json:"features,omitempty"`
	Layers     []int                  `json:"layers,omitempty"`

	Objective    number  `json:"objective"`
	LossSum      number  `json:"loss_sum"`
	PenaltyValue number  `json:"penalty_value"`
	Accuracy     *number `json:"accuracy,omitempty"`
	HeldOutLoss  *number `json:"held_out_loss,omitempty"`

	Converged  bool    `json:"converged"`
	Residual   number  `json:"residual"`
	Consensus  *number `json:"consensus_residual,omitempty"`
	Solver     string  `json:"solver"`
	Iterations int     `json:"iterations"`
	Subspace   string  `json:"subspace"`
	Dimension  int     `json:"dimension"`
	NonZero    int     `json:"non_zero"`

	Intercept []number `json:"intercept"`
	// Weights has for each term a number or, with several outputs, a list by output.
	Weights map[string]any `json:"weights,omitempty"`

	y            []string
	weights      []representer.Weight
	standardized bool
}

func newLearnSummary(m *representer.Model) *learnSummary {
	s := m.Summary()
	numberIf := func(present bool, v float64) *number {
		if !present {
			return nil
		}
		return (*number)(&v)
	}
	l := &learnSummary{
		dataSummary: dataSummary{m.Data().X, s.Outputs, s.Rows, s.SkippedRows, s.MissingCells}, Classes: s.Classes,
		Loss: s.Loss, Activation: s.Activation, Penalty: s.Penalty, Lambda: number(s.Lambda),
		Kernel: s.Kernel.String(), Features: s.Features, Layers: s.Layers,
		Objective: number(s.Objective), LossSum: number(s.LossSum), PenaltyValue: number(s.PenaltyValue),
		Accuracy: numberIf(s.Classes != nil, s.Accuracy), HeldOutLoss: numberIf(s.CrossValidated, s.HeldOutLoss),
		Converged: s.Converged, Residual: number(s.Residual), Consensus: numberIf(s.Layers != nil, s.Consensus),
		Solver: s.Solver, Iterations: s.Iterations, Subspace: s.Subspace, Dimension: s.Dimension, NonZero: s.NonZero,
		Intercept: numbers(s.Intercept), Weights: map[string]any{},
		y: m.Data().Y, weights: m.Weights(), standardized: s.Standardized,
	}
	for _, w := range l.weights {
		if list, _ := l.Weights[w.Term].([]number); len(s.Outputs) > 1 {
			l.Weights[w.Term] = append(list, number(w.Value))
		} else {
			l.Weights[w.Term] = number(w.Value)
		}
	}
	return l
}

func (l *learnSummary) text(p *page) {
	l.problemText(p)
	l.solutionText(p)
	if l.weights == nil {
		return
	}
	p.section("Output", "Term", "Weight")
	for o, b := range l.Intercept {
		if b != 0 {
			p.row(l.Outputs[o], "(intercept)", fmt.Sprintf("%.6g", b))
		}
	}
	shown := slices.DeleteFunc(slices.Clone(l.weights), func(w representer.Weight) bool { return w.Value == 0 })
	if len(shown) > maxListedWeights {
		slices.SortStableFunc(shown, func(a, b representer.Weight) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	}
	for _, w := range shown[:min(len(shown), maxListedWeights)] {
		p.row(w.Output, w.Term, fmt.Sprintf("%.6g", w.Value))
	}
	if len(shown) > maxListedWeights {
		p.row(p.word("These are the largest of %d; {Run.JSON} has them all.", len(shown)))
	}
}

func (l *learnSummary) problemText(p *page) {
	inputs := strings.Join(l.Inputs, ", ")
	if len(l.Inputs) > maxListedWeights {
		inputs = Counted(len(l.Inputs), "input")
	}
	p.row("Model", strings.Join(l.y, ", ")+" on "+inputs)
	p.row("Rows", l.rowsText())
	if l.Classes != nil {
		p.row("Classes", strings.Join(l.Classes, ", "))
	}
	switch {
	case l.Kernel != "":
		p.row("Kernel", l.Kernel)
	case l.standardized:
		p.row("Features", l.Features+"; the penalty is on each weight times its feature's sd")
	default:
		p.row("Features", l.Features)
	}
	if l.Layers != nil {
		p.row("Hidden layers", strings.Join(each(l.Layers, strconv.Itoa), ", "))
	}
	if l.Activation != "" {
		p.row("Activation", string(l.Activation))
	}
	p.row("Lambda", fmt.Sprintf("%.6g", l.Lambda))
	if l.HeldOutLoss != nil {
		p.row("Cross-validation", fmt.Sprintf("%.5g loss per held-out row", *l.HeldOutLoss))
	}
}

func (l *learnSummary) solutionText(p *page) {
	p.row("Objective", fmt.Sprintf("%.9g = %.6g (%s loss) + lambda × %.6g (%s)", l.Objective, l.LossSum, l.Loss, l.PenaltyValue, l.Penalty))
	p.row("Subspace", fmt.Sprintf("%s, with %s, of which %d are not zero", l.Subspace, Counted(l.Dimension, "coefficient"), l.NonZero))
	outcome := "NOT converged"
	if l.Converged {
		outcome = "converged"
	}
	p.row("Solver", fmt.Sprintf("%s, %s after %s, residual %.2g", l.Solver, outcome, Counted(l.Iterations, "iteration"), l.Residual))
	if l.Consensus != nil {
		p.row("Consensus", fmt.Sprintf("hidden values and layers differ by at most %.2g", *l.Consensus))
	}
	if l.Accuracy != nil {
		p.row("Accuracy", fmt.Sprintf("%.1f%% of the training rows", 100**l.Accuracy))
	}
}

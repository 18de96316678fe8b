package representer

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/representer/internal/space"
	"github.com/gpfit/gpfit/table"
)

// pose turns data and options into operators, a loss and a penalty.
func pose(ctx context.Context, data Data, o Options) (*learner, error) {
	data, err := data.resolved()
	if err = cmp.Or(data.validate(), err); err != nil {
		return nil, err
	}
	if data, err = data.used(); err != nil {
		return nil, err
	}
	data.Table = schema.AsLabels(data.Table, data.labelInputs(o))
	_, outputs := data.parts()
	classify, err := classifies(outputs, o)
	if err != nil {
		return nil, err
	}
	rows, err := data.usableRows(!classify && o.LossFunc == nil && o.Activation == "")
	if err != nil {
		return nil, err
	}
	l := &learner{opts: o, Model: &Model{data: data.selectRows(rows), summary: Summary{
		Rows: len(rows), SkippedRows: data.Table.Rows() - len(rows),
		Activation: o.Activation, Penalty: o.Penalty, Lambda: o.Lambda, Features: o.Features.String(),
		Layers: append([]int(nil), o.Layers...), TimeUnit: o.TimeUnit,
		Subspace: map[space.Map]string{space.Real: "S_R", space.Proj: "S_proj"}[penalties[o.Penalty].Map()],
	}}}
	if err := l.poseLoss(classify); err != nil {
		return nil, schema.InSourceRows(err, rows)
	}
	if l.summary.SkippedRows > 0 {
		l.warn("skipped-rows", "skipped %d of %d rows for a missing input or output", l.summary.SkippedRows, data.Table.Rows())
	}
	if l.summary.MissingCells > 0 {
		l.warn("missing-cells", "left out %d missing cells of the outputs, and kept their rows", l.summary.MissingCells)
	}
	return l, schema.InSourceRows(l.poseOperator(ctx), rows)
}

// classifies reports whether the outputs are classes.
func classifies(outputs table.Table, o Options) (bool, error) {
	if o.Loss == Hinge || o.Loss == Logistic {
		return true, nil
	}
	numeric := o.LossFunc != nil || o.Activation != "" || o.Features.kind == integers
	if len(outputs) > 1 || outputs[0].Labels == nil || numeric {
		return false, nil
	}
	return true, strayWord(outputs[0])
}

func (l *learner) poseLoss(classify bool) (err error) {
	s := &l.summary
	_, outputs := l.data.parts()
	if classify {
		if s.Classes, err = classesOf(outputs); err != nil {
			return err
		}
	}
	l.problem.Penalty = penalties[l.opts.Penalty]
	l.problem.Loss, s.Loss = lossOf(l.opts, s.Classes)
	s.Outputs = outputNames(l.data.Y, s.Classes, l.problem.Loss)
	l.problem.Y, s.MissingCells, err = targets(outputs, s.Classes)
	return err
}

func (l *learner) poseOperator(ctx context.Context) (err error) {
	o, q := l.opts, len(l.summary.Outputs)
	if l.inputs, err = describeInputs(l.data, o); err != nil {
		return err
	}
	sites, err := l.trainingSites()
	if err != nil {
		return err
	}
	if !sites.Plain() && (len(o.Layers) > 0 || o.Loss == Hinge && !o.NoIntercept) {
		return optionError("a network, and the hinge loss without {Options.NoIntercept}, take only values, not derivatives or means")
	}
	if h := constantResponse(sites); !o.NoIntercept {
		if floats.Norm(h, 1) > 0 {
			l.problem.H = h
		} else {
			l.warn("no-intercept", "no row says anything of the intercept, so it is zero")
		}
	}
	switch o.Features.kind {
	case none:
		return l.poseKernel(sites)
	case integers:
		l.problem.L, err = l.operator(ctx, sites, q)
		return err
	}
	if l.basis, err = newBasis(o.Features, l.inputs, sites.Len(), o.MaxMemory); err != nil {
		return err
	}
	l.summary.Standardized = !o.NoStandardize
	l.problem.L, err = l.basis.operator(ctx, sites, q, &o)
	return err
}

func (l *learner) poseKernel(sites *kernel.Sites) error {
	model, err := bindKernel(l.opts.Kernel, l.inputs, sites, l.kernelOutputs())
	if err != nil {
		return err
	}
	if l.family, err = newFamily(model, sites, !l.opts.NoStandardize); err != nil {
		return err
	}
	l.kernel = l.family.at(1)
	l.problem.L = &space.Kernel{Model: l.kernel, Sites: sites, Q: len(l.summary.Outputs)}
	return nil
}

// kernelOutputs lists the outputs that a kernel may tell apart. Classes and hidden values are not among them.
func (m *Model) kernelOutputs() []string {
	if m.summary.Classes != nil || len(m.summary.Layers) > 0 {
		return nil
	}
	return m.data.Y
}

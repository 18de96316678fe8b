package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/data/label"
	"github.com/gpfit/gpfit/internal/data/schema"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/auto"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func init() {
	format.ProcessCodec.Snapshot, format.ProcessCodec.Restore = (*Posterior).snapshot, restore
	format.GroupsCodec.Snapshot, format.GroupsCodec.Restore = (*Groups).snapshot, restoreGroups
	format.ProcessCodec.ZonesUnknown = func(model any) bool {
		p, ok := model.(*Posterior)
		return ok && p != nil && p.set.Roles.ZonesUnknown
	}
	format.GroupsCodec.ZonesUnknown = func(model any) bool {
		g, ok := model.(*Groups)
		return ok && g.zonesUnknown()
	}
}

// spec is all of a model that is not a column: format.Process in live types.
type spec struct {
	Columns  Columns
	Options  Options
	Kernel   string // as the user gave it
	Learned  *learned
	Solution inference.Solution
	Skipped  schema.Screening
	// Source is each row's place in the table that was fitted, kept where a report names rows.
	Source    []int
	Operators []covariance.Operator
	// Between is the covariance between rows, row-major.
	Between     []float64
	LabelRules2 bool
	Standins    bool
}

type learned struct {
	model.Learned
	schema.Anchors
}

// After the observations' own columns come the robust weights or the stand-ins, if any, and then each row order.
const weightColumn = "gpfit:weight"

// snapshot returns everything that fixes the model: columns of one length, and a description of
// the rest. Package modelfile stores them. Of observations given as random vectors it
// keeps the joint law, but not the identity of their sources.
func (p *Posterior) snapshot() (rows table.Table, stored *format.Process, err error) {
	solution, err := p.storedSolution()
	if err != nil {
		return nil, nil, err
	}
	s := spec{
		Columns: columnsOf(p.set.Roles), Options: p.opts, Kernel: p.opts.Kernel.String(), Learned: &learned{p.fitted.ToSave(p.screening.Source).Spelled(), p.schema.Anchors},
		Solution: solution, Skipped: p.screening, Operators: p.set.Operators, LabelRules2: p.schema.NeedsFormat2(p.opts.trend().Degree),
	}
	rows = p.Observations().Table
	if p.set.Weight != nil {
		rows, s.Source = append(rows, table.Column{Name: weightColumn, Floats: slices.Clip(p.set.Weight)}), p.screening.Kept
	}
	rows, s.Standins = append(rows, standinColumns(p.set.Standins, len(p.schema.Y))...), p.set.Standins != nil
	if p.set.Between != nil {
		s.Between = mat.DenseCopyOf(p.set.Between).RawMatrix().Data
	}
	stored = new(format.Process)
	if err := format.Copy(stored, &s); err != nil {
		return nil, nil, err
	}
	return stored.MoveOrdersTo(rows), stored, nil
}

var errBadSnapshot = format.Damaged("the model's description does not agree with itself or its rows")

// restore rebuilds a model from its snapshot. A user's own kernel must be registered first.
func restore(ctx context.Context, rows table.Table, stored *format.Process, r Resources) (_ *Posterior, err error) {
	defer typeUsage(&err)
	var s spec
	rows, err = stored.TakeOrdersFrom(rows)
	if err = cmp.Or(err, format.Copy(&s, stored)); err != nil {
		return nil, err
	}
	s.Options.Resources = r
	if s.Options.Kernel, err = covariance.Parse(s.Kernel); err != nil {
		return nil, message.Errorf("unregistered-kernel", "the model cannot be rebuilt: %s", err.Error())
	}
	set := Observations{Table: rows, Columns: s.Columns, Operators: s.Operators}.dataset()
	set.Roles.LabelRule, set.Roles.ZonesUnknown = label.Stored(s.LabelRules2), stored.ZonesUnknown
	set, opts, err := settle(set, s.Options)
	if err := cmp.Or(err, schema.SameLengths(rows)); err != nil {
		// Not wrapped: it is no fault of usage, nor of a cell that the user could find.
		return nil, format.Damaged("the model cannot be rebuilt: %s", notice.Of(err))
	}
	if !s.attach(&set, rows) {
		return nil, errBadSnapshot
	}
	opts.firstRule = s.Solution.Layout.FirstRule()
	post, err := refit(ctx, set, opts, s.Learned.Anchors, &s.Learned.Learned, &s.Solution)
	if err != nil {
		return nil, err
	}
	post.screening, post.screening.Kept = s.Skipped, s.Source
	post.opts.Parameters = loadedParameters(Group{Model: post})
	return post, nil
}

// attach takes the snapshot's further columns, and reports whether all the sizes agree.
func (s *spec) attach(set *schema.Dataset, rows table.Table) bool {
	n, q := rows.Rows(), len(s.Columns.Y)
	if last := rows[len(rows)-1]; s.Standins {
		var sound bool
		if set.Standins, sound = standinsOf(rows[min(len(set.Table), len(rows)):], n, q); !sound {
			return false
		}
	} else if len(rows) > len(set.Table) {
		set.Weight = last.Floats
		if len(rows) > len(set.Table)+1 || last.Name != weightColumn || len(set.Weight) != n || !nonNegative(set.Weight...) || slices.Contains(set.Weight, 0) {
			return false
		}
	}
	if s.Between != nil {
		if len(s.Between) != n*q*n*q || n == 0 || len(s.Columns.Cov) == 0 {
			return false
		}
		set.Between = mat.NewSymDense(n*q, s.Between)
	}
	if s.Solution.Layout != nil && !withinBounds(s.Solution.Layout) {
		return false
	}
	found := s.Learned
	fits := func(m *noise.Model) bool {
		return m.Fits(q, len(s.Columns.X), len(found.NoiseLabels), len(s.Columns.NoiseVaries))
	}
	return found != nil && found.Noise != nil && found.Unit > 0 && (s.Source == nil || len(s.Source) == n) &&
		fits(found.Noise) && found.Uncertainty.Fits(found.Noise, fits) &&
		auto.Named(s.Solution.Solver).New != nil && (len(s.Solution.Jitter) == 0 || len(s.Solution.Jitter) == q)
}

func withinBounds(l *solver.Layout) bool {
	if len(l.Parts) > 0 {
		return !slices.ContainsFunc(l.Parts, func(part *solver.Layout) bool { return !withinBounds(part) })
	}
	return l.Neighbors >= 0 && l.Neighbors <= maxNeighbors && l.Rule.Valid()
}

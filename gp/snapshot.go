package gp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/data/persist"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

func init() {
	persist.Process = persist.New((*Posterior).snapshot, restore)
	persist.Groups = persist.New((*Groups).snapshot, restoreGroups)
}

// spec is all of a model that is not a column. Its JSON form is part of the model file, so a field
// here, or in a type that it holds, may be added but never renamed.
type spec struct {
	Columns  Columns
	Options  Options
	Kernel   string // as the user gave it
	Learned  *learned
	Solution solution
	Skipped  skipped
	// Source is each row's place in the table that was fitted, kept where a report names rows.
	Source    []int                 `json:",omitempty"`
	Operators []covariance.Operator `json:",omitempty"`
	// Between is the covariance between rows, row-major.
	Between []float64 `json:",omitempty"`
}

// After the observations' own columns come the robust weights, if any, and then each row order.
const (
	weightColumn = "gpfit:weight"
	orderColumn  = "gpfit:order:%d"
)

// snapshot returns everything that fixes the model: columns of one length, and a description that
// only restore reads. Package modelfile stores them. Of observations given as random vectors it
// keeps the joint law, but not the identity of their sources.
func (p *Posterior) snapshot() (rows table.Table, description []byte, err error) {
	s := spec{
		Columns: p.set.Columns, Options: p.opts, Kernel: p.opts.Kernel.String(), Learned: p.found,
		Solution: p.solved, Skipped: p.skipped, Operators: p.set.Operators,
	}
	rows = p.Observations().Table
	if p.set.weight != nil {
		rows, s.Source = append(rows, table.Column{Name: weightColumn, Floats: slices.Clip(p.set.weight)}), p.source
	}
	if p.set.between != nil {
		s.Between = mat.DenseCopyOf(p.set.between).RawMatrix().Data
	}
	if layout := p.layout(); layout != nil {
		s.Solution.Gram, s.Solution.Layout = mat.DenseCopyOf(p.system.Gram).RawMatrix().Data, cloneLayout(layout)
		for k, part := range layoutParts(s.Solution.Layout) {
			c := table.Column{Name: fmt.Sprintf(orderColumn, k), Ints: slices.Repeat([]int64{table.Null}, rows.Rows())}
			for i, row := range part.Order {
				c.Ints[i] = int64(row)
			}
			rows, part.Order = append(rows, c), nil
		}
	}
	description, err = json.Marshal(s)
	return rows, description, err
}

func cloneLayout(l *solver.Layout) *solver.Layout {
	clone := *l
	clone.Parts = nil
	for _, part := range l.Parts {
		clone.Parts = append(clone.Parts, cloneLayout(part))
	}
	return &clone
}

func layoutParts(l *solver.Layout) []*solver.Layout {
	if len(l.Parts) > 0 {
		return l.Parts
	}
	return []*solver.Layout{l}
}

var errBadSnapshot = errors.New("the model's description does not agree with itself or its rows")

// restore rebuilds a model from its snapshot. A user's own kernel must be registered first.
func restore(ctx context.Context, rows table.Table, description []byte, r Resources) (*Posterior, error) {
	var s spec
	if err := json.Unmarshal(description, &s); err != nil {
		return nil, fmt.Errorf("the model's description cannot be read: %w", err)
	}
	s.Options.Resources = r
	var kernelErr error
	s.Options.Kernel, kernelErr = covariance.Parse(s.Kernel)
	set, setErr := newDataset(Observations{Table: rows, Columns: s.Columns, Operators: s.Operators}, r.MaxMemory)
	opts, optionsErr := s.Options.settled(s.Columns)
	if err := cmp.Or(kernelErr, setErr, optionsErr, sameLengths(rows)); err != nil {
		// Not wrapped: it is no fault of usage, nor of a cell that the user could find.
		return nil, fmt.Errorf("the model cannot be rebuilt: %s", err.Error())
	}
	if !s.attach(&set, rows) {
		return nil, errBadSnapshot
	}
	post, err := refit(ctx, set, opts, s.Learned, &s.Solution)
	if err != nil {
		return nil, err
	}
	post.skipped, post.source = s.Skipped, s.Source
	return post, nil
}

// attach takes the snapshot's further columns, and reports whether all the sizes agree.
func (s *spec) attach(set *dataset, rows table.Table) bool {
	n, q := rows.Rows(), len(s.Columns.Y)
	if weights, err := rows.Column(weightColumn); err == nil {
		if set.weight = weights.Floats; len(set.weight) != n || !nonNegative(set.weight...) || slices.Contains(set.weight, 0) {
			return false
		}
	}
	if s.Between != nil {
		if len(s.Between) != n*q*n*q || n == 0 || len(s.Columns.Cov) == 0 {
			return false
		}
		set.between = mat.NewSymDense(n*q, s.Between)
	}
	if s.Solution.Layout != nil && !attachOrders(s.Solution.Layout, rows) {
		return false
	}
	found := s.Learned
	return found != nil && found.Noise != nil && found.Unit > 0 && (s.Source == nil || len(s.Source) == n) &&
		found.Noise.Fits(q, len(s.Columns.X), len(found.NoiseLabels), len(s.Columns.NoiseVaries)) &&
		s.Solution.Solver.method().New != nil && (len(s.Solution.Jitter) == 0 || len(s.Solution.Jitter) == q)
}

func attachOrders(layout *solver.Layout, rows table.Table) bool {
	for k, part := range layoutParts(layout) {
		c, err := rows.Column(fmt.Sprintf(orderColumn, k))
		if err != nil || part == nil || part.Neighbors < 0 || part.Neighbors > maxNeighbors {
			return false
		}
		order := slices.DeleteFunc(slices.Clone(c.Ints), func(row int64) bool { return row == table.Null })
		seen := make([]bool, len(order))
		part.Order = nil
		for _, row := range order {
			if row < 0 || row >= int64(len(order)) || seen[row] {
				return false
			}
			seen[row], part.Order = true, append(part.Order, int32(row))
		}
		if slices.ContainsFunc(part.Inducing, func(row int32) bool { return row < 0 || int(row) >= len(order) }) {
			return false
		}
	}
	return true
}

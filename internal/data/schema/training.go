package schema

import (
	"cmp"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// Screening says which rows of a table were usable.
type Screening struct {
	// Kept lists those rows, or is nil if all were.
	Kept []int `json:"-"`
	// Incomplete rows lack an input or have no output. Unsound ones hold a value that cannot be.
	Incomplete, Unsound int
}

// Source returns the place in the table of a row that was kept.
func (s Screening) Source(row int) message.Row {
	if s.Kept == nil {
		return message.Row(row)
	}
	return message.Row(s.Kept[row])
}

// Warnings counts the rows that were left out of a fit, which may be one of logarithms.
func (s Screening) Warnings(logged bool) (warnings []notice.Notice) {
	if s.Incomplete > 0 {
		warnings = append(warnings, message.New("skipped-rows", "skipped %d row(s) with a missing input, or with no output", s.Incomplete))
	}
	if s.Unsound > 0 {
		bias := message.New("", "")
		if logged {
			bias = message.New("", "; if they are outputs of 0 or less, that biases the fit upward: add an offset, or leave out {Options.Log}")
		}
		warnings = append(warnings, message.New("bad-rows", "skipped %d row(s) with a value that cannot be%s", s.Unsound, bias))
	}
	return warnings
}

// Read returns all of a dataset's rows as numbers, and says which are usable.
func (s *Schema) Read(set Dataset) (model.Rows, Screening, error) {
	var sites *kernel.Sites
	if set.Operators != nil {
		var err error
		if sites, err = s.SitesOf(set.Operators); err != nil {
			return model.Rows{}, Screening{}, err
		}
	}
	if err := s.Likelihood.Linear(); err != nil && (sites != nil && !sites.Plain() || set.Vectors != nil) {
		return model.Rows{}, Screening{}, message.Errorf("", "%w, and no random vectors", err)
	}
	r := s.read(set.Table)
	rows := model.Rows{Places: r.places(sites, true), Between: set.Between, Vectors: set.Vectors, Weight: set.Weight, Standins: set.Standins}
	rows.Sizes = r.sizes(false) // which a query may lack, but a measurement may not
	rows.Y = r.outputs(rows.Sizes)
	rows.Censored = r.censored(rows.Y)
	rows.Own, _ = r.errors(rows.Y)
	return rows, Screening{r.kept(), r.count(incomplete), r.count(unsound)}, cmp.Or(r.failure, r.err(s.SkipBadRows))
}

// Outputs returns the cells of rows that have been read before.
func (s *Schema) Outputs(t table.Table) []float64 {
	r := s.read(t)
	return r.outputs(r.sizes(false))
}

// SitesOf takes operators whose coordinates count from zero, or from 1970.
func (s *Schema) SitesOf(ops []covariance.Operator) (*kernel.Sites, error) {
	sites, err := kernel.SitesOf(ops, len(s.X))
	if err != nil {
		return nil, err
	}
	for d, a := range s.inputs {
		a = a.Under(s.LabelRule)
		sites.X[d] = a.fromAbsolute(sites.X[d])
		if sites.To != nil && sites.To[d] != nil {
			sites.To[d] = a.fromAbsolute(sites.To[d])
		}
	}
	return sites, nil
}

// Training is the usable rows of a dataset, as columns and as numbers.
type Training struct {
	Set       Dataset
	Schema    *Schema
	Rows      model.Rows
	Screening Screening
}

// Screen reads a dataset by a schema of its own.
func Screen(set Dataset, opts Options) (t Training, err error) {
	t.Set = set
	t.Set.Loan = Lent
	// Origins and labels must come from the usable rows alone, so those are read again.
	for range 2 {
		t.Set.Table = set.Loan.take(t.Set.Table)
		if t.Schema, err = New(t.Set, opts); err != nil {
			break
		}
		var screening Screening
		if t.Rows, screening, err = t.Schema.Read(t.Set); err != nil || screening.Kept == nil {
			break
		}
		t.Set, t.Screening = t.Set.Selected(screening.Kept), screening
	}
	return t, err
}

// Reread reads rows that were usable before, for parameters that were learned before.
func Reread(set Dataset, opts Options, anchors Anchors) (t Training, err error) {
	if t.Schema, err = New(set, opts); err != nil {
		return t, err
	}
	t.Set, t.Schema.Anchors = set, anchors
	if t.Rows, t.Screening, err = t.Schema.Read(set); err == nil && t.Screening.Kept != nil {
		err = message.Errorf(message.BadData, "%d row(s) of the model are not usable", t.Screening.Incomplete+t.Screening.Unsound)
	}
	return t, err
}

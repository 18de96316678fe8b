package gp

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/table"
)

// query is the usable rows of a query table.
type query struct {
	places
	// own has the rows' own covariances in the data's units, and y their outputs if they are known.
	own, y []float64
	// rows is the length of the table, and kept has the usable rows, or is nil if all are.
	rows     int
	kept     []int
	warnings []Warning
}

// withIntervals returns the schema for a query that gives some inputs by interval columns of its own.
func (s *schema) withIntervals(intervals []Interval, at table.Table) (*schema, error) {
	for _, v := range intervals {
		_, fromErr := at.Column(v.From)
		_, toErr := at.Column(v.To)
		if err := cmp.Or(s.requireInput("--interval", v.Input), fromErr, toErr); err != nil {
			return nil, err
		}
	}
	own := *s
	own.Intervals = slices.Concat(intervals, s.Intervals)
	return &own, nil
}

// readQuery reads a table. If derivative names an input, every row is a derivative along it.
func (s *schema) readQuery(at table.Table, opts Options, intervals []Interval, derivative string, withNoise bool) (*query, error) {
	s, err := s.withIntervals(intervals, at)
	if err != nil {
		return nil, err
	}
	if derivative != "" {
		if err := s.requireInput("--derivative", derivative); err != nil {
			return nil, err
		}
	}
	r := s.read(at)
	q := &query{places: r.places(nil, withNoise), rows: at.Rows()}
	if derivative != "" {
		q.sites.Along = slices.Repeat([]int32{int32(slices.Index(s.X, derivative))}, q.rows)
	} else if withNoise {
		var without int
		q.own, without = r.errors(nil)
		q.warnings = s.queryNoiseWarnings(without > 0, q.label == nil)
	}
	if err := cmp.Or(r.failure, r.err(opts.SkipBadRows), require(!opts.Log || q.sites.Plain(), logOperatorRefusal)); err != nil {
		return nil, err
	}
	if q.kept = r.kept(); q.kept != nil {
		q.places, q.own = q.selected(q.kept), arrays.GatherRows(q.own, q.kept, len(s.Y)*len(s.Y))
		q.warnings = append(q.warnings, skippedQueries)
	}
	return q, nil
}

func (p *Posterior) operatorQuery(ops []covariance.Operator) (*query, error) {
	if len(p.schema.covariates) > 0 {
		return nil, optionErrorf("this model needs its covariates at each point, so ask it with a table")
	}
	sites, err := p.schema.sitesOf(ops)
	return &query{places: places{sites: sites}, rows: len(ops)}, err
}

// functionals returns the rows as the system takes them.
func (p *Posterior) functionals(at places) (kriging.Query, error) {
	sites, err := p.schema.space.Embed(at.sites)
	if err != nil {
		return kriging.Query{}, err
	}
	values := termValues(p.terms, at)
	f := kriging.Query{Sites: sites, H: make([][]float64, len(p.columns)), Summand: solver.All}
	for j, c := range p.columns {
		f.H[j] = values[c.Term]
	}
	return f, p.model.Check(sites)
}

// toDataUnits turns the system's means into the data's units, in place.
func (p *Posterior) toDataUnits(mean []float64, f kriging.Query) []float64 {
	for cell := range mean {
		mean[cell] *= p.unit
	}
	for j, h := range f.H {
		for i, v := range h {
			mean[i*p.data.Q+p.columns[j].Output] += p.columns[j].Start * v
		}
	}
	return mean
}

// queryNoise returns the noise of new measurements whose means are given. It takes over q.own.
func (p *Posterior) queryNoise(q *query, mean []float64) *solver.Noise {
	rescaleErrors(q.own, p.data.Q, func(cell int) float64 {
		switch {
		case !p.opts.Log:
			return p.unit
		case q.y != nil:
			return p.unit * q.y[cell]
		}
		return p.unit * math.Exp(mean[cell])
	})
	return p.found.Noise.For(q.noiseRows(q.own))
}

// checkQueryKeys refuses a group that the training rows lack.
func checkQueryKeys(set dataset, at table.Table) error {
	by := set.Columns.By
	if len(by) == 0 {
		return nil
	}
	trained, _, _, _ := partition(set.Table, by) // a dataset has all its columns
	known := map[string]bool{}
	for _, p := range trained {
		known[joinKey(p.key)] = true
	}
	asked, _, _, err := partition(at, by)
	for _, p := range asked {
		if !known[joinKey(p.key)] {
			return unknownGroup(by, p)
		}
	}
	return err
}

// CheckQuery returns the error that Predict would give for this query after a fit of obs, as far
// as that can be told without fitting.
func CheckQuery(obs Observations, opts Options, at table.Table, bands BandOptions) error {
	set, err := newDataset(obs, opts.MaxMemory)
	if err != nil {
		return err
	}
	if opts, err = opts.settled(set.Columns); err != nil {
		return err
	}
	if bands, err = bands.settled(len(set.Columns.Y)); err != nil {
		return err
	}
	s, err := newSchema(set.Table, set.Columns, opts)
	if err != nil {
		return nil // a fault of the observations, which Fit reports
	}
	if err := checkQueryKeys(set, at); err != nil {
		return err
	}
	q, err := s.readQuery(at, opts, bands.Intervals, bands.Derivative, bands.needsNoise(opts.Log))
	if err != nil || q.sites.Len() == 0 || q.sites.Plain() || opts.Kernel.String() == covariance.Auto().String() {
		return err
	}
	sites, err := s.space.Embed(q.sites)
	if err != nil {
		return err
	}
	_, err = bindKernel(opts.Kernel.String(), kernel.Setting{
		Space: s.space, Outputs: s.Y, Coupling: opts.Outputs.internal(), Unit: 1, Variance: slices.Repeat([]float64{1}, len(s.Y)), Sites: sites,
	})
	return err
}

package gp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/internal/base/memory"
	"github.com/gpfit/gpfit/internal/data/operators"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/noise"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
)

// problem is a dataset as the solvers take it: less its least-squares trend, in the model's units.
type problem struct {
	set    dataset // only the rows in use
	opts   Options
	schema *schema

	terms            []trend.Term
	columns, dropped []trend.Column
	// unit is the value of y = 1. It is a power of two, so that scaling rounds nothing.
	unit float64
	// variance is each output's variance about the trend, and flat lists those that have none.
	variance []float64
	flat     []string

	data *solver.Data
	rows *noise.Rows
	// cells counts the observed ones, and logJacobian is Σ log dy_model/dy over them, less the unit's part.
	cells       int
	logJacobian float64
}

// measured is the numbers of a dataset, in the data's units.
type measured struct {
	places
	y, own []float64
}

// measure reads a dataset's rows, and screens them.
func (s *schema) measure(set dataset, opts Options) (measured, *screen, error) {
	sites, err := s.operatorSites(set)
	if err != nil {
		return measured{}, nil, err
	}
	if opts.Log && (sites != nil && !sites.Plain() || set.Vectors != nil) {
		return measured{}, nil, optionErrorf("%s, and no random vectors", logOperatorRefusal)
	}
	r := s.read(set.Table)
	m := measured{places: r.places(sites, true), y: r.outputs(opts.Log)}
	m.own, _ = r.errors(m.y)
	return m, &r.screen, cmp.Or(r.failure, r.err(opts.SkipBadRows))
}

func (s *schema) operatorSites(set dataset) (*kernel.Sites, error) {
	if set.Operators == nil {
		return nil, nil
	}
	return s.sitesOf(set.Operators)
}

// sitesOf takes operators whose coordinates count from zero, or from 1970.
func (s *schema) sitesOf(ops []covariance.Operator) (*kernel.Sites, error) {
	sites, err := operators.Sites(ops, len(s.X))
	if err != nil {
		return nil, err
	}
	for d, a := range s.inputs {
		sites.X[d] = a.fromAbsolute(sites.X[d])
		if sites.To != nil && sites.To[d] != nil {
			sites.To[d] = a.fromAbsolute(sites.To[d])
		}
	}
	return sites, nil
}

// skipped counts the rows that a fit left out.
type skipped struct{ Incomplete, Unsound int }

// screened returns the usable rows of a dataset, and their places in it, or nil if all are.
func screened(set dataset, opts Options) (kept dataset, s *schema, m measured, source []int, lost skipped, err error) {
	for range 2 {
		if s, err = newSchema(set.Table, set.Columns, opts); err != nil {
			break
		}
		var verdicts *screen
		if m, verdicts, err = s.measure(set, opts); err != nil || verdicts.verdicts == nil {
			break
		}
		// Origins and labels must come from the usable rows alone, so those are read again.
		source, lost = verdicts.kept(), skipped{verdicts.count(incomplete), verdicts.count(unsound)}
		set = set.selected(source)
	}
	return set, s, m, source, lost, err
}

// newProblem takes over m. unit is zero to choose one.
func newProblem(set dataset, s *schema, m measured, opts Options, unit float64) (*problem, error) {
	p := &problem{set: set, opts: opts, schema: s, unit: unit}
	if err := p.requireOutputs(m.y); err != nil {
		return nil, err
	}
	var err error
	if p.terms, err = s.trendTerms(opts, m.places); err != nil {
		return nil, err
	}
	q := len(s.Y)
	what := fmt.Sprintf("a trend of %d terms on %d rows", len(p.terms), set.Table.Rows())
	if err := memory.Check(what, 8*float64(len(m.y))*float64(len(p.terms)*q), opts.MaxMemory); err != nil {
		return nil, err
	}
	p.cells, p.logJacobian = p.transform(m)
	values := termValues(p.terms, m.places)
	p.columns, p.dropped = trend.Identify(values, m.y, q)
	size := largestByOutput(m.y, q)
	trend.Subtract(m.y, q, p.columns, values)
	if err := p.measureSpread(m, size); err != nil {
		return nil, err
	}
	p.data, p.rows, err = p.inModelUnits(m, values)
	if err == nil && set.between != nil {
		p.rows.Full, p.rows.Own = p.fullNoise(), nil
	}
	if err == nil {
		p.rows.Weight = set.weight
	}
	return p, err
}

func (p *problem) requireOutputs(y []float64) error {
	if len(y) == 0 {
		return errors.New("no row has all its inputs and at least one output, so there is nothing to fit")
	}
	for o, largest := range largestByOutput(y, len(p.schema.Y)) {
		if largest < 0 {
			return fmt.Errorf("column %q has no values to fit", p.schema.Y[o])
		}
	}
	return nil
}

// largestByOutput returns each output's largest magnitude, or -1 if it has no value.
func largestByOutput(y []float64, q int) []float64 {
	largest := slices.Repeat([]float64{-1}, q)
	for row := range slices.Chunk(y, q) {
		for o, v := range row {
			if math.Abs(v) > largest[o] {
				largest[o] = math.Abs(v)
			}
		}
	}
	return largest
}

// transform takes logarithms, if asked to, and counts the observed cells.
func (p *problem) transform(m measured) (cells int, logJacobian float64) {
	if p.opts.Log {
		rescaleErrors(m.own, len(p.schema.Y), func(cell int) float64 { return m.y[cell] })
	}
	for cell, v := range m.y {
		if !observed(v) {
			continue
		}
		cells++
		if p.opts.Log {
			m.y[cell] = math.Log(v)
			logJacobian -= m.y[cell]
		}
	}
	return cells, logJacobian
}

// measureSpread sets the unit and variances from the residuals. size is that of y itself.
func (p *problem) measureSpread(m measured, size []float64) error {
	q := len(size)
	sd, meanLog := make([]float64, q), 0.0
	for o, name := range p.schema.Y {
		if sd[o] = p.spread(m, o, size[o]); sd[o] <= 16*0x1p-52*size[o] {
			p.flat, sd[o] = append(p.flat, name), cmp.Or(size[o], 1)
		}
		if !(sd[o] < maxScale && sd[o] > 1/maxScale) {
			return fmt.Errorf("column %q varies by %.3g, outside the range %g to %g; give it in other units", name, sd[o], 1/maxScale, maxScale)
		}
		meanLog += math.Log2(sd[o]) / float64(q)
	}
	if lowest, highest := slices.Min(sd), slices.Max(sd); highest > maxScaleRatio*lowest {
		return fmt.Errorf("columns %q and %q differ in scale by more than %g times; give one in other units",
			p.schema.Y[slices.Index(sd, lowest)], p.schema.Y[slices.Index(sd, highest)], maxScaleRatio)
	}
	if p.unit == 0 {
		p.unit = math.Exp2(math.Round(meanLog))
	}
	for _, s := range sd {
		p.variance = append(p.variance, (s/p.unit)*(s/p.unit))
	}
	return nil
}

// spread returns the root mean square of an output's residuals. Slopes have other units, so they
// count only where values are too few, as the change that they make over a quarter of the input.
func (p *problem) spread(m measured, o int, size float64) float64 {
	if size == 0 {
		return 0
	}
	q, along := len(p.schema.Y), rowDirections(m.sites)
	var sums, counts [2]float64
	lengths := make([]float64, len(p.schema.X))
	for d := range min(len(lengths), len(along)*len(lengths)) {
		_, lengths[d] = centreAndScale(m.sites.X[d])
	}
	for i := range len(m.y) / q {
		v, kind := m.y[i*q+o]/size, 0
		if along != nil && along[i] >= 0 {
			v, kind = v*lengths[along[i]]/4, 1
		}
		if observed(v) {
			sums[kind] += v * v
			counts[kind]++
		}
	}
	if counts[0] < 5 {
		sums[0], counts[0] = sums[0]+sums[1], counts[0]+counts[1]
	}
	return size * math.Sqrt(sums[0]/counts[0])
}

// rowDirections returns the direction of each site, which for a combination is its first term's.
func rowDirections(sites *kernel.Sites) []int32 {
	if sites.Along == nil || sites.First == nil {
		return sites.Along
	}
	along := make([]int32, sites.Len())
	for i := range along {
		along[i] = sites.Along[sites.First[i]]
	}
	return along
}

// inModelUnits takes over m, whose y is already less the starting trend.
func (p *problem) inModelUnits(m measured, values [][]float64) (*solver.Data, *noise.Rows, error) {
	q := len(p.schema.Y)
	for cell := range m.y {
		m.y[cell] /= p.unit
	}
	rescaleErrors(m.own, q, func(int) float64 { return p.unit })
	sites, err := p.schema.space.Embed(m.sites)
	if err != nil {
		return nil, nil, err
	}
	return &solver.Data{Sites: sites, Q: q, Y: m.y, H: trend.Expand(q, p.columns, values)}, m.noiseRows(m.own), nil
}

func (p places) noiseRows(own []float64) *noise.Rows {
	return &noise.Rows{N: p.sites.Len(), Own: own, Label: p.label, Along: rowDirections(p.sites), Varies: p.varies}
}

// fullNoise joins the rows' own covariances with those between rows.
func (p *problem) fullNoise() *mat.SymDense {
	var full mat.SymDense
	full.ScaleSym(1/p.unit/p.unit, p.set.between)
	q := p.data.Q
	for cell := range p.data.Y {
		for o := range q {
			full.SetSym(cell, cell-cell%q+o, p.rows.Own[cell*q+o])
		}
	}
	return &full
}

func (c Coupling) internal() kernel.Coupling {
	return map[Coupling]kernel.Coupling{Correlated: kernel.Correlated, Independent: kernel.Independent, Shared: kernel.Shared}[c]
}

func (p *problem) setting() kernel.Setting {
	return kernel.Setting{
		Space: p.schema.space, Outputs: p.schema.Y, Coupling: p.opts.Outputs.internal(),
		Unit: p.unit, Variance: p.variance, Sites: p.data.Sites,
	}
}

// bind ties kernel text to the problem.
func (p *problem) bind(text string) (*kernel.Model, error) {
	return bindKernel(text, p.setting())
}

func bindKernel(text string, setting kernel.Setting) (*kernel.Model, error) {
	expr, err := kernel.Parse(cmp.Or(text, "matern52"))
	if err != nil {
		return nil, &OptionError{Reason: err.Error()}
	}
	model, err := kernel.Bind(expr, setting)
	if errors.Is(err, kernel.ErrScale) {
		return nil, err
	}
	if err != nil {
		return nil, &OptionError{Reason: err.Error()}
	}
	return model, model.Check(setting.Sites)
}

// columnOutputs returns the output of each trend column.
func (p *problem) columnOutputs() []int {
	outputs := make([]int, len(p.columns))
	for j, c := range p.columns {
		outputs[j] = c.Output
	}
	return outputs
}

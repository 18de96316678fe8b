package gp

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/table"
)

// OnDuplicate says what becomes of a new row whose inputs the model already has.
// The empty value means RefuseDuplicate.
type OnDuplicate string

// The ways to treat a duplicate.
const (
	RefuseDuplicate  OnDuplicate = "error"
	ReplaceDuplicate OnDuplicate = "replace" // the new row takes the old one's place
	SkipDuplicate    OnDuplicate = "skip"    // the old row stays, alone
	KeepDuplicate    OnDuplicate = "keep"    // both stay, as repeated measurements
)

// UpdateOptions say how Update takes new rows.
type UpdateOptions struct {
	// Relearn learns the parameters again, starting from the present ones.
	Relearn bool
	// Keep, if not zero, drops rows further than this from the first input's end.
	Keep        Span
	OnDuplicate OnDuplicate
	SkipBadRows bool
	Resources
}

// Update returns the model with more rows; the receiver stays valid. obs.Columns is ignored, since
// the model's own names apply. With the parameters kept, one more row costs O(n²) in the dense
// solver, and O(1) at the end of a series in the state-space solver.
func (p *Posterior) Update(ctx context.Context, obs Observations, opts UpdateOptions) (*Posterior, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	settings := p.opts
	settings.Resources, settings.SkipBadRows = opts.Resources, settings.SkipBadRows || opts.SkipBadRows
	added, source, lost, err := p.newRows(obs, settings)
	if err != nil {
		return nil, err
	}
	updated, err := p.update(ctx, added, opts, settings)
	if err != nil {
		return nil, inSourceRows(err, source)
	}
	updated.skipped, updated.source = lost, nil
	return updated, nil
}

func (o UpdateOptions) validate() error {
	return oneOf("--on-duplicate", cmp.Or(o.OnDuplicate, RefuseDuplicate), RefuseDuplicate, ReplaceDuplicate, KeepDuplicate, SkipDuplicate)
}

// inSourceRows makes an error about a selection of rows count in the table that they came from.
func inSourceRows(err error, source []int) error {
	if cell := (*table.CellError)(nil); source != nil && errors.As(err, &cell) && cell.Row < len(source) {
		cell.Row = source[cell.Row]
	}
	return err
}

// newRows returns the usable rows of obs, under the model's column names.
func (p *Posterior) newRows(obs Observations, settings Options) (dataset, []int, skipped, error) {
	if (obs.Operators == nil) != (p.set.Operators == nil) {
		return dataset{}, nil, skipped{}, optionErrorf("give the new rows with operators if, and only if, the model's rows had them")
	}
	obs.Columns = p.set.Columns
	set, err := newDataset(withKeptColumns(obs), settings.MaxMemory)
	if err != nil {
		return set, nil, skipped{}, err
	}
	set, _, _, source, lost, err := screened(set, settings)
	return set, source, lost, err
}

// withKeptColumns adds, empty, those columns that a model stores but new rows need not bring.
func withKeptColumns(obs Observations) Observations {
	needed, rows := obs.Columns, max(obs.Table.Rows(), len(obs.Vectors), len(obs.Operators))
	needed.Keep, needed.Derivative = nil, ""
	for _, name := range distinct(obs.Columns.Keep, []string{obs.Columns.Derivative}) {
		if !obs.Table.Has(name) && !slices.Contains(needed.Names(), name) {
			obs.Table = append(slices.Clip(obs.Table), table.Column{Name: name, Floats: nans(rows)})
		}
	}
	return obs
}

func (p *Posterior) update(ctx context.Context, added dataset, opts UpdateOptions, settings Options) (*Posterior, error) {
	old, added, err := p.withoutDuplicates(added, opts.OnDuplicate)
	if err != nil {
		return nil, err
	}
	found := p.found
	if !opts.Relearn {
		if found, err = p.withNoiseOf(added); err != nil {
			return nil, err
		}
		if added.weight, err = p.robustWeights(ctx, added); err != nil {
			return nil, err
		}
		if opts.Keep == (Span{}) && old.Table.Rows() == p.data.Rows() && found == p.found {
			if extended, err := p.extend(ctx, added, settings); extended != nil || err != nil {
				return extended, err
			}
		}
	}
	all, err := old.concat(added, settings.MaxMemory)
	if err != nil {
		return nil, err
	}
	if opts.Keep != (Span{}) {
		recent, err := p.schema.withinLast("--keep", opts.Keep, all)
		if err != nil {
			return nil, err
		}
		all = all.selected(rowsWhere(all.Table.Rows(), recent))
	}
	if opts.Relearn {
		return fit(ctx, all, settings, p.found)
	}
	return refit(ctx, all, settings, found, nil)
}

// withNoiseOf returns what was learned, with a σ² for each new row. It refuses a label or a
// direction whose σ² was never learned.
func (p *Posterior) withNoiseOf(added dataset) (*learned, error) {
	const advice = "; --relearn learns its noise"
	if p.schema.NoiseBy != "" {
		r := p.schema.read(added.Table)
		r.known(p.schema.noiseBy)
		if label := (*unseenLabel)(nil); errors.As(r.failure, &label) {
			label.Reason += advice
			return nil, r.failure
		}
	}
	m, _, err := p.schema.skippingUnseen().measure(added, p.opts)
	if err != nil {
		return nil, err
	}
	noise, err := p.found.Noise.Admit(m.noiseRows(nil), m.y)
	if err != nil {
		return nil, fmt.Errorf("%w"+advice, err)
	}
	if noise == p.found.Noise {
		return p.found, nil
	}
	found := *p.found
	found.Noise = noise
	return &found, nil
}

// withoutDuplicates returns the old and the new rows that stay.
func (p *Posterior) withoutDuplicates(added dataset, policy OnDuplicate) (dataset, dataset, error) {
	if policy == KeepDuplicate || added.Table.Rows() == 0 {
		return p.set, added, nil
	}
	sites, err := p.embeddedSites(added)
	if err != nil || slices.Min(sites.X[0]) > p.extent[0][1] {
		return p.set, added, err
	}
	oldTwin, newTwin := twins(p.data.Sites, sites)
	first := slices.Index(newTwin, true)
	switch {
	case first < 0:
		return p.set, added, nil
	case policy == ReplaceDuplicate:
		return p.set.selected(rowsWhere(len(oldTwin), func(i int) bool { return !oldTwin[i] })), added, nil
	case policy == SkipDuplicate:
		return p.set, added.selected(rowsWhere(len(newTwin), func(i int) bool { return !newTwin[i] })), nil
	}
	return p.set, added, &table.CellError{Column: p.schema.inputNames()[0], Row: first, Reason: "the model already has a row " +
		"with these inputs; --on-duplicate replace takes the new row, skip the old one, and keep both"}
}

func (p *Posterior) embeddedSites(set dataset) (*kernel.Sites, error) {
	sites, err := p.schema.operatorSites(set)
	if sites == nil && err == nil {
		r := p.schema.read(set.Table)
		sites = r.sites()
		err = r.failure
	}
	if err != nil {
		return nil, err
	}
	return p.schema.space.Embed(sites)
}

// twins marks the sites of each list that are also in the other.
func twins(many, few *kernel.Sites) (inMany, inFew []bool) {
	inMany, inFew = make([]bool, many.Len()), make([]bool, few.Len())
	byKey, firsts := map[string][]int{}, map[float64]bool{}
	for i := range few.Len() {
		atom, _ := few.Atoms(i)
		key := siteKey(few, i)
		byKey[key], firsts[few.X[0][atom]] = append(byKey[key], i), true
	}
	for i := range many.Len() {
		if atom, _ := many.Atoms(i); firsts[many.X[0][atom]] {
			for _, j := range byKey[siteKey(many, i)] {
				inMany[i], inFew[j] = true, true
			}
		}
	}
	return inMany, inFew
}

// siteKey is equal for sites that are the same functional, however they are stored.
func siteKey(s *kernel.Sites, i int) string {
	var key []byte
	add := func(v float64) { key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v+0)) } // −0 + 0 is 0
	for a, end := s.Atoms(i); a < end; a++ {
		for d := range s.X {
			add(s.X[d][a])
			add(s.Upper(d)[a])
		}
		along, weight := -1.0, 1.0
		if s.Along != nil {
			along = float64(s.Along[a])
		}
		if s.Weight != nil {
			weight = s.Weight[a]
		}
		add(along)
		add(weight)
	}
	return string(key)
}

// concat returns a copy of d followed by more.
func (d dataset) concat(more dataset, maxMemory int64) (dataset, error) {
	old, cells := d, d.Table.Rows()*len(d.Columns.Y)
	var err error
	if d.Table, err = d.Table.Concat(more.Table); err != nil {
		return d, err
	}
	if d.Operators != nil {
		d.Operators = slices.Concat(d.Operators, more.Operators)
	}
	if d.weight != nil {
		d.weight = slices.Concat(d.weight, more.weight)
	}
	if d.Vectors, d.between = nil, nil; old.Vectors != nil && more.Vectors != nil {
		d.Vectors = slices.Concat(old.Vectors, more.Vectors)
		return d, d.correlateRows(maxMemory)
	}
	for offset, part := range map[int]*mat.SymDense{0: old.between, cells: more.between} {
		if part == nil {
			continue
		}
		if d.between == nil {
			d.between = mat.NewSymDense(d.Table.Rows()*len(d.Columns.Y), nil)
		}
		d.between.SliceSym(offset, offset+part.SymmetricDim()).(*mat.SymDense).CopySym(part)
	}
	return d, nil
}

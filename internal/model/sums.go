package model

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/base/message"
	"github.com/gpfit/gpfit/internal/inference"
	"github.com/gpfit/gpfit/internal/inference/kriging"
	"github.com/gpfit/gpfit/internal/kernel"
	"github.com/gpfit/gpfit/internal/model/trend"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/notice"
)

const (
	// sumBatchRows bounds the rows of the sums that are worked on at once, unless one alone has more.
	sumBatchRows = 1 << 17
	// jointRows is the most over which a simultaneous band of totals is found from joint draws.
	jointRows = 4096
)

// Sums are totals or contrasts of a query's rows: sum k is Σ Weight[i]·(row Row[i]), for
// First[k] ≤ i < First[k+1]. None is empty. The two rows of a contrast are adjacent.
type Sums struct {
	First  []int32
	Row    []int
	Weight []float64
}

// Len is the number of sums.
func (s Sums) Len() int { return len(s.First) - 1 }

func (s Sums) slice(lo, hi int) Sums {
	from, to := s.First[lo], s.First[hi]
	first := arrays.Map(s.First[lo:hi+1], func(i int32) int32 { return i - from })
	return Sums{first, s.Row[from:to], s.Weight[from:to]}
}

// SumOptions say what is asked of sums.
type SumOptions struct {
	Wanted       inference.Wanted
	Level        float64
	Simultaneous bool
	Seed         uint64
	// Exceed is nil, or has a threshold for each output.
	Exceed     []float64
	Components bool
	// OnLink also asks for the same sums of f.
	OnLink bool
	// Averaged says that the parameters are not taken as known, even if the rows are too many for members to matter.
	Averaged bool
}

// sidak returns the half-width that serves so many results at once, or zero if the band is pointwise.
func (o SumOptions) sidak(results int) float64 {
	if !o.Simultaneous {
		return 0
	}
	return inference.SidakWidth(o.Level, results)
}

// PredictSums returns a tally for each sum and output, in the units of the output's mean.
func (f *Fitted) PredictSums(ctx context.Context, at Rows, sums Sums, opts SumOptions) (tallies []Tally, warnings []notice.Notice, err error) {
	// Joint draws of large totals cost as the square of their rows. Such totals are nearly independent,
	// so Šidák's bound is close.
	drawn, most := f.spec.Monotone != nil, f.RowsAtOnce()
	if drawn {
		most = drawnSums
	}
	jointly := opts.Simultaneous && (drawn || len(sums.Row) <= jointRows || len(sums.Row) <= 2*sums.Len() && f.Method().Exact)
	least := opts.sidak(sums.Len())
	opts.Wanted = opts.needed(f.spec.Likelihood)
	if opts.Simultaneous = jointly; jointly {
		least = 0
	}
	for lo, hi := 0, 1; lo < sums.Len(); lo, hi = hi, hi+1 {
		for hi < sums.Len() && (jointly || hi-lo < most && sums.First[hi+1]-sums.First[lo] <= sumBatchRows) {
			hi++
		}
		b := &sumBatch{Fitted: f, SumOptions: opts, Sums: sums.slice(lo, hi), at: at, least: least}
		if err := b.run(ctx); err != nil {
			return nil, nil, err
		}
		tallies, warnings = append(tallies, b.tallies...), message.WithNew(warnings, b.warnings...)
	}
	return tallies, warnings, nil
}

// A sumBatch is some sums that are worked on together.
type sumBatch struct {
	*Fitted
	SumOptions
	Sums
	at Rows
	// least is the fewest sds from a mean to its limits.
	least float64
	// terms has a site for each entry of Row.
	terms    kriging.Query
	tallies  []Tally
	warnings []notice.Notice
}

func (b *sumBatch) warn(warnings ...notice.Notice) {
	b.warnings = message.WithNew(b.warnings, warnings...)
}

func (b *sumBatch) run(ctx context.Context) (err error) {
	q := b.data.Q
	if b.tallies = make([]Tally, b.Len()*q); b.spec.Monotone != nil {
		return b.tallyDrawn(ctx)
	}
	if b.terms, err = b.queryAt(b.at.Selected(b.Row, q)); err != nil {
		return err
	}
	b.warn(b.farWarnings(b.terms.Sites)...)
	outputs := arrays.Sequence[int](q)
	straight := slices.DeleteFunc(slices.Clone(outputs), func(o int) bool { return curveOf(b.spec.Likelihood, o) != nil })
	if len(straight) > 0 || b.Components || b.OnLink {
		if err := b.tallyStraight(ctx, straight); err != nil {
			return err
		}
	}
	if len(straight) == q {
		return nil
	}
	return b.tallyCurved(ctx, slices.DeleteFunc(outputs, func(o int) bool { return curveOf(b.spec.Likelihood, o) == nil }))
}

// queryAt returns f at each row.
func (f *Fitted) queryAt(at Rows) (kriging.Query, error) {
	sites, err := f.spec.Space.Embed(at.Sites)
	if err != nil {
		return kriging.Query{}, err
	}
	query, values := kriging.Query{Sites: sites, Summand: solver.All}, trend.Values(f.spec.Terms, at.Sites, at.Covariates)
	for _, c := range f.columns {
		query.H = append(query.H, values[c.Term])
	}
	return query, f.post.Model.Check(sites)
}

// tallyStraight does the outputs that are f itself, and what all have on f's scale.
func (b *sumBatch) tallyStraight(ctx context.Context, outputs []int) error {
	q, wanted := b.data.Q, b.Wanted
	var noiseOf func(member int) *solver.Noise
	if len(outputs) == 0 {
		wanted = inference.Wanted{}
	} else if wanted[inference.Predictive] {
		noiseOf = b.summedNoise(b.Weight, nil)
	}
	computed := wanted
	computed[inference.Latent] = wanted[inference.Latent] || b.OnLink
	law, err := b.sumLaw(ctx, b.terms.Sum(b.First, b.Weight), computed, noiseOf)
	if err != nil {
		return err
	}
	for cell := 0; b.OnLink && cell < len(b.tallies); cell++ {
		sd := b.sd(law.Blocks[inference.Latent], cell/q, cell%q)
		b.tallies[cell].parts = []part{{onLink, law.Mean[cell], sd * sd}}
	}
	reaches, err := b.reaches(ctx, law, wanted)
	if err != nil {
		return err
	}
	for _, o := range outputs {
		for k, mean := range law.means(o) {
			t := &b.tallies[k*q+o]
			t.mean, t.models = mean, 1
			for v, blocks := range law.Blocks {
				if wanted[v] {
					sd := b.sd(blocks, k, o)
					t.variance[v], t.reach[v] = sd*sd, reaches[v][k*q+o]
					t.addCovariances(inference.Variance(v), blocks[(k*q+o)*q:][:q], b.unit*b.unit)
				}
			}
		}
		for _, v := range []inference.Variance{inference.Latent, inference.Predictive} {
			if b.Exceed == nil || !wanted[v] {
				continue
			}
			for k, chance := range law.Exceed(v, o, b.Exceed[o]) {
				b.tallies[k*q+o].exceed[v] = chance
			}
		}
	}
	if !b.Components {
		return nil
	}
	components, err := law.Components(ctx)
	for o, parts := range components {
		for k := range b.Len() {
			for _, c := range parts {
				b.tallies[k*q+o].parts = append(b.tallies[k*q+o].parts, part{c.Name, c.Mean[k], c.SD[k] * c.SD[k]})
			}
		}
	}
	return err
}

// summedNoise gives, by member, that of the sums of one new measurement at each row, with these weights. Under a
// logarithm a row's own error is relative to its value, and typical has one for each cell.
func (b *sumBatch) summedNoise(weights, typical []float64) func(member int) *solver.Noise {
	q := b.data.Q
	rows := b.at.Selected(b.Row, q)
	if rows.Y == nil {
		rows.Y = typical
	}
	own := b.queryNoiseRows(rows, b.terms, make([]float64, len(b.Row)*q))
	return func(member int) *solver.Noise {
		noise, out := b.noiseFor(member, own), &solver.Noise{Q: q, Blocks: make([]float64, b.Len()*q*q)}
		for k := range b.Len() {
			for i := int(b.First[k]); i < int(b.First[k+1]); i++ {
				floats.AddScaled(out.Blocks[k*q*q:][:q*q], weights[i]*weights[i], noise.Row(i))
			}
		}
		return out
	}
}

// sumLaw returns the law of sums of f. noiseOf gives each member's noise, and is nil if none is wanted.
func (f *Fitted) sumLaw(ctx context.Context, query kriging.Query, wanted inference.Wanted, noiseOf func(member int) *solver.Noise) (*Law, error) {
	a, err := f.average(ctx)
	if err != nil {
		return nil, err
	}
	law, latent := &Law{fitted: f, average: a, query: query}, wanted[inference.Latent] || noiseOf != nil
	if latent {
		if err := checkForms(a, query.Sites); err != nil {
			return nil, err
		}
	}
	law.Marginals, err = a.Marginals(ctx, func(member int, post *inference.Posterior, variances bool) (inference.Marginals, error) {
		moments, err := post.Moments(ctx, query, latent && variances, wanted[inference.Propagated] && member < 0)
		if err != nil {
			return inference.Marginals{}, err
		}
		m := inference.MarginalsOf(moments)
		if noiseOf != nil && variances {
			m.AddNoise(noiseOf(member))
		}
		return m, nil
	})
	if err == nil {
		f.toDataUnits(law.Mean, query)
	}
	return law, err
}

// checkForms refuses a sum whose prior variance would take too long, under all the members that need it.
func checkForms(a *inference.Average, sums *kernel.Sites) error {
	times, summands := 1, a.Best.Model.Active()
	if a.Mixed {
		times += len(a.Members)
	}
	for k := range sums.Len() {
		// Contrasts come by the million, and no few atoms reach the limit.
		if lo, hi := sums.Atoms(k); hi-lo > mostJoint {
			if err := summands.CheckForm(sums.AtomSites().Slice(lo, hi), times); err != nil {
				return err
			}
		}
	}
	return nil
}

// reaches returns, by variance and cell, how many sds a law's limits lie from its mean.
func (b *sumBatch) reaches(ctx context.Context, law *Law, wanted inference.Wanted) (reaches [len(inference.Wanted{})][]float64, err error) {
	widths, err := law.HalfWidths(ctx, wanted, b.Level, b.Simultaneous, b.Seed)
	if err != nil {
		return reaches, err
	}
	q, z := b.data.Q, inference.HalfWidth(b.Level)
	for v := range reaches {
		if !wanted[v] {
			continue
		}
		reaches[v] = make([]float64, len(law.Mean))
		for o := range q {
			least := max(widths.SDs[v][o], b.least)
			for k := range law.rows() {
				reaches[v][k*q+o] = least
			}
			law.eachMixture(inference.Variance(v), o, func(k int, x *inference.Mixture) {
				level := max(b.Level, math.Erf(b.least/math.Sqrt2))
				if sd := b.sd(law.Blocks[v], k, o); sd > 0 {
					reaches[v][k*q+o] = max(least, b.unit*x.HalfWidth(level, max(z, b.least))/sd)
				}
			})
		}
	}
	return reaches, nil
}

// SampleSums calls use with joint draws of the sums, as Sample does with those of rows.
func (f *Fitted) SampleSums(ctx context.Context, at Rows, sums Sums, withNoise, averaged bool, count int, seed uint64, use func(index int, draw []float64)) ([]notice.Notice, error) {
	if sums.Len() == 0 {
		return nil, nil
	}
	q := f.data.Q
	factors, err := f.drawFactors(ctx, at, sums.Row, withNoise)
	if err != nil {
		return nil, err
	}
	totals := make([]float64, sums.Len()*q)
	return f.Sample(ctx, at.Selected(sums.Row, q), withNoise, count, seed, func(index int, draw []float64) {
		power := 1 + f.noiseDoubt(averaged)*rand.New(rand.NewPCG(^seed, uint64(index)*0x9e3779b97f4a7c15)).NormFloat64()
		for cell, factor := range factors {
			draw[cell] *= math.Pow(factor, power)
		}
		clear(totals)
		for k := range sums.Len() {
			for i := int(sums.First[k]); i < int(sums.First[k+1]); i++ {
				for o, v := range draw[i*q:][:q] {
					totals[k*q+o] += sums.Weight[i] * v
				}
			}
		}
		use(index, totals)
	})
}

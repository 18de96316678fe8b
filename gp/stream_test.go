package gp_test

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// streamed adds rows lo to hi, so many at a time.
func streamed(tb testing.TB, post *gp.Posterior, obs gp.Observations, lo, hi, each int) *gp.Posterior {
	tb.Helper()
	for ; lo < hi; lo += each {
		post = ok(post.Update(tb.Context(), rowsOf(obs, lo, min(lo+each, hi)), gp.UpdateOptions{}))(tb)
	}
	return post
}

func slowSine(n int) gp.Observations {
	rng, x := seeded(3), tabulate(n, func(i int) float64 { return float64(i) })
	return gp.Series(x, mapped(x, func(x float64) float64 { return math.Sin(x/10) + 0.1*rng.NormFloat64() }))
}

// surface has two noisy outputs at places in the unit square. From row first on, move may change a place.
func surface(n, first int, noise float64, move func(share, u, v float64) (float64, float64)) gp.Observations {
	rng, c := seeded(8), make([][]float64, 5)
	for i := range n {
		u, v, sd := rng.Float64(), rng.Float64(), noise*(0.5+rng.Float64())
		if i >= first && move != nil {
			u, v = move(float64(i-first)/float64(n-first), u, v)
		}
		for j, value := range []float64{u, v, 3 + math.Sin(6*u)*math.Cos(6*v) + noise*rng.NormFloat64(), u*v + noise*rng.NormFloat64(), sd} {
			c[j] = append(c[j], value)
		}
	}
	return gp.Observations{
		Table:   table.Table{col("u", c[0]...), col("v", c[1]...), col("y", c[2]...), col("z", c[3]...), col("sd", c[4]...)},
		Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}},
	}
}

func TestAGrowingModelChoosesItsSolverAgain(t *testing.T) {
	series, opts := slowSine(3000), fixed(gp.Options{}, "matern32(variance=1, length=10)", 0.01)
	want := fitted(t, series, opts)
	for _, each := range []int{3, 2990} {
		first := fitted(t, rowsOf(series, 0, 10), opts)
		for _, start := range []*gp.Posterior{first, restored(t, first)} {
			post := streamed(t, start, series, 10, 3000, each)
			if got := post.Summary().Solver; got != gp.StateSpace {
				t.Errorf("by %d rows at a time the solver became %s", each, got)
			}
			sameModels(t, post, want, 1e-9)
		}
	}
	opts.Solver = gp.Dense
	if got := streamed(t, fitted(t, rowsOf(series, 0, 10), opts), series, 10, 400, 130).Summary().Solver; got != gp.Dense {
		t.Errorf("the solver that was named gave way to %s", got)
	}

	places, opts := surface(5000, 0, 0.1, nil), fixed(gp.Options{}, "matern32(variance=1, length=0.1)", 0.01)
	for _, first := range []int{10, 2600} {
		got := streamed(t, fitted(t, rowsOf(places, 0, first), opts), places, first, 5000, 5000).Summary().Solver
		if want := fitted(t, places, opts).Summary().Solver; got != want {
			t.Errorf("a map of %d rows grew on %s, where a fresh fit takes %s", first, got, want)
		}
	}
}

func TestAModelOfFormat1GrowsOnExactSolvers(t *testing.T) {
	if testing.Short() {
		t.Skip("it factors 4,000 rows")
	}
	for want, obs := range map[gp.Solver]gp.Observations{gp.StateSpace: slowSine(4000), gp.Dense: surface(4000, 0, 0.1, nil)} {
		rows, stored, err := gp.Snapshot(fitted(t, rowsOf(obs, 0, 10), fixed(gp.Options{}, "matern32(variance=1, length=0.1)", 0.01)))
		stored.ZonesUnknown = true // as reading such a file sets it
		post := ok(gp.Restore(t.Context(), ok(rows, err)(t), stored, gp.Resources{}))(t)
		if got := streamed(t, post, obs, 10, 4000, 4000).Summary().Solver; got != want {
			t.Errorf("it grew on %s, want %s", got, want)
		}
	}
}

// A quadratic that is fitted to the first rows is far off at the last.
func TestALongStreamLosesNoDigits(t *testing.T) {
	obs, opts := slowSine(20000), fixed(gp.Options{Mean: gp.QuadraticMean, Solver: gp.StateSpace}, "matern32(variance=1, length=10)", 0.01)
	sameModels(t, streamed(t, fitted(t, rowsOf(obs, 0, 10), opts), obs, 10, 20000, 50), fitted(t, obs, opts), 1e-9)
}

func TestLateRowsAndQueriesNearTheEnd(t *testing.T) {
	const first, n = 300, 500
	obs, rng := twoChannels(n, 250), seeded(5)
	x := obs.Table[0].Floats
	for i := first; i < n; i++ {
		x[i] -= []float64{0, 0, 0.5, 4, 20, 200}[rng.IntN(6)] * rng.Float64()
	}
	x[first+5] = x[first-1] // a tie with the end of the first rows
	for outputs, kernel := range map[gp.Coupling]string{
		gp.Independent: "matern32(variance=1, length=2) + linear(variance=0.001)",
		gp.Correlated:  "matern52(cov=[[1,0.5],[0.5,1]], length=2)",
	} {
		opts := fixed(gp.Options{Solver: gp.StateSpace, Outputs: outputs, Mean: gp.LinearMean}, kernel, 0.01)
		post := fitted(t, rowsOf(obs, 0, first), opts)
		opts.Solver = gp.Dense
		for i := first; i < n; i++ {
			post = ok(post.Update(t.Context(), rowsOf(obs, i, i+1), gp.UpdateOptions{OnDuplicate: gp.KeepDuplicate}))(t)
			if i != first && i%66 != 0 {
				continue
			}
			want, end := fitted(t, rowsOf(obs, 0, i+1), opts), slices.Max(x[:i+1])
			nearly(t, "evidence", post.Summary().LogEvidence, want.Summary().LogEvidence, 1e-9)
			for _, back := range []float64{0.1, 3, 15, 90} {
				at := xs(end-back, end-back/2, end+1)
				sameTables(t, bandsAt(t, post, at).Table(), bandsAt(t, want, at).Table(), 1e-8)
				ops := []covariance.Operator{covariance.Value(end - back), covariance.Value(end - back/3), covariance.Value(end + 1)}
				closeTo(t, "joint", flat(ok(post.Apply(t.Context(), ops...))(t).Cov()), flat(ok(want.Apply(t.Context(), ops...))(t).Cov()), 1e-8)
			}
		}
	}
}

// misses returns the root mean square errors of a model's means and sds, in the exact sds.
func misses(tb testing.TB, post, exact *gp.Posterior, at table.Table) (mean, sd float64) {
	tb.Helper()
	got, want := bandsAt(tb, post, at).Outputs, bandsAt(tb, exact, at).Outputs
	count := float64(at.Rows() * len(want))
	for o, w := range want {
		for i, s := range w.Latent.SD {
			mean += square((got[o].Mean[i]-w.Mean[i])/s) / count
			sd += square(got[o].Latent.SD[i]/s-1) / count
		}
	}
	return math.Sqrt(mean), math.Sqrt(sd)
}

func TestAnUpdatedMapIsAsAccurateAsAFreshOne(t *testing.T) {
	const first, n, rough = 2200, 2450, "matern32(variance=1, length=0.1)"
	type stream struct {
		kernel   string
		noise    float64
		move     func(share, u, v float64) (float64, float64)
		columns  func(*gp.Columns)
		solver   gp.Solver
		inducing int // none makes way for pools
	}
	for name, c := range map[string]stream{
		"scattered":   {kernel: rough, noise: 0.1},
		"own errors":  {kernel: rough, noise: 0.5, columns: func(c *gp.Columns) { c.SD = []string{"sd"} }},
		"pooled":      {kernel: "matern32(variance=1, length=0.4)", noise: 1, inducing: -1},
		"hot spot":    {kernel: "matern32(variance=1, length=0.4)", noise: 1, inducing: -1, move: func(_, u, v float64) (float64, float64) { return 0.3 + u/100, 0.6 + v/100 }},
		"front":       {kernel: rough, noise: 0.3, move: func(share, _, v float64) (float64, float64) { return 1 + share/9, v }},
		"smooth":      {kernel: "rbf(variance=1, length=0.3)", noise: 0.1},
		"summands":    {kernel: "matern12(variance=1, length=[0.01,1]) + matern12(variance=1, length=[1,0.01])", noise: 0.1},
		"seasons":     {kernel: rough + " + periodic(variance=0.5, period=0.2, length=1, on=[u])", noise: 0.1, solver: "basis-vecchia"},
		"covariate":   {kernel: rough, noise: 0.1, columns: func(c *gp.Columns) { c.Covariates = []string{"z"} }},
		"two outputs": {kernel: rough, noise: 0.1, columns: func(c *gp.Columns) { c.Y = []string{"y", "z"} }},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "pooled" {
				t.Skip("it takes three fits")
			}
			obs, opts := surface(n, first, c.noise, c.move), fixed(gp.Options{Solver: cmp.Or(c.solver, gp.Vecchia), Mean: gp.LinearMean, Outputs: gp.Independent}, c.kernel, square(c.noise))
			if opts.Inducing = c.inducing; c.columns != nil {
				c.columns(&obs.Columns)
			}
			at := changed(obs.Table.Slice(n-60, n), func(x float64) float64 { return x + 0.003 }, "u", "v")
			start := fitted(t, rowsOf(obs, 0, first), opts)
			before := bandsAt(t, start, at.Slice(0, 5)).Table()
			trunk := streamed(t, start, obs, first, n-20, 46)
			post := trunk
			for i := n - 20; i < n; i++ {
				post = streamed(t, post, obs, i, i+1, 1)
				bandsAt(t, post, at.Slice(0, 1))
			}
			_, stored, _ := gp.Snapshot(post)
			if layout := append(stored.Solution.Layout.Parts, stored.Solution.Layout)[0]; layout.Appended != n-first || c.inducing < 0 && layout.Rule.PoolInertia == 0 {
				t.Errorf("%d rows were appended, under the rule %+v", layout.Appended, layout.Rule)
			}

			fresh := fitted(t, obs, opts)
			opts.Solver = gp.Dense
			exact := fitted(t, obs, opts)
			mean, sd := misses(t, post, exact, at)
			freshMean, freshSD := misses(t, fresh, exact, at)
			if mean > 1.5*freshMean+0.02 || sd > 1.5*freshSD+0.005 {
				t.Errorf("the means are off by %.3f sd and the sds by %.3f, where a fresh fit's are off by %.3f and %.3f", mean, sd, freshMean, freshSD)
			}
			truth := exact.Summary().LogEvidence
			if got, want := post.Summary().LogEvidence, fresh.Summary().LogEvidence; math.Abs(got-truth) > 1.5*math.Abs(want-truth)+2 {
				t.Errorf("the evidence is %.2f, a fresh fit's %.2f, and the exact one %.2f", got, want, truth)
			}

			// Neither a file, nor the batches, nor a branch that came between makes a difference.
			branch := streamed(t, trunk, obs, n-3, n, 3)
			bandsAt(t, branch, at.Slice(0, 1))
			all := func(p *gp.Posterior) table.Table {
				return ok(p.Predict(t.Context(), at.Slice(50, 60), gp.BandOptions{Bands: allBands}))(t).Table()
			}
			for _, same := range []*gp.Posterior{restored(t, post), streamed(t, trunk, obs, n-20, n, 20), streamed(t, restored(t, trunk), obs, n-20, n, 7)} {
				sameTables(t, all(same), all(post), 1e-9)
				nearly(t, "evidence", same.Summary().LogEvidence, post.Summary().LogEvidence, 1e-9)
				closeTo(t, "trend", same.Trend().Mean(), post.Trend().Mean(), 1e-9)
			}
			sameTables(t, bandsAt(t, start, at.Slice(0, 5)).Table(), before, 0)
		})
	}
}

func TestAnUpdatedMapAnswersEveryQuestion(t *testing.T) {
	const first, n = 2100, 2200
	obs, opts := surface(n, 0, 0.7, nil), fixed(gp.Options{Solver: gp.Vecchia, Inducing: -1}, "matern32(variance=1, length=0.3)", 0.49)
	trunk := streamed(t, fitted(t, rowsOf(obs, 0, first), opts), obs, first, n-6, 47)
	// Lines that race for their parent's spare memory, and are asked out of turn, end alike.
	var lines [3][]*gp.Posterior
	var group sync.WaitGroup
	for k := range lines {
		group.Go(func() {
			for post, i := trunk, 0; i < 6 && post != nil; i++ {
				row := n - 6 + (i+k)%6
				post, _ = post.Update(t.Context(), rowsOf(obs, row, row+1), gp.UpdateOptions{})
				lines[k] = append(lines[k], post)
			}
		})
	}
	group.Wait()
	at := obs.Table.Slice(n-6, n)
	for _, line := range lines {
		for _, post := range []*gp.Posterior{line[4], line[1], line[5]} {
			sameTables(t, bandsAt(t, post, at).Table(), bandsAt(t, restored(t, post), at).Table(), 1e-9)
		}
	}

	post, fresh := lines[0][5], fitted(t, obs, opts)
	opts.Solver = gp.Dense
	exact := fitted(t, obs, opts)
	for name, ask := range map[string]func(p *gp.Posterior) []float64{
		"means without their own rows": func(p *gp.Posterior) []float64 {
			return ok(p.Check(t.Context(), gp.CheckOptions{}))(t).Bands.Outputs[0].Mean[n-200:]
		},
		"z": func(p *gp.Posterior) []float64 {
			coefficients, _, err := p.Coefficients(t.Context())
			return ok(coefficients, err)(t)[2].Floats
		},
		"joint": func(p *gp.Posterior) []float64 {
			return flat(ok(p.Joint(t.Context(), obs.Table.Slice(n-40, n)))(t).Cov())
		},
	} {
		want := ask(exact)
		if got, usual := floats.Distance(ask(post), want, 2), floats.Distance(ask(fresh), want, 2); !(got <= 1.5*usual+1e-3*floats.Norm(want, 2)) {
			t.Errorf("%s: the error is %.3g, and a fresh fit's %.3g", name, got, usual)
		}
	}

	rows, stored, _ := gp.Snapshot(post)
	for _, stored.Solution.Layout.Appended = range []int{-1, 101, n - 1, n + 1} {
		if _, err := gp.Restore(t.Context(), rows, stored, gp.Resources{}); notice.Of(err).Code != "damaged-model" {
			t.Errorf("with %d rows appended the error is %v", stored.Solution.Layout.Appended, err)
		}
	}
}

func TestRowsBeyondTheInducingPointsAreServedAsWell(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many fits")
	}
	const first, n = 2100, 2300
	obs := surface(n, first, 0.3, func(share, _, v float64) (float64, float64) { return 1 + share/5, v })
	opts := fixed(gp.Options{Solver: gp.Vecchia}, "rbf(variance=1, length=0.15)", 0.09)
	post, at := streamed(t, fitted(t, rowsOf(obs, 0, first), opts), obs, first, n, 20), obs.Table.Slice(n-100, n)
	fresh := fitted(t, obs, opts)
	opts.Solver = gp.Dense
	exact := fitted(t, obs, opts)
	mean, _ := misses(t, post, exact, at)
	usual, _ := misses(t, fresh, exact, at)
	if gap := post.Summary().LogEvidence - fresh.Summary().LogEvidence; mean > 1.5*usual+0.02 || math.Abs(gap) > 2 {
		t.Errorf("the means are off by %.3f sd, and a fresh fit's by %.3f; the evidence differs by %.1f", mean, usual, gap)
	}
}

func TestARowFarFromAMapHasItLaidOutAnew(t *testing.T) {
	obs := surface(2101, 2100, 0.1, func(_, _, _ float64) (float64, float64) { return 5, 5 })
	opts := fixed(gp.Options{Solver: gp.Vecchia}, "matern32(variance=1, length=0.1)", 0.01)
	post, at := streamed(t, fitted(t, rowsOf(obs, 0, 2100), opts), obs, 2100, 2101, 1), obs.Table.Slice(2098, 2101)
	sameTables(t, bandsAt(t, post, at).Table(), bandsAt(t, fitted(t, obs, opts), at).Table(), 1e-9)
}

func TestDuplicatesAreFoundAllThroughAStream(t *testing.T) {
	obs := surface(260, 0, 0.1, nil)
	obs.Table = changed(obs.Table, func(u float64) float64 { return math.Floor(4 * u) }, "u")
	post := fitted(t, rowsOf(obs, 0, 200), fixed(gp.Options{Solver: gp.Dense}, "matern32(variance=1, length=0.1)", 0.01))
	for i := 200; i < 260; i++ {
		post = streamed(t, post, obs, i, i+1, 1)
		for _, old := range []int{i, i - 17, 3} {
			_, err := post.Update(t.Context(), rowsOf(obs, old, old+1), gp.UpdateOptions{})
			wantMessage(t, err, "already has a row")
		}
	}
	same := ok(post.Update(t.Context(), rowsOf(obs, 198, 203), gp.UpdateOptions{OnDuplicate: gp.SkipDuplicate}))(t)
	if s := same.Summary(); s.Rows != 260 || s.Update.Duplicates != 5 || s.LogEvidence != post.Summary().LogEvidence {
		t.Errorf("skipping five rows left %d, with the counts %+v", s.Rows, s.Update)
	}
}

func TestAStreamAllocatesForItsRowsAndHoldsNoOldModels(t *testing.T) {
	testenv.CountsAllocations(t)
	if testing.Short() {
		t.Skip("it takes large fits")
	}
	const updates = 120
	series := slowSine(200000)
	for x, i := series.Table[0].Floats, 200000-updates; i < len(x); i += 2 {
		x[i] -= 5.5
	}
	for name, c := range map[string]struct {
		obs    gp.Observations
		kernel string
	}{"series": {series, "matern32(variance=1, length=10)"}, "map": {surface(100000, 0, 0.2, nil), "matern32(variance=1, length=0.1)"}} {
		n := c.obs.Table.Rows()
		post := fitted(t, rowsOf(c.obs, 0, n-updates), fixed(gp.Options{}, c.kernel, 0.04))
		var allocated, held []float64
		for i := n - updates; i < n; i++ {
			var before, after runtime.MemStats
			if i%40 == 39 {
				runtime.GC()
			}
			runtime.ReadMemStats(&before)
			post = streamed(t, post, c.obs, i, i+1, 1)
			place := []float64{c.obs.Table[0].Floats[i] - 0.001, c.obs.Table[1].Floats[i]}
			ok(post.At(place[:len(c.obs.Columns.X)]...))(t)
			runtime.ReadMemStats(&after)
			if allocated = append(allocated, float64(after.TotalAlloc-before.TotalAlloc)); i%40 == 39 {
				held = append(held, float64(before.HeapAlloc))
			}
		}
		slices.Sort(allocated)
		if median := allocated[updates/2]; median > 8*float64(n) {
			t.Errorf("%s: an update and a query allocate %.0f bytes, more than a column", name, median)
		}
		if floats.Max(held) > 1.3*held[0] {
			t.Errorf("%s: the heap went from %.0f to %.0f bytes", name, held[0], floats.Max(held))
		}
	}
}

func TestRowsOfAnyLikelihoodJoinALongSeriesWithoutSweeps(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes fits of 10,000 rows")
	}
	const first, n = 10000, 10150
	rng, x := seeded(2), tabulate(n, func(i int) float64 { return float64(i) })
	f := mapped(x, func(x float64) float64 { return math.Sin(x / 60) })
	for name, draw := range map[string]func(f float64) float64{
		"poisson":  func(f float64) float64 { return distuv.Poisson{Lambda: 3 * math.Exp(f), Src: rng}.Rand() },
		"binomial": func(f float64) float64 { return distuv.Bernoulli{P: 1 / (1 + math.Exp(-f)), Src: rng}.Rand() },
		"censored": func(f float64) float64 { return max(f+rng.NormFloat64(), 0.3) },
	} {
		rng = seeded(2)
		obs, opts := gp.Series(x, mapped(f, draw)), fixed(gp.Options{Likelihood: []string{name}}, "matern32(variance=1, length=200)")
		if y := &obs.Table[1]; name == "censored" {
			opts.Likelihood, opts.NoiseVar, y.Censored = nil, []float64{1}, make([]int8, n)
			for i, v := range y.Floats {
				if v == 0.3 {
					y.Censored[i] = -1
				}
			}
		}
		sweeps := 0
		start, counting := fitted(t, rowsOf(obs, 0, first), opts), gp.UpdateOptions{Resources: gp.Resources{Progress: func(string, float64) { sweeps++ }}}
		post := start
		for i := first; i < n; i += 2 {
			post = ok(post.Update(t.Context(), rowsOf(obs, i, i+2), counting))(t)
		}
		fresh, at := fitted(t, obs, opts), xs(evenly(first-50, n+10, 40)...)
		mean, sd := misses(t, post, fresh, at)
		if gap := math.Abs(post.Summary().LogEvidence - fresh.Summary().LogEvidence); sweeps > 7 || mean > 0.1 || sd > 0.05 || gap > 0.5 {
			t.Errorf("%s: after %d new conditionings, the means are off by %.3f sd, the sds by %.3f and the evidence by %.2f", name, sweeps, mean, sd, gap)
		}
		sameTables(t, bandsAt(t, restored(t, post), at).Table(), bandsAt(t, post, at).Table(), 1e-9)
		loaded, kept := streamed(t, restored(t, start), obs, first, first+3, 1), streamed(t, start, obs, first, first+3, 3)
		nearly(t, "evidence after loading", loaded.Summary().LogEvidence, kept.Summary().LogEvidence, 1e-9)
	}
}

package tiled

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/ingest"
	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/data/format"
	"github.com/gpfit/gpfit/internal/model"
	"github.com/gpfit/gpfit/internal/testenv"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

// surface is nearly a draw of variance 1 from a Matérn process of smoothness ν and this length, as a sum of waves.
func surface(seed uint64, nu, length float64, x ...[]float64) []float64 {
	const waves = 300
	rng, f := rand.New(rand.NewPCG(seed, 7)), make([]float64, len(x[0]))
	for range waves {
		scale, phase := math.Sqrt(2*nu/distuv.ChiSquared{K: 2 * nu, Src: rng}.Rand())/length, 2*math.Pi*rng.Float64()
		angles := slices.Repeat([]float64{phase}, len(f))
		for _, column := range x {
			floats.AddScaled(angles, scale*rng.NormFloat64(), column)
		}
		for i, angle := range angles {
			f[i] += math.Sqrt(2.0/waves) * math.Cos(angle)
		}
	}
	return f
}

func drawn(n int, draw func(i int) float64) []float64 {
	return arrays.Map(arrays.Sequence[int](n), draw)
}

// A shape is some rows to fit, and further ones to predict.
type shapeOfData struct {
	obs  gp.Observations
	opts gp.Options
	at   table.Table
}

const smallRows, smallQueries = 3000, 300

func newShape(name string) (s shapeOfData) {
	rng, n := rand.New(rand.NewPCG(1, 2)), smallRows+smallQueries
	u, v := drawn(n, func(int) float64 { return rng.Float64() }), drawn(n, func(int) float64 { return rng.Float64() })
	noisy := func(f []float64, sd float64) []float64 {
		return drawn(n, func(i int) float64 { return f[i] + sd*rng.NormFloat64() })
	}
	s.obs.Columns, s.opts.Kernel = gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}}, covariance.Matern32()
	var more table.Table
	var y []float64
	switch name {
	case "a gap across tiles":
		for i := range n {
			for (i < smallRows) == (math.Hypot(u[i]-0.45, v[i]-0.5) < 0.25) {
				u[i], v[i] = rng.Float64(), rng.Float64()
			}
		}
		y, s.opts.Mean = floats.AddScaledTo(make([]float64, n), noisy(surface(1, 1.5, 0.2, u, v), 0.1), 3, u), gp.LinearMean
	case "clusters":
		for i := range n {
			if spread := []float64{0.002, 0.02, 0.02, 1}[i%4]; spread < 1 {
				u[i], v[i] = 0.2*float64(1+i%4)+spread*rng.NormFloat64(), 0.3+spread*rng.NormFloat64()
			}
		}
		y, s.opts.Kernel = noisy(surface(1, 0.5, 0.2, u, v), 0.02), covariance.Matern12()
	case "the date line":
		y, s.opts.LonLat = noisy(surface(1, 1.5, 0.2, u, v), 0.1), s.obs.Columns.X
		for i := range n {
			u[i], v[i] = math.Remainder(170+20*u[i], 360), 20*v[i]
		}
	case "times":
		y, s.obs.Columns.X = noisy(surface(1, 1.5, 0.005, u), 0.1), []string{"t"}
		more = append(more, table.Times("t", arrays.Map(u, func(x float64) time.Time { return time.Unix(1.6e9+int64(x*3e7), 0) })))
	case "outputs with errors":
		f, sd := surface(1, 1.5, 0.2, u, v), drawn(n, func(int) float64 { return 0.05 + 0.1*rng.Float64() })
		y = drawn(n, func(i int) float64 { return f[i] + math.Hypot(sd[i], 0.05)*rng.NormFloat64() })
		z := noisy(floats.AddScaledTo(make([]float64, n), surface(2, 1.5, 0.2, u, v), 2, f), 0.2)
		for i := 0; i < n; i += 3 {
			z[i] = math.NaN()
		}
		more, s.obs.Columns.Y, s.obs.Columns.SD = append(more, table.Numbers("z", z), table.Numbers("sd", sd)), []string{"y", "z"}, []string{"sd", "sd"}
	case "covariates and logarithms":
		f, c := noisy(surface(1, 1.5, 0.2, u, v), 0.1), noisy(make([]float64, n), 1)
		labels := arrays.Map(u, func(x float64) string { return map[bool]string{true: "west", false: "rest"}[x < 0.1] })
		y = drawn(n, func(i int) float64 { return math.Exp(0.3*f[i] + 0.1*c[i] + float64(strings.Count(labels[i], "w"))) })
		more, s.obs.Columns.Covariates, s.opts.Log = append(more, table.Numbers("c", c), table.Text("side", labels)), []string{"c", "side"}, true
	case "a shared curve and one for each label":
		codes := drawn(n, func(i int) float64 { return float64(i % 100) })
		y = noisy(floats.AddScaledTo(make([]float64, n), surface(1, 2.5, 0.3, u), 0.5, surface(2, 1.5, 0.2, u, codes)), 0.1)
		more = append(more, table.Numbers("id", codes).AsText())
		s.obs.Columns.X, s.opts.Kernel = []string{"u", "id"}, covariance.MustParse("matern52(on=[u]) + matern32(on=[u])*category(on=[id])")
	case "uneven noise":
		f := surface(1, 1.5, 0.2, u, v)
		y = drawn(n, func(i int) float64 { return f[i] + float64(1+i%2)*(0.05+0.2*u[i])*rng.NormFloat64() })
		more = append(more, table.Numbers("odd", drawn(n, func(i int) float64 { return float64(i % 2) })).AsText())
		s.obs.Columns.NoiseBy, s.obs.Columns.NoiseVaries = "odd", []string{"u"}
	case "smooth":
		y, s.opts.Kernel = noisy(surface(1, 50, 0.3, u, v), 0.5), covariance.RBF()
	case "counts":
		y = arrays.Map(surface(1, 1.5, 0.2, u, v), func(f float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(2+f) * distuv.Gamma{Alpha: 8, Beta: 8, Src: rng}.Rand(), Src: rng}.Rand()
		})
		s.opts.Likelihood = []string{"negbin"}
	case "limits":
		y = noisy(surface(1, 1.5, 0.2, u, v), 0.2)
		more, s.obs.Columns.Censored = append(more, table.Numbers("side", arrays.Map(y, func(y float64) float64 { return min(math.Copysign(1, y+0.5), 0) }))), "side"
		y = arrays.Map(y, func(y float64) float64 { return max(y, -0.5) })
	}
	all := append(table.Table{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("y", y)}, more...)
	if s.obs.Table, s.at = all.Slice(0, smallRows), all.Slice(smallRows, n); name == "counts" || name == "limits" {
		s.obs.Table = all.Slice(0, 1100) // each sweep takes an exact solve
	}
	return s
}

// fixedAt has the parameters of a summary.
func fixedAt(opts gp.Options, s gp.Summary) gp.Options {
	opts.Kernel, opts.NoiseVar, opts.Parameters = s.Kernel, s.NoiseVar, gp.Best
	if opts.Likelihood != nil {
		opts.Likelihood, opts.NoiseVar = s.Likelihood, nil
	}
	return opts
}

func TestTilesGiveTheExactModel(t *testing.T) {
	for i, name := range []string{
		"a gap across tiles", "times", "clusters", "the date line", "outputs with errors", "covariates and logarithms", "smooth", "counts", "limits",
		"a shared curve and one for each label",
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && i > 1 {
				t.Skip("it takes about a second")
			}
			s := newShape(name)
			f := fitTiles(t, s.obs, s.opts, 1000, 2)
			opts := fixedAt(s.opts, f.Summary)
			opts.Solver = gp.Dense
			exact := must(gp.Fit(t.Context(), s.obs, opts))
			got, want := f.Summary, exact.Summary()
			t.Logf("%s; %d rows held, %d passes; evidence %.2f against %.2f", got.SolverNote, f.Held, f.Passes, got.LogEvidence, want.LogEvidence)
			if f.Tiles < 2 || f.Held > 2.7*smallRows || (name == "smooth" || strings.HasPrefix(name, "a shared")) == strings.Contains(got.SolverNote, " 0 inducing") {
				t.Errorf("%d tiles hold %d rows, %s", f.Tiles, f.Held, got.SolverNote)
			}
			if got.Rows != want.Rows || got.MissingCells != want.MissingCells || got.CensoredCells != want.CensoredCells ||
				!(math.Abs(got.LogEvidence-want.LogEvidence) < 10) {
				t.Errorf("%d rows, %d missing and %d censored cells, or else the evidence is off", got.Rows, got.MissingCells, got.CensoredCells)
			}
			for j, c := range want.Trend {
				if own := got.Trend[j]; !(math.Abs(own.Estimate-c.Estimate) < 0.5*c.SD && math.Abs(own.SD/c.SD-1) < 0.1) {
					t.Errorf("the trend has %+v, not %+v", own, c)
				}
			}
			bands, wanted := f.predict(s.at, gp.BandOptions{}), must(exact.Predict(t.Context(), s.at, gp.BandOptions{})).Table()
			for _, output := range s.obs.Columns.Y {
				requireClose(t, compare(bands, wanted, output), 0.1, 0.01)
			}
			if name == "times" {
				slopes := gp.BandOptions{Derivative: "t"}
				requireClose(t, compare(f.predict(s.at, slopes), must(exact.Predict(t.Context(), s.at, slopes)).Table(), "y"), 0.01, 0.001)
			}
		})
	}
}

func TestUnevenNoiseIsLearnedAsOnOneMachine(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes about a second")
	}
	s := newShape("uneven noise")
	s.obs.Table, s.opts.Parameters = s.obs.Table.Slice(0, 1200), gp.Best
	got, want := fitTiles(t, s.obs, s.opts, 1000, 2).predict(s.at, gp.BandOptions{}), must(must(gp.Fit(t.Context(), s.obs, s.opts)).Predict(t.Context(), s.at, gp.BandOptions{})).Table()
	requireClose(t, compare(got, want, "y"), 0.1, 0.03)
	if ratios := floats.DivTo(make([]float64, smallQueries), must(got.Column("y_pred_sd")).Floats, must(want.Column("y_pred_sd")).Floats); floats.Min(ratios) < 0.97 || floats.Max(ratios) > 1.03 {
		t.Errorf("predictive sds are from %g to %g times one machine's", floats.Min(ratios), floats.Max(ratios))
	}
}

// The gradient is also that of a sum, with each row in it once.
func TestGradientIsThatOfTheEvidence(t *testing.T) {
	s := newShape("outputs with errors")
	s.obs.Table, s.opts.LearnErrorScale = s.obs.Table.Slice(0, 1100), true
	f := fitTiles(t, s.obs, s.opts, 1000, 1)
	job := *f.jobs[Learn]
	evidence := func(theta []float64) (float64, model.PieceSums) {
		job.At.Theta = theta
		all := must(addAll(must(f.run(&job))))
		mix, misfit := append([]float64{-1}, job.At.Beta...), 0.0
		for k, v := range all.Gram {
			misfit += mix[k/len(mix)] * v * mix[k%len(mix)]
		}
		return -(misfit + all.LogDet) / 2, all
	}
	theta, direction := slices.Clone(job.At.Theta), drawn(len(job.At.Theta), func(i int) float64 { return math.Cos(float64(i * i)) })
	floats.AddConst(0.2, theta)
	_, all := evidence(theta)
	above, _ := evidence(floats.AddScaledTo(make([]float64, len(theta)), theta, 1e-5, direction))
	below, _ := evidence(floats.AddScaledTo(make([]float64, len(theta)), theta, -1e-5, direction))
	if got, want := floats.Dot(all.Gradient, direction), (above-below)/2e-5; !(math.Abs(got/want-1) < 1e-4) || all.Rows != 1100 || all.Cells != 1100+733 {
		t.Errorf("the slope is %g, not %g, over %d rows and %g cells", got, want, all.Rows, all.Cells)
	}
}

// denseMap has more rows than the sample, so close together that thousands bear on each place. One label is on two rows alone.
func denseMap(n int) (gp.Observations, func(u, v float64) float64) {
	const side = 200
	nodes := surface(3, 1.5, 0.1, drawn(side*side, func(i int) float64 { return float64(i/side) / (side - 2) }), drawn(side*side, func(i int) float64 { return float64(i%side) / (side - 2) }))
	truth := func(u, v float64) float64 {
		i, a := math.Modf(u * (side - 2))
		j, b := math.Modf(v * (side - 2))
		at := nodes[int(i)*side+int(j):]
		return (1-a)*((1-b)*at[0]+b*at[1]) + a*((1-b)*at[side]+b*at[side+1])
	}
	rng := rand.New(rand.NewPCG(4, 5))
	u, v, labels := drawn(n, func(int) float64 { return rng.Float64() }), drawn(n, func(int) float64 { return rng.Float64() }), slices.Repeat([]string{"common"}, n)
	y := drawn(n, func(i int) float64 { return truth(u[i], v[i]) + 0.3*rng.NormFloat64() })
	labels[5], labels[6], y[5], y[6], u[7] = "rare", "rare", y[5]+4, y[6]+4, math.NaN()
	return gp.Observations{
		Table:   table.Table{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("y", y), table.Text("kind", labels)},
		Columns: gp.Columns{X: []string{"u", "v"}, Y: []string{"y"}, Covariates: []string{"kind"}},
	}, truth
}

func TestAllRowsAreLearnedFromWithNoSeam(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	const n = 160000
	obs, _ := denseMap(n)
	opts := gp.Options{Kernel: covariance.Matern32()}
	f := fitTiles(t, obs, opts, n/2, 3)
	s := f.Summary
	t.Logf("%s; %v; %d rows held, %d passes; halo %.0f", s.SolverNote, s.Parameters, f.Held, f.Passes, f.jobs[Route].Atlas.Dense)
	// From n rows a variance has a relative error of √(2/n), which is half of what the sample could give.
	if noise := s.Parameters[len(s.Parameters)-1]; math.Abs(noise.Value-0.09) > 3*noise.SD || math.Abs(noise.SD/0.09/math.Sqrt(2.0/n)-1) > 0.15 {
		t.Errorf("the noise is %+v", noise)
	}
	if rare := s.Trend[1]; rare.Term != "kind=rare" || math.Abs(rare.Estimate-4) > 3*rare.SD || s.Rows != n-1 || s.SkippedRows != 1 {
		t.Errorf("the trend is %+v, from %d rows", s.Trend, s.Rows)
	}
	cut, metric := f.model.tiles[0], f.model.stored.Metric
	x := [2][]float64{drawn(200, func(i int) float64 { return float64(i) / 200 })}
	x[1] = x[0]
	x[cut.Axis] = slices.Repeat([]float64{cut.At / metric[cut.Axis][cut.Axis]}, 200)
	border := table.Table{table.Numbers("u", x[0]), table.Numbers("v", x[1]), table.Text("kind", slices.Repeat([]string{"common"}, 200))}
	requireClose(t, compare(f.from(0, border, gp.BandOptions{}), f.from(1, border, gp.BandOptions{}), "y"), 0.25, 0.03)
}

func TestPartsDoNotMatter(t *testing.T) {
	s := newShape("times")
	s.obs.Table = must(s.obs.Table.Slice(0, 2000).Concat(s.obs.Table.Slice(0, 10))) // some rows come twice
	one, other := fitTiles(t, s.obs, s.opts, 1000, 1), fitTiles(t, s.obs, s.opts, 1000, 7)
	if !bytes.Equal(one.Common, other.Common) || !reflect.DeepEqual(one.stored, other.stored) {
		t.Error("the stored models differ")
	}
}

func TestSurveyDoesNotDependOnParts(t *testing.T) {
	s := newShape("covariates and logarithms")
	var found [][]int
	for _, parts := range []int{1, 5} {
		c := newCluster(t.Context(), s.obs.Table, parts)
		obs := gp.Observations{Table: c.rows.Slice(0, 300), Columns: s.obs.Columns}
		job := must(encoded(Job{Pass: Survey, Reading: Reading{Columns: obs.Columns}, Survey: must(newSurvey(obs, 0.1))}))
		if err := c.Survey(job, 0); err != nil {
			t.Fatal(err)
		}
		found = append(found, c.surveyed)
	}
	if largest := floats.MaxIdx(s.obs.Table[3].Floats); !slices.Equal(found[0], found[1]) || !slices.Contains(found[0], largest) || len(found[0]) < patches*patchRows {
		t.Errorf("%d and %d rows were found", len(found[0]), len(found[1]))
	}
}

func TestSurveyFindsARareNumberThatIsALabel(t *testing.T) {
	const n, rare = 20000, 15000
	ids := drawn(n, func(i int) float64 { return float64(i % 2 * 2) })
	ids[rare] = 1
	u := drawn(n, func(i int) float64 { return float64(i) })
	c := newCluster(t.Context(), table.Table{table.Numbers("u", u), table.Numbers("id", ids), table.Numbers("y", u)}, 3)
	d := &driver{cluster: c, even: evenSample{share: 0.1}}
	d.Columns, d.Options.Kernel = gp.Columns{X: []string{"u", "id"}, Y: []string{"y"}}, covariance.MustParse("rbf(on=[u])*category(on=[id])")
	c.even = arrays.Sequence[int](n / 10)
	if _, _, err := d.survey(must(d.gathered())); err != nil || !slices.Contains(c.surveyed, rare) {
		t.Errorf("it was missed, or %v", err)
	}
}

func TestRowsWithNoNoiseGetOneJitter(t *testing.T) {
	x := drawn(2000, func(i int) float64 { return float64(i) / 100 })
	opts := gp.Options{Kernel: covariance.MustParse("rbf(length=1, variance=1)"), NoiseVar: []float64{0}}
	f := fitTiles(t, gp.Series(x, arrays.Map(x, math.Sin)), opts, 1000, 1)
	at := drawn(20, func(i int) float64 { return float64(i) + 0.005 })
	if mean := f.predict(table.Table{table.Numbers("x", at)}, gp.BandOptions{})[0].Floats; f.Summary.Jitter == 0 || !floats.EqualApprox(mean, arrays.Map(at, math.Sin), 1e-4) {
		t.Errorf("with jitter %g, the means are %v", f.Summary.Jitter, mean)
	}
}

func TestRefusals(t *testing.T) {
	for field, r := range map[string]Request{
		"Columns.By": {Reading: Reading{Columns: gp.Columns{By: []string{"k"}}}}, "Options.Robust": {Options: gp.Options{Robust: true}},
		"Options.Lambda": {Options: gp.Options{Lambda: 1}}, "Options.Solver": {Options: gp.Options{Solver: gp.Dense}},
		"Options.Increasing": {Options: gp.Options{Increasing: []string{"x"}}}, "Options.Parameters": {Options: gp.Options{Parameters: gp.Averaged}},
		"Columns.Derivative": {Reading: Reading{Columns: gp.Columns{Derivative: "d"}}},
	} {
		// With no cluster, any work would panic.
		if _, err := Fit(t.Context(), nil, r); err == nil || notice.Of(err).Options()[0].Field != field {
			t.Errorf("%s: %v", field, err)
		}
	}
	for _, o := range []gp.BandOptions{{Bands: gp.Propagated}, {Simultaneous: true}, {Terms: true}, {Question: gp.Question{TotalBy: []string{"all"}}}} {
		if CheckBands(o) == nil {
			t.Errorf("%+v was allowed", o)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	s := newShape("times")
	s.obs.Table = s.obs.Table.Slice(0, 200)
	f := fitTiles(t, s.obs, s.opts, 0, 1)
	tile := f.stored[0]
	for _, c := range []struct {
		content []byte
		want    error
	}{
		{tile[:len(tile)-8], format.ErrDamaged}, {nil, format.ErrDamaged},
		{bytes.Replace(tile, []byte(`"Tile":0`), []byte(`"Tile":4`), 1), format.ErrDamaged},
		{bytes.Replace(tile, []byte(`"Version":1`), []byte(`"Version":2`), 1), format.ErrNewer},
		{bytes.Replace(tile, []byte(`"Near":`), []byte(`"Next":`), 1), format.ErrNewer},
	} {
		if _, err := f.model.Tile(t.Context(), c.content); !errors.Is(err, c.want) {
			t.Errorf("got %v, not %v", err, c.want)
		}
	}
}

func TestSatelliteInNineTiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	columns := gp.Columns{X: []string{"lon", "lat"}, Y: []string{"temp"}}
	obs := must(ingest.ReadFile(testenv.Shared(t, "data", "satellite_train.parquet"), columns))
	gaps := must(ingest.ReadFile(testenv.Shared(t, "data", "satellite_gaps.parquet"), gp.Columns{X: columns.X})).Table
	opts := gp.Options{Kernel: covariance.MustParse("matern12(rotate=true)"), Mean: gp.LinearMean}
	f, whole := fitTiles(t, obs, opts, 12000, 4), must(gp.Fit(t.Context(), obs, opts))
	t.Logf("%s, %d rows held, %d passes\n%v\n%v", f.Summary.SolverNote, f.Held, f.Passes, f.Summary.Parameters, whole.Summary().Parameters)
	if f.Tiles != 9 {
		t.Errorf("there are %d tiles", f.Tiles)
	}
	requireClose(t, compare(f.predict(gaps, gp.BandOptions{}), must(whole.Predict(t.Context(), gaps, gp.BandOptions{})).Table(), "temp"), 0.1, 0.03)
}

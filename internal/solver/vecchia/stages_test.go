package vecchia

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpfit/gpfit/internal/base/arrays"
	"github.com/gpfit/gpfit/internal/solver"
	"github.com/gpfit/gpfit/internal/solver/dense"
	"github.com/gpfit/gpfit/internal/solver/statespace"
)

// slopesAgree compares a stage's gradient with central differences.
func slopesAgree(t *testing.T, p problem, stage solver.Stage) {
	t.Helper()
	const step = 1e-5
	grad := p.newGradient()
	must(stage.Evidence(t.Context(), p.model, p.noise, grad))
	at := func(length, noise float64) float64 {
		theta := p.model.Theta()
		theta[1] += length
		return must(stage.Evidence(t.Context(), p.model.With(theta), solver.Identity(1, p.noise.Blocks[0]+noise), nil))
	}
	agree(t, "the kernel's slope", grad.Kernel[1:2], []float64{(at(step, 0) - at(-step, 0)) / (2 * step)}, 1e-3)
	agree(t, "the noise's slope", grad.Noise, []float64{(at(0, step) - at(0, -step)) / (2 * step)}, 1e-3)
}

func waveProblem(text string, rows, dims int, noise float64) problem {
	rng := rand.New(rand.NewPCG(8, 1))
	sites := uniformSites(rng, rows, dims)
	y := arrays.Map(sites.X[0], func(x float64) float64 { return 3 + math.Sin(6*x) + math.Sqrt(noise)*rng.NormFloat64() })
	d := &solver.Data{Sites: sites, Q: 1, Y: y, H: [][]float64{slices.Repeat([]float64{1}, rows)}}
	return problem{data: d, model: bind(text, sites, 1), noise: solver.Identity(1, noise)}
}

func TestPatchesAreEvenAndShareNoRow(t *testing.T) {
	p := waveProblem("matern52", 1300, 6, 0.04)
	o := must(newEngine(p.data, solver.Options{}).order(t.Context(), p.model, 0, sameFrame))
	for count, want := range map[int]int{4: 400, 13: 1300, 50: 1300} {
		sets := o.patches(100, count)
		if rows := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets...)))); len(rows) != want || len(sets) != want/100 {
			t.Errorf("asked for %d: %d patches of %d distinct rows", count, len(sets), len(rows))
		}
	}
	stage := must(WithPatches(dense.Patches).New(p.data, solver.Options{}).Stage(t.Context(), 0, p.model))
	if _, ok := stage.Objective.(*patched); !ok {
		t.Fatalf("six inputs learn by %T", stage.Objective)
	}
	slopesAgree(t, p, stage)
}

// Rows far apart in the kernel's metric are independent, so cutting between them loses nothing.
func TestPatchesOfIndependentRowsAreExact(t *testing.T) {
	p := waveProblem("matern52(length~0.3)", 200, 2, 0.04)
	rows := arrays.Sequence[int32](200)
	for i := range 100 {
		p.data.Sites.X[1][i] += 100
	}
	want := must(p.lastStage(t, dense.Method, solver.Options{}).Evidence(t.Context(), p.model, p.noise, nil))
	got := must(dense.Patches(p.data, p.model, [][]int32{rows[:100], rows[100:]}).Evidence(t.Context(), p.model, p.noise, nil))
	agree(t, "the evidence", []float64{got}, []float64{want}, 1e-10)
}

// Along one input with a Matérn 3/2 kernel the Kalman filter has the exact evidence.
func TestPoolsLearnWhatAllRowsWould(t *testing.T) {
	p := waveProblem("matern32(variance~1, length~0.02)", fineRows+1, 1, 0.5)
	e := newEngine(p.data, solver.Options{Inducing: -1})
	must(must(e.Stage(t.Context(), 0, p.model)).Evidence(t.Context(), p.model, p.noise, nil))
	stage := must(e.Stage(t.Context(), 99, p.model))
	if _, ok := stage.Objective.(*pooledObjective); !ok {
		t.Fatalf("dense and noisy rows learn by %T", stage.Objective)
	}
	slopesAgree(t, p, stage)
	got, want := p.newGradient(), p.newGradient()
	exact := must(p.lastStage(t, statespace.Method, solver.Options{}).Evidence(t.Context(), p.model, p.noise, want))
	if evidence := must(stage.Evidence(t.Context(), p.model, p.noise, got)); math.Abs(evidence-exact) > 5 {
		t.Errorf("the evidence is %.1f, and the exact one %.1f", evidence, exact)
	}
	agree(t, "the gradient", got.Kernel, want.Kernel, 0.05)

	if testing.Short() {
		return
	}
	uneven := &solver.Noise{Q: 1, Blocks: slices.Repeat(p.noise.Blocks, p.data.Rows())}
	onRows := must(p.lastStage(t, Method, solver.Options{Inducing: -1}).Evidence(t.Context(), p.model, uneven, nil))
	agree(t, "the evidence under a variance for each row", []float64{must(stage.Evidence(t.Context(), p.model, uneven, nil))}, []float64{onRows}, 1e-12)
}

func TestACheapStageComesFirstWhereInducingPointsAreNeededLate(t *testing.T) {
	plain, smooth := []stageSize{{}, {}, {}, {}}, []stageSize{{inducing: 32}, {inducing: 64}, {inducing: 256}}
	for name, c := range map[string]struct {
		schedules [][]stageSize
		want      []int
	}{
		"late":   {[][]stageSize{plain, plain, smooth, smooth}, []int{0, 1, 1, 2}},
		"always": {[][]stageSize{smooth, smooth, smooth}, []int{0, 1, 2}},
		"never":  {[][]stageSize{plain, plain, plain, plain}, []int{0, 1, 2, 3}},
	} {
		var e engine
		for level, sizes := range c.schedules {
			if got := e.placeAmong(sizes, level); got != c.want[level] {
				t.Errorf("needed %s: level %d takes stage %d, want %d", name, level, got, c.want[level])
			}
		}
	}
}

// A saved model places its ranks in its own metric, so a fit that keeps learning's ranks must do so too.
func TestManyRowsKeepTheRanksOfASimilarOrder(t *testing.T) {
	if testing.Short() {
		t.Skip("it orders a million rows twice")
	}
	p := waveProblem("matern52(length=[0.1,0.1])", dearOrderRows+1, 2, 0.04)
	e := newEngine(p.data, solver.Options{})
	learned := must(e.order(t.Context(), p.model, 0, sameFrame))
	for _, c := range []struct {
		kernel string
		keeps  bool
	}{{"matern52(length=[0.1,0.125])", true}, {"matern52(length=[0.1,0.4])", false}} {
		m := bind(c.kernel, p.data.Sites, 1)
		final, own := must(e.finalOrder(t.Context(), m, 0)), must(e.frame(t.Context(), m, 0))
		if sameFrame(own, learned.frame) {
			t.Fatalf("%s rounds to the first metric", c.kernel)
		}
		if slices.Equal(final.rows, learned.rows) != c.keeps {
			t.Errorf("%s keeps the ranks: %v", c.kernel, !c.keeps)
		}
		if again := must(e.finalOrder(t.Context(), m, 0)); again != final || !final.spare.Load() {
			t.Errorf("%s: the order is made anew, or has no room for an update", c.kernel)
		}
		if !slices.Equal(final.points.X, own.place(p.data.Sites, final.rows).X) {
			t.Errorf("%s: the points are not in its metric", c.kernel)
		}
	}
}

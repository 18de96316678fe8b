package auto

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpfit/gpfit/internal/solver"
)

// In two inputs near rows screen the others. In four, under so long a length, they do not.
func TestMeasuredErrorDecidesWhetherToFinishExactly(t *testing.T) {
	for _, c := range []struct {
		inputs       int
		kernel, want string
		stages       bool
	}{{2, "matern12(variance=1, length=0.1)", "vecchia", false}, {4, "matern52(variance=1, length=1.2)", "dense", true}} {
		p, m := problem(t, 3600, c.inputs, c.kernel)
		rng := rand.New(rand.NewPCG(3, 4))
		for i := range p.Data.Y {
			p.Data.Y[i] = math.Sin(9*p.Data.Sites.X[0][i]*p.Data.Sites.X[1][i]) + 0.1*rng.NormFloat64()
		}
		p.Options.Inducing = -1
		chooser := New(p)
		if first, _ := chooser.Choose(m, plain, Final); first.Exact {
			t.Fatalf("%d inputs: %s was chosen before any measurement", c.inputs, first.Name)
		}
		stages, err := chooser.Refinement(t.Context(), m, solver.Identity(1, 0.01), plain, 1e10)
		if err != nil || (stages != nil) != c.stages || stages != nil && !stages[len(stages)-1].Last {
			t.Errorf("%d inputs: %d exact stages, error %v", c.inputs, len(stages), err)
		}
		if got, err := chooser.Choose(m, plain, Final); got.Name != c.want || err != nil {
			t.Errorf("%d inputs: got %s, %v; want %s", c.inputs, got.Name, err, c.want)
		}
	}
}

// A query among many inputs factors 512 rows of its own, and patches learn nearly what all rows would.
func TestManyInputsFinishExactlyUnmeasuredAndAreNotRefined(t *testing.T) {
	p, m := problem(t, 5000, 8, "matern52(variance=1, length=1.2)")
	chooser := New(p)
	if got, err := chooser.Choose(m, plain, Final); got.Name != "dense" || err != nil {
		t.Errorf("the finish is by %s, %v", got.Name, err)
	}
	if stages, err := chooser.Refinement(t.Context(), m, solver.Identity(1, 0.01), plain, 1e10); stages != nil || err != nil {
		t.Errorf("%d exact stages, error %v", len(stages), err)
	}
}

// In eight inputs no neighbourhood comes near the exact mean.
func TestACorrectionTakesThePlaceOfADearFactor(t *testing.T) {
	for rows, want := range map[int]string{7000: "dense", 9000: "vecchia"} {
		p, m := problem(t, rows, 8, "matern52(variance=1, length=1.2)")
		rng := rand.New(rand.NewPCG(3, 5))
		for i := range p.Data.Y {
			p.Data.Y[i] = math.Sin(9*p.Data.Sites.X[0][i]*p.Data.Sites.X[1][i]) + 0.1*rng.NormFloat64()
		}
		p.Inputs, p.Options.Inducing = 8, -1
		chooser := New(p)
		if err := chooser.Judge(t.Context(), m, solver.Identity(1, 0.01)); err != nil {
			t.Fatal(err)
		}
		if got, err := chooser.Choose(m, plain, Final); got.Name != want || err != nil || !got.Exact && chooser.verdict.steps < fewestSteps {
			t.Errorf("%d rows: %s with %d steps, %v; want %s", rows, got.Name, chooser.verdict.steps, err, want)
		}
	}
}

// Beside 256 inducing points, the steps keep 8·7000·256 bytes, which is 14 MB.
func TestACorrectionKeepsWithinTheMemoryLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures the error twice")
	}
	p, m := problem(t, 7000, 8, "matern52(variance=1, length=1.2)")
	rng := rand.New(rand.NewPCG(3, 5))
	for i := range p.Data.Y {
		p.Data.Y[i] = math.Sin(9*p.Data.Sites.X[0][i]*p.Data.Sites.X[1][i]) + 0.1*rng.NormFloat64()
	}
	p.Inputs, p.Options.Inducing = 8, 256
	own, _ := New(p).needs(Named("vecchia"), m, plain, Final)
	for spare, want := range map[float64]bool{13e6: false, 15e6: true} {
		p.MaxMemory = int64(own + spare)
		chooser := New(p)
		if err := chooser.Judge(t.Context(), m, solver.Identity(1, 0.01)); err != nil || (chooser.verdict.steps > 0) != want {
			t.Errorf("with %g bytes to spare: %d steps, %v", spare, chooser.verdict.steps, err)
		}
	}
}

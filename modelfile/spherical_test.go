package modelfile

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func TestEachSphericalKeepsItsMeaning(t *testing.T) {
	// Nothing undoes Register, so this runs in a process of its own.
	if os.Getenv("GPFIT_TEST_ALONE") == "" {
		alone := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env = append(os.Environ(), "GPFIT_TEST_ALONE=1")
		if out, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	fit := func(text string) *gp.Posterior {
		return must(gp.Fit(t.Context(), gp.Observations{
			Table:   table.Table{table.Numbers("x", []float64{0, 1, 2, 3, 4, 5}), table.Numbers("y", []float64{1, 3, 4, 3, 1, 0})},
			Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}},
		}, gp.Options{Kernel: covariance.MustParse(text), Parameters: gp.Best}))
	}
	predict := func(p *gp.Posterior) string {
		return fmt.Sprint(must(p.Predict(t.Context(), table.Table{table.Numbers("x", []float64{1.5, 6})}, gp.BandOptions{})).Table())
	}
	expect := func(what string, p *gp.Posterior, content []byte, version int) {
		t.Helper()
		if got := headerOf(content).version; got != version {
			t.Errorf("%s is in format %d, want %d", what, got, version)
		}
		if got := predict(must(opened(t, content)).(*gp.Posterior)); got != predict(p) {
			t.Errorf("%s predicts %s, want %s", what, got, predict(p))
		}
	}

	builtIn := fit("spherical(length=3)")
	saved := written(t, builtIn)
	expect("the built-in", builtIn, saved, 2)
	another := edited(written(t, fit("rbf(length=3)")), 1, 0, replacing("rbf(", "spherical("))
	if _, err := opened(t, another); err == nil || notice.Of(err).Code != "unregistered-kernel" {
		t.Errorf("format 1 with another program's kernel: got %v", err)
	}

	covariance.Register("spherical", covariance.Definition{Block: func(k []float64, a, b, _ [][]float64) {
		for i := range k {
			k[i] = math.Exp(-math.Abs(a[0][i/len(b[0])] - b[0][i%len(b[0])]))
		}
	}})
	own := fit("spherical")
	expect("the program's own", own, written(t, own), 1)
	expect("the built-in, now shadowed", builtIn, saved, 2)
	loaded := must(opened(t, saved)).(*gp.Posterior)
	expect("the built-in, loaded and saved again", builtIn, written(t, loaded), 2)
	if text := loaded.Options().Kernel.String(); !strings.HasPrefix(text, "builtin.spherical(") {
		t.Errorf("the shadowed built-in is spelled %s", text)
	}
}

package modelfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/gpfit/gpfit/covariance"
	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/representer"
	"github.com/gpfit/gpfit/table"
)

func TestALaterKernelNeedsFormat2AndItsFullName(t *testing.T) {
	later := covariance.MustParse("spherical(variance=1, length=3)")
	obs, opts := gp.Series([]float64{0, 1, 2, 4}, []float64{1, 3, 2, 5}), gp.Options{Kernel: later, NoiseVar: []float64{0.1}}
	grouped := obs
	grouped.Table, grouped.Columns.By = append(obs.Table, table.Text("g", []string{"a", "a", "b", "b"})), []string{"g"}
	at := table.Table{table.Numbers("x", []float64{1.5}), table.Text("g", []string{"a"})}
	predict := func(model any) string {
		switch m := model.(type) {
		case *gp.Posterior:
			return fmt.Sprint(must(m.Predict(t.Context(), at, gp.BandOptions{})).Table())
		case *gp.Groups:
			return fmt.Sprint(must(m.Predict(t.Context(), at, gp.BandOptions{})).Table())
		}
		return fmt.Sprint(must(model.(*representer.Model).Predict(t.Context(), at, representer.PredictOptions{})))
	}
	for _, model := range []any{
		must(gp.Fit(t.Context(), obs, opts)),
		must(gp.FitGroups(t.Context(), grouped, opts)),
		must(representer.Learn(t.Context(), representer.Data{Table: obs.Table, X: []string{"x"}, Y: []string{"y"}}, representer.Options{Kernel: later, Lambda: 0.1})),
	} {
		content := written(t, must(opened(t, written(t, model))))
		if got, want := predict(must(opened(t, content))), predict(model); headerOf(content).version != 2 || got != want {
			t.Errorf("%T: format %d gives %s, want %s", model, headerOf(content).version, got, want)
		}
		if _, err := opened(t, edited(content, 1, 0, func(*entry) {})); !errors.Is(err, ErrDamaged) {
			t.Errorf("%T: the full name in format 1 gives %v", model, err)
		}
		for _, version := range []int{1, 2} {
			_, err := opened(t, edited(content, version, 0, replacing("builtin.", "")))
			if err == nil || notice.Of(err).Code != "unregistered-kernel" || !strings.Contains(err.Error(), "covariance.Register") {
				t.Errorf("%T: the bare name in format %d gives %v", model, version, err)
			}
		}
	}
}

func TestAKernelThatNoLongerBindsIsAnOptionError(t *testing.T) {
	opts := gp.Options{Kernel: covariance.MustParse("rbf(variance=1, length=3)"), NoiseVar: []float64{0.1}}
	content := written(t, must(gp.Fit(t.Context(), gp.Series([]float64{0, 1, 2}, []float64{1, 3, 2}), opts)))
	_, err := opened(t, edited(content, 1, 0, replacing("length=3", "length=[3,4]")))
	if _, typed := errors.AsType[*gp.OptionError](err); !typed {
		t.Errorf("got %T: %v", err, err)
	}
}

func TestAPriorNeedsFormat2AndIsKept(t *testing.T) {
	prior := covariance.RBF(covariance.LogNormal("length", 3, 2))
	obs := gp.Series([]float64{0, 1, 2, 4}, []float64{1, 3, 2, 5})
	saved := written(t, must(gp.Fit(t.Context(), obs, gp.Options{Kernel: prior, Parameters: gp.Best})))
	if got := must(opened(t, saved)).(*gp.Posterior).Options().Kernel; headerOf(saved).version != 2 || got.String() != "rbf(length~lognormal(3, 2))" {
		t.Errorf("format %d has the kernel %v", headerOf(saved).version, got)
	}
}

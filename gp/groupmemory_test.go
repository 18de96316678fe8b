package gp_test

import (
	"errors"
	"io"
	"math"
	"runtime"
	"testing"

	"github.com/gpfit/gpfit/gp"
	"github.com/gpfit/gpfit/modelfile"
	"github.com/gpfit/gpfit/notice"
	"github.com/gpfit/gpfit/table"
)

func equalGroups(groups, rows int) gp.Observations {
	x := tabulate(groups*rows, func(i int) float64 { return float64(i % rows) })
	keys := tabulate(len(x), func(i int) float64 { return float64(i / rows) })
	return gp.Observations{
		Table:   table.Table{col("k", keys...), col("x", x...), col("y", mapped(x, math.Sin)...)},
		Columns: gp.Columns{X: []string{"x"}, Y: []string{"y"}, By: []string{"k"}},
	}
}

func within(solver gp.Solver, bytes int64) gp.Options {
	return fixed(gp.Options{Solver: solver, Resources: gp.Resources{MaxMemory: bytes}}, "matern52(variance=1, length=2)", 0.01)
}

func isLimit(err error) bool {
	_, is := errors.AsType[*notice.LimitError](err)
	return is
}

func TestGroupsThatCannotFitAreRefusedBeforeAnyIsDone(t *testing.T) {
	// A factor of 1,000 rows takes 4 MB, and 40,000 packed models 80 MB.
	for _, obs := range []gp.Observations{equalGroups(20, 1000), equalGroups(40000, 5)} {
		opts, done := within(gp.Dense, 50e6), 0.0
		opts.Progress = func(_ string, fraction float64) { done = max(done, fraction) }
		if _, err := gp.FitGroups(t.Context(), obs, opts); !isLimit(err) || done > 0 {
			t.Errorf("with %v done, the error is %v", done, err)
		}
	}
}

func TestLoadingAndPredictingGroupsKeepToTheLimit(t *testing.T) {
	obs, path := equalGroups(500, 5), t.TempDir()+"/m"
	if err := modelfile.SaveGroups(path, ok(gp.FitGroups(t.Context(), obs, within(gp.Auto, 0)))(t)); err != nil {
		t.Fatal(err)
	}
	if _, err := modelfile.LoadGroups(t.Context(), path, gp.Resources{MaxMemory: 5e6}); !isLimit(err) {
		t.Errorf("loading within 5 MB gives %v", err)
	}
	groups := ok(modelfile.LoadGroups(t.Context(), path, gp.Resources{MaxMemory: 12e6 + int64(runtime.GOMAXPROCS(0))<<21}))(t)
	ok(groups.Predict(t.Context(), obs.Table, gp.BandOptions{}))(t)
	if _, err := groups.Predict(t.Context(), equalGroups(500, 100*runtime.GOMAXPROCS(0)).Table, gp.BandOptions{}); !isLimit(err) {
		t.Errorf("a large query gives %v", err)
	}
}

func TestPackedGroupsCountAsPackedUntilAllAreUnpacked(t *testing.T) {
	if testing.Short() {
		t.Skip()
	}
	// Unpacked, they would take 40 MB.
	obs := equalGroups(2000, 3)
	groups := ok(gp.FitGroups(t.Context(), obs, within(gp.Auto, 39e6)))(t)
	ok(groups.Predict(t.Context(), obs.Table, gp.BandOptions{}))(t)
	if err := modelfile.WriteGroups(io.Discard, groups); !isLimit(err) {
		t.Errorf("saving gives %v", err)
	}
	if _, err := groups.Predict(t.Context(), obs.Table, gp.BandOptions{Question: gp.Question{TotalBy: []string{"all"}}}); !isLimit(err) {
		t.Errorf("a total gives %v", err)
	}
}

func TestTheLimitCountsWhatGroupsHold(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // for what pools held
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, c := range []struct {
		solver       gp.Solver
		groups, rows int
	}{{gp.Dense, 300, 5}, {gp.Dense, 2000, 5}, {gp.Dense, 40, 150}, {gp.StateSpace, 100, 5}, {gp.StateSpace, 10, 6000}, {gp.Vecchia, 100, 5}, {gp.Vecchia, 5, 3000}} {
		obs := equalGroups(c.groups, c.rows)
		before := heap()
		groups := ok(gp.FitGroups(t.Context(), obs, within(c.solver, 0)))(t)
		ok(groups.Predict(t.Context(), equalGroups(c.groups, 2).Table, gp.BandOptions{}))(t)
		held, counted := heap()-before, int64(gp.GroupsBytes(groups))
		// Each group's count has room for its summary and its saved copy, which are not held here.
		const copies = 15000
		if runtime.KeepAlive(obs); counted < held || counted-copies*int64(c.groups) > 4*held {
			t.Errorf("%+v hold %d bytes, and count as %d", c, held, counted)
		}
	}
}
